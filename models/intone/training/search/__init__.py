"""Chooses a feature set: floating selection, then evolution, with a classifier as the wrapper."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from intone.frames import Ints
from intone.training.cache import digest
from intone.training.dataset import INNER_FOLDS, Dataset, dataset
from intone.training.examples import Examples, standardised
from intone.training.recipe import Recipe
from intone.training.runner import Runner
from intone.training.search.evolution import evolve
from intone.training.search.fitness import Wrapper, fitness_by
from intone.training.search.floating import select
from intone.training.search.lda_wrapper import LdaWrapper
from intone.training.search.screen import Screen
from intone.training.search.table import Table
from intone.training.search.tree_wrapper import TreeWrapper
from intone.training.svm import grow_tree, pairwise_confusion
from intone.training.variables import split_variables

_MOST_SVM_ROWS = 2000  # its time and memory grow with their square


@dataclass(frozen=True, kw_only=True)
class Choice:
    selected: list[str]  # before evolution
    features: list[str]
    by_size: list[float] = field(default_factory=list)  # the best fitness with 1, 2, ... features
    by_generation: list[tuple[float, float]] = field(default_factory=list)  # best and mean


def choose_features(examples: Examples, recipe: Recipe, runner: Runner) -> Choice:
    """The variables that the recipe keeps, and what the search adds to them."""
    kept, candidates = split_variables(recipe.features, examples.variables)
    if not candidates or not (recipe.selection or recipe.evolution):
        return Choice(selected=kept + candidates, features=kept + candidates)
    with threadpool_limits(1):  # sums then come out the same on any number of cores
        table = search_table(examples, kept, candidates, recipe)
        found = run_search(table, wrapper_for(table, recipe), recipe, runner)
    return replace(found, selected=kept + found.selected, features=kept + found.features)


def run_search(table: Table, wrapper: Wrapper, recipe: Recipe, runner: Runner) -> Choice:
    by_size, by_generation = [], []
    selected = chosen = tuple(table.variables)
    key = digest(table.fingerprint(), recipe.search, recipe.classifier)
    with fitness_by(wrapper, key, recipe.search.feature_cost, runner) as fitness:
        if selection := recipe.selection:
            steps = select(fitness, Screen(table, recipe.search.shrinkage), selection)
            *_, records = runner.track(steps, selection.max_features, "Selecting features")
            by_size = [record.fitness for record in records]
            selected = chosen = records[np.argmax(by_size)].features
        if evolution := recipe.evolution:
            rounds = evolve(fitness, selected, evolution, np.random.default_rng(recipe.seed))
            for generation in runner.track(rounds, evolution.generations + 1, "Evolving"):
                chosen, values = generation[0].features, [each.fitness for each in generation]
                by_generation.append((values[0], sum(values) / len(values)))
    return Choice(
        selected=list(selected), features=list(chosen), by_size=by_size, by_generation=by_generation
    )


def search_table(
    examples: Examples, kept: Sequence[str], candidates: Sequence[str], recipe: Recipe
) -> Table:
    """A sample of whole clips. The kept variables enter as their held-out verdict on each row.

    So a candidate must add to what they already tell, and their number costs the search nothing.
    """
    examples = examples.rows_for([*kept, *candidates])
    data = dataset(examples, examples.rows, recipe, recipe.search.folds)
    most = recipe.search.max_rows
    if recipe.search.wrapper == "svm_tree":
        most = min(most, _MOST_SVM_ROWS)
    turns = np.random.default_rng(recipe.seed).permutation(len(examples.clips))
    sample = np.argsort(turns[examples.row_clips], kind="stable")[:most]
    sample = sample[np.argsort(data.folds[sample], kind="stable")]
    data = data.subset(sample)
    places = [examples.variables.index(name) for name in candidates]
    table = Table(
        variables=candidates,
        values=data.features[:, places].T.copy(),
        given=np.zeros((0, len(sample)), np.float32),
        targets=data.targets,
        weights=data.weights,
        folds=data.folds,
        clips=examples.row_clips[sample],
        label_count=data.label_count,
    )
    if not kept:
        return table
    columns = standardised(data.features, examples.variables, kept)[0].T
    logits = LdaWrapper(table, recipe.search.shrinkage).held_out_logits(columns)
    logits = logits[np.unique(table.targets)]
    logits -= logits.mean(axis=0)
    return replace(table, given=(logits - logits.mean(axis=1, keepdims=True)) / (logits.std() or 1))


def wrapper_for(table: Table, recipe: Recipe) -> Wrapper:
    if recipe.search.wrapper == "lda":
        return LdaWrapper(table, recipe.search.shrinkage)
    return TreeWrapper(table, tree_for(table, recipe), recipe.classifier)


def tree_for(table: Table, recipe: Recipe) -> Ints:
    """One tree serves the whole search. It is grown with every candidate."""
    data = Dataset(
        features=table.with_given(table.variables).T.copy(),
        targets=table.targets,
        weights=table.weights,
        folds=table.folds % INNER_FOLDS,
        label_count=table.label_count,
    )
    return grow_tree(pairwise_confusion(data, recipe.classifier))
