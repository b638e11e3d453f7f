import numpy as np
import pytest

from intone.classifiers.aggregation import aggregate

POSTERIORS, DURATIONS = np.array([[0.9, 0.1], [0.4, 0.6]]), np.array([1.0, 3.0])


@pytest.mark.parametrize(
    ("rule", "unscaled"),
    [
        ("average", [0.9 + 3 * 0.4, 0.1 + 3 * 0.6]),
        ("product", [0.9 * 0.4, 0.1 * 0.6]),
        ("weighted_product", [0.9**0.25 * 0.4**0.75, 0.1**0.25 * 0.6**0.75]),
        ("maximum", [3 * 0.4, 3 * 0.6]),
    ],
)
def test_the_papers_rules(rule, unscaled):
    assert aggregate(POSTERIORS, DURATIONS, rule) == pytest.approx(unscaled / np.sum(unscaled))


def test_a_long_product_does_not_underflow():
    posteriors = np.tile([[1.0, 0.0], [0.0, 1.0]], (500, 1))
    assert aggregate(posteriors, np.ones(1000), "product") == pytest.approx([0.5, 0.5])


def test_temperature_sharpens():
    assert aggregate(POSTERIORS[1:], DURATIONS[1:], "average", 0.5)[1] == pytest.approx(9 / 13)
