"""Audio files and a video's sound, decoded a block at a time by FFmpeg through PyAV."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from intone.audio.ingest import joined
from intone.audio.samples import check_duration, checked_sample_rate
from intone.audio.source import Reader, Source, opened
from intone.errors import AudioError
from intone.frames import Floats

Block = tuple[NDArray[Any], int]  # samples, and their rate

# Only containers that hold their own audio, and no protocol by which one could reach further:
# a playlist or a concat script must never make FFmpeg open a file or a URL.
_ONLY_THIS_INPUT = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,eac3,flac,flv,loas,matroska,mov,"
    "mp3,mpeg,mpegts,nistsphere,ogg,voc,w64,wav,wv",
    "protocol_whitelist": "none",
}
# FFmpeg would search 32 packets of a WAV for a hidden codec, which takes longer than to analyse it.
_SHORT_PROBE = {"max_probe_packets": "2"}
_NO_PICTURES = {"max_pixels": "1"}  # opening a video would otherwise decode some of its frames
_NO_READING_AHEAD = {"probesize": "32", "analyzeduration": "1"}


def decode(source: Source, *, max_duration_s: float | None = None) -> Iterator[Block]:
    """Yield (samples, sample rate): about a second at a time, shape (n, channels), at one rate.

    The content decides the format, never the name. Damaged packets are skipped, and a recording
    that was cut short gives what it holds.
    """
    with opened(source) as reader:
        if max_duration_s is not None and reader.seekable():
            _refuse_long_file(reader, max_duration_s)
        with _open_container(reader, {}) as container:
            decoded = 0
            for samples, rate in _blocks(_frames(container), block_s=1.0):
                decoded += len(samples)
                check_duration(decoded / rate, max_duration_s)
                yield samples, rate


def decode_packets(reader: Reader, container_format: str) -> Iterator[Block]:
    """As `decode`, but yield each packet as soon as `reader`, which may block, has given it."""
    with _open_container(reader, _NO_READING_AHEAD, container_format) as container:
        yield from _blocks(_frames(container), block_s=0.0)


def load(source: Source) -> Floats:
    """A whole recording as the engine hears it: 16 kHz mono, padded to a whole frame."""
    return joined(decode(source))


def _open_container(
    reader: Reader, options: dict[str, str], container_format: str | None = None
) -> InputContainer:
    try:
        container = av.open(
            reader,
            "r",
            format=container_format,
            options=_NO_PICTURES,
            container_options=_ONLY_THIS_INPUT | _SHORT_PROBE | options,
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        raise AudioError(
            "the data is not in a known audio format, or its header is damaged or missing"
        ) from error
    if not container.streams.audio:
        container.close()
        raise AudioError("the file has no audio track")
    return container


def _packets(container: InputContainer) -> Iterator["av.Packet[av.AudioStream]"]:
    track = cast(av.AudioStream, container.streams.best("audio") or container.streams.audio[0])
    if track.codec_context is None:
        raise AudioError("the audio track uses a codec that cannot be decoded")
    # Where the container breaks off, the recording ends. PyAV raises IndexError at the end of
    # one in which a track appeared late.
    with suppress(av.FFmpegError, IndexError):
        yield from container.demux(track)


def _refuse_long_file(reader: Reader, max_duration_s: float) -> None:
    """Refuse without decoding. Headers can lie, so a claim past the limit is counted out."""
    with _open_container(reader, {}) as container:
        if container.duration is None or container.duration > max_duration_s * av.time_base:
            ticks = 0
            for count, packet in enumerate(_packets(container)):
                ticks += packet.duration or 0
                if count % 64 == 0 and packet.time_base:
                    check_duration(float(ticks * packet.time_base), max_duration_s)
    reader.seek(0, os.SEEK_SET)


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    decoded_any = False
    failure = None
    for packet in _packets(container):
        try:
            frames = packet.decode()
        except av.FFmpegError as error:
            failure = error.strerror
            continue
        for frame in frames:
            decoded_any = True
            frame.pts = None  # audio is taken as continuous
            yield frame
    if failure and not decoded_any:
        raise AudioError(f"the audio track is damaged: {failure}")


def _blocks(frames: Iterable[av.AudioFrame], block_s: float) -> Iterator[Block]:
    """Samples in the first frame's type, rate and channels: joined files can change them."""
    first = None
    for setup, run in groupby(frames, lambda f: (f.format.name, f.layout.name, f.sample_rate)):
        run_rate = checked_sample_rate(setup[2])
        sample_format, layout, rate = first = first or setup
        try:
            # This passes frames through unless something has changed. Converting always would
            # cost a filter graph, whose threads and buffers wait for the garbage collector.
            converter = av.AudioResampler(sample_format.replace("s64", "s32"), layout, rate)
            for frame in _gathered(run, round(block_s * run_rate)):
                for block in converter.resample(frame):
                    yield _samples(block), rate
        except (av.FFmpegError, ValueError) as error:
            raise AudioError(f"the audio's layout ({setup[1]}) cannot be converted") from error


def _samples(frame: av.AudioFrame) -> NDArray[Any]:
    rows = frame.to_ndarray()  # one for each channel, or one with them all interleaved
    return np.column_stack(tuple(rows)) if len(rows) > 1 else rows.reshape(frame.samples, -1)


def _gathered(frames: Iterable[av.AudioFrame], samples: int) -> Iterator[av.AudioFrame | None]:
    """Frames joined up to a length, then the None that drains a converter."""
    fifo = av.AudioFifo()
    for frame in frames:
        if frame.samples > samples and not fifo.samples:
            yield frame
            continue
        fifo.write(frame)
        if fifo.samples > samples:
            yield fifo.read()
    if fifo.samples:
        yield fifo.read()
    yield None
