"""Fits the head that tells speech from the other sounds which voice activity lets through."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from intone.classifiers import Classifier
from intone.frames import SAMPLE_RATE, Doubles, Floats, Ints
from intone.model import Head
from intone.training.augment import excerpt, resample
from intone.training.corpora import Clip
from intone.training.dataset import INNER_FOLDS, Dataset
from intone.training.describer import Describer, Description
from intone.training.examples import Examples, standardised
from intone.training.extraction import gather
from intone.training.folds import assign_folds
from intone.training.learners import fit_classifier, fit_linear
from intone.training.recipe import Gate, Learner, Recipe
from intone.training.runner import Runner
from intone.training.sounds import synthetic

_OTHER = "other"
_LENGTHS_S = (1.0, 6.0)
_SPEECH_RATIO = 4  # rows of speech for each of other sounds; more would only take time
_BATCH = 100
_HIGHEST_THRESHOLD = 0.95  # a small, clean corpus must not make the gate strict


@dataclass(frozen=True)
class FittedGate:
    head: Head
    threshold: float
    scores: dict[str, float]  # on held-out speakers and sounds, in percent


@dataclass(frozen=True, repr=False)
class _SoundMaker:
    describer: Describer
    sounds: Sequence[Floats]
    seed: int

    def __call__(self, sources: list[tuple[int, int]]) -> list[Description]:
        return [self._describe(*source) for source in sources]

    def _describe(self, number: int, source: int) -> Description:
        rng = np.random.default_rng([self.seed, number])
        length = round(rng.uniform(*_LENGTHS_S) * SAMPLE_RATE)
        if source < len(self.sounds):
            rate = SAMPLE_RATE * np.exp(rng.uniform(-0.3, 0.3))  # a larger or a smaller dog
            sound = resample(excerpt(self.sounds[source], length, rng), rate, SAMPLE_RATE)
        else:
            sound = synthetic(length, rng)
        if rng.random() < 0.7:
            sound = self.describer.world.degrade(sound, rng)
        return self.describer.describe([(sound, SAMPLE_RATE)])


def other_sounds(
    recorded: Sequence[Floats], describer: Describer, gate: Gate, seed: int, runner: Runner
) -> Examples:
    """Excerpts of recordings that hold no speech, and made-up hums, horns, engines and sirens."""
    odds = np.sqrt([len(sound) for sound in recorded])  # a long piece must not crowd out the rest
    picks = np.random.default_rng(seed).choice(len(recorded), gate.excerpts, p=odds / odds.sum())
    sources = [*picks.tolist(), *range(len(recorded), len(recorded) + gate.synthetic)]
    numbered = list(enumerate(sources))
    calls = [(numbered[start : start + _BATCH],) for start in range(0, len(numbered), _BATCH)]
    with runner.pool(_SoundMaker(describer, recorded, seed)) as run:
        batches = runner.track(run(calls), len(calls), "Measuring other sounds")
        parts = [part for batch in batches for part in batch]
    clips = [
        Clip(path=Path(str(source)), label=_OTHER, corpus=_OTHER, copy=source >= len(recorded))
        for source in sources
    ]
    return gather(clips, [_OTHER], describer, parts)


def fit_gate(
    speech: Examples, others: Examples, features: Sequence[str], gate: Gate, recipe: Recipe
) -> FittedGate:
    """It learns from whole utterances and unfinished ones, since it also gates interim events."""
    sides = (others, speech)
    rows = [part for side in sides for part in (side.rows[side.bounds[1:] - 1], side.unfinished)]
    sizes = [len(part) for part in rows]
    values, centre, scale = standardised(np.concatenate(rows), speech.variables, features)
    folds = [
        assign_folds(side.clips, INNER_FOLDS, "speakers", recipe.seed)[side.clip_of]
        for side in sides
    ]
    data = Dataset(
        features=values,
        targets=np.repeat([0, 0, 1, 1], sizes),
        weights=np.repeat([1.0, 0.5, 1.0, 0.5], sizes),  # a first syllable tells little
        folds=np.concatenate([folds[0], folds[0], folds[1], folds[1]]),
        label_count=2,
    )
    other_scores, _, speech_scores, _ = np.split(_held_out(data, gate), np.cumsum(sizes)[:-1])
    best = _best_of_clips(speech, speech_scores)
    threshold = min(float(np.quantile(best[speech.heard], gate.speech_lost)), _HIGHEST_THRESHOLD)
    rejected = _best_of_clips(others, other_scores)[others.originals] < threshold
    columns, classifier = _fit(data, gate)
    kept = [features[column] for column in columns]
    return FittedGate(
        Head(features=kept, centre=centre[columns], scale=scale[columns], classifier=classifier),
        threshold,
        {
            "speech_lost": round(100 * (best[speech.originals] < threshold).mean().item(), 2),
            "other_sounds_rejected": round(100 * rejected.mean().item(), 2),
        },
    )


def _fit(data: Dataset, gate: Gate) -> tuple[Ints, Classifier]:
    """The columns that it keeps, and a classifier of them."""
    others, speech = np.flatnonzero(data.targets == 0), np.flatnonzero(data.targets == 1)
    speech = np.random.default_rng(0).permutation(speech)[: _SPEECH_RATIO * max(len(others), 1)]
    data = data.subset(np.concatenate([others, speech]))
    columns = np.arange(data.features.shape[1])
    if gate.max_features and gate.max_features < len(columns):
        strengths = np.abs(fit_linear(data, Learner(c=0.1)).weights[:, 1])
        columns = np.sort(np.argsort(-strengths)[: gate.max_features])
    narrow = replace(data, features=data.features[:, columns])
    return columns, fit_classifier(narrow, gate.classifier)


def _held_out(data: Dataset, gate: Gate) -> Doubles:
    scores = np.zeros(len(data.targets))
    for fold in np.unique(data.folds):
        unseen = data.folds == fold
        columns, classifier = _fit(data.subset(~unseen), gate)
        scores[unseen] = classifier.posteriors(data.features[unseen][:, columns])[:, 1]
    return scores


def _best_of_clips(examples: Examples, scores: Doubles) -> Doubles:
    """A clip gives a result if any of its utterances passes."""
    best = np.full(len(examples.clips), -1.0)
    np.maximum.at(best, examples.clip_of, scores)
    return best
