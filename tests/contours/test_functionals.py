import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from intone import ParameterError
from intone.features.catalogue import (
    ACOUSTIC_FEATURES,
    ACOUSTIC_GROUPS,
    LEVEL_DEPENDENT,
    NAMES,
    SEGMENT_MEASURES,
)
from intone.features.functionals import Functionals, group_of
from tests.contours.sounds import buzz, column, silence, speech, track

EVERYTHING = Functionals(NAMES)


def describe(rows):
    return dict(zip(NAMES, EVERYTHING.describe(rows), strict=True))


def test_the_counts_are_the_papers():
    assert [len(names) for names in ACOUSTIC_GROUPS.values()] == [3, 11, 12, 5, 105, 120, 3, 17]
    assert len(set(ACOUSTIC_FEATURES)) == 276
    assert len(set(SEGMENT_MEASURES)) == 12
    assert {*ACOUSTIC_FEATURES, *SEGMENT_MEASURES, *LEVEL_DEPENDENT} <= set(NAMES)
    assert all(name.isidentifier() for name in NAMES)


def test_statistics_agree_with_numpy_and_scipy():
    rows = track(speech()[1])
    voiced, sounding = column(rows, "voiced") > 0, column(rows, "sounding") > 0
    times = (np.arange(len(rows)) + 0.5) / 100
    pitch, semitone = column(rows, "pitch")[voiced], column(rows, "semitone")[voiced]
    energy = column(rows, "energy")[sounding].astype(float)
    steps = np.diff(energy)
    expected = {
        "duration": len(rows) / 100,
        "pitch_mean": pitch.mean(),
        "pitch_variance": pitch.var(),
        "pitch_min": pitch.min(),
        "pitch_max": pitch.max(),
        "pitch_range": np.ptp(pitch),
        "pitch_slope": np.polyfit(times[voiced], pitch, 1)[0],
        "pitch_variation": np.abs(np.diff(pitch)).sum(),
        "semitone_skewness": stats.skew(semitone),
        "semitone_kurtosis": stats.kurtosis(semitone),
        "semitone_d_size": np.abs(column(rows, "semitone_d")[voiced]).mean(),
        "energy_std": energy.std(),
        "energy_turns": np.sum(np.diff(np.sign(steps[steps != 0])) != 0) * 100 / len(energy),
        "energy_centroid": np.average(times[sounding], weights=energy - energy.min())
        / (len(rows) / 100),
        "mfcc3_d_std": column(rows, "mfcc3_d")[sounding].std(),
        "mfcc3_voiced_mean": column(rows, "mfcc3")[voiced].mean(),
        "mfcc3_unvoiced_mean": column(rows, "mfcc3")[sounding & ~voiced].mean(),
        "formant2_d_voiced_std": column(rows, "formant2_d")[voiced].std(),
    }
    found = describe(rows)
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-3)


def test_durations_count_runs_that_touch_the_ends():
    found = describe(track(np.concatenate([buzz(150, 0.2), silence(0.4), buzz(150, 0.4)])))
    expected = {
        "voiced_mean": 0.6,
        "voiced_run": 0.3,
        "voiced_rate": 2,
        "pause_mean": 0.4,
        "pause_run": 0.4,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@given(st.lists(st.integers(0, 200), min_size=1, max_size=10))
def test_a_span_in_parts_equals_the_whole(cuts):
    rows, state = track(speech()[2]), EVERYTHING.start()
    seen = 0
    for part in np.split(rows, sorted(cuts)):
        seen += len(part)
        assert np.array_equal(EVERYTHING.extend(state, part), EVERYTHING.describe(rows[:seen]))


@given(st.integers(0, 199), st.integers(0, 3))
def test_the_shortest_spans_give_finite_values(start, length):
    assert np.isfinite(EVERYTHING.describe(track(speech()[0])[start : start + length])).all()


def test_a_plan_alone_gives_what_it_gives_among_all():
    found = describe(track(speech()[3]))
    for names in (["formant1_mean", "duration"], ["zcr_std"], SEGMENT_MEASURES, []):
        plan = Functionals(names)
        assert plan.groups == {group_of(name) for name in names}
        assert plan.describe(track(speech()[3], plan.groups)).tolist() == [found[n] for n in names]


@pytest.mark.parametrize("gain", [0.01, 32768])
def test_only_the_level_dependent_change_with_gain(gain):
    plain = np.array([EVERYTHING.describe(track(samples)) for samples in speech()])
    scaled = np.array([EVERYTHING.describe(track(samples * gain)) for samples in speech()])
    moved = np.abs(scaled - plain).mean(axis=0) > 0.02 * plain.std(axis=0)
    assert {name for name, has_moved in zip(NAMES, moved, strict=True) if has_moved} == (
        LEVEL_DEPENDENT
    )


def test_an_unknown_name_is_refused():
    with pytest.raises(ParameterError, match="pitch_median"):
        Functionals(["pitch_median"])
