"""What `train`, `evaluate` and `reproduce` share: options, the runner and printed results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from intone_cli.progress import progress_bars
from intone_cli.text import printable, show_log

if TYPE_CHECKING:
    from intone.training.metrics import Evaluation
    from intone.training.recipe import Recipe
    from intone.training.runner import Runner


def _sounds(text: str) -> Any:
    return typer.Option(metavar="PATH", help=f"{text}: a file, folder or pattern. Repeatable.")


CorporaArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="CORPUS...",
        help="A CSV manifest, a folder with one folder a label, or EMO-DB, CREMA-D or RAVDESS.",
    ),
]
LabelsOption = Annotated[
    str | None, typer.Option(metavar="A,B,...", help="Use only the clips with these labels.")
]
NoiseOption = Annotated[list[str] | None, _sounds("Noise to mix into degraded copies")]
RoomsOption = Annotated[list[str] | None, _sounds("Impulse responses for degraded copies")]
NonspeechOption = Annotated[list[str] | None, _sounds("Sounds for the gate to reject")]
EncoderOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|DIR|FILE", help="A model or ONNX file, in place of the recipe's."),
]
SeedOption = Annotated[int | None, typer.Option(min=0, help="In place of the recipe's seed.")]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Cores to use; all of them by default.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
CacheOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where finished work is kept; ~/.cache/intone by default."),
]


@contextmanager
def running(workers: int | None, scheduler: str | None, cache: Path | None) -> Iterator["Runner"]:
    import joblib

    from intone.training.cache import Cache, usual_folder
    from intone.training.runner import Runner, on_cluster

    show_log()
    kept = Cache(cache or usual_folder())
    with progress_bars() as bars:
        if scheduler:
            with on_cluster(scheduler, kept, bars) as runner:
                yield runner
        else:
            yield Runner(workers or joblib.cpu_count(), cache=kept, progress=bars)


def label_list(text: str | None) -> tuple[str, ...]:
    from intone.training.corpora import normalised

    return tuple(filter(None, map(normalised, (text or "").split(","))))


def adjusted_recipe(
    name: str, labels: str | None, encoder: str | None, seed: int | None, **sounds: list[str] | None
) -> "Recipe":
    """The recipe, with what the command line says in place of its own settings."""
    from msgspec.structs import replace

    from intone.training.recipe import load_recipe

    recipe = load_recipe(name)
    given = {kind: tuple(places) for kind, places in sounds.items() if places}
    return replace(
        recipe,
        labels=label_list(labels) or recipe.labels,
        encoder=encoder or recipe.encoder,
        seed=recipe.seed if seed is None else seed,
        sounds=replace(recipe.sounds, **given),
    )


def print_evaluation(result: "Evaluation") -> None:
    print(printable(f"{result.clips} clips: {result.protocol}"))
    print(f"UAR {result.uar:.1f}%, accuracy {result.accuracy:.1f}%\n")
    rows = zip(result.labels, result.confusion, result.no_result, strict=True)
    print_table(
        ["True label", *result.labels, "no result", "recall", "F"],
        [
            [label, *counts, none, f"{result.recall[label]:.1f}", f"{result.f_measure[label]:.1f}"]
            for label, counts, none in rows
            if label in result.recall
        ],
    )


def print_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    """Plain columns, never wrapped or cut, since they are read from logs as often as not."""
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    first, *rest = (max(map(len, column)) for column in zip(*lines, strict=True))
    for name, *cells in lines:
        print(name.ljust(first), *map(str.rjust, cells, rest), sep="  ")
