"""`intone analyze`: the emotions in recordings."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import typer

from intone import IntoneError, ParameterError, Profile, Result
from intone_cli import batch
from intone_cli.formats import Format, Outcomes, Report, Rows
from intone_cli.inputs import STANDARD_INPUT, audio_paths, check_output
from intone_cli.options import ChannelOption, EndpointingOption, ModelOption, ProfileOption
from intone_cli.progress import track
from intone_cli.text import complain

_ONE_RECORDING_EACH = {Format.VTT: ".vtt", Format.AUDACITY: ".labels.txt"}
_IMAGE_SUFFIXES = (".png", ".svg", ".pdf")


def analyze(
    arguments: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Files, folders, or - for standard input.")
    ],
    kind: Annotated[Format, typer.Option("--format", "-f", help="How to write the results.")] = (
        Format.TABLE
    ),
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="Write to this file. For vtt or audacity with several recordings, a folder.",
        ),
    ] = None,
    rows: Annotated[
        Rows | None,
        typer.Option(help="What a row of table or csv is. Default: file in a table of several."),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="List only certain utterances with this label."),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="Draw a timeline to a .png, .svg or .pdf. With several recordings, a folder.",
        ),
    ] = None,
    model: ModelOption = "default",
    profile: ProfileOption = None,
    channel: ChannelOption = None,
    endpointing: EndpointingOption = 500,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Processes. Default: one a core.")
    ] = None,
) -> None:
    """Find the emotions in recordings."""
    paths = audio_paths(arguments)
    several = paths != arguments or len(paths) > 1
    if only and rows is Rows.FILE:
        raise ParameterError("--only picks utterances, so it does not go with --rows file")
    by_file = several and kind is Format.TABLE and not only
    rows = rows or (Rows.FILE if by_file else Rows.UTTERANCE)
    if plot and not several and not plot.is_dir() and plot.suffix.lower() not in _IMAGE_SUFFIXES:
        raise ParameterError(f"--plot needs a name that ends in {', '.join(_IMAGE_SUFFIXES)}")
    if kind in _ONE_RECORDING_EACH and several and not output:
        raise ParameterError(f"{kind} holds one recording; for several, add --output FOLDER")

    speaker = Profile.load(profile) if profile else None
    recognizer = batch.recognizer(model)
    recognizer.stream(profile=speaker, endpointing_ms=endpointing)  # refuse once, not for each file
    if unknown := set(only or ()).difference(recognizer.labels):
        raise ParameterError(f"{min(unknown)!r} is not a label: {', '.join(recognizer.labels)}")

    images = _destinations(paths, plot, ".png", several)
    suffix = _ONE_RECORDING_EACH.get(kind)
    tracks = _destinations(paths, output, suffix, several) if suffix else {}
    for destination in filter(None, (output, *images.values(), *tracks.values())):
        check_output(destination, inputs=[*arguments, profile] if destination == output else [])
    tasks = [
        batch.Task(path, model, speaker, channel, endpointing, images.get(path)) for path in paths
    ]
    failures: list[str] = []
    with batch.outcomes(tasks, jobs) as arriving:
        outcomes = _sifted(
            zip(paths, track(arriving, "Analysing", len(paths)), strict=True), only, failures
        )
        if tracks:
            for path, outcome in outcomes:
                if isinstance(outcome, Result):
                    with _opened(tracks[path]) as file:
                        Report(file, recognizer.labels, rows).write(kind, [(path, outcome)])
        else:
            with _opened(output) as file:
                Report(file, recognizer.labels, rows).write(kind, outcomes)
    if failures:
        if several:
            complain(f"{len(failures)} of {len(paths)} recordings failed")
        raise typer.Exit(1)


def _sifted(outcomes: Outcomes, only: list[str] | None, failures: list[str]) -> Outcomes:
    """Report each failure as it passes, and drop the utterances that were not asked for."""
    for path, outcome in outcomes:
        if isinstance(outcome, IntoneError):
            complain(f"{path}: {outcome}")
            failures.append(path)
        elif only:
            outcome.utterances = [
                each for each in outcome.utterances if each.label in only and not each.uncertain
            ]
        yield path, outcome


def _destinations(
    paths: list[str], target: Path | None, suffix: str, several: bool
) -> dict[str, Path]:
    """A file for each recording: `target` itself, or one in that folder, in the same layout."""
    if target is None:
        return {}
    if not several and not target.is_dir():
        return {paths[0]: target}
    sources = [Path(os.path.abspath("stdin" if path == STANDARD_INPUT else path)) for path in paths]  # noqa: PTH100
    root = os.path.commonpath([source.parent for source in sources])
    stems = Counter(str(source.with_suffix("")).casefold() for source in sources)
    destinations = {}
    for path, source in zip(paths, sources, strict=True):
        # call.wav and call.mp3 must not share a file.
        name = source.stem if stems[str(source.with_suffix("")).casefold()] == 1 else source.name
        folder = target / source.parent.relative_to(root)
        folder.mkdir(parents=True, exist_ok=True)
        destinations[path] = folder / f"{name}{suffix}"
    return destinations


@contextmanager
def _opened(output: Path | None) -> Iterator[TextIO | None]:
    if output is None:
        yield None
        return
    # A spreadsheet reads a CSV file as UTF-8 only where it starts with the mark.
    with output.open("w", encoding="utf-8-sig" if output.suffix == ".csv" else "utf-8") as file:
        yield file
