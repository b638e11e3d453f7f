"""What a classifier learns from: weighted rows of standardised features."""

from dataclasses import dataclass, replace

import numpy as np

from intone.frames import Doubles, Flags, Floats, Ints
from intone.training.corpora import has_everyday_speech
from intone.training.examples import Examples
from intone.training.folds import assign_folds
from intone.training.recipe import Recipe, Weights

INNER_FOLDS = 3


@dataclass(frozen=True, kw_only=True)
class Dataset:
    features: Floats
    targets: Ints
    weights: Doubles
    folds: Ints  # for what a classifier must measure on rows that it has not seen
    label_count: int
    tree: Ints | None = None  # the forks of an SVM-tree, where they are settled already

    def subset(self, rows: Flags | Ints) -> "Dataset":
        return replace(
            self,
            features=self.features[rows],
            targets=self.targets[rows],
            weights=self.weights[rows],
            folds=self.folds[rows],
        )


def dataset(
    examples: Examples, features: Floats, recipe: Recipe, folds: int = INNER_FOLDS
) -> Dataset:
    """Each segment takes the label of its clip."""
    clips = examples.row_clips
    weights = clip_weights(examples, recipe.weights)[clips]
    return Dataset(
        features=features,
        targets=examples.targets[clips],
        weights=weights * examples.row_shares if recipe.weights.balance else weights,
        folds=assign_folds(examples.clips, folds, recipe.validation.by, recipe.seed)[clips],
        label_count=len(examples.labels),
    )


def clip_weights(examples: Examples, settings: Weights) -> Doubles:
    """They add up to the number of recordings, so copies do not weaken regularisation."""
    weights = examples.heard * [settings.corpora.get(clip.corpus, 1.0) for clip in examples.clips]
    if settings.balance:
        # Within each corpus. Otherwise the sound of a corpus's room would tell of its labels.
        _, corpora = np.unique([clip.corpus for clip in examples.clips], return_inverse=True)
        counts = np.zeros((corpora.max() + 1, len(examples.labels)))
        np.add.at(counts, (corpora, examples.targets), examples.heard)
        mean_counts = counts.sum(axis=1) / np.count_nonzero(counts, axis=1).clip(min=1)
        weights *= mean_counts[corpora] / counts[corpora, examples.targets].clip(min=1)
    weights *= [settings.labels.get(clip.label, 1.0) for clip in examples.clips]
    if has_everyday_speech(examples.clips):
        weights *= [settings.beside_everyday.get(clip.label, 1.0) for clip in examples.clips]
    scaled: Doubles = weights * (examples.originals.sum() / weights.sum())
    return scaled
