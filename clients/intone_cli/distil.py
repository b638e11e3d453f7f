"""`intone distil`: the encoder of the learned contours, from corpora and pretrained Whisper."""

from pathlib import Path
from typing import Annotated

import typer

from intone import ParameterError
from intone_cli import training
from intone_cli.text import printable


def distil(
    corpora: training.CorporaArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="Where the encoder goes.")],
    steps: Annotated[int | None, typer.Option(min=1, help="Fewer are quicker and worse.")] = None,
    noise: training.NoiseOption = None,
    rooms: training.RoomsOption = None,
    nonspeech: training.NonspeechOption = None,
    workers: training.WorkersOption = None,
    cache: training.CacheOption = None,
) -> None:
    """Train a new encoder, for `intone train --encoder`. It takes about an hour.

    Your own labels need none: `intone train` builds on the shipped encoder.
    """
    from intone.training.augment import World
    from intone.training.corpora import read_corpora
    from intone.training.encoder.settings import Settings
    from intone.training.extraction import load_sounds

    try:
        from intone.training.encoder import distillation
    except ImportError as error:
        raise ParameterError(f"this needs Intone's `encoder` extra: {error}") from error
    if out.suffix != ".onnx" or out.is_dir():
        raise ParameterError(f"--out must name an .onnx file, not {out}")
    out.parent.mkdir(parents=True, exist_ok=True)
    world = World(load_sounds(noise or ()), load_sounds(rooms or ()))
    settings = Settings(steps=steps or Settings.steps)
    with training.running(workers, None, cache) as runner:
        clips, others = read_corpora(corpora), load_sounds(nonspeech or ())
        out.write_bytes(distillation.distil(clips, world, others, settings, runner))
    print(f"The encoder is in {printable(out)}.")
