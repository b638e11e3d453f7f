"""Support vector machines with a polynomial kernel: one against one, and as a tree."""

from dataclasses import dataclass

import numpy as np

from intone.frames import Doubles, Floats, Ints

_BLOCK_ROWS = 256  # bounds the kernel matrix
_SUREST_LOG_ODDS = 30.0


@dataclass(frozen=True)
class Machines:
    """Two-class machines that share their support vectors. Platt's scaling is folded in."""

    vectors: Floats  # (vectors, features)
    duals: Floats  # (vectors, machines)
    bias: Floats  # (machines,)
    sides: Ints  # (machines, labels): 1 or -1 for a label's side, 0 where it takes no part
    degree: Ints  # a scalar; the kernel is (x . y / features + 1) ** degree

    def odds_against(self, features: Floats) -> Doubles:
        """(rows, machines, labels): each machine's odds against each label that it knows."""
        log_odds = np.empty((len(features), len(self.bias)))
        for start in range(0, len(features), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            kernel = (features[block] @ self.vectors.T / features.shape[1] + 1) ** int(self.degree)
            log_odds[block] = kernel @ self.duals + self.bias
        log_odds = log_odds.clip(-_SUREST_LOG_ODDS, _SUREST_LOG_ODDS)
        odds: Doubles = np.exp(-log_odds[:, :, None] * self.sides) * np.abs(self.sides)
        return odds


@dataclass(frozen=True)
class PairwiseSvm(Machines):
    """A machine for each pair of labels, coupled by the rule of Price et al. (1995)."""

    def posteriors(self, features: Floats) -> Doubles:
        shares = 1 / (1 + self.odds_against(features).sum(axis=1))
        posteriors: Doubles = shares / shares.sum(axis=1, keepdims=True)
        return posteriors


@dataclass(frozen=True)
class SvmTree(Machines):
    """A machine for each fork. A label's probability is the product along its branch."""

    def posteriors(self, features: Floats) -> Doubles:
        posteriors: Doubles = 1 / (1 + self.odds_against(features)).prod(axis=1)
        return posteriors
