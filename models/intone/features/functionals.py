"""Functionals: statistics that sum up a span of contours in a fixed number of values."""

from collections.abc import Iterable

import numpy as np

from intone.contours.tracker import COLUMN_GROUPS, COLUMN_PRESENCE, COLUMNS
from intone.errors import ParameterError
from intone.features import moments
from intone.features.catalogue import ACOUSTIC_FEATURES, LEVEL_DEPENDENT, NAMES, SEGMENT_MEASURES
from intone.frames import Doubles, Floats

__all__ = [
    "ACOUSTIC_FEATURES",
    "LEVEL_DEPENDENT",
    "NAMES",
    "SEGMENT_MEASURES",
    "Functionals",
    "group_of",
]

_SOUNDING, _VOICED = COLUMNS.index("sounding"), COLUMNS.index("voiced")


def _parse(name: str) -> tuple[int, int]:
    """The column and the statistic that a name stands for."""
    if name not in NAMES:
        raise ParameterError(f"There is no functional named {name!r}.")
    column, _, statistic = name.rpartition("_")
    # Duration names no contour: it counts the frames of one that is always present.
    return COLUMNS.index(column or "sounding"), moments.STATISTICS.index(statistic)


def group_of(name: str) -> str:
    """The group of contours that a functional needs."""
    return COLUMN_GROUPS[_parse(name)[0]]


class Functionals:
    """A plan for computing the named functionals. It never changes, so streams can share it."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)
        parsed = [_parse(name) for name in self.names]
        columns = sorted({column for column, _ in parsed})
        self.groups = frozenset(COLUMN_GROUPS[column] for column in columns)
        self._wanted = np.array(
            [(columns.index(column), statistic) for column, statistic in parsed], np.int64
        ).reshape(-1, 2)
        self._empty = np.zeros((len(columns), moments.SUMS))
        self._empty[:, moments.COLUMN] = columns
        self._empty[:, moments.PRESENCE] = [COLUMN_PRESENCE[column] for column in columns]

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
