"""Speech for the clients' tests, from CREMA-D speakers that no shipped model has heard."""

from functools import cache

import numpy as np

import intone
from intone.audio.decode import load
from intone.training.augment import mix
from tests.audio.recordings import RATE
from tests.support import data, manifest

DRIVER = "crema-d-1013"


@cache
def recognizer():
    return intone.Recognizer()


@cache
def acted(label, count, speaker=DRIVER):
    """The speaker's clips whose emotion most listeners recognised, as int16."""
    rows = manifest("crema-d", speaker=speaker, label=label, split="test")

    def agreement(row):
        votes = sum(int(value) for name, value in row.items() if name.startswith("votes_"))
        return int(row[f"votes_{label}"]) / votes

    clearest = sorted(rows, key=agreement, reverse=True)[:count]
    return [int16(load(row["path"])) for row in clearest]


@cache
def sentences(label, count):
    """Of those, the ones that the model is surest of: for tests of plumbing, not of accuracy."""

    def score(sentence):
        result = recognizer().analyze(sentence, RATE)
        return (len(result.utterances) == 1) * result.scores.get(label, 0)

    return sorted(acted(label, 8), key=score, reverse=True)[:count]


def int16(samples):
    return np.round(samples.clip(-1, 1) * 32_767).astype(np.int16)


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.int16)


def spaced(spoken, pause_s):
    return np.concatenate([part for sentence in spoken for part in (sentence, silence(pause_s))])


def talk(label, count, pause_s=1.0):
    """Sentences with a pause after each."""
    return spaced(sentences(label, count), pause_s)


def drive(speaker=DRIVER):
    """Calm with one outburst, then angry, 40 s of road alone, and calm again.

    The car's noise is 10 dB under the calm speech in the speech band, and far above it below.
    """
    calm, angry = acted("neutral", 8, speaker), acted("anger", 8, speaker)
    script = [silence(1), *calm[:5], angry[0], *calm[5:], *angry, silence(40), *calm]
    speech = spaced(script, 2.0)
    noise = load(data("noise/test/car-volvo.opus"))
    level = np.concatenate(calm).astype(np.float32)
    road = np.resize(mix(level, noise, 10) - level, len(speech))
    cabin = speech + road
    return int16(0.9 * cabin / np.abs(cabin).max())
