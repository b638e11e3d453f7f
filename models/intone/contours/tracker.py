"""Samples in, one row of contours out for each frame."""

import numpy as np

from intone.contours import energy, formants, pitch, spectrum
from intone.contours.smoothing import MARGIN_FRAMES, smooth
from intone.contours.windows import LOOKAHEAD_FRAMES, STATE_SIZE, WINDOW_SAMPLES, cut_windows
from intone.frames import FRAME_SAMPLES, Floats

STAGES = (pitch.STAGE, energy.STAGE, spectrum.STAGE, formants.STAGE)
# Every other contour needs these to know which frames are voiced and which are silent.
_ALWAYS_MEASURED = frozenset({"pitch", "energy"})

_CONTOURS = {name: stage for stage in STAGES for name in stage.contours}
_SUFFIXES = ("", "_d", "_dd")
COLUMNS = tuple(name + suffix for suffix in _SUFFIXES for name in _CONTOURS)
COLUMN_GROUPS = tuple(stage.group for stage in _CONTOURS.values()) * len(_SUFFIXES)
COLUMN_PRESENCE = tuple(stage.contours[name] for name, stage in _CONTOURS.items()) * len(_SUFFIXES)
PITCH = COLUMNS.index("f0")

_LAG_FRAMES = max(stage.lag_frames for stage in STAGES)
DELAY_FRAMES = LOOKAHEAD_FRAMES + _LAG_FRAMES + MARGIN_FRAMES

_KEPT_FRAMES = _LAG_FRAMES + 2 * MARGIN_FRAMES
_LAYOUT = np.array(
    [COLUMN_PRESENCE[: len(_CONTOURS)], [name in ("sounding", "voiced") for name in _CONTOURS]],
    np.float32,
)
# Long input is taken in blocks that stay in the processor's cache.
_BLOCK_FRAMES = 128
_BINS = WINDOW_SAMPLES // 2 + 1


class ContourTracker:
    """One stream's contours. Columns of groups that were not asked for hold 0.

    Row i is centred on frame i, and is final `DELAY_FRAMES` later. How the samples are divided
    between calls changes no bit of it.
    """

    def __init__(self, groups: frozenset[str]) -> None:
        self._window_state = np.zeros(STATE_SIZE, np.float32)
        self._measured = np.zeros((_KEPT_FRAMES + _BLOCK_FRAMES, len(_CONTOURS)), np.float32)
        # The pitch of the frames after the last row, which smoothing does not change.
        self.pitch_ahead = self._measured[MARGIN_FRAMES : 2 * MARGIN_FRAMES, PITCH]
        self._rows_before_start = DELAY_FRAMES
        self._transformed_planes = 2 if spectrum.STAGE.group in groups else 1
        self._stages = []
        for stage in STAGES:
            if stage.group in groups | _ALWAYS_MEASURED:
                # A stage that lags writes further back, so that each row describes one frame.
                first = COLUMN_GROUPS.index(stage.group)
                out = self._measured[
                    _KEPT_FRAMES - stage.lag_frames :, first : first + len(stage.contours)
                ]
                self._stages.append((stage.measure, np.zeros(stage.state_size, np.float32), out))

    def push(self, samples: Floats) -> Floats:
        """Take whole frames at 16 kHz; return the rows (m, len(COLUMNS)) that became final."""
        frames = len(samples) // FRAME_SAMPLES
        rows = np.empty((frames, len(COLUMNS)), np.float32)
        if 0 < frames <= _BLOCK_FRAMES:
            self._measure(samples, rows)
        else:
            for start in range(0, frames, _BLOCK_FRAMES):
                stop = start + _BLOCK_FRAMES
                block = samples[start * FRAME_SAMPLES : stop * FRAME_SAMPLES]
                self._measure(block, rows[start:stop])
        if self._rows_before_start:
            rows = rows[self._rows_before_start :]
            self._rows_before_start -= frames - len(rows)
        return rows

    def flush(self) -> Floats:
        """End the stream; return the remaining rows."""
        return self.push(np.zeros(DELAY_FRAMES * FRAME_SAMPLES, np.float32))

    def _measure(self, samples: Floats, rows: Floats) -> None:
        windows = np.empty((2, len(rows), WINDOW_SAMPLES), np.float32)
        spectra = np.empty((self._transformed_planes, len(rows), _BINS), np.complex64)
        cut_windows(samples, self._window_state, windows, spectra)
        for measure, state, out in self._stages:
            measure(windows, spectra, state, out)
        smooth(self._measured, _KEPT_FRAMES, _LAYOUT, rows)
