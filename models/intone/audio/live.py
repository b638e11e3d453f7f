"""WebM, Ogg and WAV that are still being written: each packet is decoded as soon as it is whole."""

import math
import struct
from collections.abc import Iterator

from intone.audio.decode import Block, decode_packets
from intone.audio.pcm import PcmDecoder
from intone.audio.samples import MAX_CHANNELS, checked_sample_rate
from intone.audio.source import HEAD_BYTES, Readable, Reader, read_fully
from intone.errors import AudioError

_DEMUXERS = {b"\x1a\x45\xdf\xa3": "matroska", b"OggS": "ogg", b"RIFF": "wav", b"RF64": "wav"}
_LARGEST_WAV_HEADER = 1 << 20
_UNKNOWN_WAV_SIZE = 0x7FFF_0000  # a recorder that cannot know the size writes 0, or at least this
_READ_BYTES = 1 << 14


def decode_live(source: Readable) -> Iterator[Block]:
    """`source.read` blocks until it has at least one byte, and gives none only at the end."""
    head = read_fully(source, HEAD_BYTES)
    demuxer = _DEMUXERS.get(head[:4])
    if demuxer is None:
        raise AudioError(
            "the stream does not start with a WebM, Ogg or WAV header; for raw audio, add the "
            "encoding and rate to the URL, as in ?encoding=linear16&sample_rate=16000"
        )
    if head.startswith(b"RIFF"):
        return _decode_wav(source, head)
    return decode_packets(Reader(source, head), demuxer)


def _decode_wav(source: Readable, head: bytes) -> Iterator[Block]:
    """16-bit PCM is read here: FFmpeg would first wait for 64 kB of it, seconds of live audio."""
    header = bytearray(head)
    description = b""
    while True:
        chunk = read_fully(source, 8)
        name, size = chunk[:4], int.from_bytes(chunk[4:], "little")
        header += chunk
        if name == b"data":
            break
        if not chunk or len(header) + size > _LARGEST_WAV_HEADER:
            raise AudioError("the WAV header is damaged or cut short")
        body = read_fully(source, size + size % 2)
        header += body
        if name == b"fmt ":
            description = body

    tag, channels, rate, bits = struct.unpack("<HHI6xH", description[:16].ljust(16, b"\0"))
    if (tag, bits) != (1, 16) or not 1 <= channels <= MAX_CHANNELS:
        yield from decode_packets(Reader(source, bytes(header)), "wav")
        return
    decoder, rate = PcmDecoder("linear16", channels), checked_sample_rate(rate)
    left = size if 0 < size < _UNKNOWN_WAV_SIZE else math.inf
    while left and (data := source.read(int(min(left, _READ_BYTES)))):
        left -= len(data)
        yield decoder.decode(data), rate
