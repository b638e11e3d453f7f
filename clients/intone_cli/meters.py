"""The live display of `intone listen`: level, pitch and a bar for each emotion."""

import math
from collections.abc import Sequence

import numpy as np
from rich.bar import Bar
from rich.table import Table
from rich.text import Text

from intone.events import Event, Segment, Utterance
from intone.frames import Floats
from intone_cli.colours import label_colours
from intone_cli.text import printable

_BAR_WIDTH = 40
_FLOOR_DB = -70
_FALL_DB_PER_S = 40
_PITCH_RANGE_HZ = (60, 600)
_PITCH_SHOWN_S = 1.0


class Meters:
    """A rich renderable."""

    def __init__(self, labels: Sequence[str], sample_rate: int) -> None:
        self._colours = label_colours(labels)
        self._sample_rate = sample_rate
        self._scores = dict.fromkeys(labels, 0.0)
        self._level_db = float(_FLOOR_DB)
        self._time = self._pitch_until = self._pitch_hz = 0.0

    def hear(self, samples: Floats) -> None:
        seconds = len(samples) / self._sample_rate
        peak_db = 20 * math.log10(float(np.abs(samples).max(initial=1e-9)))
        self._level_db = max(peak_db, self._level_db - _FALL_DB_PER_S * seconds, _FLOOR_DB)
        self._time += seconds

    def show(self, event: Event) -> None:
        if isinstance(event, Segment):
            self._scores = event.utterance_scores
            self._pitch_hz = float(np.median([hertz for hertz in event.pitch if hertz]))
            self._pitch_until = self._time + _PITCH_SHOWN_S
        elif isinstance(event, Utterance):
            self._scores = event.scores

    def __rich__(self) -> Table:
        grid = Table.grid(padding=(0, 2))
        grid.add_row()

        def add(name: str, share: float, colour: str, value: str) -> None:
            bar = Bar(1, 0, share, width=_BAR_WIDTH, color=colour, bgcolor="grey15")
            grid.add_row(Text(printable(name)), bar, Text(value.rjust(6)))

        clipping = self._level_db > -1
        level = 1 - self._level_db / _FLOOR_DB
        add("level", level, "red" if clipping else "green", f"{self._level_db:.0f} dB")
        if self._time < self._pitch_until:
            low, high = _PITCH_RANGE_HZ
            add(
                "pitch",
                math.log(self._pitch_hz / low, high / low),
                "cyan",
                f"{self._pitch_hz:.0f} Hz",
            )
        else:
            add("pitch", 0, "cyan", "")
        grid.add_row()
        for label, score in self._scores.items():
            add(label, score, self._colours[label], f"{score:.0%}")
        return grid
