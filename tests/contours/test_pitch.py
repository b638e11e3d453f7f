import numpy as np
import pytest
from scipy import signal

import intone
from benchmarks.pitch import fda, ours, percent_wrong, praat
from intone.frames import SAMPLE_RATE
from intone.training.augment import hiss, resample, rumble
from tests.contours.sounds import buzz, silence, speech, tone
from tests.support import data


def f0(samples, rate=SAMPLE_RATE):
    return intone.track_pitch(samples, rate).f0


@pytest.mark.parametrize("hertz", [60, 75, 100, 147, 220, 330, 466, 600])
@pytest.mark.parametrize("lowest_hz", [0, 300])
def test_a_held_note_gives_its_pitch_from_start_to_end(hertz, lowest_hz):
    assert f0(buzz(hertz, 3, lowest_hz))[3:-3] == pytest.approx(hertz, rel=0.01)


@pytest.mark.parametrize("hertz", [100, 200, 440])
def test_a_pure_tone_gives_its_pitch(hertz):
    assert f0(tone(hertz, 3))[20:-3] == pytest.approx(hertz, rel=0.005)


def test_a_glide_is_followed_at_the_right_times():
    hertz = np.geomspace(90, 550, SAMPLE_RATE)
    pitch = intone.track_pitch(buzz(hertz), SAMPLE_RATE)
    expected = hertz[(pitch.times * SAMPLE_RATE).astype(int)]
    assert pitch.f0[3:-3] == pytest.approx(expected[3:-3], rel=0.007)


def test_a_voice_an_octave_higher_is_not_pulled_down_by_the_last():
    found = f0(np.concatenate([buzz(110), silence(0.1), buzz(220)]))
    assert found[115:-3] == pytest.approx(220, rel=0.01)


def test_voicing_starts_and_ends_with_the_voice():
    voiced = np.flatnonzero(f0(np.concatenate([silence(0.5), buzz(150, 0.06), silence(0.5)])))
    assert set(range(50, 56)) <= set(voiced) <= set(range(49, 57))


@pytest.mark.parametrize("noise", [hiss, rumble])
def test_noise_is_unvoiced(noise):
    rng = np.random.default_rng(0)
    assert np.mean([f0(noise(3 * SAMPLE_RATE, rng)) > 0 for _ in range(10)]) < 0.002


@pytest.mark.parametrize("gain", [1e-3, 32768])
def test_gain_changes_nothing(gain):
    samples = np.concatenate(speech())
    assert np.isclose(f0(samples * gain), f0(samples), rtol=1e-3).mean() > 0.999


def test_another_rate_and_type_give_the_same_pitch():
    samples = np.concatenate(speech())
    stereo = np.repeat(resample(samples, SAMPLE_RATE, 48_000)[:, None] * 16384, 2, axis=1)
    assert np.isclose(f0(stereo.astype(np.int16), 48_000), f0(samples), rtol=0.01).mean() > 0.98


def test_a_telephone_band_keeps_the_pitch():
    samples = np.concatenate(speech())
    band = signal.butter(6, (300, 3400), "bandpass", fs=SAMPLE_RATE, output="sos")
    wide, narrow = f0(samples), f0(signal.sosfilt(band, samples))
    both = (wide > 0) & (narrow > 0)
    assert both.sum() > 0.8 * np.count_nonzero(wide)
    assert np.isclose(narrow, wide, rtol=0.2)[both].mean() > 0.93


def test_it_beats_praat_against_a_laryngograph():
    data("fda")
    recordings = list(fda(None))[::2]
    assert percent_wrong(ours, recordings) <= percent_wrong(praat, recordings)


@pytest.mark.parametrize(("snr_db", "most_percent"), [(20, 6), (10, 9)])
def test_it_holds_up_in_a_car(snr_db, most_percent):
    data("fda")
    assert percent_wrong(ours, list(fda(snr_db))) <= most_percent
