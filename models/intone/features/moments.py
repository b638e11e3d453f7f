"""Running sums over a span of contours, and the statistics that follow from them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intone.frames import FRAMES_PER_S, Doubles, Floats, Ints
from intone.kernels import kernel

STATISTICS = (
    *("mean", "std", "variance", "size", "duration"),
    *("min", "max", "range", "skewness", "kurtosis", "slope", "centroid"),
    *("variation", "turns", "run", "rate"),
)
_MEAN, _STD, _VARIANCE, _SIZE, _DURATION = range(5)
_MIN, _MAX, _RANGE, _SKEWNESS, _KURTOSIS, _SLOPE, _CENTROID = range(5, 12)
_VARIATION, _TURNS, _RUN, _RATE = range(12, 16)

# A row of sums starts with its source, and whether a statistic from "min" on needs its later part.
# Values are measured from the first one, which keeps high powers accurate.
_COLUMN, _LEAST, _MOST, _SHAPED, _COUNT, _FIRST, _X, _X2, _ABSOLUTE = range(9)
_FRAMES, _LOW, _HIGH, _X3, _X4, _T, _T2, _TX = range(9, 17)
_LAST, _DIRECTION, _TRAVEL, _REVERSALS, _SUMS = range(17, 22)

# Below this variance a contour is flat, and its shape would be rounding error.
_FLAT = 1e-8


def empty_sums(
    sources: Sequence[tuple[int, int, int]], wanted: Sequence[tuple[int, int]]
) -> Doubles:
    """A row for each (column, least presence, most), to serve each (row, statistic) wanted."""
    sums = np.zeros((len(sources), _SUMS))
    sums[:, :_SHAPED] = np.reshape(sources, (-1, _SHAPED))
    sums[[row for row, statistic in wanted if statistic >= _MIN], _SHAPED] = 1
    return sums


@kernel
def accumulate(sums: Doubles, rows: Floats, sounding: int, voiced: int, wanted: Ints) -> Floats:
    """Add `rows` to `sums`; return a value for each (row of sums, statistic) in `wanted`.

    `sounding` and `voiced` are the columns of the flags that add up to a frame's presence.
    """
    # The frames in each range of presence are listed once, which spares every sum a branch.
    chosen = np.empty((3, 3, len(rows) + 1), np.uint32)
    counts = np.zeros((3, 3), np.int64)
    for least in range(3):
        for most in range(max(least, 1), 3):
            count = 0
            for t in range(len(rows)):
                chosen[least, most, count] = t
                count += least <= rows[t, sounding] + rows[t, voiced] <= most
            counts[least, most] = count

    for i in range(len(sums)):
        column, least, most = np.uint32(sums[i, _COLUMN]), int(sums[i, _LEAST]), int(sums[i, _MOST])
        count = counts[least, most]
        if count and sums[i, _COUNT] == 0:
            sums[i, _FIRST] = rows[chosen[least, most, 0], column]
        first, total, squares, sizes = (
            sums[i, _FIRST],
            sums[i, _X],
            sums[i, _X2],
            sums[i, _ABSOLUTE],
        )
        for n in range(count):
            value = np.float64(rows[chosen[least, most, n], column])
            total += value - first
            squares += (value - first) * (value - first)
            sizes += abs(value)
        sums[i, _X], sums[i, _X2], sums[i, _ABSOLUTE] = total, squares, sizes
        sums[i, _COUNT] += count
        if sums[i, _SHAPED]:
            _add_shape(sums[i], rows, chosen[least, most, :count])

    values = np.zeros(len(wanted), np.float32)
    for n in range(len(wanted)):
        i, statistic = wanted[n, 0], wanted[n, 1]
        frames = sums[i, _COUNT]
        if frames == 0:
            continue
        mean = sums[i, _X] / frames
        variance = max(sums[i, _X2] / frames - mean * mean, 0.0)
        if statistic == _MEAN:
            values[n] = sums[i, _FIRST] + mean
        elif statistic == _STD:
            values[n] = math.sqrt(variance)
        elif statistic == _VARIANCE:
            values[n] = variance
        elif statistic == _SIZE:
            values[n] = sums[i, _ABSOLUTE] / frames
        elif statistic == _DURATION:
            values[n] = frames / FRAMES_PER_S
        else:
            values[n] = _shape(sums[i], statistic, mean, variance)
    return values


@kernel
def _add_shape(sums: Doubles, rows: Floats, frames: NDArray[np.uint32]) -> None:
    column, first, start = np.uint32(sums[_COLUMN]), sums[_FIRST], sums[_FRAMES]
    low, high, cubes, fourths = sums[_LOW], sums[_HIGH], sums[_X3], sums[_X4]
    times, times_squared, products = sums[_T], sums[_T2], sums[_TX]
    last, direction = sums[_LAST], sums[_DIRECTION]
    travel, reversals = sums[_TRAVEL], sums[_REVERSALS]
    for frame in frames:
        x, t = rows[frame, column] - first, start + frame
        low, high = min(low, x), max(high, x)
        cubes += x * x * x
        fourths += x * x * (x * x)
        times += t
        times_squared += t * t
        products += t * x
        step, last = x - last, x
        travel += abs(step)
        reversals += step * direction < 0
        direction = step if step else direction
    sums[_LOW], sums[_HIGH], sums[_X3], sums[_X4] = low, high, cubes, fourths
    sums[_T], sums[_T2], sums[_TX] = times, times_squared, products
    sums[_LAST], sums[_DIRECTION] = last, direction
    sums[_TRAVEL], sums[_REVERSALS] = travel, reversals
    sums[_FRAMES] += len(rows)


@kernel
def _shape(sums: Doubles, statistic: int, mean: float, variance: float) -> Any:
    """A statistic from "min" on. `mean` is measured from the first value."""
    count, first, low, high = sums[_COUNT], sums[_FIRST], sums[_LOW], sums[_HIGH]
    if statistic == _MIN:
        return first + low
    if statistic == _MAX:
        return first + high
    if statistic == _RANGE:
        return high - low
    if statistic == _VARIATION:
        return sums[_TRAVEL]
    if statistic == _TURNS:
        return sums[_REVERSALS] * FRAMES_PER_S / count
    # Each run of a flag goes up once and down once, unless it touches an end of the span.
    runs = (sums[_TRAVEL] + 2 * first + sums[_LAST]) / 2
    if statistic == _RATE:
        return runs * FRAMES_PER_S / count
    if statistic == _RUN:
        return (first + mean) * count / max(runs, 1.0) / FRAMES_PER_S
    if variance < _FLAT:
        return 0.5 if statistic == _CENTROID else 0.0
    square, cube = sums[_X2] / count, sums[_X3] / count
    if statistic == _SKEWNESS:
        return (cube - 3 * mean * square + 2 * mean**3) / (variance * math.sqrt(variance))
    if statistic == _KURTOSIS:
        fourth = sums[_X4] / count - 4 * mean * cube + 6 * mean**2 * square - 3 * mean**4
        return fourth / variance**2 - 3
    time, product = sums[_T] / count, sums[_TX] / count
    if statistic == _SLOPE:
        return FRAMES_PER_S * (product - time * mean) / (sums[_T2] / count - time * time)
    return ((product - time * low) / (mean - low) + 0.5) / sums[_FRAMES]
