"""Text files that users write: manifests and recipes."""

from pathlib import Path

from charset_normalizer import from_bytes

from intone.errors import CorpusError

_LARGEST_BYTES = 200_000_000  # about two million rows of a manifest


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise CorpusError(f"{path} is over the limit of {_LARGEST_BYTES // 10**6} MB")
        text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    except OSError as error:
        raise CorpusError(f"cannot read {path}: {error.strerror}") from error
    if text is None:
        raise CorpusError(f"{path} is not a text file; save it as UTF-8 (a spreadsheet as CSV)")
    return str(text)
