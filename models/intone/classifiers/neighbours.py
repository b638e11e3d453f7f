"""k nearest neighbours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from intone.frames import Doubles, Floats, Ints

_BLOCK_ROWS = 256  # bounds the table of distances


@dataclass(frozen=True)
class Neighbours:
    rows: Floats  # (examples, features)
    votes: Floats  # (examples, labels): each example's weight, under its label
    count: Ints  # k, a scalar

    def posteriors(self, features: Floats) -> Doubles:
        totals = np.empty((len(features), self.votes.shape[1]))
        count = int(self.count)
        for start in range(0, len(features), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            # Half the squared distance, less a term that is the same for every example.
            distances = self._half_norms - features[block] @ self.rows.T
            nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
            totals[block] = self.votes[nearest].sum(axis=1)
        totals /= totals.sum(axis=1, keepdims=True)
        return totals

    @cached_property
    def _half_norms(self) -> Floats:
        norms: Floats = np.square(self.rows).sum(axis=1) / 2
        return norms
