"""Paths, bytes and file objects, all as one kind of reader."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Protocol, TypeAlias, cast

from intone.errors import AudioError


class Readable(Protocol):
    def read(self, size: int = ..., /) -> bytes: ...


Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | Readable

HEAD_BYTES = 12  # enough to tell containers apart


def read_fully(file: Readable, size: int) -> bytes:
    """`size` bytes, or fewer at the end. One read of a pipe may give less."""
    data = bytearray()
    while len(data) < size and (more := file.read(size - len(data))):
        data += more
    return bytes(data)


class Reader:
    """Gives `head`, then the rest of `file`. It has no name, so FFmpeg judges by content."""

    def __init__(self, file: Readable, head: bytes = b"") -> None:
        self._read = file.read
        self._head = head

    def read(self, size: int = io.DEFAULT_BUFFER_SIZE, /) -> bytes:
        given, self._head = self._head[:size], self._head[size:]
        return given or self._read(size)

    def seekable(self) -> bool:
        return False

    def seek(self, offset: int, whence: int, /) -> int:
        return -1


class _SeekableReader(Reader):
    """Counts positions from where the file stood, and reports a failed seek as FFmpeg expects."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file)
        self._file = file
        self._start = file.tell()

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._file.tell() - self._start

    def seek(self, offset: int, whence: int, /) -> int:
        try:
            self._file.seek(offset + self._start if whence == os.SEEK_SET else offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1
        return self.tell()


@contextmanager
def opened(source: Source) -> Iterator[Reader]:
    try:
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                yield _reader(file)
        elif isinstance(source, bytes | bytearray | memoryview):
            yield _reader(io.BytesIO(source))
        elif hasattr(source, "read") and not isinstance(source, io.TextIOBase):
            yield _reader(source)
        else:
            raise AudioError(
                f"expected a path, bytes or a file opened as binary, not {type(source).__name__}"
            )
    except OSError as error:
        raise AudioError(f"cannot read the file: {error.strerror or error}") from error


def _reader(file: Readable) -> Reader:
    head = read_fully(file, HEAD_BYTES)
    if not head:
        raise AudioError("the file is empty")
    if getattr(file, "seekable", bool)():
        seekable = cast(IO[bytes], file)
        seekable.seek(-len(head), os.SEEK_CUR)
        return _SeekableReader(seekable)
    if _needs_seeking(head):
        return _SeekableReader(io.BytesIO(head + file.read()))
    return Reader(file, head)


def _needs_seeking(head: bytes) -> bool:
    """Whether this starts an MP4 or CAF file, whose index may come after the audio."""
    return head[4:8] in (b"ftyp", b"wide", b"mdat") or head.startswith(b"caff")
