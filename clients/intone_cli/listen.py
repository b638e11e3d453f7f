"""`intone listen`: the microphone, live."""

import sys
from contextlib import ExitStack
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

import intone
from intone import Event, Profile, Summary, Utterance
from intone.events import to_json
from intone_cli.capture import capture
from intone_cli.formats import Table
from intone_cli.options import (
    DeviceOption,
    EndpointingOption,
    ListDevicesOption,
    ProfileOption,
    ServedModelOption,
    ServerOption,
)
from intone_cli.text import printable, show_log

if TYPE_CHECKING:
    import intone_client


class LiveFormat(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"


def listen(
    device: DeviceOption = None,
    list_devices: ListDevicesOption = False,
    server: ServerOption = None,
    model: ServedModelOption = None,
    profile: ProfileOption = None,
    endpointing: EndpointingOption = 500,
    kind: Annotated[
        LiveFormat, typer.Option("--format", "-f", help="jsonl writes every event.")
    ] = LiveFormat.TABLE,
    duration: Annotated[
        float | None, typer.Option(min=0, metavar="S", help="Stop after this many seconds.")
    ] = None,
) -> None:
    """Show the emotion in the microphone's speech, until Ctrl-C."""
    from rich.console import Console
    from rich.live import Live

    from intone_cli.meters import Meters
    from intone_client.errors import MicrophoneError
    from intone_client.microphone import Microphone

    show_log()
    speaker = Profile.load(profile) if profile else None
    microphone = Microphone(device)
    rate = microphone.sample_rate
    with ExitStack() as stack:
        stream: intone.Stream | intone_client.Stream
        if server:
            from intone_client import Client

            client = stack.enter_context(Client(server, model=model))
            stream = stack.enter_context(
                client.stream(
                    rate, channels=microphone.channels, profile=speaker, endpointing_ms=endpointing
                )
            )
            labels = stream.labels
        else:
            recognizer = intone.Recognizer(model or "default")
            recognizer.warm_up()
            stream = recognizer.stream(rate, profile=speaker, endpointing_ms=endpointing)
            labels = recognizer.labels

        meters, table = Meters(labels, rate), Table(labels)

        def report(events: list[Event]) -> None:
            for event in events:
                meters.show(event)
                if kind is LiveFormat.JSONL:
                    print(to_json(event), flush=True)
                elif isinstance(event, Utterance):
                    print(table.utterance(event), flush=True)
                elif isinstance(event, Summary):
                    print(table.overall(event).rstrip(), flush=True)

        name = printable(microphone.device.name)
        print(f"Listening to {name} at {rate} Hz. Ctrl-C ends.", file=sys.stderr)
        if kind is LiveFormat.TABLE:
            print(table.header(), flush=True)
        if sys.stderr.isatty():
            console = Console(stderr=True, soft_wrap=True)
            stack.enter_context(
                Live(
                    meters,
                    console=console,
                    refresh_per_second=15,
                    transient=True,
                    redirect_stdout=sys.stdout.isatty(),
                )
            )
        try:
            for block in capture(microphone, duration):
                meters.hear(block)
                report(stream.feed(block))
        except MicrophoneError:
            report(stream.close())  # what was said before it went still counts
            raise
        report(stream.close())
