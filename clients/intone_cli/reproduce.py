"""`intone reproduce`: the tables of the two papers, measured again."""

from pathlib import Path
from typing import Annotated

import typer

from intone.errors import ParameterError
from intone_cli import training


def reproduce(
    emodb: Annotated[
        Path | None, typer.Option(metavar="CORPUS", help="EMO-DB, for both papers.")
    ] = None,
    crema_d: Annotated[
        Path | None, typer.Option(metavar="CORPUS", help="CREMA-D, for Shami and Kamel's.")
    ] = None,
    crema_speakers: Annotated[
        int,
        typer.Option(min=2, help="How many of its speakers; an SVM's time grows with the square."),
    ] = 20,
    workers: training.WorkersOption = None,
    scheduler: training.SchedulerOption = None,
    cache: training.CacheOption = None,
) -> None:
    """Repeat the experiments of the two papers, and print them beside their own figures."""
    if not (emodb or crema_d):
        raise ParameterError("give --emodb, --crema-d or both")

    from intone.training.papers import findings

    with training.running(workers, scheduler, cache) as runner:
        for finding in findings(emodb, crema_d, crema_speakers, runner):
            print(finding.title)
            training.print_table(finding.header, finding.rows)
            print(flush=True)
