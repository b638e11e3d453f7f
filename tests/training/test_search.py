from dataclasses import replace as changed

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from benchmarks.search import plain_accuracy
from intone.training import search
from intone.training.cache import Cache
from intone.training.metrics import evaluation
from intone.training.recipe import Evolution, Features, Recipe, Search, Selection, Weights
from intone.training.runner import Runner
from intone.training.search.fitness import Scored
from intone.training.search.floating import select
from intone.training.search.screen import Screen
from intone.training.validation import cross_validate
from tests.training.samples import blobs, made_up

RECIPE = Recipe(
    features=Features(candidates=("*",)),
    search=Search(folds=3, feature_cost=0.005),
    selection=Selection(max_features=5, shortlist=4),
    evolution=Evolution(generations=6, population=9),
    weights=Weights(balance=False),
)
WITH_TREE = replace(RECIPE, search=replace(RECIPE.search, wrapper="svm_tree"))


def table_of(examples, recipe=RECIPE):
    return search.search_table(examples, [], examples.variables, recipe)


@pytest.mark.parametrize("recipe", [RECIPE, WITH_TREE])
def test_selection_finds_the_telling_features(recipe):
    choice = search.choose_features(blobs(width=30, labels=4, gap=2), recipe, Runner())
    assert len({f"utterance.v{i}" for i in range(4)} & set(choice.selected)) >= 3


def test_selection_floats_back_from_a_greedy_first_choice():
    examples = blobs(width=4)
    a, b, c, _ = examples.variables
    worth = {(a,): 0.6, (a, b): 0.65, (a, b, c): 0.8, (b, c): 0.9}

    def fitness(_, sets):
        return [Scored(each, worth.get(tuple(sorted(each)), 0.5)) for each in sets]

    *_, records = select(fitness, Screen(table_of(examples), 0.1), Selection(shortlist=0))
    assert [sorted(record.features) for record in records[:2]] == [[a], [b, c]]


def test_evolution_invents_what_no_measured_feature_tells():
    values = np.random.default_rng(0).normal(size=(400, 3))
    examples = made_up(values, (values[:, 0] * values[:, 1] > 0).astype(int))
    recipe = replace(RECIPE, selection=None, evolution=Evolution(generations=15))
    choice = search.choose_features(examples, recipe, Runner())
    best = [best for best, _ in choice.by_generation]
    assert best == sorted(best)
    assert best[-1] > best[0] + 0.1
    assert any("v0" in feature and "v1" in feature for feature in choice.features)


def test_candidates_must_add_to_what_is_kept():
    examples = blobs(600, width=6, labels=4, gap=2)
    examples.rows[:, 5] = examples.rows[:, 0]
    kept = ("utterance.v0", "utterance.v1")
    recipe = replace(RECIPE, features=Features(kept, ("*",)), evolution=None)
    features = search.choose_features(examples, recipe, Runner()).features
    assert sorted(features) == [*kept, "utterance.v2", "utterance.v3"]


def test_the_tree_wrapper_agrees_with_a_plain_loop_from_any_anchor():
    table = table_of(blobs(300, labels=4, gap=1.5))
    names, sides = tuple(table.variables), search.tree_for(table, WITH_TREE)
    wrapper = search.wrapper_for(table, WITH_TREE)
    expected = plain_accuracy(table, sides, WITH_TREE.classifier, names[:5])
    for anchor in ((), names[:4], names[2:]):
        assert wrapper(anchor, [names[:5]]) == pytest.approx([expected], abs=0.02)


def test_the_lda_wrapper_agrees_with_scikit_learn_from_any_anchor():
    table = table_of(blobs(gap=1))
    names = tuple(table.variables)
    posteriors = cross_val_predict(
        LinearDiscriminantAnalysis(solver="lsqr"),
        table.columns(names[:5]).T,
        table.targets,
        cv=PredefinedSplit(table.folds),
        method="predict_proba",
    )
    expected = 1 - np.square(posteriors - np.eye(3)[table.targets]).sum(axis=1).mean() / 2
    wrapper = search.wrapper_for(table, replace(RECIPE, search=Search(shrinkage=1e-9)))
    for anchor in ((), names[:4], names[2:]):
        assert wrapper(anchor, [names[:5]]) == pytest.approx([expected], abs=1e-4)


@pytest.mark.parametrize("recipe", [RECIPE, WITH_TREE])
def test_the_result_depends_on_the_seed_and_not_on_the_workers(recipe):
    examples = blobs(gap=1)
    alone = search.choose_features(examples, recipe, Runner())
    assert search.choose_features(examples, recipe, Runner(workers=3)) == alone
    assert search.choose_features(examples, replace(recipe, seed=1), Runner()) != alone


def test_an_interrupted_search_resumes_where_it_stopped(tmp_path):
    table = table_of(blobs(gap=1))
    wrapper, calls = search.wrapper_for(table, RECIPE), []

    def run(runner, stop_at=None):
        def counted(anchor, sets):
            if len(calls) == stop_at:
                raise KeyboardInterrupt
            calls.append(sets)
            return wrapper(anchor, sets)

        calls.clear()
        return search.run_search(table, counted, RECIPE, runner)

    whole, batches = run(Runner()), len(calls)
    runner = Runner(cache=Cache(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        run(runner, stop_at=8)
    assert (run(runner), len(calls)) == (whole, batches - 8)


def test_selection_is_nested_so_noise_scores_like_chance():
    examples = blobs(120, width=400, labels=2, gap=0)
    recipe = replace(RECIPE, selection=Selection(max_features=12, shortlist=2), evolution=None)

    def accuracy(examples, recipe):
        return evaluation(examples, cross_validate(examples, recipe, Runner()).emotion, "").accuracy

    leaked = Features(keep=tuple(search.choose_features(examples, recipe, Runner()).features))
    assert accuracy(examples, replace(recipe, features=leaked)) > 70
    assert accuracy(examples, recipe) < 62


def test_a_constant_feature_does_no_harm():
    examples = blobs(width=3)
    examples = changed(examples, rows=examples.rows * np.float32([1, 1, 0]))
    choice = search.choose_features(examples, RECIPE, Runner())
    assert np.isfinite(choice.by_generation).all()
    assert choice.by_size[1] > 0.85
