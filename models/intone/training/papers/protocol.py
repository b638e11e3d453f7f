"""What the two reproductions share."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from intone.frames import Flags
from intone.training.examples import Examples
from intone.training.folds import assign_folds
from intone.training.recipe import FoldsBy, Recipe, Validation

PROTOCOLS: dict[FoldsBy, str] = {"stratified": "Paper's protocol", "speakers": "Unseen speakers"}


@dataclass(frozen=True)
class Finding:
    """One table of results."""

    title: str
    header: list[str]
    rows: list[list[str]]


def under(recipe: Recipe, by: FoldsBy, folds: int) -> Recipe:
    return replace(recipe, validation=Validation(by=by, folds=folds))


def splits(examples: Examples, recipe: Recipe) -> Iterator[tuple[Examples, Examples, Flags]]:
    """Each fold's training side and test side, and which clips are in the latter."""
    settings = recipe.validation
    folds = assign_folds(examples.clips, settings.folds, settings.by, recipe.seed)
    for fold in range(folds.max() + 1):
        yield examples.subset(folds != fold), examples.subset(folds == fold), folds == fold
