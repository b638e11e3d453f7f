"""`intone enroll`: a speaker profile, from recordings or the microphone."""

import io
import sys
import wave
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import intone
from intone import AudioError
from intone_cli.capture import capture
from intone_cli.inputs import audio_paths, audio_source, check_output
from intone_cli.options import DeviceOption, ListDevicesOption, ServedModelOption, ServerOption
from intone_cli.text import printable

if TYPE_CHECKING:
    import intone_client

_PROMPT = """\
Read this aloud, calmly, in your everyday voice and any language. Ctrl-C ends early.

    The train to the coast leaves at ten past nine.
    I keep the spare keys in the second drawer.
    We usually buy bread on the way home.
"""


def enroll(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATH", help="Files, folders or -. With none, it records the microphone."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--output", "--out", "-o", metavar="FILE", help="Default: standard output."),
    ] = None,
    model: ServedModelOption = None,
    server: ServerOption = None,
    device: DeviceOption = None,
    list_devices: ListDevicesOption = False,
    duration: Annotated[
        float, typer.Option(min=1, max=300, metavar="S", help="How long to record.")
    ] = 15,
) -> None:
    """Make a speaker profile from a few calm sentences. It holds no audio."""
    paths = audio_paths(arguments or [])
    if out:
        check_output(out, inputs=paths)
    enroller: intone.Recognizer | intone_client.Client
    if server:
        from intone_client import Client

        enroller = Client(server, model=model)
        enroller.models()  # nobody should speak for a service that is not there
    else:
        enroller = intone.Recognizer(model or "default")
    profile = enroller.enroll([*map(_readable, paths)] or [_record(device, duration)])
    if out:
        profile.save(out)
        saved = f"Saved {out}: {profile.speech_duration:.1f} s of speech, model {profile.model}."
        print(printable(saved), file=sys.stderr)
    else:
        print(profile.to_json())


def _readable(path: str) -> str | bytes:
    """A recording that decodes. One that does not is named, which enrolling several cannot do."""
    from intone.audio.decode import decode

    source = audio_source(path)
    recording = source if isinstance(source, str) else source.read()
    try:
        next(decode(recording), None)
    except AudioError as error:
        raise AudioError(f"{path}: {error}") from error
    return recording


def _record(device: str | None, duration_s: float) -> bytes:
    """The microphone as a WAV file in memory."""
    from intone_client.microphone import Microphone

    microphone = Microphone(device)
    print(_PROMPT, file=sys.stderr)
    print(f"Recording {printable(microphone.device.name)} for {duration_s:g} s.", file=sys.stderr)
    recording = io.BytesIO()
    with wave.open(recording, "wb") as file:
        file.setparams((microphone.channels, 2, microphone.sample_rate, 0, "NONE", ""))
        for block in capture(microphone, duration_s):
            file.writeframes((block.clip(-1, 1) * 32767).round().astype("int16").tobytes())
    return recording.getvalue()
