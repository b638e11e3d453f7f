"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ModelOption = Annotated[
    str, typer.Option(metavar="NAME|DIR", help="A bundled model (default, classic) or a folder.")
]
ProfileOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A speaker profile, from `intone enroll`.")
]
ChannelOption = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="Hear one channel only, counted from 0."),
]
DeviceOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|N", help="The microphone: its number or part of its name in --list-devices."
    ),
]
