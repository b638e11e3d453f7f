"""`intone evaluate`: how well a model or a recipe does on labelled recordings."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from intone.errors import ParameterError
from intone_cli import training


def evaluate(
    corpora: training.CorporaArgument,
    model: Annotated[
        str | None, typer.Option(metavar="NAME|DIR", help="Score this model as it is.")
    ] = None,
    recipe: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Cross-validate this recipe.")
    ] = None,
    cv: Annotated[
        Literal["speakers", "stratified"] | None,
        typer.Option(help="How folds are made; by speakers unless the recipe says otherwise."),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="As many as there are speakers leaves one out.")
    ] = None,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|all",
            help="The rows to use where a manifest marks splits: test for a model and train "
            "for a recipe by default.",
        ),
    ] = None,
    labels: training.LabelsOption = None,
    output_format: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write an HTML report.")
    ] = None,
    encoder: training.EncoderOption = None,
    noise: training.NoiseOption = None,
    rooms: training.RoomsOption = None,
    seed: training.SeedOption = None,
    workers: training.WorkersOption = None,
    scheduler: training.SchedulerOption = None,
    cache: training.CacheOption = None,
) -> None:
    """Score a model, or cross-validate a recipe."""
    if (model is None) == (recipe is None):
        raise ParameterError("give either --model or --recipe")
    if model and any(option is not None for option in (cv, folds, encoder, noise, rooms, seed)):
        raise ParameterError(
            "--cv, --folds, --encoder, --noise, --rooms and --seed go with --recipe"
        )

    import msgspec
    from msgspec.structs import replace

    from intone.storage import load_model
    from intone.training.corpora import read_corpora, with_labels
    from intone.training.evaluate import evaluate_model, evaluate_recipe
    from intone.training.report import html_report

    with training.running(workers, scheduler, cache) as runner:
        if recipe is None:
            clips = read_corpora(corpora, split or "test")
            clips = with_labels(clips, training.label_list(labels)) if labels else clips
            result = evaluate_model(clips, load_model(model or ""), runner)
        else:
            settings = training.adjusted_recipe(
                recipe, labels, encoder, seed, noise=noise, rooms=rooms
            )
            usual = settings.validation
            validation = replace(usual, by=cv or usual.by, folds=folds or usual.folds)
            settings = replace(settings, validation=validation)
            result = evaluate_recipe(read_corpora(corpora, split or "train"), settings, runner)
    if output_format == "json":
        print(msgspec.json.encode(result).decode())
    else:
        training.print_evaluation(result)
    if report:
        title = f"The model {model}" if model else f"The recipe {recipe}"
        report.write_bytes(html_report(title, result))
