"""Accuracy on speakers and corpora that no model was trained on, beside openSMILE.

python -m benchmarks.accuracy [MODEL ...]     `opensmile` names the peer
"""

import sys
from collections import defaultdict

import numpy as np

from benchmarks.contestants import contestant
from intone.audio.decode import load
from intone.frames import SAMPLE_RATE
from intone.training.augment import excerpt, mix, telephone
from tests.support import DATA, manifest

FOUR = ["anger", "happiness", "neutral", "sadness"]
UNSEEN = ["ravdess", "nemo"]
TARGETS = {
    "Unseen corpora, mean UAR": "62",
    "Everyday speech called neutral": "85",
    "Unseen corpora with a profile, mean UAR": "72",
    "CREMA-D test speakers, UAR": "72",
    "UAR lost to car noise at 10 dB": "<= 4",
    "UAR lost to 8 kHz mu-law": "<= 4",
    "Same label 20 dB quieter": "95",
    "Non-speech with no utterance": "95",
    "Speech clips lost": "<= 1",
    "Expected calibration error x 100": "<= 5",
}


def best(scores, among=None):
    return max(among or scores, key=scores.get) if scores else None


def percent(flags):
    return 100 * float(np.mean(list(flags)))


def uar(rows, scores, among=None):
    """A clip with no result counts as wrong."""
    hits = defaultdict(list)
    for row, clip_scores in zip(rows, scores, strict=True):
        hits[row["label"]].append(best(clip_scores, among) == row["label"])
    return float(np.mean([percent(flags) for flags in hits.values()]))


def calibration_error(rows, scores):
    """Over 10 equal bins of confidence."""
    pairs = [
        (max(s.values()), best(s) == row["label"]) for row, s in zip(rows, scores, strict=True) if s
    ]
    confidence, right = np.array(pairs).T
    bins = np.minimum(confidence * 10, 9).astype(int)
    return 100 * np.abs(np.bincount(bins, confidence - right)).sum() / len(pairs)


def with_audio(rows):
    return [row | {"audio": load(row["path"])} for row in rows]


