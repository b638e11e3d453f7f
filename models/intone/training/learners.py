"""Fits the classifiers of `intone.classifiers`. To add one, add a line to `_LEARNERS`."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from intone.classifiers import Classifier
from intone.classifiers.linear import Linear
from intone.classifiers.neighbours import Neighbours
from intone.frames import Doubles
from intone.training.dataset import Dataset
from intone.training.recipe import Learner
from intone.training.svm import fit_pairwise_svm, fit_svm_tree

_NEVER = -30.0  # the logit of a label with no examples


def fit_classifier(data: Dataset, learner: Learner, seed: int = 0) -> Classifier:
    if learner.max_rows and len(data.targets) > learner.max_rows:
        order = np.random.default_rng(seed).permutation(len(data.targets))
        data = data.subset(np.sort(order[: learner.max_rows]))
    return _LEARNERS[learner.kind](data, learner)


def fit_linear(data: Dataset, learner: Learner) -> Linear:
    weights = np.zeros((data.features.shape[1], data.label_count), np.float32)
    bias = np.full(data.label_count, _NEVER, np.float32)
    present = np.unique(data.targets)
    bias[present] = 0
    if len(present) > 1:
        c = 1 / (2 * learner.decay * data.weights.sum()) if learner.decay else learner.c
        regression = LogisticRegression(C=c, tol=3e-4, max_iter=300)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression.fit(data.features, data.targets, data.weights)
        fitted = present[-len(regression.intercept_) :]  # two labels have one logit
        weights[:, fitted], bias[fitted] = regression.coef_.T, regression.intercept_
    return Linear(weights, bias)


def discriminant(
    products: Doubles, sums: Doubles, masses: Doubles, shrinkage: float
) -> tuple[Doubles, Doubles]:
    """Linear discriminant analysis from weighted sums: the slopes and bias of each label's logit.

    The shapes end in (features, features), (features, labels) and (labels,).
    """
    masses = masses + 1e-30
    total = masses.sum(axis=-1, keepdims=True)
    means = sums / masses[..., None, :]
    within = (products - sums @ means.mT) / total[..., None]
    slopes = np.linalg.solve(within + shrinkage * np.eye(sums.shape[-2]), means)
    return slopes, np.log(masses / total) - (slopes * means).sum(axis=-2) / 2


def _fit_lda(data: Dataset, learner: Learner) -> Linear:
    roots = np.sqrt(data.weights).astype(np.float32)[:, None]
    weighted = data.features * roots
    members = np.eye(data.label_count, dtype=np.float32)[data.targets] * roots
    slopes, bias = discriminant(
        (weighted.T @ weighted).astype(np.float64),
        (weighted.T @ members).astype(np.float64),
        np.bincount(data.targets, data.weights, data.label_count).astype(np.float64),
        learner.shrinkage,
    )
    return Linear(slopes.astype(np.float32), bias.astype(np.float32))


def _fit_neighbours(data: Dataset, learner: Learner) -> Neighbours:
    votes = np.eye(data.label_count)[data.targets] * data.weights[:, None]
    count = np.array(min(learner.neighbours, len(votes)))
    return Neighbours(data.features, votes.astype(np.float32), count)


_LEARNERS: dict[str, Callable[[Dataset, Learner], Classifier]] = {
    "linear": fit_linear,
    "lda": _fit_lda,
    "knn": _fit_neighbours,
    "svm": fit_pairwise_svm,
    "svm_tree": fit_svm_tree,
}
