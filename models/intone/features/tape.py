"""The recent past of a signal, addressed by position in the whole stream."""

import numpy as np

from intone.frames import Floats


class Tape:
    def __init__(self, room: int, *row_shape: int) -> None:
        self._room = room  # rows to set aside at a time
        self._rows: Floats = np.empty((0, *row_shape), np.float32)
        self._first = 0  # the stream position of `_rows[0]`
        self.end = 0

    def append(self, rows: Floats, keep_from: int) -> None:
        """Add rows. Those before position `keep_from` will never be read again."""
        used, added = self.end - self._first, len(rows)
        if used + added > len(self._rows):
            kept = self._rows[min(max(keep_from - self._first, 0), used) : used]
            used = len(kept)
            self._rows = np.empty((used + max(added, self._room), *rows.shape[1:]), np.float32)
            self._rows[:used] = kept
            self._first = self.end - used
        self._rows[used : used + added] = rows
        self.end += added

    def read(self, start: int, end: int) -> Floats:
        """Rows [start, end), with zeros for those outside the stream."""
        rows = self._rows[max(start, 0) - self._first : min(end, self.end) - self._first]
        if len(rows) == end - start:
            return rows
        padded = np.zeros((end - start, *rows.shape[1:]), np.float32)
        padded[max(-start, 0) :][: len(rows)] = rows
        return padded
