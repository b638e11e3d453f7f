"""Functionals: statistics that sum up a span of contours in a fixed number of values."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from intone.contours.stage import Presence
from intone.contours.tracker import COLUMN_GROUPS, COLUMN_PRESENCE, COLUMNS
from intone.errors import ParameterError
from intone.features import moments
from intone.features.catalogue import (
    NAMES,
)
from intone.frames import Doubles, Floats

_SOUNDING, _VOICED = COLUMNS.index("sounding"), COLUMNS.index("voiced")


class _Source(NamedTuple):
    """A column, on the frames whose `Presence` lies in a range."""

    column: int
    least: Presence
    most: Presence


def _parse(name: str) -> tuple[_Source, int]:
    """What a name stands for: its source, and its place in `moments.STATISTICS`."""
    if name not in NAMES:
        raise ParameterError(f"there is no functional named {name!r}")
    *words, statistic = name.split("_")
    # Duration names no contour: it counts the frames of one that is always present.
    words = words or ["sounding"]
    kind = words.pop() if len(words) > 1 and words[-1] in ("voiced", "unvoiced") else None
    column = COLUMNS.index("_".join(words))
    least = Presence.VOICED if kind == "voiced" else COLUMN_PRESENCE[column]
    most = Presence.SOUNDING if kind == "unvoiced" else Presence.VOICED
    return _Source(column, least, most), moments.STATISTICS.index(statistic)


def group_of(name: str) -> str:
    """The group of contours that a functional needs."""
    return COLUMN_GROUPS[_parse(name)[0].column]


class Functionals:
    """A plan for computing the named functionals. It never changes, so streams can share it."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)
        parsed = [_parse(name) for name in self.names]
        sources = sorted({source for source, _ in parsed})
        self.groups = frozenset(COLUMN_GROUPS[source.column] for source in sources)
        wanted = [(sources.index(source), statistic) for source, statistic in parsed]
        self._wanted = np.array(wanted, np.int64).reshape(-1, 2)
        self._empty = moments.empty_sums(sources, wanted)

    def start(self) -> Doubles:
        """The state of a span with no rows yet."""
        return self._empty.copy()

    def extend(self, state: Doubles, rows: Floats) -> Floats:
        """Add a tracker's rows to the span in `state`; return its functionals so far.

        A functional of a contour that has had no value, such as pitch in a whisper, is 0.
        """
        return moments.accumulate(state, rows, _SOUNDING, _VOICED, self._wanted)

    def describe(self, rows: Floats) -> Floats:
        """The functionals of one whole span."""
        return self.extend(self.start(), rows)
