"""Finding the recordings in a folder."""

import os
from pathlib import Path

_SUFFIXES = (
    "3gp aac ac3 aif aifc aiff amr ape au avi awb caf flac m4a m4b m4v mka mkv mov mp2 mp3 mp4 "
    "oga ogg opus snd sph spx w64 wav wave weba webm wma wmv wv"
)
AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())


def audio_files(folder: str | os.PathLike[str]) -> list[Path]:
    """The recordings under a folder, sorted. Hidden files and folders are passed over.

    A folder that cannot be read is listed too, so that it fails like any unreadable file and
    its recordings are not silently missed.
    """
    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(
        folder, onerror=lambda error: found.append(Path(error.filename)), followlinks=True
    ):
        if (real := os.path.realpath(parent)) in visited:  # links can form a loop
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found.extend(path for path in paths if path.suffix.lower() in AUDIO_SUFFIXES)
    return sorted(found)
