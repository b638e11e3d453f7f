"""Where long work runs, what it keeps, and how it shows its progress."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import joblib
from rich.progress import Progress

from intone.errors import ParameterError
from intone.training.cache import Cache

Item = TypeVar("Item")
Map = Callable[[Iterable[tuple[Any, ...]]], Iterator[Any]]

_CONNECT_TIMEOUT_S = 10


@dataclass(frozen=True)
class Runner:
    """None of this changes a result."""

    workers: int = 1
    cluster: Any = None  # a Dask client
    cache: Cache = field(default_factory=Cache)
    progress: Progress = field(default_factory=lambda: Progress(disable=True))

    @contextmanager
    def pool(self, job: Callable[..., Any], *, threads: bool = False) -> Iterator[Map]:
        """Gives a function that calls `job` on each tuple of arguments, and yields in order.

        `threads` suits a job that holds much data and spends its time outside the interpreter.
        """
        if self.cluster:
            config = joblib.parallel_config("dask", client=self.cluster, scatter=[job], n_jobs=-1)
        else:
            config = joblib.parallel_config("threading" if threads else "loky", n_jobs=self.workers)
        with config, joblib.Parallel(return_as="generator", batch_size=1) as parallel:
            yield lambda calls: parallel(joblib.delayed(_call)(job, *call) for call in calls)

    def track(self, items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
        task = self.progress.add_task(description, total=total)
        try:
            for item in items:
                yield item
                self.progress.advance(task)
        finally:
            self.progress.remove_task(task)


@contextmanager
def on_cluster(address: str, cache: Cache, progress: Progress) -> Iterator[Runner]:
    """A runner on the Dask scheduler at `address`, whose workers have Intone installed."""
    try:
        from distributed import Client
    except ImportError as error:
        raise ParameterError("a scheduler needs Dask, from Intone's `cluster` extra") from error
    with ExitStack() as stack:
        try:
            client = Client(address, timeout=_CONNECT_TIMEOUT_S)  # type: ignore[no-untyped-call]
            stack.enter_context(client)
            client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_S)
        except (OSError, ValueError) as error:
            raise ParameterError(f"no Dask cluster is ready at {address}: {error}") from error
        threads = client.nthreads()  # type: ignore[no-untyped-call]
        yield Runner(sum(threads.values()), client, cache, progress)


def _call(job: Callable[..., Any], *arguments: Any) -> Any:
    # As an argument, the job and its data travel to a cluster's workers only once.
    return job(*arguments)
