"""A microphone through PortAudio, at the device's own rate."""

import queue
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from intone.frames import Floats
from intone_client.errors import MicrophoneError

_BLOCK_S = 0.02
_BACKLOG_S = 10  # audio that may wait for a slow reader
_STALL_S = 2  # a device that gives nothing for this long has gone


@dataclass(frozen=True, slots=True)
class Device:
    number: int
    name: str
    sample_rate: int
    channels: int
    is_default: bool


def input_devices() -> list[Device]:
    sounddevice = portaudio()
    default = sounddevice.default.device["input"]
    devices = [
        Device(
            number=found["index"],
            name=found["name"],
            sample_rate=round(found["default_samplerate"]),
            channels=found["max_input_channels"],
            is_default=found["index"] == default,
        )
        for found in sounddevice.query_devices()
        if found["max_input_channels"] > 0
    ]
    if not devices:
        raise MicrophoneError(
            "no microphone was found: plug one in, and check that this user may record from it"
        )
    return devices


def portaudio() -> Any:
    """The sounddevice module, which fails at import without its system library."""
    try:
        import sounddevice
    except OSError as error:
        raise MicrophoneError(
            "the microphone needs PortAudio: install it with `sudo apt install libportaudio2` "
            "(Fedora: `sudo dnf install portaudio`)"
        ) from error
    return sounddevice


def rescan() -> None:
    """Look for devices that were plugged in since. It ends every open PortAudio stream."""
    # PortAudio lists devices only when it starts, and sounddevice has no public way to restart it.
    portaudio()._terminate()
    portaudio()._initialize()


class Microphone:
    """Enter it, then iterate over it for blocks of samples, shape (n, channels).

    `device` is a number or part of a name. `overruns` counts the times that audio was lost.
    """

    def __init__(self, device: int | str | None = None) -> None:
        self.device = _find(device)
        self.sample_rate = self.device.sample_rate
        self.channels = min(self.device.channels, 2)
        self.overruns = 0
        self._blocks: queue.Queue[Floats] = queue.Queue(round(_BACKLOG_S / _BLOCK_S))
        self._dropping = False

    def __enter__(self) -> Self:
        sounddevice = portaudio()
        try:
            self._stream = sounddevice.InputStream(
                device=self.device.number,
                samplerate=self.sample_rate,
                channels=self.channels,
                blocksize=round(_BLOCK_S * self.sample_rate),
                dtype="float32",
                callback=self._hand_over,
            )
            try:
                self._stream.start()
            except BaseException:
                self._stream.close()
                raise
        except sounddevice.PortAudioError as error:
            raise MicrophoneError(
                f"cannot open the microphone {self.device.name!r} ({error.args[0]}): "
                "close any program that holds it, or pick another device"
            ) from error
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def __iter__(self) -> Iterator[Floats]:
        while True:
            try:
                yield self._blocks.get(timeout=_STALL_S)
            except queue.Empty:
                raise MicrophoneError(
                    f"the microphone {self.device.name!r} stopped: was it unplugged?"
                ) from None

    def _hand_over(self, samples: Floats, _frames: int, _time: object, status: Any) -> None:
        # This runs on PortAudio's thread, where an exception would silently end the stream.
        full = self._blocks.full()
        self.overruns += status.input_overflow or (full and not self._dropping)
        self._dropping = full
        if not full:
            self._blocks.put_nowait(samples.copy())


def _find(wanted: int | str | None) -> Device:
    devices = input_devices()
    if wanted is None:
        return next((device for device in devices if device.is_default), devices[0])
    text = str(wanted).casefold()
    if text.isdecimal():
        matches = [device for device in devices if str(device.number) == text]
    else:
        matches = [device for device in devices if text == device.name.casefold()] or [
            device for device in devices if text in device.name.casefold()
        ]
    # Windows lists one device under one name for each of its sound systems.
    if len({device.name for device in matches}) == 1:
        return matches[0]
    choices = ", ".join(f"{device.number} ({device.name})" for device in matches or devices)
    problem = "several microphones match" if matches else "no microphone matches"
    raise MicrophoneError(f"{problem} {wanted!r}; choose from {choices}")
