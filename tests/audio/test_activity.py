import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from intone.audio.activity import ActivityDetector
from intone.frames import FRAME_SAMPLES
from tests.audio.recordings import cut, speech


def flags(samples, frames_a_push=(10**6,)):
    detector = ActivityDetector()
    pieces = cut(samples, [frames * FRAME_SAMPLES for frames in frames_a_push])
    return [flag for piece in pieces for flag in detector.push(piece)] + detector.flush()


def speech_then_silence(frames):
    samples = np.concatenate([speech()[:24_000] / 32_768, np.zeros(24_000)])
    return samples[: frames * FRAME_SAMPLES].astype(np.float32)


@given(frames=st.integers(1, 300), sizes=st.lists(st.integers(1, 12), min_size=1, max_size=4))
def test_every_frame_gets_the_same_flag_however_the_audio_is_cut(frames, sizes):
    samples = speech_then_silence(frames)
    whole = flags(samples)
    assert frames <= len(whole) < frames + 3
    assert flags(samples, sizes) == whole


def test_a_microphone_18_db_quieter_is_heard_alike_and_silence_is_not():
    samples = speech_then_silence(300)
    heard = flags(samples / 8)
    assert heard == flags(samples)
    assert sum(heard[:150]) > 30
    assert not any(heard[200:])
