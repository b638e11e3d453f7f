"""Headerless audio: bytes, cut anywhere, become arrays."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Encoding = Literal["linear16", "float32", "mulaw", "alaw"]

# What brings each type to a full scale of 1. Unsigned types lose their offset with the DC.
# 64-bit integers are what a list becomes, and are taken as 16-bit samples.
SCALES = {np.dtype(kind).char: 1.0 for kind in np.typecodes["Float"]} | {
    np.dtype(kind).char: 2.0 ** -{1: 7, 2: 15, 4: 31, 8: 15}[np.dtype(kind).itemsize]
    for kind in np.typecodes["AllInteger"]
}


def _mulaw_table() -> NDArray[np.int16]:
    """The 16-bit value of each code, by ITU-T G.711."""
    code = np.arange(256) ^ 0xFF
    magnitude = ((((code & 0x0F) << 3) + 0x84) << ((code >> 4) & 7)) - 0x84
    return np.asarray(np.where(code & 0x80, -magnitude, magnitude), np.int16)


def _alaw_table() -> NDArray[np.int16]:
    code = np.arange(256) ^ 0x55
    exponent, mantissa = (code >> 4) & 7, ((code & 0x0F) << 4) + 8
    magnitude = np.where(exponent, (mantissa + 0x100) << exponent >> 1, mantissa)
    return np.asarray(np.where(code & 0x80, magnitude, -magnitude), np.int16)


_FORMATS: dict[Encoding, tuple[np.dtype[Any], NDArray[np.int16] | None]] = {
    "linear16": (np.dtype("<i2"), None),
    "float32": (np.dtype("<f4"), None),
    "mulaw": (np.dtype("u1"), _mulaw_table()),
    "alaw": (np.dtype("u1"), _alaw_table()),
}


class PcmDecoder:
    """Reads interleaved little-endian samples, keeping a split sample for the next call."""

    def __init__(self, encoding: Encoding, channels: int = 1) -> None:
        self._dtype, self._table = _FORMATS[encoding]
        self._channels = channels
        self._partial = b""
        self.frame_bytes = self._dtype.itemsize * channels

    def decode(self, data: bytes) -> NDArray[Any]:
        """The samples that `data` completes: shape (n,) for one channel, else (n, channels)."""
        data = self._partial + data
        whole = len(data) - len(data) % self.frame_bytes
        self._partial = data[whole:]
        samples = np.frombuffer(data[:whole], self._dtype)
        if self._table is not None:
            samples = self._table.take(samples)
        return samples if self._channels == 1 else samples.reshape(-1, self._channels)
