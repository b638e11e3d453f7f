"""`intone features`: the 276 acoustic features of recordings, as CSV."""

from typing import Annotated

import typer

from intone import IntoneError
from intone_cli.inputs import audio_paths, audio_source
from intone_cli.progress import track
from intone_cli.text import complain, write_csv


def features(
    arguments: Annotated[
        list[str], typer.Argument(metavar="PATH", help="Files, folders, or - for standard input.")
    ],
) -> None:
    """Write the 276 acoustic features as CSV, a row for each recording."""
    import numpy as np

    from intone.audio.decode import decode
    from intone.features.catalogue import ACOUSTIC_FEATURES
    from intone.measure import features_of_chunks

    paths = audio_paths(arguments)
    write_csv([("path", *ACOUSTIC_FEATURES)])
    failed = False
    for path in track(paths, "Measuring", len(paths)):
        try:
            values = features_of_chunks(decode(audio_source(path)))
        except IntoneError as error:
            complain(f"{path}: {error}")
            failed = True
        else:
            write_csv([(path, *map(np.float32, values.values()))])  # only the digits that count
    if failed:
        raise typer.Exit(1)
