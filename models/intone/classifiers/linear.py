"""Multinomial logistic regression."""

from dataclasses import dataclass

import numpy as np

from intone.frames import Doubles, Floats
from intone.kernels import kernel


@dataclass(frozen=True)
class Linear:
    weights: Floats  # (features, labels)
    bias: Floats  # (labels,)

    def posteriors(self, features: Floats) -> Doubles:
        return _softmax(features @ self.weights, self.bias)


@kernel
def _softmax(products: Floats, bias: Floats) -> Doubles:
    rows, labels = products.shape
    if len(bias) != labels:
        raise ValueError("the bias does not match the weights")
    posteriors = np.empty((rows, labels))
    for row in range(rows):
        best, total = -np.inf, 0.0
        for label in range(labels):
            best = max(best, products[row, label] + bias[label])
        for label in range(labels):
            posteriors[row, label] = np.exp(products[row, label] + bias[label] - best)
            total += posteriors[row, label]
        for label in range(labels):
            posteriors[row, label] /= total
    return posteriors
