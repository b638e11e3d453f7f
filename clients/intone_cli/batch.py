"""Many recordings, analysed on several cores and reported in order."""

import functools
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import intone
from intone import IntoneError, Profile, Result
from intone.events import collect
from intone_cli.inputs import STANDARD_INPUT, audio_source
from intone_cli.startup import loading

_FEWEST_BYTES_TO_SHARE = 1_000_000  # less is done before other processes would have started


@dataclass(frozen=True)
class Task:
    path: str
    model: str
    profile: Profile | None
    channel: int | None
    endpointing_ms: int
    plot: Path | None


@functools.cache
def recognizer(model: str) -> "intone.Recognizer":
    with loading():
        loaded = intone.Recognizer(model)
        loaded.warm_up()
    return loaded


@contextmanager
def outcomes(tasks: Sequence[Task], jobs: int | None) -> Iterator[Iterator[Result | IntoneError]]:
    """Each task's result or error. With `jobs` None, it uses the cores that the work is worth."""
    jobs = min(jobs or _jobs_for(tasks), len(tasks))
    if jobs == 1 or any(task.path == STANDARD_INPUT for task in tasks):
        yield map(_attempt, tasks)
        return
    from concurrent.futures import ProcessPoolExecutor

    # Forked workers start at once, with the model and its kernels loaded.
    recognizer(tasks[0].model)
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(jobs, context, initializer=_end_with_parent)
    try:
        yield pool.map(_attempt, tasks)
    except BrokenExecutor as error:
        raise IntoneError("a worker process died; try again with --jobs 1") from error
    finally:
        for worker in multiprocessing.active_children():
            worker.terminate()
        pool.shutdown()


def _jobs_for(tasks: Sequence[Task]) -> int:
    size = sum(os.path.getsize(task.path) for task in tasks if os.path.isfile(task.path))  # noqa: PTH113, PTH202
    if size < _FEWEST_BYTES_TO_SHARE:
        return 1
    from joblib import cpu_count  # it knows a container's quota

    return int(cpu_count())


def _end_with_parent() -> None:
    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=watch, daemon=True).start()


def _attempt(task: Task) -> Result | IntoneError:
    try:
        reports = recognizer(task.model).events(
            audio_source(task.path),
            profile=task.profile,
            channel=task.channel,
            endpointing_ms=task.endpointing_ms,
            interim_results=task.plot is not None,
        )
        events = list(reports)
        if task.plot:
            from intone_cli.plot import draw_timeline

            draw_timeline(events, recognizer(task.model).labels, task.path, task.plot)
        return collect(events)
    except IntoneError as error:
        return error
