"""Text files that users write: manifests and recipes."""

from pathlib import Path

from bs4.dammit import UnicodeDammit

from intone.errors import CorpusError

_LARGEST_BYTES = 200_000_000  # about two million rows of a manifest


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise CorpusError(f"{path} is over the limit of {_LARGEST_BYTES // 10**6} MB")
        content = path.read_bytes()
    except OSError as error:
        raise CorpusError(f"cannot read {path}: {error.strerror}") from error
    # As a byte-order mark says, or else as the first of these that fits.
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
