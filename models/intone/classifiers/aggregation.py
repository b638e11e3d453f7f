"""From segment posteriors to an utterance's (Shami and Kamel, equations 2 to 4)."""

from typing import Literal, get_args

import numpy as np

from intone.frames import Doubles
from intone.kernels import kernel

# `product` is the rule as printed, where the durations factor out and weigh nothing.
# `weighted_product` makes them exponents.
Aggregation = Literal["average", "product", "weighted_product", "maximum"]

_RULES = {name: index for index, name in enumerate(get_args(Aggregation))}
_AVERAGE, _PRODUCT, _WEIGHTED_PRODUCT, _MAXIMUM = range(4)
_FLOOR = 1e-9  # one segment's zero must not veto a label for good


def aggregate(
    posteriors: Doubles, durations: Doubles, rule: Aggregation, temperature: float = 1.0
) -> Doubles:
    """Combine posteriors of shape (segments, labels). A temperature under 1 sharpens them."""
    return _aggregate(posteriors, durations, _RULES[rule], temperature)


@kernel
def _aggregate(posteriors: Doubles, durations: Doubles, rule: int, temperature: float) -> Doubles:
    segments, labels = posteriors.shape
    total_duration = 0.0
    for segment in range(segments):
        total_duration += durations[segment]
    scores = np.empty(labels)
    best = -np.inf
    for label in range(labels):
        score = 0.0
        for segment in range(segments):
            posterior = max(posteriors[segment, label], _FLOOR)
            weight = durations[segment] / total_duration
            if rule == _AVERAGE:
                score += weight * posterior
            elif rule == _MAXIMUM:
                score = max(score, weight * posterior)
            else:
                score += np.log(posterior) * (weight if rule == _WEIGHTED_PRODUCT else 1.0)
        scores[label] = (np.log(score) if rule in (_AVERAGE, _MAXIMUM) else score) / temperature
        best = max(best, scores[label])
    total = 0.0
    for label in range(labels):
        scores[label] = np.exp(scores[label] - best)
        total += scores[label]
    for label in range(labels):
        scores[label] /= total
    return scores
