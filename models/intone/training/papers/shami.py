"""Shami and Kamel: tables 2 and 3, and the one-against-all F-measures of figure 3."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import msgspec
import numpy as np

from intone.classifiers.aggregation import Aggregation
from intone.frames import Doubles, Ints
from intone.scorer import BoundHead
from intone.training.examples import Examples
from intone.training.heads import aggregated, fit_head
from intone.training.metrics import clip_scores, decide, f_measure, score
from intone.training.papers.protocol import PROTOCOLS, Finding, splits, under
from intone.training.recipe import FoldsBy, Learner, Recipe, load_recipe
from intone.training.runner import Runner
from intone.training.variables import all_variables, matching

APPROACHES = {
    "A": matching(["utterance.@shami"], all_variables()),
    "B": matching(["segment.@shami"], all_variables()),
    "C": matching(["@shami"], all_variables()),
}
_FOLDS = 10
_SVM = Learner(kind="svm", degree=2)

# The paper's own accuracies, on Kismet.
_TABLE_2 = {"A": ("Utterance level", 78), "B": ("Segment level", 61), "C": ("Both", 81)}
_TABLE_3: dict[tuple[str, Aggregation], str] = {
    ("A", "average"): "81 / 78",
    ("B", "average"): "76 / 62",
    ("B", "product"): "76 / 62",
    ("B", "weighted_product"): "",
    ("B", "maximum"): "62 / 55",
    ("C", "average"): "87 / 83",
    ("C", "product"): "87 / 83",
    ("C", "weighted_product"): "",
    ("C", "maximum"): "83 / 83",
}


def reproduce_shami(examples: Examples, corpus: str, runner: Runner) -> Iterator[Finding]:
    knn = load_recipe("segments")
    recipes = {"knn": knn, "svm": msgspec.structs.replace(knn, classifier=_SVM)}
    runs = list(product(PROTOCOLS, recipes, APPROACHES))
    with runner.pool(segment_posteriors) as run:
        calls = ((examples, name, under(recipes[kind], by, _FOLDS)) for by, kind, name in runs)
        results = runner.track(run(calls), len(runs), "Shami and Kamel's tables")
        posteriors = dict(zip(runs, results, strict=True))

    truth = examples.targets[examples.row_clips]
    yield Finding(
        f"Shami and Kamel, table 2, on {corpus}: accuracy on single segments, k-NN",
        ["Features", "Paper (Kismet)", *PROTOCOLS.values()],
        [
            [features, str(printed)]
            + [_accuracy(truth, decide(posteriors[by, "knn", name])) for by in PROTOCOLS]
            for name, (features, printed) in _TABLE_2.items()
        ],
    )

    def both_learners(by: FoldsBy, name: str, rule: Aggregation) -> str:
        each = (_decisions(examples, posteriors[by, kind, name], rule) for kind in recipes)
        return " / ".join(_accuracy(examples.targets, decisions) for decisions in each)

    yield Finding(
        f"Shami and Kamel, table 3, on {corpus}: accuracy on utterances, k-NN / SVM",
        ["Approach", "Paper (Kismet)", *PROTOCOLS.values()],
        [
            [name if name == "A" else f"{name}, {rule.replace('_', ' ')}", printed]
            + [both_learners(by, name, rule) for by in PROTOCOLS]
            for (name, rule), printed in _TABLE_3.items()
        ],
    )
    yield _one_against_all(examples, corpus, knn, runner)


def segment_posteriors(examples: Examples, approach: str, recipe: Recipe) -> Doubles:
    """Each segment's, from a classifier that has not seen its fold."""
    posteriors = np.empty((len(examples.rows), len(examples.labels)))
    for known, unseen, clips in splits(examples, recipe):
        head = BoundHead(fit_head(known, APPROACHES[approach], recipe), examples.variables)
        posteriors[clips[examples.row_clips]] = head.posteriors(unseen.rows)
    return posteriors


def _one_against_all(examples: Examples, corpus: str, recipe: Recipe, runner: Runner) -> Finding:
    rows = []
    for label in runner.track(examples.labels, len(examples.labels), "One against all"):
        clips = [replace(clip, label=str(clip.label == label)) for clip in examples.clips]
        binary = replace(examples, labels=["False", "True"], clips=clips)
        rows.append([label])
        for by in PROTOCOLS:
            each = (segment_posteriors(binary, x, under(recipe, by, _FOLDS)) for x in APPROACHES)
            values = (f_measure(binary.targets, _decisions(binary, p, "average"), 1) for p in each)
            rows[-1].append(" / ".join(f"{value:.1f}" for value in values))
    return Finding(
        f"Shami and Kamel, figure 3, on {corpus}: one-against-all F-measure, k-NN, A / B / C",
        ["Label", *PROTOCOLS.values()],
        rows,
    )


def _decisions(examples: Examples, posteriors: Doubles, rule: Aggregation) -> Ints:
    return decide(clip_scores(examples, aggregated(examples, posteriors, rule)))


def _accuracy(targets: Ints, decisions: Ints) -> str:
    return f"{score(targets, decisions).accuracy:.1f}"
