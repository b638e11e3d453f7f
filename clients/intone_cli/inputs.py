"""From the files, folders and `-` of a command line to recordings."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from intone.errors import ParameterError

STANDARD_INPUT = "-"

_SUFFIXES = (
    "3gp aac ac3 aif aifc aiff amr ape au avi awb caf flac m4a m4b m4v mka mkv mov mp2 mp3 mp4 "
    "oga ogg opus snd sph spx w64 wav wave weba webm wma wmv wv"
)
AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())


def audio_paths(arguments: Iterable[str]) -> list[str]:
    """Each folder becomes the recordings under it, sorted. Anything else stays, and only once."""
    paths: list[str] = []
    for argument in arguments:
        if argument == STANDARD_INPUT or not os.path.isdir(argument):  # noqa: PTH112 (never raises)
            paths.append(argument)
        elif found := sorted(_recordings_under(argument)):
            paths += map(str, found)
        else:
            raise ParameterError(f"the folder {argument} holds no audio files")
    return list(dict.fromkeys(paths))


def audio_source(path: str) -> str | BinaryIO:
    """What to hand to the library for one of `audio_paths`."""
    return sys.stdin.buffer if path == STANDARD_INPUT else path


def check_output(path: Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse, before the work, an output that cannot be written or would replace a recording."""
    replaces_input = path.is_file() and path.resolve() in {Path(p).resolve() for p in inputs if p}
    if replaces_input or path.suffix.lower() in AUDIO_SUFFIXES:
        raise ParameterError(f"{path} is named as the output, and looks like an input")
    if not path.parent.is_dir():
        raise ParameterError(f"cannot write {path}: there is no folder {path.parent}")


def _recordings_under(folder: str) -> Iterator[Path]:
    unreadable: list[OSError] = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=unreadable.append, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:  # links can form a loop
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in names:
            path = Path(parent, name)
            if path.suffix.lower() in AUDIO_SUFFIXES and not name.startswith("."):
                yield path
    # These fail like any unreadable file, so that their recordings are not silently missed.
    yield from (Path(error.filename) for error in unreadable)
