"""The rows on which feature sets are compared."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from intone.features.expressions import variables_of
from intone.frames import Doubles, Floats, Ints
from intone.training.cache import digest
from intone.training.examples import standardised

FeatureSet = tuple[str, ...]

_REMEMBERED_BYTES = 300_000_000


@dataclass(frozen=True, repr=False, kw_only=True)
class Table:
    """Sorted by fold, with each clip's rows together."""

    variables: Sequence[str]
    values: Floats  # (variables, rows)
    given: Floats  # (columns, rows) that every set has, already standardised
    targets: Ints
    weights: Doubles
    folds: Ints
    clips: Ints
    label_count: int
    _known: dict[str, Floats] = field(default_factory=dict, init=False)

    def columns(self, features: Sequence[str]) -> Floats:
        """Standardised, shape (features, rows)."""
        columns = np.empty((len(features), len(self.targets)), np.float32)
        for column, feature in zip(columns, features, strict=True):
            known = self._known.get(feature)
            column[:] = self._compute(feature) if known is None else known
        return columns

    def with_given(self, features: Sequence[str]) -> Floats:
        columns = self.columns(features)
        return np.concatenate([self.given, columns]) if len(self.given) else columns

    def fingerprint(self) -> str:
        arrays = (self.values, self.given, self.targets, self.weights, self.folds, self.clips)
        return digest(list(self.variables), *(array.tobytes() for array in arrays))

    def _compute(self, feature: str) -> Floats:
        names = variables_of([feature])
        rows = self.values[[self.variables.index(name) for name in names]].T.copy()
        column = standardised(rows, names, [feature])[0][:, 0]
        if len(self._known) * column.nbytes > _REMEMBERED_BYTES:
            self._known.clear()
        self._known[feature] = column
        return column
