"""What the benchmarks share: the speech data, and CPU time."""

import time

import numpy as np

from intone.audio.decode import load
from intone.frames import SAMPLE_RATE
from tests.support import manifest


def talk(seconds):
    """Everyday speech by people that no model was trained on, looped if need be."""
    clips, length = [], round(seconds * SAMPLE_RATE)
    for row in manifest("speechocean762"):
        if sum(map(len, clips)) < length:
            clips.append(load(row["path"]))
    return np.resize(np.concatenate(clips), length)


def pcm(samples):
    return (samples.clip(-1, 1) * 32_767).astype(np.int16)


def on_each(process, clips):
    """The work of giving every clip to `process(samples, sample_rate)`."""
    return lambda: [process(clip, SAMPLE_RATE) for clip in clips]


def cpu_times(*works, repeats=5):
    """The median CPU seconds of each `work()`, after a round that warms them.

    They take turns, so that a change in the machine's speed falls on all of them alike.
    """

    def timed(work):
        started = time.process_time()
        work()
        return time.process_time() - started

    rounds = [[timed(work) for work in works] for _ in range(1 + repeats)]
    return np.median(rounds[1:], axis=0)
