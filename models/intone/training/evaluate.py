"""Scores a finished model, or a recipe, on labelled clips."""

from collections.abc import Sequence

import numpy as np

from intone.model import Model
from intone.scorer import Scorer
from intone.training.corpora import Clip, with_labels
from intone.training.describer import Describer
from intone.training.extraction import extract
from intone.training.materials import load_materials
from intone.training.metrics import Evaluation, evaluation
from intone.training.pipeline import make_examples
from intone.training.recipe import Recipe
from intone.training.runner import Runner
from intone.training.validation import cross_validate, strangers


def evaluate_model(clips: Sequence[Clip], model: Model, runner: Runner) -> Evaluation:
    """What `Recognizer.analyze` would say of each clip that has one of the model's labels."""
    describer = Describer(tuple(sorted(model.variables)), model.encoder)
    scorer = Scorer(model, describer.extractor.variables)
    scorer.check()
    examples = extract(with_labels(clips, model.labels), model.labels, describer, runner)
    scores = np.full((len(examples.spans), len(model.labels)), np.nan)
    for index, speech in enumerate(examples.utterances()):
        if scorer.accepts(speech):
            scores[index] = scorer.scores(speech)
    return evaluation(examples, scores, f"the model {model.name}, as it is")


def evaluate_recipe(clips: Sequence[Clip], recipe: Recipe, runner: Runner) -> Evaluation:
    """Cross-validated, before calibration and without the gate."""
    materials = load_materials(recipe)
    examples = make_examples(clips, recipe, materials, runner)
    held_out = cross_validate(examples, recipe, runner, profiles=False)
    examples, held_out = strangers(examples, held_out, materials.heard_speakers)
    return evaluation(examples, held_out.emotion, held_out.protocol)
