"""The units that every stage shares. Frame i covers samples [160 i, 160 i + 160)."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
FRAME_SAMPLES = 160
FRAMES_PER_S = SAMPLE_RATE // FRAME_SAMPLES

# Live audio moves through the engine in steps of 100 ms: a longer step makes fewer Python calls,
# and delays events more. Steps are counted from the stream's start, so the audio that completes an
# event is the same however it is cut, and packets of 10, 20, 50 or 100 ms end where a step does.
STEPS_PER_S = 10

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
