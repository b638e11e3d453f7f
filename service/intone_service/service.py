"""What the connections of one worker share."""

import asyncio
from collections.abc import Sequence

from starlette.requests import HTTPConnection

from intone.errors import ModelError
from intone.profile import Profile
from intone.recognizer import Recognizer
from intone.stream import Stream
from intone_service.capacity import BulkLane, Pool
from intone_service.parameters import AudioParameters
from intone_service.refusals import ServiceError
from intone_service.settings import MEGABYTE, Settings

_SPARE_UPLOAD_MB = 250  # leaves room for ordinary uploads beside the largest


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.recognizers = _load_models(settings.model)
        self.warm = asyncio.Event()
        self.bulk = BulkLane()
        self.streams = Pool(settings.max_streams, "streams")
        self.uploads = Pool(settings.max_uploads, "uploads")
        self.upload_bytes = Pool((settings.max_upload_mb + _SPARE_UPLOAD_MB) * MEGABYTE, "uploads")

    def recognizer(self, name: str | None) -> Recognizer:
        if name is None:
            return next(iter(self.recognizers.values()))
        if name not in self.recognizers:
            served = ", ".join(self.recognizers)
            raise ServiceError("unknown_model", f"no such model is served; choose from: {served}")
        return self.recognizers[name]

    def open_stream(
        self,
        parameters: AudioParameters,
        sample_rate: int,
        profile: Profile | None,
        *,
        interim_results: bool,
    ) -> Stream:
        return self.recognizer(parameters.model).stream(
            sample_rate,
            profile=profile,
            channel=parameters.channel,
            endpointing_ms=parameters.endpointing,
            interim_results=interim_results,
        )

    def warm_up(self) -> None:
        """Compile or load every kernel now, since that would later stall the event loop."""
        for recognizer in self.recognizers.values():
            recognizer.warm_up()


def service_of(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


def _load_models(names: Sequence[str]) -> dict[str, Recognizer]:
    recognizers: dict[str, Recognizer] = {}
    for recognizer in map(Recognizer, dict.fromkeys(names)):
        if recognizers.setdefault(recognizer.name, recognizer) is not recognizer:
            raise ModelError(f"two of the models to serve are named {recognizer.name!r}")
    return recognizers
