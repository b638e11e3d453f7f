"""All that a recipe names outside itself, loaded and checked before the long work starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from intone.contours.encoder import Encoder
from intone.errors import CorpusError
from intone.features.expressions import variables_of
from intone.features.learned import PREFIX, learned_names
from intone.frames import Floats
from intone.model import Model
from intone.storage import load_model
from intone.training.augment import World
from intone.training.describer import Describer
from intone.training.extraction import load_sounds
from intone.training.recipe import Recipe
from intone.training.variables import all_variables, check_patterns, matching, split_variables


@dataclass(frozen=True, kw_only=True)
class Materials:
    describer: Describer
    nonspeech: Sequence[Floats]
    encoder_settings: dict[str, Any]
    heard_speakers: frozenset[str]  # those on whom the encoder was tuned
    gate_source: Model | None  # lends its gate when there are no sounds to fit one


def load_materials(recipe: Recipe) -> Materials:
    graph = _encoder_graph(recipe.encoder) if recipe.encoder else None
    encoder = Encoder(graph) if graph else None
    variables = all_variables(learned_names(encoder) if encoder else ())
    features, gate = recipe.features, recipe.gate
    gate_patterns = gate.features if gate else ()
    check_patterns([*features.keep, *features.candidates, *features.exclude], variables)
    check_patterns(gate_patterns, variables)
    kept, candidates = split_variables(features, variables)
    wanted = {*kept, *candidates, *gate_variables(recipe, variables)}
    noises, rooms = load_sounds(recipe.sounds.noise), load_sounds(recipe.sounds.rooms)
    world = World(noises, rooms, recipe.augmentation.driving)
    nonspeech = load_sounds(recipe.sounds.nonspeech)
    if nonspeech and not gate:
        raise CorpusError("non-speech sounds train the gate, and this recipe has no [gate] table")
    return Materials(
        describer=Describer(tuple(sorted(wanted)), graph, world),
        nonspeech=nonspeech,
        encoder_settings=encoder.about["settings"] if encoder else {},
        heard_speakers=frozenset(encoder.about["speakers"] if encoder else ()),
        gate_source=_lender(gate.borrow, graph) if gate and not nonspeech else None,
    )


def gate_variables(recipe: Recipe, variables: Sequence[str]) -> list[str]:
    excluded = set(matching(recipe.features.exclude, variables))
    named = matching(recipe.gate.features, variables) if recipe.gate else []
    return [name for name in named if name not in excluded]


def _encoder_graph(source: str) -> bytes:
    is_file = Path(source).suffix.lower() == ".onnx"
    graph = Path(source).read_bytes() if is_file else load_model(source).encoder
    if not graph:
        raise CorpusError(f"{source!r} holds no encoder")
    return graph


def _lender(name: str | None, encoder: bytes | None) -> Model:
    if name is None:
        raise CorpusError("the recipe's [gate] needs sounds (--nonspeech) or a model to `borrow`")
    model = load_model(name)
    if model.speech is None:
        raise CorpusError(f"the model {name!r} has no speech gate to borrow")
    is_learned = any(f".{PREFIX}" in each for each in variables_of(model.speech.features))
    if is_learned and model.encoder != encoder:
        raise CorpusError(f"the gate of the model {name!r} works only with that model's encoder")
    return model
