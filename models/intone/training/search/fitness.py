"""Runs a wrapper on many feature sets: in parallel, once for each, and resumably.

A search is seeded, so a second run asks for the same sets in the same order, and finds their
fitness in the cache up to the point where the first one stopped.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from intone.training.cache import digest
from intone.training.runner import Runner
from intone.training.search.table import FeatureSet


class Scored(NamedTuple):
    features: FeatureSet
    fitness: float


# Both take a known set, the anchor, and sets that are close to it.
Wrapper = Callable[[FeatureSet, Sequence[FeatureSet]], list[float]]
Fitness = Callable[[FeatureSet, Sequence[FeatureSet]], list[Scored]]


@contextmanager
def fitness_by(
    wrapper: Wrapper, key: str, feature_cost: float, runner: Runner
) -> Iterator[Fitness]:
    """`key` stands for all that the wrapper's results depend on."""
    known: dict[frozenset[str], float] = {}

    def measure(anchor: FeatureSet, sets: list[FeatureSet]) -> list[float]:
        batch = digest(key, anchor, sets)
        if stored := runner.cache.get([batch]):
            return list(map(float, np.frombuffer(stored[batch])))
        size = -(-len(sets) // runner.workers)
        parts = run((anchor, sets[start : start + size]) for start in range(0, len(sets), size))
        values = [value for part in parts for value in part]
        runner.cache.put({batch: np.array(values).tobytes()})
        return values

    def fitness(anchor: FeatureSet, sets: Sequence[FeatureSet]) -> list[Scored]:
        if new := {members: each for each in sets if (members := frozenset(each)) not in known}:
            known.update(zip(new, measure(anchor, list(new.values())), strict=True))
        return [Scored(each, known[frozenset(each)] - feature_cost * len(each)) for each in sets]

    with runner.pool(wrapper, threads=True) as run:
        yield fitness