def steady_sounds():
    """Silence, hiss and mains hum, at two levels."""
    rng, times = np.random.default_rng(0), np.arange(5 * SAMPLE_RATE) / SAMPLE_RATE
    white = rng.normal(0, 0.2, len(times))
    pink = np.fft.irfft(np.fft.rfft(white) * 30 / np.sqrt(np.arange(len(times) // 2 + 1) + 100))
    hums = [
        sum(np.sin(2 * np.pi * hz * k * times) / k for k in range(1, harmonics + 1)) / 2
        for hz in (50, 60, 100, 120)
        for harmonics in (1, 12)
    ]
    sounds = [gain * sound for sound in (white, pink, *hums) for gain in (0.01, 0.5)]
    return [sound.astype(np.float32) for sound in (0 * times, *sounds)]


def quieter(audio):
    """20 dB down, and stored in 16 bits as a recording would be."""
    return np.round(audio * 3276.8) / np.float32(32_768)


def enrolled_uar(system, rows):
    """Each speaker's first three neutral clips make the profile, and are left out of the test."""
    tested, scores = [], []
    for speaker in sorted({row["speaker"] for row in rows}):
        own = [row for row in rows if row["speaker"] == speaker]
        calm = [row for row in own if row["label"] == "neutral"][:3]
        profile = system.enroll([row["audio"] for row in calm])
        rest = [row for row in own if not any(row is used for used in calm)]
        tested += rest
        scores += [system.scores(row["audio"], profile) for row in rest]
    return uar(tested, scores, FOUR)


def unseen_figures(system, corpora):
    rng, car = np.random.default_rng(0), load(next((DATA / "noise/test").iterdir()))
    conditions = {
        "clean": lambda audio: audio,
        "car": lambda audio: mix(audio, excerpt(car, len(audio), rng), 10),
        "telephone": telephone,
        "quiet": quieter,
    }
    scores = {
        (name, corpus): [system.scores(change(row["audio"])) for row in rows]
        for name, change in conditions.items()
        for corpus, rows in corpora.items()
    }
    uars = {key: uar(corpora[key[1]], value, FOUR) for key, value in scores.items()}
    mean = {name: np.mean([uars[name, corpus] for corpus in corpora]) for name in conditions}
    enrolled = {corpus: enrolled_uar(system, rows) for corpus, rows in corpora.items()}
    figures = {
        "Unseen corpora, mean UAR": mean["clean"],
        **{f"  {corpus}": uars["clean", corpus] for corpus in corpora},
        "Unseen corpora with a profile, mean UAR": np.mean(list(enrolled.values())),
        **{f"  {corpus}, with a profile": value for corpus, value in enrolled.items()},
        "UAR lost to car noise at 10 dB": mean["clean"] - mean["car"],
        "UAR lost to 8 kHz mu-law": mean["clean"] - mean["telephone"],
        "Same label 20 dB quieter": percent(
            best(loud) == best(quiet)
            for corpus in corpora
            for loud, quiet in zip(scores["clean", corpus], scores["quiet", corpus], strict=True)
        ),
    }
    return figures, [clip for corpus in corpora for clip in scores["clean", corpus]]


def crema_figures(system, rows):
    scores = [system.scores(row["audio"]) for row in rows]
    figures = {"CREMA-D test speakers, UAR": uar(rows, scores)}
    groups = defaultdict(list)
    for row, clip_scores in zip(rows, scores, strict=True):
        age = "under 30" if int(row["age"]) < 30 else "30 to 49" if int(row["age"]) < 50 else "50+"
        for group in (f"sex {row['sex']}", f"age {age}", f"race {row['race']}"):
            groups[group].append((row, clip_scores))
    for group, pairs in sorted(groups.items()):
        speakers = len({row["speaker"] for row, _ in pairs})
        figures[f"  {group} ({speakers} speakers)"] = uar(*zip(*pairs, strict=True))
    figures["Expected calibration error x 100"] = calibration_error(rows, scores)
    certain = [
        best(s) == row["label"]
        for row, s in zip(rows, scores, strict=True)
        if s and max(s.values()) >= system.certain_from
    ]
    figures["  clips not marked uncertain"] = 100 * len(certain) / len(rows)
    figures["  accuracy on those"] = percent(certain)
    return figures, scores


def measure(system, unseen, crema, everyday, sounds):
    figures, speech = unseen_figures(system, unseen)
    calm = [system.scores(row["audio"]) for row in everyday]
    figures["Everyday speech called neutral"] = percent(best(s) == "neutral" for s in calm)
    on_crema, crema_scores = crema_figures(system, crema)
    rejected = {kind: [not system.scores(s) for s in clips] for kind, clips in sounds.items()}
    return {
        **figures,
        **on_crema,
        "Non-speech with no utterance": percent(sum(rejected.values(), [])),  # noqa: RUF017
        **{f"  {kind}": percent(flags) for kind, flags in rejected.items()},
        "Speech clips lost": percent(not s for s in (*speech, *calm, *crema_scores)),
    }


def main(names):
    unseen = {c: with_audio(r for r in manifest(c) if r["label"] in FOUR) for c in UNSEEN}
    crema = with_audio(row for row in manifest("crema-d") if row["split"] == "test")
    everyday = with_audio(manifest("speechocean762"))
    sounds = {
        "recorded": [load(path) for path in sorted((DATA / "nonspeech/test").glob("*.opus"))],
        "silence, hiss and hum": steady_sounds(),
    }
    columns = [measure(contestant(name), unseen, crema, everyday, sounds) for name in names]
    print("| Measure |", " | ".join(names), "| Target |")
    print("|---" * (len(names) + 2) + "|")
    for row in columns[0]:
        cells = " | ".join(f"{column[row]:.1f}" for column in columns)
        print(f"| {row} | {cells} | {TARGETS.get(row, '')} |")


if __name__ == "__main__":
    main(sys.argv[1:] or ["default", "classic", "opensmile"])
