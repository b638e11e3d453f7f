"""A labelled recording, and how faults in a corpus are reported."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_MOST_NAMED = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Clip:
    path: Path
    label: str
    corpus: str
    speaker: str = ""  # empty where the corpus does not say, like the next two
    sex: str = ""
    split: str = ""
    paper_subset: bool = True  # EMO-DB: whether it passed the listening test that the paper used
    copy: int = 0  # 0 is the recording itself, and the rest are degraded copies of it


def normalised(name: str) -> str:
    """A label or a speaker, whatever its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).lower().split())


def listing(items: Sequence[object]) -> str:
    """The first few items, for the end of a message."""
    more = [f"and {len(items) - _MOST_NAMED} more"] if len(items) > _MOST_NAMED else []
    return "; ".join([*map(str, items[:_MOST_NAMED]), *more])
