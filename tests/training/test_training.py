import json
import logging
import shutil
import wave

import numpy as np
import pytest
from distributed import LocalCluster
from msgspec.structs import replace
from rich.progress import Progress

from intone import Recognizer
from intone.errors import CorpusError
from intone.training import pipeline
from intone.training.cache import Cache
from intone.training.corpora import read_corpora
from intone.training.describer import Describer
from intone.training.evaluate import evaluate_model
from intone.training.extraction import extract
from intone.training.papers import paper_examples, schuller, shami
from intone.training.recipe import Evolution, Features, Gate, Search, Selection, load_recipe
from intone.training.runner import Runner, on_cluster
from tests.support import clips, data
from tests.training.samples import LABELS, intone, mel_encoder, rows, write_manifest

RECIPE = """
[features]
candidates = ["@shami", "utterance.hnr_*"]
exclude = ["@level"]
[search]
folds = 2
[selection]
max_features = 6
shortlist = 2
[evolution]
generations = 3
population = 6
[augmentation]
copies = 1
[validation]
folds = 2
[gate]
features = ["utterance.@shami", "utterance.mfcc?_std", "utterance.hnr_*"]
excerpts = 30
synthetic = 60
[affect]
"<B>Cross" = [0.9, -0.9]
"""
LEARNED_RECIPE = """
encoder = "mels.onnx"
[features]
keep = ["utterance.learned*"]
candidates = ["@shami", "segment.learned1_*"]
[selection]
max_features = 2
shortlist = 2
"""
HUM = 0.3 * (np.arange(32_000) / 16_000 * 120 % 1 - 0.5)
CROSS = "<b>cross"
PITCH = Describer(("segment.pitch_mean",))


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return write_manifest(tmp_path_factory.mktemp("corpus") / "small.csv", rows())


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The folder of a model that the command made, and what the command printed."""
    folder = tmp_path_factory.mktemp("trained")
    records = [(p, who, CROSS if label == "anger" else label, "train") for p, who, label in rows()]
    records += [(path, "held", "fear", "test") for path in clips("emodb", label="fear")[:6]]
    write_manifest(folder / "manifest.csv", records, ("path", "speaker", "label", "split"))
    (folder / "mine.toml").write_text(RECIPE)
    done = intone(
        *("train", folder, "--recipe", folder / "mine.toml", "--out", folder / "model"),
        *("--rooms", data("rooms"), "--nonspeech", data("nonspeech/train/rooster-1-*")),
        *("--workers", 1, "--cache", folder / "cache"),
    )
    assert done.returncode == 0, done.stderr
    return folder / "model", done.stdout


def test_a_trained_model_recognises_a_new_speaker_and_ignores_hum(trained):
    recognizer = Recognizer(trained[0])
    assert recognizer.labels == [CROSS, "neutral", "sadness"]
    angry = [recognizer.analyze(path) for path in clips("emodb", speaker="emodb-14", label="anger")]
    assert np.mean([result.label == CROSS for result in angry]) > 0.8
    assert np.mean([result.arousal for result in angry]) > 0.5
    assert recognizer.analyze(HUM, 16_000).label is None


def test_a_trained_model_takes_profiles(trained):
    recognizer = Recognizer(trained[0])
    calm = clips("emodb", speaker="emodb-14", label="neutral")
    profile = recognizer.enroll(calm[:3])
    labels = [recognizer.analyze(path, profile=profile).label for path in calm[3:]]
    assert labels.count("neutral") > len(labels) / 2


def test_a_run_describes_itself(trained):
    folder, printed = trained
    about = Recognizer(folder).info["about"]
    assert about["data"][0]["clips"] == about["scores"]["validation"]["clips"] == len(rows())
    assert "unseen speakers, 2 folds" in printed
    assert str(data()) not in (folder / "model.json").read_text()
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert all(part in report for part in ("&lt;b&gt;cross", "emodb-11", "by generation"))
    assert not any(part in report for part in (CROSS, "http", "<script"))


def test_evaluate_gives_what_the_recognizer_says(trained, tmp_path):
    labelled = [(p, each) for each in LABELS[1:] for p in clips("emodb", label=each)[-12:]]
    corpus = write_manifest(tmp_path / "new.csv", labelled, ("path", "label"))
    options = ("--format", "json", "--workers", 1, "--cache", tmp_path)
    result = json.loads(intone("evaluate", corpus, "--model", trained[0], *options).stdout)
    recognizer = Recognizer(trained[0])
    said = [(label, recognizer.analyze(path).label) for path, label in labelled]
    labels = recognizer.labels
    assert result["confusion"] == [[said.count((a, b)) for b in labels] for a in labels]
    assert result["accuracy"] == pytest.approx(100 * np.mean([a == b for a, b in said]), abs=0.01)


def test_a_failed_run_names_the_file_and_leaves_the_old_model(trained, tmp_path):
    model = shutil.copytree(trained[0], tmp_path / "model")
    before = {path.name: path.read_bytes() for path in model.iterdir()}
    (tmp_path / "broken.wav").write_text("not audio")
    corpus = write_manifest(tmp_path / "bad.csv", [*rows(2), ("broken.wav", "x", "anger")])
    options = ("--recipe", "utterance", "--workers", 1, "--cache", tmp_path)
    done = intone("train", corpus, "--out", model, *options)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "broken.wav: the data is not in a known audio format" in done.stderr
    assert {path.name: path.read_bytes() for path in model.iterdir()} == before


def test_no_speakers_and_no_speech_are_both_mentioned(tmp_path, caplog):
    with wave.open(str(tmp_path / "silent.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(bytes(32_000))
    records = [*((path, label) for path, _, label in rows(2)), ("silent.wav", "anger")]
    corpus = read_corpora([write_manifest(tmp_path / "m.csv", records, ("path", "label"))])
    with caplog.at_level(logging.WARNING):
        trained = pipeline.train(corpus, load_recipe("segments"), Runner(), "m")
    assert "optimistic" in caplog.text
    assert "optimistic" in trained.evaluation.protocol
    assert "silent.wav" in caplog.text
    assert trained.evaluation.no_result == [1, 0, 0]
    assert trained.model.enrolled is None
    assert evaluate_model(corpus, trained.model, Runner()).no_result == [1, 0, 0]


def test_learned_features_are_kept_while_the_search_adds_others(manifest, tmp_path):
    (tmp_path / "mels.onnx").write_bytes(mel_encoder(speakers=["emodb-03"]))
    (tmp_path / "learned.toml").write_text(LEARNED_RECIPE)
    recipe = load_recipe(tmp_path / "learned.toml")
    trained = pipeline.train(read_corpora([manifest]), recipe, Runner(), "m")
    features = trained.model.emotion.features
    assert [name.startswith("utterance.learned") for name in features[:161]] == [True] * 160 + [
        False
    ]
    assert sorted(trained.evaluation.by_speaker) == ["emodb-11", "emodb-13", "emodb-16"]
    angry = clips("emodb", speaker="emodb-14", label="anger")[0]
    assert Recognizer(trained.model).analyze(angry).label == "anger"


def test_a_recipe_borrows_a_gate_when_it_is_given_no_sounds(manifest):
    recipe = replace(load_recipe("utterance"), gate=Gate(borrow="classic"))
    recognizer = Recognizer(pipeline.train(read_corpora([manifest]), recipe, Runner(), "m").model)
    assert recognizer.analyze(HUM, 16_000).label is None
    assert recognizer.analyze(rows()[0][0]).label == "anger"


def test_a_pattern_that_matches_nothing_stops_the_run(manifest):
    recipe = replace(load_recipe("segments"), features=Features(keep=("utterance.learned*",)))
    with pytest.raises(CorpusError, match="matches no feature"):
        pipeline.train(read_corpora([manifest]), recipe, Runner(), "m")


def test_features_are_cached_by_content(manifest, tmp_path, monkeypatch):
    corpus, runner = read_corpora([manifest])[:3], Runner(cache=Cache(tmp_path))
    first = extract(corpus, ["anger"], PITCH, runner, copies=1)
    reseeded = extract(corpus, ["anger"], PITCH, runner, copies=1, seed=1)
    assert not np.array_equal(first.rows, reseeded.rows)
    monkeypatch.delattr(Describer, "__call__")
    np.testing.assert_array_equal(
        extract(corpus, ["anger"], PITCH, runner, copies=1).rows, first.rows
    )


def test_processes_extract_the_same_rows(manifest):
    corpus = read_corpora([manifest])[:3]
    alone, shared = (extract(corpus, ["anger"], PITCH, Runner(n), copies=1) for n in (1, 2))
    np.testing.assert_array_equal(alone.rows, shared.rows)


def test_a_cluster_of_two_workers_makes_the_same_model(manifest):
    recipe = replace(
        load_recipe("evolved"),
        search=Search(wrapper="svm_tree", folds=2),
        selection=Selection(max_features=2, shortlist=4),
        evolution=Evolution(generations=1, population=4),
    )
    recipe = replace(recipe, validation=replace(recipe.validation, folds=2))
    corpus = read_corpora([manifest])
    alone = pipeline.train(corpus, recipe, Runner(), "m")
    loopback = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        on_cluster(cluster.scheduler_address, Cache(), Progress(disable=True)) as runner,
    ):
        spread = pipeline.train(corpus, recipe, runner, "m")
        executed = runner.cluster.run(lambda dask_worker: dask_worker.state.executed_count)
    assert (spread.choice, spread.evaluation) == (alone.choice, alone.evaluation)
    assert len(executed) == 2
    assert sum(executed.values()) > 10


def test_both_papers_tables_come_out_on_a_small_corpus(manifest, monkeypatch):
    short = replace(
        load_recipe("evolved"),
        search=Search(wrapper="svm_tree", folds=2),
        selection=Selection(max_features=4, shortlist=2),
        evolution=Evolution(generations=1, population=4),
    )
    monkeypatch.setattr(schuller, "load_recipe", lambda _: short)
    monkeypatch.setattr(schuller, "GENTLE", short.evolution)
    monkeypatch.setattr(shami, "_FOLDS", 2)
    variables = [*shami.APPROACHES["C"], *schuller.FEATURES]
    examples = paper_examples(read_corpora([manifest]), variables, Runner())
    segments, utterances, one_against_all = shami.reproduce_shami(examples, "a sample", Runner())
    contours, stages = schuller.reproduce_schuller(examples, "a sample", Runner())
    assert [row[0] for row in one_against_all.rows] == list(LABELS)
    for finding in (segments, utterances, contours, stages):
        cells = [cell.partition("(")[0] for row in finding.rows for cell in row[2:]]
        assert all(40 < float(value) <= 100 for cell in cells for value in cell.split("/"))
