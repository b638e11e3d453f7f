"""Running sums over a span of contours, and the statistics that follow from them."""

import math

import numpy as np

from intone.frames import FRAMES_PER_S, Doubles, Floats, Ints
from intone.kernels import kernel

STATISTICS = (
    *("mean", "std", "variance", "skewness", "kurtosis", "min", "max", "range"),
    *("slope", "centroid", "variation", "turns", "run", "rate", "duration"),
)
_MEAN, _STD, _VARIANCE, _SKEWNESS, _KURTOSIS, _MIN, _MAX, _RANGE = range(8)
_SLOPE, _CENTROID, _VARIATION, _TURNS, _RUN, _RATE, _DURATION = range(8, 15)

# One row of sums follows one column of contours. It starts with what the plan fills in: the column
# and its `Presence`. Values are taken from the first one, which keeps high powers accurate.
COLUMN, PRESENCE, _FRAMES, _COUNT, _FIRST, _LAST, _DIRECTION, _LOW, _HIGH = range(9)
_X, _X2, _X3, _X4, _T, _T2, _TX, _TRAVEL, _REVERSALS, SUMS = range(9, 19)

# Below this variance a contour is flat, and its shape would be rounding error.
_FLAT = 1e-8


@kernel
def accumulate(sums: Doubles, rows: Floats, sounding: int, voiced: int, wanted: Ints) -> Floats:
    """Add `rows` to `sums`; return a value for each (row of sums, statistic) in `wanted`.

    `sounding` and `voiced` are the columns of those two flags.
    """
    activity = np.empty(len(rows), np.float32)
    for t in range(len(rows)):
        activity[t] = rows[t, sounding] + rows[t, voiced]
    for i in range(len(sums)):
        _add(sums[i], rows, activity)
    values = np.empty(len(wanted), np.float32)
    for i in range(len(wanted)):
        values[i] = _statistic(sums[wanted[i, 0]], wanted[i, 1])
    return values


@kernel
def _add(sums: Doubles, rows: Floats, activity: Floats) -> None:
    column, needed = int(sums[COLUMN]), sums[PRESENCE]
    for row in range(len(rows)):
        if activity[row] < needed:
            continue
        if sums[_COUNT] == 0:
            sums[_FIRST] = rows[row, column]
        x, t = rows[row, column] - sums[_FIRST], sums[_FRAMES] + row
        step = x - sums[_LAST]
        sums[_COUNT] += 1
        sums[_X] += x
        sums[_X2] += x * x
        sums[_X3] += x * x * x
        sums[_X4] += x * x * (x * x)
        sums[_T] += t
        sums[_T2] += t * t
        sums[_TX] += t * x
        sums[_LOW], sums[_HIGH] = min(sums[_LOW], x), max(sums[_HIGH], x)
        sums[_TRAVEL] += abs(step)
        sums[_REVERSALS] += step * sums[_DIRECTION] < 0
        sums[_LAST] = x
        if step != 0:
            sums[_DIRECTION] = step
    sums[_FRAMES] += len(rows)


@kernel
def _statistic(sums: Doubles, statistic: int) -> float:
    count = float(sums[_COUNT])
    if count == 0:
        return 0.0
    first, low, high = float(sums[_FIRST]), float(sums[_LOW]), float(sums[_HIGH])
    mean, square = float(sums[_X]) / count, float(sums[_X2]) / count
    variance = max(square - mean * mean, 0.0)
    if statistic == _MEAN:
        return first + mean
    if statistic == _STD:
        return math.sqrt(variance)
    if statistic == _VARIANCE:
        return variance
    if statistic == _MIN:
        return first + low
    if statistic == _MAX:
        return first + high
    if statistic == _RANGE:
        return high - low
    if statistic == _VARIATION:
        return float(sums[_TRAVEL])
    if statistic == _TURNS:
        return float(sums[_REVERSALS]) * FRAMES_PER_S / count
    if statistic == _DURATION:
        return count / FRAMES_PER_S
    if statistic in (_RUN, _RATE):
        # Each run of a flag goes up once and down once, unless it touches an end of the span.
        runs = float(sums[_TRAVEL] + 2 * first + sums[_LAST]) / 2
        if statistic == _RATE:
            return runs * FRAMES_PER_S / count
        return (first + mean) * count / max(runs, 1.0) / FRAMES_PER_S
    if variance < _FLAT:
        return 0.5 if statistic == _CENTROID else 0.0
    cube = float(sums[_X3]) / count
    if statistic == _SKEWNESS:
        return (cube - 3 * mean * square + 2 * mean**3) / (variance * math.sqrt(variance))
    if statistic == _KURTOSIS:
        fourth = float(sums[_X4]) / count - 4 * mean * cube + 6 * mean**2 * square - 3 * mean**4
        return fourth / variance**2 - 3
    time, product = float(sums[_T]) / count, float(sums[_TX]) / count
    if statistic == _SLOPE:
        return FRAMES_PER_S * (product - time * mean) / (float(sums[_T2]) / count - time * time)
    return ((product - time * low) / (mean - low) + 0.5) / float(sums[_FRAMES])
