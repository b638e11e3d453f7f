"""Sequential forward floating selection (Pudil et al. 1994)."""

from collections.abc import Iterator

from intone.training.recipe import Selection
from intone.training.search.fitness import Fitness, Scored
from intone.training.search.screen import Screen
from intone.training.search.table import FeatureSet


def select(fitness: Fitness, screen: Screen, settings: Selection) -> Iterator[list[Scored]]:
    """Each time that a larger set is reached, yield the best set so far of each size."""
    shortlist = settings.shortlist or None
    records: list[Scored] = []
    current: FeatureSet = ()

    def best_of(sets: list[FeatureSet]) -> Scored:
        return max(fitness(current, sets), key=lambda scored: scored.fitness)

    def sets_a_record(scored: Scored) -> bool:
        place = len(scored.features) - 1
        if place < len(records) and scored.fitness <= records[place].fitness:
            return False
        records[place : place + 1] = [scored]
        return True

    while additions := screen.additions(current)[:shortlist]:
        reached = len(records)
        larger = best_of([(*current, name) for name in additions])
        sets_a_record(larger)
        current = records[len(current)].features
        while len(current) > 2:
            removals = screen.removals(current)[:shortlist]
            smaller = best_of([tuple(f for f in current if f != name) for name in removals])
            if not sets_a_record(smaller):
                break
            current = smaller.features
        if len(records) > reached:
            yield list(records)
            best_size = len(max(records, key=lambda scored: scored.fitness).features)
            if len(records) >= min(settings.max_features, best_size + settings.patience):
                return
