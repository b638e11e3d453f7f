"""`intone analyze`: the emotions in recordings."""

from typing import Annotated

import typer

import intone
from intone.events import to_json
from intone_cli.inputs import audio_paths, audio_source
from intone_cli.options import ModelOption


def analyze(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...")], model: ModelOption = "default"
) -> None:
    """Find the emotions in recordings."""
    recognizer = intone.Recognizer(model)
    for path in audio_paths(paths):
        print(to_json(recognizer.analyze(audio_source(path))))
