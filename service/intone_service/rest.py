"""The HTTP routes."""

import os
from collections.abc import Iterator
from typing import Annotated, BinaryIO

import msgspec
from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import ClientDisconnect
from starlette.responses import PlainTextResponse

from intone.audio.decode import Block, decode
from intone.audio.pcm import PcmDecoder
from intone.audio.samples import check_duration
from intone.errors import ParameterError
from intone.events import Event, Result, collect
from intone.frames import SAMPLE_RATE
from intone.profile import Profile
from intone_service import metrics
from intone_service.openapi import Health, Models, refusals, upload_body
from intone_service.parameters import AudioParameters, ModelParameters
from intone_service.refusals import ServiceError
from intone_service.service import service_of
from intone_service.uploads import receive_upload

_LONGEST_ENROLMENT_S = 300  # it cannot be cut into slices, so it must be short
_UPLOAD_REFUSALS = refusals(401, 404, 408, 413, 422, 503)

router = APIRouter(responses=refusals(403, 500))


@router.post(
    "/v1/analyze",
    response_model=Result,
    responses=_UPLOAD_REFUSALS,
    openapi_extra=upload_body(enrolment=False),
)
async def analyze(request: Request, parameters: Annotated[AudioParameters, Query()]) -> Response:
    """Find the utterances in a recording, and how each sounds."""
    service = service_of(request)
    model = service.recognizer(parameters.model).name
    async with receive_upload(request) as upload:
        if len(upload.files) > 1:
            raise ParameterError(f"send one file a request, not {len(upload.files)}")
        blocks = _blocks(upload.files[0], parameters, service.settings.max_upload_duration_s)
        block = await service.bulk.in_thread(lambda: next(blocks, None))
        rate = block[1] if block else SAMPLE_RATE
        stream = service.open_stream(parameters, rate, upload.profile, interim_results=False)
        events: list[Event] = []
        while block:
            await service.bulk.turn()
            if await request.is_disconnected():
                raise ClientDisconnect
            events += stream.feed(block[0])
            block = await service.bulk.in_thread(lambda: next(blocks, None))
        result = collect(events + stream.close())
    metrics.audio_seconds.labels(model).inc(result.duration)
    metrics.utterances.labels(model).inc(len(result.utterances))
    return _json(result)


@router.post(
    "/v1/profiles",
    response_model=Profile,
    responses=_UPLOAD_REFUSALS,
    openapi_extra=upload_body(enrolment=True),
)
async def enroll(request: Request, parameters: Annotated[ModelParameters, Query()]) -> Response:
    """Make a speaker profile from a few calm sentences. The caller keeps it."""
    service = service_of(request)
    recognizer = service.recognizer(parameters.model)
    limit_s = min(_LONGEST_ENROLMENT_S, service.settings.max_upload_duration_s)
    async with receive_upload(request) as upload:
        profile = await service.bulk.in_thread(
            lambda: recognizer.enroll(upload.files, max_duration_s=limit_s)
        )
    return _json(profile)


@router.get("/v1/models", responses=refusals(401))
async def models(request: Request) -> Models:
    """List the models that `model=` can choose."""
    service = service_of(request)
    infos = [recognizer.info for recognizer in service.recognizers.values()]
    return Models(default=service.recognizer(None).name, models=infos)


@router.get("/healthz")
async def health() -> Health:
    """Answer while the process is alive."""
    return Health()


@router.get("/readyz", responses=refusals(503))
async def readiness(request: Request) -> Health:
    """Answer 200 once the models are warm."""
    if not service_of(request).warm.is_set():
        raise ServiceError("starting", "the models are still warming up")
    return Health()


@router.get("/metrics", response_class=PlainTextResponse, responses=refusals(401))
async def prometheus_metrics() -> Response:
    """Give Prometheus metrics, summed over the workers."""
    return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)


def _blocks(file: BinaryIO, parameters: AudioParameters, max_duration_s: float) -> Iterator[Block]:
    if parameters.encoding is None:
        yield from decode(file, max_duration_s=max_duration_s)
        return
    rate, decoder = parameters.raw_sample_rate, PcmDecoder(parameters.encoding, parameters.channels)
    bytes_per_s = rate * decoder.frame_bytes
    check_duration(file.seek(0, os.SEEK_END) / bytes_per_s, max_duration_s)
    file.seek(0)
    while data := file.read(bytes_per_s):
        yield decoder.decode(data), rate


def _json(value: Result | Profile) -> Response:
    return Response(msgspec.json.encode(value), media_type="application/json")
