"""Training from end to end: clips -> examples -> features -> heads -> model."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from intone.model import Model
from intone.training.affect import affect_of
from intone.training.corpora import Clip, check_trainable, with_labels
from intone.training.examples import Examples
from intone.training.extraction import extract
from intone.training.folds import feasible
from intone.training.gate import fit_gate, other_sounds
from intone.training.heads import fit_enrolled_head, fit_head
from intone.training.materials import Materials, gate_variables, load_materials
from intone.training.metrics import Evaluation, clip_scores, evaluation
from intone.training.recipe import Recipe
from intone.training.runner import Runner
from intone.training.search import Choice, choose_features
from intone.training.validation import (
    HeldOut,
    certain_from,
    cross_validate,
    fit_temperature,
    strangers,
    tempered,
)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    model: Model
    choice: Choice
    evaluation: Evaluation  # cross-validated


def train(clips: Sequence[Clip], recipe: Recipe, runner: Runner, name: str) -> Trained:
    materials = load_materials(recipe)
    examples = make_examples(clips, recipe, materials, runner)
    held_out = cross_validate(examples, recipe, runner)
    choice = choose_features(examples, recipe, runner)
    model = fit_model(examples, choice.features, recipe, materials, name)
    model, measured = calibrate(
        model, *strangers(examples, held_out, materials.heard_speakers), recipe
    )
    return Trained(add_gate(model, examples, recipe, materials, runner), choice, measured)


def make_examples(
    clips: Sequence[Clip], recipe: Recipe, materials: Materials, runner: Runner
) -> Examples:
    labels = sorted(set(recipe.labels) or {clip.label for clip in clips})
    clips = with_labels(clips, labels)
    check_trainable(clips, labels)
    if feasible(clips, recipe.validation.by) != recipe.validation.by:
        _log.warning("The corpus names no speakers, or only one, so the score is optimistic.")
    elif unnamed := sorted({clip.corpus for clip in clips if not clip.speaker}):
        _log.warning("No speakers are named in %s, so the score is optimistic.", ", ".join(unnamed))
    copies = recipe.augmentation.copies
    examples = extract(clips, labels, materials.describer, runner, copies=copies, seed=recipe.seed)
    check_trainable(compress(examples.clips, examples.heard), labels)
    return examples


def fit_model(
    examples: Examples, features: Sequence[str], recipe: Recipe, materials: Materials, name: str
) -> Model:
    """The heads for emotion, not yet calibrated, and no gate."""
    head = fit_head(examples, features, recipe)
    affect = affect_of(examples.labels, recipe.affect)
    if unplaced := ", ".join(repr(label) for label in examples.labels if label not in affect):
        _log.warning("Arousal and valence need the recipe's [affect] to place %s.", unplaced)
    about = {
        "recipe": _without_paths(recipe),
        "data": _data(examples, recipe),
        "scores": {},
    }
    if materials.encoder_settings:
        about["encoder"] = materials.encoder_settings
    return Model(
        name=name,
        labels=examples.labels,
        emotion=head,
        enrolled=fit_enrolled_head(examples, head, recipe),
        aggregation=recipe.aggregation,
        affect=affect,
        encoder=materials.describer.encoder,
        about=about,
    )


def calibrate(
    model: Model, examples: Examples, held_out: HeldOut, recipe: Recipe
) -> tuple[Model, Evaluation]:
    """Set the temperatures and the limit of certainty, and note the held-out scores."""
    temperature = fit_temperature(examples, held_out.emotion, recipe)
    calibrated = tempered(held_out.emotion, temperature)
    measured = evaluation(examples, calibrated, held_out.protocol)
    model = replace(
        _with_scores(model, validation=_summary(measured)),
        emotion=replace(model.emotion, temperature=temperature),
        certain_from=certain_from(examples, calibrated, recipe),
    )
    with_profile = ~np.isnan(clip_scores(examples, held_out.enrolled)[:, 0])
    if model.enrolled and (with_profile & examples.originals).any():
        temperature = fit_temperature(examples, held_out.enrolled, recipe)
        scores = tempered(held_out.enrolled, temperature)[with_profile[examples.clip_of]]
        enrolled = evaluation(examples.subset(with_profile), scores, held_out.protocol)
        model = replace(
            _with_scores(model, with_profile=_summary(enrolled)),
            enrolled=replace(model.enrolled, temperature=temperature),
        )
    return model, measured


def add_gate(
    model: Model, examples: Examples, recipe: Recipe, materials: Materials, runner: Runner
) -> Model:
    if lender := materials.gate_source:
        return replace(model, speech=lender.speech, speech_threshold=lender.speech_threshold)
    if recipe.gate is None:
        return model
    others = other_sounds(
        materials.nonspeech, materials.describer, recipe.gate, recipe.seed, runner
    )
    features = gate_variables(recipe, examples.variables) or model.emotion.features
    gate = fit_gate(examples, others, features, recipe.gate, recipe)
    model = _with_scores(model, gate=gate.scores)
    return replace(model, speech=gate.head, speech_threshold=gate.threshold)


def _with_scores(model: Model, **scores: Any) -> Model:
    return replace(model, about=model.about | {"scores": model.about["scores"] | scores})


def _summary(measured: Evaluation) -> dict[str, Any]:
    whole = msgspec.to_builtins(measured)
    kept = ("protocol", "clips", "accuracy", "uar", "calibration_error", "recall", "by_corpus")
    return {name: whole[name] for name in kept}


def _without_paths(recipe: Recipe) -> dict[str, Any]:
    """Models are shared, and where things lay on the trainer's disk is no one's business."""
    table: dict[str, Any] = msgspec.to_builtins(recipe)
    del table["sounds"], table["credits"], table["encoder"]
    if recipe.gate:
        del table["gate"]["borrow"]
    return table


def _data(examples: Examples, recipe: Recipe) -> list[dict[str, Any]]:
    """What the model learnt from, with the licences and credits that the recipe gives."""
    clips = Counter(clip.corpus for clip in examples.clips if not clip.copy)
    voices = {(clip.corpus, clip.speaker) for clip in examples.clips if clip.speaker}
    speakers = Counter(corpus for corpus, _ in voices)
    sources: list[dict[str, Any]] = [
        *({"name": name, "clips": clips[name], "speakers": speakers[name]} for name in clips),
        *({"name": kind} for kind, used in msgspec.structs.asdict(recipe.sounds).items() if used),
    ]
    credits = msgspec.to_builtins(recipe.credits)
    return [source | credits.get(source["name"], {}) for source in sources]
