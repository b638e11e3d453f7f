"""What a file of contours gives the tracker."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intone.frames import Floats

Spectra = NDArray[np.complex64]


class Presence(IntEnum):
    """The frames on which a contour has a value. It is 0 elsewhere, and functionals skip it."""

    ALWAYS = 0
    SOUNDING = 1  # All but digital silence.
    VOICED = 2


class Stage(NamedTuple):
    """Contours that are measured together.

    `measure(windows, spectra, state, out)` takes the windows of n frames (see `windows.py`) and
    their spectra, and fills n rows of `out`, a column for each contour. Row i describes the frame
    `lag_frames` before window i. `state` is the stream's own array, zero at first.
    """

    group: str
    contours: dict[str, Presence]
    measure: Callable[[Floats, Spectra, Floats, Floats], None]
    state_size: int
    lag_frames: int = 0
