"""Fits a model's heads for emotion, with and without a speaker profile, and applies them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from msgspec import structs

from intone.classifiers.aggregation import Aggregation, aggregate
from intone.frames import Doubles, Flags, Floats, Ints
from intone.model import Head
from intone.scorer import BoundHead
from intone.training.dataset import dataset
from intone.training.examples import Examples, standardised
from intone.training.extraction import SHARED_CHANNEL_COPY
from intone.training.learners import fit_classifier
from intone.training.recipe import Recipe

ENROLMENT_CLIPS = 3


def fit_head(
    examples: Examples, features: Sequence[str], recipe: Recipe, tree: Ints | None = None
) -> Head:
    examples = examples.rows_for(features)
    values, centre, scale = standardised(examples.rows, examples.variables, features)
    data = replace(dataset(examples, values, recipe), tree=tree)
    classifier = fit_classifier(data, recipe.classifier, recipe.seed)
    return Head(features=list(features), centre=centre, scale=scale, classifier=classifier)


def fit_enrolled_head(examples: Examples, head: Head, recipe: Recipe) -> Head | None:
    """`head`, fitted again on what is left when a speaker's baseline is taken away.

    None where some label has no speaker with enough neutral clips.
    """
    examples = examples.rows_for(head.features)
    values = BoundHead(head, examples.variables).features(examples.rows)
    baselines, enrolled = speaker_baselines(examples, values, recipe)
    weight = recipe.profiles.baseline_weight
    if not weight or len(set(examples.targets[enrolled & examples.heard])) < len(examples.labels):
        return None
    examples, values = examples.subset(enrolled), values[enrolled[examples.row_clips]]
    values -= (np.float32(weight) * baselines[enrolled])[examples.row_clips]
    weights = structs.replace(recipe.weights, beside_everyday=recipe.profiles.beside_everyday)
    data = dataset(examples, values, structs.replace(recipe, weights=weights))
    classifier = fit_classifier(data, recipe.classifier, recipe.seed)
    return replace(head, classifier=classifier, baseline_weight=weight, temperature=1.0)


def speaker_baselines(examples: Examples, values: Floats, recipe: Recipe) -> tuple[Floats, Flags]:
    """For each clip, a profile from other, neutral clips by its speaker; and which have one.

    Later copies have none, as each is in a voice of its own.
    """
    sums = np.zeros((len(examples.clips), values.shape[1]), np.float32)
    voiced_s = np.bincount(examples.row_clips, examples.durations, len(examples.clips))
    sessions = [(clip.corpus, clip.speaker, clip.copy) for clip in examples.clips]
    calm = defaultdict(list)
    first_rows = np.searchsorted(examples.row_clips, np.arange(len(examples.clips) + 1))
    for index, (clip, session) in enumerate(zip(examples.clips, sessions, strict=True)):
        is_calm = clip.speaker and clip.label == recipe.profiles.neutral
        if is_calm and clip.copy <= SHARED_CHANNEL_COPY and voiced_s[index]:
            rows = slice(*first_rows[index : index + 2])
            sums[index] = examples.durations[rows] @ values[rows]
            calm[session].append(index)
    rng = np.random.default_rng(recipe.seed)
    baselines, enrolled = np.zeros_like(sums), np.zeros(len(sums), np.bool_)
    for index, (clip, session) in enumerate(zip(examples.clips, sessions, strict=True)):
        others = [other for other in calm[session] if examples.clips[other].path != clip.path]
        if len(others) >= ENROLMENT_CLIPS:
            chosen = rng.permutation(others)[:ENROLMENT_CLIPS]
            baselines[index] = sums[chosen].sum(axis=0) / voiced_s[chosen].sum()
            enrolled[index] = True
    return baselines, enrolled


def head_scores(examples: Examples, head: Head, recipe: Recipe) -> Doubles:
    """Each utterance's scores. For an enrolled head, NaN where the speaker has no profile."""
    examples = examples.rows_for(head.features)
    values = BoundHead(head, examples.variables).features(examples.rows)
    scored = np.ones(len(examples.clips), np.bool_)
    if head.baseline_weight:
        baselines, scored = speaker_baselines(examples, values, recipe)
        values -= (np.float32(head.baseline_weight) * baselines)[examples.row_clips]
    posteriors = head.classifier.posteriors(values)
    scores = aggregated(examples, posteriors, recipe.aggregation, head.temperature)
    scores[~scored[examples.clip_of]] = np.nan
    return scores


def aggregated(
    examples: Examples, posteriors: Doubles, rule: Aggregation, temperature: float = 1.0
) -> Doubles:
    """From the posteriors of segments to the scores of utterances."""
    scores = np.empty((len(examples.spans), posteriors.shape[1]))
    for utterance, (first, last) in enumerate(pairwise(examples.bounds)):
        rows = slice(first, last)
        scores[utterance] = aggregate(posteriors[rows], examples.durations[rows], rule, temperature)
    return scores
