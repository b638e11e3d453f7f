"""`intone train`: a model from labelled recordings."""

from pathlib import Path
from typing import Annotated

import typer

from intone_cli import training
from intone_cli.text import printable

REPORT_NAME = "report.html"


def train(
    corpora: training.CorporaArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the model.")],
    recipe: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE", help="default, classic, evolved, segments, utterance or a file."
        ),
    ] = "default",
    labels: training.LabelsOption = None,
    encoder: training.EncoderOption = None,
    noise: training.NoiseOption = None,
    rooms: training.RoomsOption = None,
    nonspeech: training.NonspeechOption = None,
    seed: training.SeedOption = None,
    workers: training.WorkersOption = None,
    scheduler: training.SchedulerOption = None,
    cache: training.CacheOption = None,
) -> None:
    """Train a model on labelled recordings.

    Rows whose split is not `train` are left out. Run it again to resume after an interruption.
    """
    from intone.storage import check_destination, save_model
    from intone.training import pipeline
    from intone.training.corpora import read_corpora
    from intone.training.report import html_report

    check_destination(out)
    name = printable(out.resolve().name)
    settings = training.adjusted_recipe(
        recipe, labels, encoder, seed, noise=noise, rooms=rooms, nonspeech=nonspeech
    )
    with training.running(workers, scheduler, cache) as runner:
        trained = pipeline.train(read_corpora(corpora), settings, runner, name)
    report = html_report(f"The model {name}", trained.evaluation, trained.choice)
    save_model(trained.model, out, {REPORT_NAME: report})
    training.print_evaluation(trained.evaluation)
    print(f"\nThe model is in {printable(out)}, with a report in {REPORT_NAME}.")
