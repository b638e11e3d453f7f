"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from intone_cli.text import printable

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
EndpointingOption = Annotated[
    int, typer.Option(metavar="MS", help="The pause that ends an utterance, in milliseconds.")
]
ServerOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="Use this `intone serve`, with the key in INTONE_API_KEY if it has one."
    ),
]
ServedModelOption = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="NAME|DIR", help="A bundled model, a folder, or one that --server has."
    ),
]


def _list_devices(wanted: bool) -> None:
    if wanted:
        from intone_client.microphone import input_devices

        for device in input_devices():
            default = ", default" if device.is_default else ""
            print(
                f"{device.number:>3}  {printable(device.name)} ({device.sample_rate} Hz{default})"
            )
        raise typer.Exit


ListDevicesOption = Annotated[
    bool,
    typer.Option(
        "--list-devices", callback=_list_devices, is_eager=True, help="List the microphones."
    ),
]
