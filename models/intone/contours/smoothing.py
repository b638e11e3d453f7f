"""Smoothing over three frames, then first and second differences."""

import numpy as np

from intone.frames import Floats
from intone.kernels import kernel

# Frames needed on each side of a row: one to smooth, and one for the differences.
MARGIN_FRAMES = 2


@kernel
def smooth(measured: Floats, kept: int, layout: Floats, rows: Floats) -> None:
    """Fill n `rows` from the first n + 4 of `measured`, then move its next `kept` to the top.

    A row holds every contour, then their first differences, then their second. Row 0 of `layout`
    is each contour's `Presence`, and row 1 marks the flags whose sum is a frame's. Contours that
    are always present are not smoothed. Where a neighbour has no value, the frame's own stands in.
    """
    count, width = len(rows), measured.shape[1]
    activity = np.zeros(count + 2 * MARGIN_FRAMES, np.float32)
    for column in range(width):
        if layout[1, column]:
            for t in range(len(activity)):
                activity[t] += measured[t, column]

    even = np.empty((len(activity), width), np.float32)
    for t in range(1, len(activity) - 1):
        earlier, later = activity[t - 1], activity[t + 1]
        for column in range(width):
            needed = layout[0, column]
            before, here, after = (
                measured[t - 1, column],
                measured[t, column],
                measured[t + 1, column],
            )
            before = before if earlier >= needed else here
            after = after if later >= needed else here
            even[t, column] = (before + here + after) * np.float32(1 / 3) if needed else here

    for row in range(count):
        t = row + MARGIN_FRAMES
        earlier, now, later = activity[t - 1], activity[t], activity[t + 1]
        for column in range(width):
            needed = layout[0, column]
            before, here, after = even[t - 1, column], even[t, column], even[t + 1, column]
            before = before if earlier >= needed else here
            after = after if later >= needed else here
            present = np.float32(now >= needed)
            rows[row, column] = present * here
            rows[row, width + column] = present * np.float32(0.5) * (after - before)
            rows[row, 2 * width + column] = present * ((after - here) - (here - before))

    for t in range(kept):
        for column in range(width):
            measured[t, column] = measured[count + t, column]
