"""The query strings of the routes, and the text messages of a stream."""

from typing import Literal

import msgspec
from pydantic import BaseModel, ConfigDict, Field

from intone.audio.pcm import Encoding
from intone.audio.samples import MAX_CHANNELS, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from intone.features.listener import DEFAULT_ENDPOINTING_MS
from intone.frames import SAMPLE_RATE
from intone.stream import ENDPOINTING_RANGE_MS
from intone_service.refusals import ServiceError

_TELEPHONE_RATE = 8000


class ModelParameters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str | None = Field(None, description="A name from /v1/models; the first by default.")


class AudioParameters(ModelParameters):
    encoding: Encoding | None = Field(
        None, description="For audio with no header. Without it, the bytes are a container."
    )
    sample_rate: int | None = Field(
        None,
        ge=MIN_SAMPLE_RATE,
        le=MAX_SAMPLE_RATE,
        description="In Hz, with `encoding`. 16000 by default, and 8000 for mulaw and alaw.",
    )
    channels: int = Field(
        1, ge=1, le=MAX_CHANNELS, description="Interleaved channels, with `encoding`."
    )
    channel: int | None = Field(
        None, ge=0, lt=MAX_CHANNELS, description="The channel to analyse; by default all, mixed."
    )
    endpointing: int = Field(
        DEFAULT_ENDPOINTING_MS,
        ge=ENDPOINTING_RANGE_MS[0],
        le=ENDPOINTING_RANGE_MS[1],
        description="The silence that ends an utterance, in ms.",
    )

    @property
    def raw_sample_rate(self) -> int:
        usual = _TELEPHONE_RATE if self.encoding in ("mulaw", "alaw") else SAMPLE_RATE
        return self.sample_rate or usual


class StreamParameters(AudioParameters):
    interim_results: bool = True


class Control(msgspec.Struct, forbid_unknown_fields=True):
    type: Literal["Configure", "KeepAlive", "Checkpoint", "Finalize", "CloseStream"]
    profile: msgspec.Raw = msgspec.Raw(b"null")


def parse_control(text: str) -> Control:
    try:
        return msgspec.json.decode(text, type=Control)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ServiceError(
            "bad_message",
            "a text message is JSON whose type is Configure, KeepAlive, Checkpoint, Finalize "
            f"or CloseStream, and audio goes in binary messages ({error})",
        ) from error
