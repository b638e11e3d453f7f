"""Cross-validation of a whole recipe, and the calibration that is fitted to its held-out scores."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from intone.errors import CorpusError
from intone.frames import Doubles
from intone.training.dataset import clip_weights
from intone.training.examples import Examples
from intone.training.folds import assign_folds, feasible
from intone.training.heads import fit_enrolled_head, fit_head, head_scores
from intone.training.recipe import Recipe, Weights
from intone.training.runner import Runner
from intone.training.search import choose_features

_TEMPERATURE_RANGE = (0.2, 50.0)
_LEAST_CERTAIN = 0.5  # under this, a calibrated result is more likely wrong than right


@dataclass(frozen=True)
class HeldOut:
    """Each utterance's scores, from heads that were made without its fold."""

    protocol: str
    emotion: Doubles
    enrolled: Doubles  # NaN where the speaker has no profile


def cross_validate(
    examples: Examples, recipe: Recipe, runner: Runner, *, profiles: bool = True
) -> HeldOut:
    """Scaling, the search and the classifier are all fitted inside each fold's training side."""
    by = feasible(examples.clips, recipe.validation.by)
    folds = assign_folds(examples.clips, recipe.validation.folds, by, recipe.seed)
    count = int(folds.max()) + 1
    emotion, enrolled = np.full((2, len(examples.spans), len(examples.labels)), np.nan)
    for fold in runner.track(range(count), count, "Cross-validating"):
        known, unseen = examples.subset(folds != fold), examples.subset(folds == fold)
        if not known.heard.any():
            raise CorpusError("all the speech is by one speaker; validate with stratified folds")
        if not unseen.heard.any():
            continue
        utterances = folds[examples.clip_of] == fold
        head = fit_head(known, choose_features(known, recipe, runner).features, recipe)
        emotion[utterances] = head_scores(unseen, head, recipe)
        if profiles and (enrolled_head := fit_enrolled_head(known, head, recipe)):
            enrolled[utterances] = head_scores(unseen, enrolled_head, recipe)
    if by == "speakers":
        protocol = f"unseen speakers, {count} folds"
    else:
        protocol = f"{count} stratified folds; optimistic, as a speaker may be on both sides"
    return HeldOut(protocol, emotion, enrolled)


def strangers(
    examples: Examples, held_out: HeldOut, heard_speakers: Collection[str]
) -> tuple[Examples, HeldOut]:
    """Only the clips by speakers on whom the encoder was not tuned, if they have every label."""
    unheard = np.array([clip.speaker not in heard_speakers for clip in examples.clips])
    if unheard.all():
        return examples, held_out
    if len(set(examples.targets[unheard & examples.heard])) < len(examples.labels):
        note = "optimistic, as the encoder was tuned on these speakers"
        return examples, replace(held_out, protocol=f"{held_out.protocol}; {note}")
    protocol = f"{held_out.protocol}; only speakers on whom the encoder was not tuned"
    kept = unheard[examples.clip_of]
    return examples.subset(unheard), HeldOut(
        protocol, held_out.emotion[kept], held_out.enrolled[kept]
    )


def fit_temperature(examples: Examples, scores: Doubles, recipe: Recipe) -> float:
    """The temperature under which held-out scores make the true labels most likely."""
    counted = examples.originals | recipe.validation.calibrate_on_copies
    scored = ~np.isnan(scores[:, 0]) & counted[examples.clip_of]
    if not scored.any():
        return 1.0
    scores, clips = scores[scored], examples.clip_of[scored]
    weights = _plain_weights(examples, recipe)[clips]
    truth = (np.arange(len(scores)), examples.targets[clips])

    def loss(log_temperature: float) -> float:
        return float(-weights @ _log_tempered(scores, np.exp(log_temperature))[truth])

    return round(float(np.exp(minimize_scalar(loss, bounds=np.log(_TEMPERATURE_RANGE)).x)), 3)


def tempered(scores: Doubles, temperature: float) -> Doubles:
    return np.exp(_log_tempered(scores, temperature))


def certain_from(examples: Examples, calibrated: Doubles, recipe: Recipe) -> float:
    """The least confidence above which results are right as often as the recipe asks."""
    confidence = calibrated.max(axis=1)
    order = np.argsort(-confidence, kind="stable")
    weights = _plain_weights(examples, recipe)[examples.clip_of][order]
    right = (calibrated.argmax(axis=1) == examples.targets[examples.clip_of])[order]
    accurate = (weights * right).cumsum() >= recipe.validation.certain_accuracy * weights.cumsum()
    return round(max(float(confidence[order][accurate].min(initial=1.0)), _LEAST_CERTAIN), 3)


def _plain_weights(examples: Examples, recipe: Recipe) -> Doubles:
    """A recipe's factors steer the fit. They must not bend the measure of it."""
    return clip_weights(examples, Weights(balance=recipe.weights.balance))


def _log_tempered(scores: Doubles, temperature: float) -> Doubles:
    logs: Doubles = log_softmax(np.log(scores.clip(min=1e-300)) / temperature, axis=1)
    return logs
