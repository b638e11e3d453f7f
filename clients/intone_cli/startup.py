"""Starting and ending quickly. Garbage collection would take a third of a short run."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Nothing is gained by searching all that was imported for cycles, just before the process ends.
atexit.register(gc.freeze)


@contextmanager
def loading() -> Iterator[None]:
    """For imports and models, whose many objects live until the end: they are never searched."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
