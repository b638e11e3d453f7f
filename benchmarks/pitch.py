"""Pitch errors against a laryngograph, and speed, beside Praat: `python -m benchmarks.pitch`."""

import numpy as np
import parselmouth
from scipy import signal

import intone
from benchmarks.common import cpu_times, talk
from intone.audio.decode import load
from intone.frames import SAMPLE_RATE
from intone.training.augment import excerpt, mix
from tests.support import DATA

REFERENCE_STEP_S = 0.015
CONDITIONS = {"clean": (None, "<= Praat"), "car, 20 dB": (20, "<= 6"), "car, 10 dB": (10, "<= 8")}
SPEED_SECONDS = 60
HIGH_PASS = signal.butter(4, 200, "highpass", fs=SAMPLE_RATE, output="sos")


def ours(samples):
    pitch = intone.track_pitch(samples, SAMPLE_RATE)
    return pitch.times, pitch.f0


def praat(samples):
    sound = parselmouth.Sound(samples, SAMPLE_RATE)
    pitch = sound.to_pitch_ac(time_step=0.01, pitch_floor=60, pitch_ceiling=600)
    return pitch.xs(), pitch.selected_array["frequency"]


def praat_high_passed(samples):
    return praat(signal.sosfilt(HIGH_PASS, samples))


def wrong_frames(times, f0, reference_times, reference):
    """Where the nearest estimate has the wrong voicing or is more than 20% off."""
    nearest = f0[np.abs(reference_times[:, None] - times).argmin(axis=1)]
    return np.abs(nearest - reference) > 0.2 * reference


def percent_wrong(track, clips):
    wrong = [
        wrong_frames(*track(samples), np.arange(len(reference)) * REFERENCE_STEP_S, reference)
        for _, samples, reference in clips
    ]
    return 100 * np.concatenate(wrong).mean()


def fda(snr_db):
    """Each recording's number, samples and reference pitch."""
    noise, rng = load(DATA / "noise/test/car-volvo.opus"), np.random.default_rng(0)
    for path in sorted((DATA / "fda").glob("*.flac")):
        samples = load(path)
        if snr_db is not None:
            samples = mix(samples, excerpt(noise, len(samples), rng), snr_db)
        yield int(path.stem[2:]), samples, np.loadtxt(path.with_suffix(".f0ref"))


def main():
    print("Frames wrong on FDA, in percent. The odd-numbered files helped to set the constants.")
    print(f"{'':<12}{'files':<7}{'Intone':>8}{'Praat':>8}{'Praat, 200 Hz high-pass':>25}  target")
    for condition, (snr_db, target) in CONDITIONS.items():
        clips = list(fda(snr_db))
        for files, chosen in {"all": clips, "even": [c for c in clips if c[0] % 2 == 0]}.items():
            own, peer, filtered = (
                percent_wrong(track, chosen) for track in (ours, praat, praat_high_passed)
            )
            print(f"{condition:<12}{files:<7}{own:>8.1f}{peer:>8.1f}{filtered:>25.1f}  {target}")

    speech = talk(SPEED_SECONDS)
    own, peer = cpu_times(lambda: ours(speech), lambda: praat(speech))
    print(
        f"\nTimes real time: track_pitch {SPEED_SECONDS / own:,.0f}, "
        f"Praat {SPEED_SECONDS / peer:,.0f}. Ratio {peer / own:.1f}, target 10."
    )


if __name__ == "__main__":
    main()
