"""Real speech, written in the formats that people send."""

import io
from functools import cache

import av
import numpy as np
import soxr

from intone.audio.decode import load
from tests.support import clips

RATE = 16_000

# name: container, codec, sample rate
LOSSLESS = {
    "wav-16": ("wav", "pcm_s16le", 16_000),
    "wav-24": ("wav", "pcm_s24le", 48_000),
    "wav-32": ("wav", "pcm_s32le", 96_000),
    "wav-64": ("wav", "pcm_s64le", 16_000),
    "wav-float": ("wav", "pcm_f32le", 44_100),
    "wav-double": ("wav", "pcm_f64le", 22_050),
    "flac": ("flac", "flac", 44_100),
    "aiff": ("aiff", "pcm_s16be", 44_100),
    "caf": ("caf", "alac", 48_000),
}
LOSSY = {
    "wav-8": ("wav", "pcm_u8", 16_000),
    "wav-mulaw": ("wav", "pcm_mulaw", 8_000),
    "mp3": ("mp3", "libmp3lame", 44_100),
    "m4a": ("ipod", "aac", 44_100),
    "ogg": ("ogg", "libopus", 48_000),
    "webm": ("webm", "libopus", 48_000),
}
FORMATS = LOSSLESS | LOSSY


@cache
def speech(label="anger", count=2, pause_s=1.0):
    """One speaker's sentences with a pause before each and none after the last: 16 kHz int16."""
    sentences = clips("emodb", label=label)[:count]
    pause = np.zeros(int(pause_s * RATE))
    joined = np.concatenate([part for path in sentences for part in (pause, load(path))])
    return np.round(joined / np.abs(joined).max() * 20_000).astype(np.int16)


def encode(samples, container, codec, rate, *, layout="mono", video=False, **options):
    """The file that holds `samples`, which are int16 at 16 kHz with shape (n,) or (n, channels)."""
    floats = soxr.resample(samples.astype(np.float32) / 32_768, RATE, rate)
    file = io.BytesIO()
    with av.open(file, "w", format=container, options=options) as output:
        picture = output.add_stream("mpeg4", rate=5, width=64, height=64) if video else None
        sound = output.add_stream(codec, rate=rate, layout=layout)
        sound.bit_rate = 64_000
        if picture:
            black = av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))
            output.mux([*picture.encode(black), *picture.encode(None)])
        for start in range(0, len(floats), rate // 10):
            block = np.ascontiguousarray(floats[start : start + rate // 10]).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(block, "flt", layout)
            frame.sample_rate, frame.pts = rate, start
            output.mux(sound.encode(frame))
        output.mux(sound.encode(None))
    return file.getvalue()


def wav(samples):
    layout = "mono" if samples.ndim == 1 else "stereo"
    return encode(samples, "wav", "pcm_s16le", RATE, layout=layout)


@cache
def recording(name):
    """`speech()` in one of `FORMATS`. An M4A has its index at the end."""
    return encode(speech(), *FORMATS[name])


def likeness(heard, said):
    """How well the loudness of two 16 kHz signals agrees over time, from -1 to 1."""
    frames = min(len(heard), len(said)) // 800
    levels = [np.std(x[: frames * 800].reshape(frames, -1), axis=1) for x in (heard, said)]
    return np.corrcoef(*levels)[0, 1]


def cut(data, sizes):
    """`data` in pieces whose sizes cycle through `sizes`."""
    pieces, start = [], 0
    while start < len(data):
        size = sizes[len(pieces) % len(sizes)]
        pieces.append(data[start : start + size])
        start += size
    return pieces


def damage(data, edits):
    """`data` with bytes overwritten. Each edit is (a position, which wraps round, a value)."""
    damaged = bytearray(data)
    for position, value in edits:
        damaged[position % len(data)] = value
    return bytes(damaged)
