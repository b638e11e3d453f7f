"""Fitted classifiers, as plain arrays. `intone.training` fits them."""

from typing import Protocol

from intone.classifiers.linear import Linear
from intone.classifiers.neighbours import Neighbours
from intone.classifiers.svm import PairwiseSvm, SvmTree
from intone.frames import Doubles, Floats


class Classifier(Protocol):
    """A dataclass whose fields are all arrays, which is how a model folder stores it."""

    def posteriors(self, features: Floats) -> Doubles:
        """Standardised features (rows, features) to probabilities (rows, labels)."""


KINDS: dict[str, type[Classifier]] = {
    "linear": Linear,
    "knn": Neighbours,
    "svm": PairwiseSvm,
    "svm_tree": SvmTree,
}
