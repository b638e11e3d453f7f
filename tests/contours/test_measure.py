"""`track_pitch`, `extract_features` and `intone features`, as users call them."""

import csv
import subprocess
import sys

import numpy as np
import pytest

import intone
from intone.audio.decode import decode
from intone.features.catalogue import ACOUSTIC_FEATURES
from tests.contours.sounds import buzz
from tests.support import clips


def test_a_note_has_named_features():
    features = intone.extract_features(buzz(200), 16_000)
    assert tuple(features) == ACOUSTIC_FEATURES
    assert features["pitch_mean"] == pytest.approx(200, rel=0.005)
    assert features["voiced_mean"] > 0.95


@pytest.mark.parametrize(("count", "frames"), [(0, 0), (1, 1), (320, 2), (16_001, 101)])
def test_silence_and_scraps_give_no_pitch_and_no_nan(count, frames):
    samples = np.zeros(count, np.int16)
    pitch = intone.track_pitch(samples, 16_000)
    assert pitch.f0.tolist() == [0] * frames
    assert pitch.times == pytest.approx(0.005 + 0.01 * np.arange(frames))
    assert np.isfinite(list(intone.extract_features(samples, 16_000).values())).all()


@pytest.mark.parametrize("measure", [intone.track_pitch, intone.extract_features])
@pytest.mark.parametrize(
    ("samples", "rate", "cause"), [([0.0, np.nan], 16_000, "finite"), ([0.0], 0, "sample rate")]
)
def test_bad_input_is_named(measure, samples, rate, cause):
    with pytest.raises(intone.AudioError, match=cause):
        measure(np.array(samples), rate)


def test_the_command_writes_csv_and_carries_on_past_a_bad_file(tmp_path):
    good = clips("emodb")[0]
    (tmp_path / "bad.wav").write_text("not audio")
    command = [sys.executable, "-m", "intone_cli", "features", tmp_path / "bad.wav", good]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 1
    assert "bad.wav" in run.stderr
    (row,) = csv.DictReader(run.stdout.splitlines())
    assert row.pop("path") == str(good)
    blocks, rates = zip(*decode(good), strict=True)
    expected = intone.extract_features(np.concatenate(blocks), rates[0])
    assert {name: float(value) for name, value in row.items()} == pytest.approx(expected)
