"""Recipes: short TOML files that say how a model is made. docs/training.md lists every key."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, field
from msgspec.structs import asdict, replace

from intone.classifiers.aggregation import Aggregation
from intone.errors import CorpusError
from intone.training.corpora import normalised
from intone.training.text import read_text

BUNDLED = Path(__file__).parent / "recipes"

Value = TypeVar("Value")
Count = Annotated[int, Meta(ge=0)]
Several = Annotated[int, Meta(ge=2)]
AtLeastOne = Annotated[int, Meta(ge=1)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Share = Annotated[float, Meta(ge=0, le=1)]
Shrinkage = Annotated[float, Meta(ge=1e-4, le=100)]  # added to each variance
Coordinate = Annotated[float, Meta(ge=-1, le=1)]
FoldsBy = Literal["speakers", "stratified"]


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Features(_Table, frozen=True):
    """Patterns of variable names. The search adds to `keep` from `candidates`."""

    keep: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class Learner(_Table, frozen=True):
    kind: Literal["linear", "lda", "knn", "svm", "svm_tree"] = "linear"
    c: Positive = 1.0  # smaller regularises more
    decay: Positive | None = None  # for `linear`: sets `c` to suit the corpus's size
    shrinkage: Shrinkage = 0.3
    degree: Annotated[int, Meta(ge=1, le=5)] = 2
    neighbours: AtLeastOne = 10
    max_rows: Several | None = None  # fit on a random sample of the rows


class Search(_Table, frozen=True):
    """How a feature set's fitness is measured."""

    wrapper: Literal["lda", "svm_tree"] = "lda"
    folds: Several = 5
    max_rows: Annotated[int, Meta(ge=100)] = 30_000
    shrinkage: Shrinkage = 0.05
    feature_cost: Share = 0.0  # the fitness that a feature must earn


class Selection(_Table, frozen=True):
    max_features: AtLeastOne = 100
    patience: AtLeastOne = 30  # sizes past the best
    shortlist: Count = 16  # moves that reach the wrapper at each step; 0 for all


class Evolution(_Table, frozen=True):
    """The defaults are the paper's."""

    population: Several = 20
    generations: AtLeastOne = 50
    patience: AtLeastOne = 40
    initial_share: Share = 0.5
    mutation_rate: Share = 0.5
    windowing: bool = False  # share out the wheel by fitness above the worst


class Augmentation(_Table, frozen=True):
    copies: Annotated[int, Meta(ge=0, le=100)] = 0
    driving: bool = False  # most copies get loud car rumble


class Sounds(_Table, frozen=True):
    """Files, folders or patterns, which count from the recipe's folder."""

    noise: tuple[str, ...] = ()
    rooms: tuple[str, ...] = ()
    nonspeech: tuple[str, ...] = ()


class Weights(_Table, frozen=True):
    balance: bool = True  # labels weigh alike, and a clip's segments share its weight
    corpora: dict[str, Positive] = field(default_factory=dict)
    labels: dict[str, Positive] = field(default_factory=dict)
    beside_everyday: dict[str, Positive] = field(default_factory=dict)  # by label


class Validation(_Table, frozen=True):
    by: FoldsBy = "speakers"
    folds: Several = 5
    calibrate_on_copies: bool = False
    certain_accuracy: Share = 0.7  # of the results that are not called uncertain


class Profiles(_Table, frozen=True):
    baseline_weight: Share = 0.8
    neutral: str = "neutral"
    beside_everyday: dict[str, Positive] = field(default_factory=dict)  # for the enrolled head


class Gate(_Table, frozen=True):
    features: tuple[str, ...] = ()  # patterns; without any, the features of the emotion head
    max_features: AtLeastOne | None = None  # those with the largest weights in a linear fit
    classifier: Learner = Learner(c=0.1)
    excerpts: AtLeastOne = 1500  # of the recorded sounds
    synthetic: Count = 1000
    speech_lost: Share = 0.01  # of the clips and their degraded copies
    borrow: str | None = None  # a model whose gate serves when no sounds are given


class Credit(_Table, frozen=True):
    licence: str
    credit: str


class Recipe(_Table, frozen=True):
    name: str = "recipe"
    seed: Count = 0
    labels: tuple[str, ...] = ()  # all that the corpus has, if empty
    encoder: str | None = None  # for learned contours: a model that has one, or an ONNX file
    aggregation: Aggregation = "average"
    features: Features = Features()
    classifier: Learner = Learner()
    search: Search = Search()
    selection: Selection | None = None
    evolution: Evolution | None = None
    augmentation: Augmentation = Augmentation()
    sounds: Sounds = Sounds()
    weights: Weights = field(default_factory=Weights)
    validation: Validation = Validation()
    profiles: Profiles = field(default_factory=Profiles)
    gate: Gate | None = None
    affect: dict[str, tuple[Coordinate, Coordinate]] = field(default_factory=dict)
    credits: dict[str, Credit] = field(default_factory=dict)  # by corpus, or kind of sound


def load_recipe(recipe: str | os.PathLike[str]) -> Recipe:
    """Read a bundled recipe by its name, or any recipe by its path."""
    bundled = sorted(path.stem for path in BUNDLED.glob("*.toml"))
    path = BUNDLED / f"{recipe}.toml" if recipe in bundled else Path(recipe)
    if not os.path.isfile(path):  # noqa: PTH113 (it never raises)
        raise CorpusError(
            f"{str(recipe)!r} is neither a bundled recipe ({', '.join(bundled)}) nor a file"
        )
    try:
        table = tomllib.loads("\n".join(read_text(path).splitlines()))
        loaded = msgspec.convert({"name": path.stem} | table, Recipe, strict=False)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise CorpusError(f"the recipe {path} is not valid: {error}") from error
    sounds = asdict(loaded.sounds)
    beside = {kind: tuple(str(path.parent / each) for each in sounds[kind]) for kind in sounds}
    if loaded.encoder and (path.parent / loaded.encoder).exists():
        loaded = replace(loaded, encoder=str(path.parent / loaded.encoder))
    return replace(
        loaded,
        sounds=Sounds(**beside),
        labels=tuple(map(normalised, loaded.labels)),
        affect=_by_label(loaded.affect),
        weights=replace(
            loaded.weights,
            labels=_by_label(loaded.weights.labels),
            beside_everyday=_by_label(loaded.weights.beside_everyday),
        ),
        profiles=replace(
            loaded.profiles,
            neutral=normalised(loaded.profiles.neutral),
            beside_everyday=_by_label(loaded.profiles.beside_everyday),
        ),
    )


def _by_label(table: dict[str, Value]) -> dict[str, Value]:
    return {normalised(label): value for label, value in table.items()}
