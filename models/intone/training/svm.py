"""Fits support vector machines: one against one, or as the tree of Schuller et al."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.spatial.distance import squareform
from scipy.special import expit
from sklearn.svm import SVC

from intone.classifiers.svm import PairwiseSvm, SvmTree
from intone.frames import Doubles, Flags, Floats, Ints
from intone.training.dataset import Dataset
from intone.training.recipe import Learner


def fit_pairwise_svm(data: Dataset, learner: Learner) -> PairwiseSvm:
    own = np.eye(data.label_count, dtype=np.int64)
    sides = np.array([first - second for first, second in combinations(own, 2)])
    return PairwiseSvm(**_fit_machines(data, sides, learner))


def fit_svm_tree(data: Dataset, learner: Learner) -> SvmTree:
    sides = grow_tree(pairwise_confusion(data, learner)) if data.tree is None else data.tree
    return SvmTree(**_fit_machines(data, sides, learner))


def pairwise_confusion(data: Dataset, learner: Learner) -> Doubles:
    """How often a one-against-one SVM takes each label for each other, on held-out rows."""
    confusion = np.zeros((data.label_count, data.label_count))
    for held_out, svm in _cross_fitted(data, data.targets, learner):
        np.add.at(confusion, (data.targets[held_out], svm.predict(data.features[held_out])), 1)
    shares: Doubles = confusion / confusion.sum(axis=1, keepdims=True).clip(min=1)
    return shares


def grow_tree(confusion: Doubles) -> Ints:
    """The sides of each fork, from the root down. The most confused labels are parted last."""
    distances = squareform(2 - confusion - confusion.T, checks=False)
    groups = list(np.eye(len(confusion), dtype=np.int64))
    forks = []
    for left, right in linkage(distances, "average")[:, :2].astype(int):
        forks.append(groups[left] - groups[right])
        groups.append(groups[left] + groups[right])
    return np.array(forks[::-1])


def _fit_machines(data: Dataset, sides: Ints, learner: Learner) -> dict[str, Any]:
    duals = np.zeros((len(data.targets), len(sides)), np.float32)
    bias = np.zeros(len(sides), np.float32)
    for machine, side_of in enumerate(sides):
        rows = np.flatnonzero(side_of[data.targets])
        part = data.subset(rows)
        signs = side_of[part.targets]
        if len(set(signs)) < 2:  # a label with no examples never wins
            bias[machine] = 30 * signs[:1].sum()
            continue
        svm = _fitted(part, signs, learner)
        slope, offset = _platt_scaling(part, signs, learner)
        duals[rows[svm.support_], machine] = slope * svm.dual_coef_[0]
        bias[machine] = slope * svm.intercept_[0] + offset
    support = duals.any(axis=1)
    vectors, duals = data.features[support], duals[support]
    if learner.degree == 2 and 2 * vectors.shape[1] * len(sides) < len(vectors):
        vectors, duals, bias = compact_quadratic(vectors, duals, bias)
    degree = np.array(learner.degree)
    return {"vectors": vectors, "duals": duals, "bias": bias, "sides": sides, "degree": degree}


def compact_quadratic(
    vectors: Floats, duals: Floats, bias: Floats
) -> tuple[Floats, Floats, Floats]:
    """The same machines of degree 2, from two vectors a feature each, however many they had.

    Each is a quadratic form, and a pair of opposite vectors stands for each of its axes.
    """
    width = vectors.shape[1]
    scaled = vectors.astype(np.float64) / width
    pairs, weights = [], []
    for own in duals.T:
        curvatures, axes = np.linalg.eigh(scaled.T * own @ scaled)
        slopes = own @ scaled @ axes
        pairs += [width * axes.T, -width * axes.T]
        weights.append(np.concatenate([curvatures + slopes, curvatures - slopes])[:, None] / 2)
    compact = block_diag(*weights)
    constant = bias + duals.sum(axis=0, dtype=np.float64) - compact.sum(axis=0)
    return np.vstack(pairs, dtype=np.float32), compact.astype(np.float32), constant.astype("f4")


def _platt_scaling(data: Dataset, signs: Ints, learner: Learner) -> tuple[float, float]:
    """From a margin to log odds, fitted on held-out rows."""
    margins, weights = np.zeros(len(signs)), np.zeros(len(signs))
    for held_out, svm in _cross_fitted(data, signs, learner):
        margins[held_out] = svm.decision_function(data.features[held_out])
        weights[held_out] = data.weights[held_out]

    def loss(line: Doubles) -> tuple[float, Doubles]:
        log_odds = signs * (line[0] * margins + line[1])
        pull = -weights * signs * expit(-log_odds)
        # A weak prior keeps the slope finite where the sides are fully apart.
        drift = line - (2.0, 0.0)
        value = weights @ np.logaddexp(0, -log_odds) + drift @ drift / 2
        return value, np.array([pull @ margins, pull.sum()]) + drift

    slope, offset = minimize(loss, (2.0, 0.0), jac=True, bounds=[(0.1, None), (None, None)]).x
    return slope, offset


def _cross_fitted(data: Dataset, targets: Ints, learner: Learner) -> Iterator[tuple[Flags, SVC]]:
    for fold in np.unique(data.folds):
        held_out = data.folds == fold
        if len(set(targets[~held_out])) > 1:
            yield held_out, _fitted(data.subset(~held_out), targets[~held_out], learner)


def _fitted(data: Dataset, targets: Ints, learner: Learner) -> SVC:
    gamma = 1 / data.features.shape[1]
    svm = SVC(C=learner.c, kernel="poly", degree=learner.degree, gamma=gamma, coef0=1)
    return svm.fit(data.features, targets, data.weights)
