"""From the files, folders and `-` of a command line to recordings."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

from intone.audio.files import AUDIO_SUFFIXES, audio_files
from intone.errors import ParameterError

STANDARD_INPUT = "-"


def audio_paths(arguments: Iterable[str]) -> list[str]:
    """Each folder becomes the recordings under it, sorted. Anything else stays, and only once."""
    paths: list[str] = []
    for argument in arguments:
        if argument == STANDARD_INPUT or not os.path.isdir(argument):  # noqa: PTH112 (never raises)
            paths.append(argument)
        elif found := audio_files(argument):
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
