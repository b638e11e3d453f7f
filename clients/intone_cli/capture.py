"""A command's time at the microphone."""

import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from intone_cli.signals import on_interrupt
from intone_cli.text import complain

if TYPE_CHECKING:
    from intone.frames import Floats
    from intone_client.microphone import Microphone

_SILENT_S = 3


def capture(microphone: "Microphone", duration_s: float | None) -> "Iterator[Floats]":
    """Open the microphone and yield its blocks, until Ctrl-C or `duration_s`. Reports trouble."""
    stopped = threading.Event()
    on_interrupt(stopped.set)
    seconds, overruns, silent = 0.0, 0, True
    with microphone:
        for block in microphone:
            yield block
            seconds += len(block) / microphone.sample_rate
            if microphone.overruns > overruns:
                overruns = microphone.overruns
                complain(f"overrun {overruns} at {seconds:.1f} s: some audio was lost")
            silent = silent and not block.any()
            if silent and seconds > _SILENT_S:
                silent = False
                complain("the microphone gives only silence: is it muted, or the wrong --device?")
            if stopped.is_set() or (duration_s is not None and seconds >= duration_s):
                return
