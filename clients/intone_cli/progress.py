"""Progress bars, on standard error and only where that is a terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")


def progress_bars() -> "Progress":
    """A rich `Progress`, to enter with `with`. It leaves no trace once it is done."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # otherwise results would end up on standard error
        disable=not sys.stderr.isatty(),
    )


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items`, under a bar that counts them."""
    if total == 1 or not sys.stderr.isatty():
        yield from items
        return
    with progress_bars() as bars:
        yield from bars.track(items, total=total, description=description)
