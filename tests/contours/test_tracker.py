import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from intone.contours.tracker import COLUMN_GROUPS, COLUMNS, DELAY_FRAMES, ContourTracker
from intone.features.catalogue import NAMES
from intone.features.functionals import Functionals
from intone.frames import FRAME_SAMPLES
from tests.contours.sounds import ALL_GROUPS, buzz, column, silence, speech, track


@given(st.lists(st.integers(0, 400), max_size=30))
def test_chunks_change_no_bit(cuts):
    samples = np.concatenate(speech()[:2])
    tracker = ContourTracker(ALL_GROUPS)
    rows = [tracker.push(part) for part in np.split(samples, FRAME_SAMPLES * np.sort(cuts or [0]))]
    assert np.array_equal(np.concatenate([*rows, tracker.flush()]), track(samples))


@pytest.mark.parametrize("frames", [0, 1, DELAY_FRAMES, DELAY_FRAMES + 1, 300])
def test_each_frame_gives_a_row_after_a_fixed_delay(frames):
    tracker = ContourTracker(frozenset())
    early = tracker.push(np.ones(frames * FRAME_SAMPLES, np.float32))
    assert early.shape == (max(frames - DELAY_FRAMES, 0), len(COLUMNS))
    assert len(early) + len(tracker.flush()) == frames
    assert DELAY_FRAMES <= 10


@pytest.mark.parametrize("group", ["spectrum", "formants"])
def test_a_group_is_the_same_alone_and_the_others_are_zero(group):
    alone, together = track(speech()[0], frozenset({group})), track(speech()[0])
    measured = np.isin(COLUMN_GROUPS, [group, "pitch", "energy"])
    assert np.array_equal(alone[:, measured], together[:, measured])
    assert not alone[:, ~measured].any()


def test_all_groups_describe_the_same_frame():
    rows = track(np.concatenate([silence(0.3), buzz(200, 0.2), silence(0.3)]))
    for name in ("f0", "hnr", "energy", "mfcc1", "formant1"):
        assert np.flatnonzero(column(rows, name)).tolist() == list(range(30, 50)), name


def test_smoothing_and_differences_stay_within_a_voiced_run():
    rows = track(speech()[0])
    f0 = column(rows, "f0")
    runs = np.split(np.arange(len(f0)), np.flatnonzero(np.diff(f0 > 0)) + 1)
    runs = [run for run in runs if f0[run[0]]]
    assert len(runs) > 2
    for run in runs:
        pitch = np.convolve(np.pad(f0[run], 1, "edge"), np.ones(3) / 3, "valid")
        padded = np.pad(pitch, 1, "edge")
        assert column(rows, "pitch")[run] == pytest.approx(pitch, abs=1e-3)
        assert column(rows, "pitch_d")[run] == pytest.approx(np.gradient(padded)[1:-1], abs=1e-3)
        assert column(rows, "pitch_dd")[run] == pytest.approx(np.diff(padded, 2), abs=1e-3)


def pieces():
    cycle = arrays(np.float32, st.integers(1, 400), elements=st.floats(-1, 1, width=32))
    return st.tuples(cycle, st.integers(-44, 38), st.integers(1, 30))


@given(st.lists(pieces(), min_size=1, max_size=6))
@example([(np.float32(np.arange(210) > 0), 2, 14)])  # leaves a high noise floor and a low habit
def test_any_finite_samples_give_finite_values_and_do_no_lasting_harm(described):
    samples = [
        np.resize(cycle, frames * FRAME_SAMPLES) * 10.0**size for cycle, size, frames in described
    ]
    # The noise floor remembers up to 2 s of sound, however long a digital silence follows.
    rows = track(np.concatenate([*samples, silence(60), buzz(150, 2.5, highest_hz=1000)]))
    assert np.isfinite(rows).all()
    assert np.isfinite(Functionals(NAMES).describe(rows)).all()
    assert column(rows, "f0")[-20] == pytest.approx(150, rel=0.01)
