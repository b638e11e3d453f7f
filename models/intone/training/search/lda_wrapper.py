"""Fitness by cross-validated linear discriminant analysis, for tables too large for an SVM.

A fold's covariance is the whole table's less its own, so one pass over the rows fits every fold.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from intone.frames import Doubles, Floats
from intone.training.learners import discriminant
from intone.training.search.table import FeatureSet, Table


class LdaWrapper:
    def __init__(self, table: Table, shrinkage: float) -> None:
        self._table, self._shrinkage = table, shrinkage
        edges = np.searchsorted(table.folds, np.arange(table.folds.max() + 2))
        self._folds = [slice(first, last) for first, last in pairwise(edges)]
        self._roots = np.sqrt(table.weights).astype(np.float32)
        truth = np.eye(table.label_count, dtype=np.float32)[table.targets]
        self._members = np.ascontiguousarray(truth.T * self._roots)
        self._masses = self._products(self._members, self._members).diagonal(axis1=1, axis2=2)
        self._clip_starts = np.flatnonzero(np.diff(table.clips, prepend=-1))
        self._clip_weights = np.add.reduceat(table.weights, self._clip_starts)
        self._clip_truth = truth[self._clip_starts].T

    def __call__(self, anchor: FeatureSet, sets: Sequence[FeatureSet]) -> list[float]:
        """For each set, 1 less half the Brier score of the clips' averaged posteriors."""
        known = self._weighted(self._table.with_given(anchor))
        products = self._products(known, known)
        known_sums = self._products(known, self._members)
        given = list(range(len(self._table.given)))
        fitness = []
        for features in sets:
            # Only the products with the columns that the anchor lacks are new.
            added = [name for name in features if name not in anchor]
            new = self._weighted(self._table.columns(added))
            across = self._products(known, new)
            whole = np.block([[products, across], [across.mT, self._products(new, new)]])
            kept = given + [len(given) + i for i, name in enumerate(anchor) if name in features]
            chosen = np.array([*kept, *range(len(known), len(known) + len(new))])
            sums = np.concatenate([known_sums, self._products(new, self._members)], axis=1)
            slopes = np.zeros(sums.shape, np.float32)
            slopes[:, chosen], bias = self._fit(whole[:, chosen][:, :, chosen], sums[:, chosen])
            fitness.append(self._judge(self._logits((known, new), slopes, bias)))
        return fitness

    def held_out_logits(self, columns: Floats) -> Floats:
        """(labels, rows), each row's from a fit to the other folds."""
        weighted = self._weighted(columns)
        sums = self._products(weighted, self._members)
        slopes, bias = self._fit(self._products(weighted, weighted), sums)
        return self._logits((weighted,), slopes.astype(np.float32), bias)

    def _weighted(self, columns: Floats) -> Floats:
        weighted: Floats = columns * self._roots
        return weighted

    def _products(self, left: Floats, right: Floats) -> Doubles:
        """(folds, left, right): for each fold, the sums over the rows of all the others."""
        own = np.array([left[:, rows] @ right[:, rows].T for rows in self._folds], np.float64)
        others: Doubles = own.sum(axis=0) - own
        return others

    def _fit(self, products: Doubles, sums: Doubles) -> tuple[Doubles, Doubles]:
        """Each fold's slopes (folds, columns, labels) and bias (folds, labels)."""
        return discriminant(products, sums, self._masses, self._shrinkage)

    def _logits(self, parts: Sequence[Floats], slopes: Floats, bias: Doubles) -> Floats:
        logits = np.empty(self._members.shape, np.float32)
        pieces = np.split(slopes, [len(parts[0])], axis=1)
        for fold, rows in enumerate(self._folds):
            total = sum(s[fold].T @ part[:, rows] for s, part in zip(pieces, parts, strict=False))
            logits[:, rows] = total / self._roots[rows] + bias[fold, :, None]
        return logits

    def _judge(self, logits: Floats) -> float:
        posteriors = softmax(logits, axis=0) * self._table.weights
        scores = np.add.reduceat(posteriors, self._clip_starts, axis=1) / self._clip_weights
        errors = np.square(scores - self._clip_truth).sum(axis=0) / 2
        return float(1 - errors @ self._clip_weights / self._clip_weights.sum())
