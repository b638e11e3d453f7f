"""Audio files and a video's sound, decoded a block at a time by FFmpeg through PyAV."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import cast

import av
import numpy as np
from av.container import InputContainer

from intone.audio.ingest import joined
from intone.audio.pcm import SCALES
from intone.audio.samples import checked_sample_rate
from intone.audio.source import Reader, Source, opened
from intone.errors import AudioError, LimitError
from intone.frames import Floats

__all__ = ["Source", "check_duration", "decode", "decode_packets", "load"]

# Only containers that hold their own audio, and no protocol by which one could reach further:
# a playlist or a concat script must never make FFmpeg open a file or a URL.
_ONLY_THIS_INPUT = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,eac3,flac,flv,loas,matroska,mov,"
    "mp3,mpeg,mpegts,nistsphere,ogg,voc,w64,wav,wv",
    "protocol_whitelist": "none",
}
_NO_PICTURES = {"max_pixels": "1"}  # opening a video would otherwise decode some of its frames
_NO_READING_AHEAD = {"probesize": "32", "analyzeduration": "1"}


def decode(source: Source, *, max_duration_s: float | None = None) -> Iterator[tuple[Floats, int]]:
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


def decode_packets(reader: Reader, container_format: str) -> Iterator[tuple[Floats, int]]:
    """As `decode`, but yield each packet as soon as `reader`, which may block, has given it."""
    with _open_container(reader, _NO_READING_AHEAD, container_format) as container:
        yield from _blocks(_frames(container), block_s=0.0)


def load(source: Source) -> Floats:
    """A whole recording as the engine hears it: 16 kHz mono, padded to a whole frame."""
    return joined(decode(source))


def check_duration(duration_s: float, max_duration_s: float | None) -> None:
    if max_duration_s is not None and duration_s > max_duration_s:
        raise LimitError(f"the audio is longer than the limit of {max_duration_s:g} s")


def _open_container(
    reader: Reader, options: dict[str, str], container_format: str | None = None
) -> InputContainer:
    try:
        container = av.open(
            reader,
            "r",
            format=container_format,
            options=_NO_PICTURES,
            container_options=_ONLY_THIS_INPUT | options,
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


def _blocks(frames: Iterable[av.AudioFrame], block_s: float) -> Iterator[tuple[Floats, int]]:
    """Floats at the first frame's rate and channels, which files joined end to end can change."""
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
                    yield _floats(block), rate
        except (av.FFmpegError, ValueError) as error:
            raise AudioError(f"the audio's layout ({setup[1]}) cannot be converted") from error


def _floats(frame: av.AudioFrame) -> Floats:
    array = frame.to_ndarray()
    samples = array.T if frame.format.is_planar else array.reshape(frame.samples, -1)
    with np.errstate(over="ignore", invalid="ignore"):  # `Ingest` refuses what is not finite
        floats: Floats = np.multiply(samples, SCALES[samples.dtype.char], dtype=np.float32)
    return floats - 1 if samples.dtype == np.uint8 else floats


def _gathered(frames: Iterable[av.AudioFrame], samples: int) -> Iterator[av.AudioFrame | None]:
    """Frames joined up to a length, then the None that drains a converter."""
    fifo = av.AudioFifo()
    for frame in frames:
        fifo.write(frame)
        if fifo.samples > samples:
            yield fifo.read()
    if fifo.samples:
        yield fifo.read()
    yield None
