"""Fitness by a cross-validated SVM-tree, made fast for sets that differ from a known one a little.

The Gram matrix changes by one outer product a feature, and each machine of each fold starts from
the known set's solution. The solver is dual coordinate descent (Hsieh et al. 2008), for which the
kernel's constant term serves as the bias.
"""

from collections.abc import Sequence

import numpy as np

from intone.frames import Doubles, Floats, Ints
from intone.kernels import vector_kernel
from intone.training.recipe import Learner
from intone.training.search.table import FeatureSet, Table

_TOLERANCE = 0.02  # of a margin of 1
_MOST_SWEEPS = 60
_TIE_BREAK = 1e-3  # the weight of the held-out hinge loss, under one clip in a thousand


class TreeWrapper:
    def __init__(self, table: Table, sides: Ints, learner: Learner) -> None:
        self._table, self._degree = table, learner.degree
        # In the order of the tree's leaves, each fork's rows form one range.
        leaves = np.argsort(np.lexsort(-sides[::-1]))
        self._order = np.argsort(leaves[table.targets], kind="stable")
        self._signs = np.ascontiguousarray(sides[:, table.targets[self._order]], np.float32)
        self._weights = table.weights[self._order]
        self._folds = table.folds[self._order]
        self._limits = (learner.c * self._weights).astype(np.float32)
        self._visits = np.random.default_rng(0).permutation(len(self._order))

    def __call__(self, anchor: FeatureSet, sets: Sequence[FeatureSet]) -> list[float]:
        """Each set's weighted accuracy. It depends on `anchor` only within the tolerance."""
        columns = self._table.with_given(anchor)[:, self._order]
        gram = columns.T @ columns
        duals = np.zeros((len(self._signs), self._folds.max() + 1, len(gram)), np.float32)
        self._solve(gram, anchor, duals)
        return [
            self._solve(self._updated(gram, anchor, features), features, duals.copy())
            for features in sets
        ]

    def _updated(self, gram: Floats, anchor: FeatureSet, features: FeatureSet) -> Floats:
        changed = sorted(set(anchor) ^ set(features))
        columns = self._table.columns(changed)[:, self._order]
        signs = np.array([1 if name in features else -1 for name in changed], np.float32)
        updated: Floats = np.dot(columns.T * signs, columns)
        updated += gram
        return updated

    def _solve(self, gram: Floats, features: FeatureSet, duals: Floats) -> float:
        width = max(len(features) + len(self._table.given), 1)
        kernel = _polynomial(gram, 1 / width, self._degree)
        margins = _held_out_margins(
            kernel, self._signs, self._folds, self._limits, self._visits, duals
        )
        merit = (margins > 0) - _TIE_BREAK * (1 - margins).clip(0, 2)
        return float(self._weights @ merit / self._weights.sum())


@vector_kernel
def _polynomial(gram: Floats, gamma: float, degree: int) -> Floats:
    kernel = np.ones_like(gram)
    for i in range(len(gram)):
        products, out = gram[i], kernel[i]
        for _ in range(degree):
            for j in range(len(out)):
                out[j] *= np.float32(gamma) * products[j] + np.float32(1)
    return kernel


@vector_kernel
def _held_out_margins(
    kernel: Floats, signs: Floats, folds: Ints, limits: Floats, visits: Ints, duals: Floats
) -> Doubles:
    """Each row's least margin on its way down the tree, which is positive if it arrives.

    `duals` (forks, folds, rows) holds where to start, and is left holding the solutions.
    """
    margins = np.full(len(folds), 1e9)
    for fork in range(len(signs)):
        members = np.flatnonzero(signs[fork])
        if len(members) == 0:
            continue
        first, last = members[0], members[-1] + 1
        own = visits[(visits >= first) & (visits < last)] - first
        block = kernel[first:last, first:last].copy()
        sides, own_folds = signs[fork, first:last], folds[first:last]
        for fold in range(duals.shape[1]):
            training = own[own_folds[own] != fold]
            outputs = _descend(
                block, sides, limits[first:last], training, duals[fork, fold, first:last]
            )
            for i in range(len(outputs)):
                if own_folds[i] == fold:
                    margins[first + i] = min(margins[first + i], sides[i] * outputs[i])
    return margins


@vector_kernel
def _descend(kernel: Floats, sides: Floats, limits: Floats, rows: Ints, duals: Floats) -> Floats:
    """Fit one machine to `rows`, and return its output for every row, held out or not."""
    outputs = np.zeros(len(sides), np.float32)
    for i in rows:
        if duals[i] > 0:
            _add_scaled(outputs, kernel, i, duals[i] * sides[i])
    for _ in range(_MOST_SWEEPS):
        settled = True
        for i in rows:
            shortfall = np.float32(1) - sides[i] * outputs[i]
            may_rise = (shortfall > _TOLERANCE) & (duals[i] < limits[i])
            if may_rise | ((shortfall < -_TOLERANCE) & (duals[i] > 0)):
                dual = min(max(duals[i] + shortfall / kernel[i, i], np.float32(0)), limits[i])
                _add_scaled(outputs, kernel, i, (dual - duals[i]) * sides[i])
                duals[i], settled = dual, False
        if settled:
            break
    return outputs


@vector_kernel
def _add_scaled(outputs: Floats, kernel: Floats, row: int, factor: np.float32) -> None:
    for j in range(len(outputs)):
        outputs[j] += factor * kernel[row, j]
