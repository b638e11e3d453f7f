"""Ending a live command cleanly."""

import signal
import threading
from collections.abc import Callable


def on_interrupt(stop: Callable[[], object]) -> None:
    """Ctrl-C or SIGTERM calls `stop`. A second one ends the process at once."""

    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # The interrupted code may hold a lock that `stop` needs.
        threading.Thread(target=stop, daemon=True).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
