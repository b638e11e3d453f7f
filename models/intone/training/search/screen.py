"""Ranks every possible step of a selection at once, so that the wrapper need try only a few.

The measure is the error of a ridge regression onto the labels, whose change from adding or
removing one feature has a closed form.
"""

import numpy as np

from intone.frames import Doubles
from intone.training.search.table import FeatureSet, Table


class Screen:
    def __init__(self, table: Table, shrinkage: float) -> None:
        shares = (table.weights / table.weights.sum()).astype(np.float32)
        columns = table.with_given(table.variables)
        columns = (columns - (columns @ shares)[:, None]) * np.sqrt(shares)
        truth = np.eye(table.label_count)[table.targets] * np.sqrt(shares)[:, None]
        self._covariance = columns @ columns.T + shrinkage * np.eye(len(columns))
        self._with_labels = columns @ truth.astype(np.float32)
        self._given = list(range(len(table.given)))
        self._places = {name: place for place, name in enumerate(table.variables, len(table.given))}

    def additions(self, features: FeatureSet) -> list[str]:
        """The other candidates, the most promising first."""
        inside, inverse = self._inverse(features)
        explained = self._covariance[:, inside] @ inverse
        variances = self._covariance.diagonal() - (explained * self._covariance[:, inside]).sum(1)
        residuals = self._with_labels - explained @ self._with_labels[inside]
        gains = np.square(residuals).sum(axis=1) / variances.clip(min=1e-12)
        others = [name for name in self._places if name not in features]
        return sorted(others, key=lambda name: -gains[self._places[name]])

    def removals(self, features: FeatureSet) -> list[str]:
        """The features, the least missed first."""
        inside, inverse = self._inverse(features)
        losses = np.square(inverse @ self._with_labels[inside]).sum(axis=1) / inverse.diagonal()
        return [features[i] for i in np.argsort(losses[len(self._given) :], kind="stable")]

    def _inverse(self, features: FeatureSet) -> tuple[list[int], Doubles]:
        inside = self._given + [self._places[name] for name in features]
        return inside, np.linalg.inv(self._covariance[inside][:, inside]).astype(np.float64)
