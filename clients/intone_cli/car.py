"""`intone car`: the driver's state, for a head unit."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from intone import AudioError, ParameterError, Profile, ProfileError
from intone.driver import DriverState, Smoothing
from intone_cli.inputs import audio_source
from intone_cli.options import DeviceOption, ListDevicesOption, ModelOption, ProfileOption
from intone_cli.signals import on_interrupt
from intone_cli.text import show_log

if TYPE_CHECKING:
    from intone_client.car import DriverMonitor

_SWITCH = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False, "": False}


def car(
    recording: Annotated[
        str | None,
        typer.Option("--input", metavar="FILE", help="Replay a recording, and exit at its end."),
    ] = None,
    real_time: Annotated[
        bool, typer.Option("--real-time", help="Replay at the pace of a microphone.")
    ] = False,
    device: DeviceOption = None,
    list_devices: ListDevicesOption = False,
    mqtt: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="Publish here. INTONE_MQTT_USERNAME and INTONE_MQTT_PASSWORD log in.",
        ),
    ] = None,
    model: ModelOption = "default",
    profile: ProfileOption = None,
    drivers: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A folder of profiles, NAME.json, which Intone/Control/Driver chooses from.",
        ),
    ] = None,
    push_to_talk: Annotated[
        bool, typer.Option("--push-to-talk", help="Hear only while Intone/Control/Talk is true.")
    ] = False,
    forget_after: Annotated[
        float, typer.Option(metavar="S", help="The silence after which the state is unknown.")
    ] = Smoothing().forget_after_s,
) -> None:
    """Follow the driver's state, with no server. Each state is a line of JSON."""
    from intone_client.car import DriverMonitor
    from intone_client.mqtt import StatePublisher

    if (push_to_talk or drivers) and not mqtt:
        raise ParameterError("--push-to-talk and --drivers are worked over MQTT, so add --mqtt")
    show_log()
    publisher = None
    if mqtt:
        publisher = StatePublisher(
            mqtt,
            username=os.environ.get("INTONE_MQTT_USERNAME"),
            password=os.environ.get("INTONE_MQTT_PASSWORD"),
        )

    def report(state: DriverState) -> None:
        if publisher:
            publisher.publish(state)
        print(msgspec.json.encode(state).decode(), flush=True)

    monitor = DriverMonitor(
        report,
        model=model,
        profile=Profile.load(profile) if profile else None,
        push_to_talk=push_to_talk,
        smoothing=Smoothing(forget_after_s=forget_after),
    )
    with ExitStack() as stack:
        if publisher:
            publisher.on_control("Driver", _DriverSwitch(monitor, drivers).choose)
            publisher.on_control("Talk", lambda text: monitor.set_talking(_switch(text)))
            publisher.on_control("Mute", lambda text: monitor.set_muted(_switch(text)))
            stack.enter_context(publisher)
            if recording:  # a live monitor starts without its broker, but a replay would be lost
                publisher.wait_until_connected()
        on_interrupt(monitor.stop)
        report(monitor.state)
        if not recording:
            return monitor.listen(device)
        try:
            monitor.replay(audio_source(recording), real_time=real_time)
        except AudioError as error:
            raise AudioError(f"{recording}: {error}") from error


class _DriverSwitch:
    def __init__(self, monitor: "DriverMonitor", folder: Path | None) -> None:
        self._monitor = monitor
        self._folder = folder
        self._name: str | None = ""

    def choose(self, name: str) -> None:
        """An empty name is a guest. So is one with no usable profile, after a warning."""
        if name == self._name:  # a retained message comes again with each connection
            return
        self._name = None
        self._monitor.set_driver(None)
        if name and self._folder:
            # The name is only ever compared, so it cannot lead out of the folder.
            profiles = {path.stem: path for path in self._folder.glob("*.json")}
            if name not in profiles:
                raise ProfileError(f"{self._folder} has no profile for {name!r}, who is a guest")
            self._monitor.set_driver(Profile.load(profiles[name]))
        self._name = name


def _switch(text: str) -> bool:
    if text.lower() not in _SWITCH:
        raise ParameterError(f"expected true or false, not {text[:40]!r}")
    return _SWITCH[text.lower()]
