"""Schuller, Reiter and Rigoll: tables 2 and 3, with the paired t-test."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace
from scipy.stats import ttest_rel

from intone.audio.decode import load
from intone.contours.spectrum import MFCCS
from intone.contours.tracker import COLUMNS, ContourTracker
from intone.features.functionals import group_of
from intone.frames import Flags, Floats, Ints
from intone.training.examples import Examples
from intone.training.heads import fit_head, head_scores
from intone.training.metrics import clip_scores, decide, score
from intone.training.papers.hybrid import Hybrid
from intone.training.papers.protocol import PROTOCOLS, Finding, splits, under
from intone.training.recipe import Evolution, FoldsBy, Recipe, load_recipe
from intone.training.runner import Runner
from intone.training.search import choose_features, search_table, tree_for
from intone.training.variables import all_variables, matching

FEATURES = matching(["utterance.@schuller"], all_variables())
GENTLE = Evolution(initial_share=0.95, mutation_rate=0.02, windowing=True)

# The paper's own accuracies, on EMO-DB.
_TABLE_2 = {
    "MFCC": (("",), "55.14 / 68.44"),
    "MFCC with differences": (("", "_d", "_dd"), "59.26 / 73.77"),
}
_TABLE_3 = {
    "All 276": "84.84",
    "After SFFS": "87.50",
    "After evolution": "88.82",
    f"The same, mutation rate {GENTLE.mutation_rate}": "",
}


def reproduce_schuller(examples: Examples, corpus: str, runner: Runner) -> Iterator[Finding]:
    recipe = load_recipe("evolved")
    yield _dynamic_against_static(examples, corpus, recipe, runner)
    columns = [_stages(examples, under(recipe, by, 10), runner) for by in PROTOCOLS]
    yield Finding(
        f"Schuller et al., table 3, on {corpus}: accuracy of SVM-trees in 10 folds "
        "(features; p of a paired t-test over the folds, against the stage before)",
        ["Feature set", "Paper", *PROTOCOLS.values()],
        [[*paper, *cells] for paper, *cells in zip(_TABLE_3.items(), *columns, strict=True)],
    )


def _stages(examples: Examples, recipe: Recipe, runner: Runner) -> list[str]:
    """The paper grows one tree and searches once, for all folds. By speakers, each does its own."""
    by: FoldsBy = recipe.validation.by
    search = partial(_feature_sets, recipe=recipe, runner=runner)
    shared = tree = None
    if by == "stratified":
        shared = search(examples)
        tree = tree_for(search_table(examples, [], FEATURES, recipe), recipe)
    decisions = np.empty((len(_TABLE_3), len(examples.clips)), np.int64)
    folds: list[Flags] = []
    sizes = []
    for known, unseen, clips in runner.track(splits(examples, recipe), 10, PROTOCOLS[by]):
        sets = shared or search(known)
        decisions[:, clips] = [_static(known, unseen, features, recipe, tree) for features in sets]
        folds.append(clips)
        sizes.append([len(features) for features in sets])
    by_fold = np.array([(decisions == examples.targets)[:, clips].mean(axis=1) for clips in folds])
    tests = ["", *(_t_test(by_fold[:, a], by_fold[:, b]) for a, b in ((1, 0), (2, 1), (3, 1)))]
    return [
        f"{score(examples.targets, stage).accuracy:.2f} ({size:.0f}{test})"
        for stage, size, test in zip(decisions, np.mean(sizes, axis=0), tests, strict=True)
    ]


def _feature_sets(examples: Examples, recipe: Recipe, runner: Runner) -> list[list[str]]:
    choice = choose_features(examples, recipe, runner)
    gently = choose_features(examples, replace(recipe, evolution=GENTLE), runner)
    return [FEATURES, choice.selected, choice.features, gently.features]


def _t_test(after: Floats, before: Floats) -> str:
    return "; no change" if (after == before).all() else f"; p {ttest_rel(after, before)[1]:.3f}"


def _static(
    known: Examples,
    unseen: Examples,
    features: Sequence[str],
    recipe: Recipe,
    tree: Ints | None = None,
) -> Ints:
    head = fit_head(known, features, recipe, tree)
    return decide(clip_scores(unseen, head_scores(unseen, head, recipe)))


def _dynamic_against_static(
    examples: Examples, corpus: str, recipe: Recipe, runner: Runner
) -> Finding:
    contours = {clip.path: _contours(load(clip.path)) for clip in examples.clips}
    rows = []
    for name, (suffixes, printed) in runner.track(_TABLE_2.items(), 2, "Schuller's table 2"):
        columns = [f"mfcc{i + 1}{suffix}" for suffix in suffixes for i in range(MFCCS)]
        features = [f for f in FEATURES if f.partition(".")[2].rpartition("_")[0] in columns]
        places = [COLUMNS.index(column) for column in columns]
        frames = {path: every[:, places] for path, every in contours.items()}
        rows.append([name, printed])
        for by in PROTOCOLS:
            decisions, settings = np.empty((2, len(examples.clips)), np.int64), under(recipe, by, 2)
            for known, unseen, clips in splits(examples, settings):
                present, targets = np.unique(known.targets, return_inverse=True)
                hybrid = Hybrid([frames[clip.path] for clip in known.clips], targets)
                decisions[0, clips] = present[[hybrid.decide(frames[c.path]) for c in unseen.clips]]
                decisions[1, clips] = _static(known, unseen, features, settings)
            accuracies = (score(examples.targets, each).accuracy for each in decisions)
            rows[-1].append(" / ".join(f"{accuracy:.2f}" for accuracy in accuracies))
    return Finding(
        f"Schuller et al., table 2, on {corpus}: accuracy in 2 folds, "
        "contours in an MLP/HMM / functionals in an SVM",
        ["Features", "Paper", *PROTOCOLS.values()],
        rows,
    )


def _contours(samples: Floats) -> Floats:
    tracker = ContourTracker(frozenset({group_of("mfcc1_mean")}))
    return np.concatenate([tracker.push(samples), tracker.flush()])
