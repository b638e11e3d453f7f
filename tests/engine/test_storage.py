import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest

import intone
from intone.classifiers.linear import Linear
from intone.model import Head, Model
from intone.storage import FORMAT_VERSION, load_model, save_model

MODEL = Model(
    name="by pitch",
    labels=["low", "high"],
    emotion=Head(
        features=["utterance.pitch_mean"],
        centre=np.zeros(1, np.float32),
        scale=np.full(1, 100, np.float32),
        classifier=Linear(np.array([[-1, 1]], np.float32), np.zeros(2, np.float32)),
    ),
)


@pytest.fixture
def folder(tmp_path):
    save_model(MODEL, tmp_path / "model")
    return tmp_path / "model"


def edit(folder, change):
    description = json.loads((folder / "model.json").read_text())
    change(description)
    (folder / "model.json").write_text(json.dumps(description))


def test_a_saved_model_recognises_as_before(folder, two_sentences):
    result = intone.Recognizer(folder).analyze(two_sentences, 16_000)
    assert result == intone.Recognizer(MODEL).analyze(two_sentences, 16_000)
    assert (result.label, result.arousal) == ("high", None)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: (f / "arrays.npz").write_bytes(b"PK"), "checksum"),
        (lambda f: (f / "arrays.npz").unlink(), "arrays.npz"),
        (lambda f: (f / "model.json").write_text("{"), "damaged"),
        (lambda f: (f / "model.json").unlink(), "neither a bundled model"),
        (lambda f: edit(f, lambda d: d.update(format_version=2)), "format version 2"),
        (lambda f: edit(f, lambda d: d.update(labels=["a", "b", "c"])), "labels"),
        (lambda f: edit(f, lambda d: d["heads"].clear()), "emotion"),
        (lambda f: edit(f, lambda d: d["heads"]["emotion"].update(features=["exit()"])), "exit"),
        (lambda f: edit(f, lambda d: d["heads"]["emotion"].update(features=[])), "scaling"),
    ],
)
def test_damage_is_named(folder, damage, message):
    damage(folder)
    with pytest.raises(intone.ModelError, match=message):
        intone.Recognizer(folder)


def test_saving_again_keeps_the_users_other_files(folder):
    (folder / "notes.txt").write_text("mine")
    save_model(dataclasses.replace(MODEL, name="second"), folder)
    assert load_model(folder).name == "second"
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_failed_save_leaves_the_old_model(folder):
    with pytest.raises(FileNotFoundError):
        save_model(dataclasses.replace(MODEL, name="second"), folder, {"no/such/place": b""})
    assert load_model(folder).name == "by pitch"
    assert [path.name for path in folder.parent.iterdir()] == ["model"]


def test_a_folder_of_something_else_is_not_taken_over(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(intone.ModelError, match="not a model folder"):
        save_model(MODEL, tmp_path)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_model_and_profile_of_each_released_format_still_open(version):
    folder = Path(__file__).parent / "released" / str(version)
    recognizer = intone.Recognizer(folder / "model")
    buzz = np.arange(16_000) * 100 / 16_000 % 1 - 0.5  # 100 Hz: the feature is 1, the baseline 2
    stranger = recognizer.analyze(buzz, 16_000)
    enrolled = recognizer.analyze(
        buzz, 16_000, profile=intone.Profile.load(folder / "profile.json")
    )
    assert stranger.scores["high"] == pytest.approx(1 / (1 + np.exp(-2)), abs=0.01)
    assert enrolled.scores["high"] == pytest.approx(1 / (1 + np.exp(1)), abs=0.01)
    assert enrolled.arousal == pytest.approx(2 * enrolled.scores["high"] - 1)
