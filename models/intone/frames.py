"""The units that every stage shares. Frame i covers samples [160 i, 160 i + 160)."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
FRAME_SAMPLES = 160
FRAMES_PER_S = SAMPLE_RATE // FRAME_SAMPLES

# Audio moves through the engine in whole steps, each one window of the voice activity detector.
STEP_FRAMES = 3

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
