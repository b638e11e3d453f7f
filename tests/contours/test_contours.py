"""Each contour against a sound that was built to have it, or against Praat or librosa."""

import librosa
import numpy as np
import parselmouth
import pytest
from scipy import fft, signal

from intone.frames import FRAME_SAMPLES, FRAMES_PER_S, SAMPLE_RATE
from tests.contours.sounds import buzz, column, smoothed, speech, tone, track, vowel

HIGH_FORMANTS = (3500, 4500, 5500, 6500, 7400)
BANDWIDTHS = (70, 90, 120, 150, 200, 250, 300, 400)
INSIDE = slice(3, -3)


@pytest.fixture(scope="module")
def sentences():
    """Real speech under a faint hiss, so that no frame is silent, and its rows."""
    samples = np.concatenate(speech()[:6])
    samples = samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))
    return samples, track(samples)


@pytest.fixture(scope="module")
def power(sentences):
    padded = np.pad(sentences[0], FRAME_SAMPLES // 2)
    spectra = librosa.stft(padded, n_fft=320, hop_length=160, window="hamming", center=False)
    return np.abs(spectra) ** 2


def median(samples, name):
    return np.median(column(track(samples), name))


def at_frames(value_at, rows):
    return np.array([value_at((frame + 0.5) / FRAMES_PER_S) for frame in range(len(rows))])


@pytest.mark.parametrize("hertz", [100, 200])
@pytest.mark.parametrize(
    "low", [(730, 1090, 2440), (270, 2290, 3010), (300, 870, 2240), (570, 840, 2410)]
)
def test_a_vowel_gives_its_formants(hertz, low):
    formants = (*low, *HIGH_FORMANTS)
    rows = track(vowel(hertz, formants, BANDWIDTHS))
    for i in range(7):
        assert column(rows, f"formant{i + 1}")[INSIDE] == pytest.approx(formants[i], abs=hertz / 4)
        bandwidth = np.median(column(rows, f"bandwidth{i + 1}"))
        assert bandwidth == pytest.approx(BANDWIDTHS[i], abs=30 if hertz == 100 else 120)


def test_formants_agree_with_praat(sentences):
    samples, rows = sentences
    praat = parselmouth.Sound(samples, SAMPLE_RATE).to_formant_burg(maximum_formant=5250)
    voiced = column(rows, "f0") > 0
    for number in (1, 2, 3):
        expected = at_frames(lambda time, n=number: praat.get_value_at_time(n, time), rows)
        errors = np.abs(column(rows, f"formant{number}") / expected - 1)[voiced]
        assert np.nanmedian(errors) < 0.07


@pytest.mark.parametrize("hertz", [120, 220, 400])
@pytest.mark.parametrize("ratio_db", [10, 20])
def test_hnr_finds_the_noise_that_was_added(hertz, ratio_db):
    voice = buzz(hertz, highest_hz=1200)
    low_pass = signal.butter(8, 1100, fs=SAMPLE_RATE, output="sos")
    noise = signal.sosfilt(low_pass, np.random.default_rng(0).normal(size=len(voice)))
    noise *= voice.std() / noise.std() * 10 ** (-ratio_db / 20)
    assert median(voice + noise, "hnr") == pytest.approx(ratio_db, abs=4)


def test_hnr_follows_praat(sentences):
    samples, rows = sentences
    low = signal.sosfiltfilt(signal.butter(4, 1400, fs=SAMPLE_RATE, output="sos"), samples)
    expected = at_frames(parselmouth.Sound(low, SAMPLE_RATE).to_harmonicity_cc().get_value, rows)
    both = (column(rows, "f0") > 0) & (expected > -50)
    assert np.corrcoef(column(rows, "hnr")[both], expected[both])[0, 1] > 0.65


def test_energy_follows_praat(sentences):
    samples, rows = sentences
    intensity = parselmouth.Sound(samples, SAMPLE_RATE).to_intensity(minimum_pitch=200)
    expected = smoothed(at_frames(intensity.get_value, rows)) + 20 * np.log10(2e-5)
    assert np.median(np.abs(column(rows, "energy") - expected)[INSIDE]) < 0.5


def test_a_tone_gives_its_level_and_frequency():
    sound = tone(1000)
    level_db = 10 * np.log10(0.1**2 / 2)
    assert median(sound, "energy") == pytest.approx(level_db, abs=0.05)
    assert median(sound, "loudness") == pytest.approx(level_db, abs=0.05)
    assert median(sound, "elongation") == pytest.approx(0.2 / np.pi, rel=0.02)
    assert median(sound, "zcr") == pytest.approx(2000 / SAMPLE_RATE, rel=0.03)
    assert median(sound, "flux") < 0.01


def test_noise_is_flatter_than_a_voice():
    noise = np.random.default_rng(0).normal(size=SAMPLE_RATE)
    assert 0 > median(noise, "flatness") > -2 > -6 > median(buzz(200), "flatness")


def test_a_pause_is_far_below_the_recent_peak():
    rows = track(np.concatenate([buzz(150), buzz(150) / 10, buzz(150) / 100]))
    assert column(rows, "pause")[[50, 150, 250]].tolist() == [0, 0, 1]


def test_zero_crossings_agree_with_librosa(sentences):
    samples, rows = sentences
    expected = librosa.feature.zero_crossing_rate(
        np.pad(samples, 80), frame_length=320, hop_length=160, center=False
    )[0]
    assert column(rows, "zcr")[INSIDE] == pytest.approx(smoothed(expected)[INSIDE], abs=0.005)


def test_mfccs_agree_with_librosa(sentences, power):
    bands = librosa.feature.melspectrogram(
        S=power, sr=SAMPLE_RATE, n_fft=320, n_mels=26, htk=True, norm=None
    )
    decibels = 10 * np.log10(bands + 1e-7 * power.sum(axis=0))
    mfccs = librosa.feature.mfcc(S=decibels, n_mfcc=16)[1:]
    expected = {f"mfcc{i + 1}": contour for i, contour in enumerate(mfccs)}
    expected["mfcc_change"] = np.abs(np.diff(mfccs, prepend=0)).sum(axis=0)
    for name, contour in expected.items():
        found = column(sentences[1], name)
        assert found[INSIDE] == pytest.approx(smoothed(contour)[INSIDE], abs=0.05), name


def test_the_spectrum_s_shape_agrees_with_librosa(sentences, power):
    hertz = fft.rfftfreq(320, 1 / SAMPLE_RATE)
    weighted = power * 10 ** (librosa.A_weighting(hertz.clip(1), min_db=None)[:, None] / 10)
    weighted[-1] = 0  # the bin at half the rate is left out
    shares = weighted / weighted.sum(axis=0)
    expected = {
        "centroid": (librosa.feature.spectral_centroid(S=weighted, sr=SAMPLE_RATE)[0], 10),
        "rolloff": (librosa.feature.spectral_rolloff(S=weighted, sr=SAMPLE_RATE)[0], 50),
        "band250": (10 * np.log10(shares[hertz <= 250].sum(axis=0)), 0.1),
        "band650": (10 * np.log10(shares[hertz <= 650].sum(axis=0)), 0.1),
        "flux": (np.linalg.norm(np.diff(np.sqrt(shares), prepend=0), axis=0), 0.01),
    }
    for name, (contour, tolerance) in expected.items():
        errors = np.abs(column(sentences[1], name) - smoothed(contour))[INSIDE]
        assert np.percentile(errors, 99) < tolerance, name
