"""The genetic generation and selection of features (Schuller, Reiter and Rigoll, section 6)."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from intone.training.recipe import Evolution
from intone.training.search.fitness import Fitness, Scored
from intone.training.search.table import FeatureSet

Chromosome = dict[str, bool]  # a gene is a feature, and whether it is active

_OPERATIONS = ("1 / {0}", "{0} + {1}", "{0} - {1}", "{0} * {1}", "{0} / {1}")
_MOST_VARIABLES = 6  # in one feature, which keeps it readable


def evolve(
    fitness: Fitness, start: FeatureSet, settings: Evolution, rng: Generator
) -> Iterator[list[Scored]]:
    """Yield each generation, the fittest first. The first holds `start` and random parts of it."""
    population = [dict.fromkeys(start, True)] + [
        _viable({name: rng.random() < settings.initial_share for name in start}, rng)
        for _ in range(settings.population - 1)
    ]
    best, stalled = Scored(start, -np.inf), 0
    for _ in range(settings.generations + 1):
        scored = fitness(best.features, [_active(individual) for individual in population])
        values = np.array([each.fitness for each in scored])
        ranks = np.argsort(-values, kind="stable")
        stalled = 0 if values.max() > best.fitness else stalled + 1
        best = scored[ranks[0]]
        yield [scored[rank] for rank in ranks]
        if stalled >= settings.patience:
            return
        pool = [population[i] for i in _roulette(values, settings.windowing, rng)]
        pairs = zip(pool[::2], [*pool[1::2], pool[0]], strict=False)
        children = [child for mother, father in pairs for child in cross(mother, father, rng)]
        population = [population[ranks[0]]] + [
            with_new_feature(mutate(child, settings.mutation_rate, rng), rng)
            for child in children[: settings.population - 1]
        ]


def cross(mother: Chromosome, father: Chromosome, rng: Generator) -> tuple[Chromosome, Chromosome]:
    """Split both near their centre, and swap the second halves."""
    first, second = list(mother.items()), list(father.items())
    cut = round(min(len(first), len(second)) * rng.uniform(0.35, 0.65))
    return dict(first[:cut] + second[cut:]), dict(second[:cut] + first[cut:])


def mutate(individual: Chromosome, rate: float, rng: Generator) -> Chromosome:
    flips = (rng.random(len(individual)) < rate).tolist()
    genes = zip(individual.items(), flips, strict=True)
    return _viable({name: active != flip for (name, active), flip in genes}, rng)


def with_new_feature(individual: Chromosome, rng: Generator) -> Chromosome:
    """Append a reciprocal, sum, difference, product or quotient of its active features."""
    active = _active(individual)
    picks = [active[i] for i in rng.permutation(len(active))[:2]]
    operation = _OPERATIONS[rng.integers(len(_OPERATIONS)) if len(picks) == 2 else 0]
    feature = operation.format(*(f"({name})" if " " in name else name for name in picks))
    too_long = feature.count(".") > _MOST_VARIABLES or feature.startswith("1 / (1 /")
    return individual if too_long else individual | {feature: True}


def _roulette(values: np.ndarray, windowing: bool, rng: Generator) -> list[int]:
    """The mating pool: the fittest, and others in proportion to their fitness."""
    shares = (values - (values.min() if windowing else 0)).clip(min=1e-12)
    pool = [values.argmax(), *rng.choice(len(values), len(values) - 1, p=shares / shares.sum())]
    return [int(i) for i in rng.permutation(pool)]


def _viable(individual: Chromosome, rng: Generator) -> Chromosome:
    if any(individual.values()):
        return individual
    return individual | {list(individual)[rng.integers(len(individual))]: True}


def _active(individual: Chromosome) -> FeatureSet:
    return tuple(name for name, active in individual.items() if active)
