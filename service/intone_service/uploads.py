"""Request bodies, read into memory within limits. No audio touches the disk."""

import asyncio
import io
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import BinaryIO

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from intone.errors import ParameterError, ProfileError
from intone.profile import Profile
from intone_service import metrics
from intone_service.refusals import ServiceError
from intone_service.service import service_of
from intone_service.settings import MEGABYTE

MAX_FILES = 20


@dataclass(slots=True)
class Upload:
    files: list[BinaryIO] = field(default_factory=list)
    profile: Profile | None = None


class _InMemoryParser(MultiPartParser):
    spool_max_size = 0  # never roll over to a temporary file


class _Body:
    """A request's bytes, each charged to the worker's memory for uploads as it arrives."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._service = service_of(request)
        self.size = 0

    async def chunks(self) -> AsyncGenerator[bytes]:
        announced = int(self._request.headers.get("content-length", 0))
        self._check_size(announced)
        self._service.upload_bytes.check(announced)
        arriving = self._request.stream()
        while chunk := await self._next(arriving):
            self._check_size(self.size + len(chunk))
            self._service.upload_bytes.take(len(chunk))
            self.size += len(chunk)
            yield chunk

    async def _next(self, arriving: AsyncIterator[bytes]) -> bytes:
        idle_s = self._service.settings.idle_timeout_s
        try:
            async with asyncio.timeout(idle_s):
                return await anext(arriving)
        except TimeoutError:
            message = f"no part of the upload arrived for {idle_s:g} s"
            raise ServiceError("idle", message, {"Connection": "close"}) from None

    def _check_size(self, size: int) -> None:
        limit_mb = self._service.settings.max_upload_mb
        if size > limit_mb * MEGABYTE:
            raise ServiceError("too_large", f"the upload is over the limit of {limit_mb:g} MB")


@asynccontextmanager
async def receive_upload(request: Request) -> AsyncIterator[Upload]:
    """Read a raw or multipart body, holding one of the worker's upload slots throughout."""
    service, body, upload = service_of(request), _Body(request), Upload()
    with service.uploads.slot(), metrics.uploads.track_inprogress():
        try:
            if request.headers.get("content-type", "").lower().startswith("multipart/"):
                await _read_parts(request, body, upload)
            else:
                upload.files.append(io.BytesIO())
                async for chunk in body.chunks():
                    upload.files[0].write(chunk)
                upload.files[0].seek(0)
            await service.warm.wait()
            yield upload
        finally:
            for file in upload.files:
                file.close()
            service.upload_bytes.give_back(body.size)


async def _read_parts(request: Request, body: _Body, upload: Upload) -> None:
    parser = _InMemoryParser(request.headers, body.chunks(), max_files=MAX_FILES, max_fields=4)
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise ParameterError(f"the multipart body is refused: {error.message}") from error
    for name, part in form.multi_items():
        if name == "file" and isinstance(part, UploadFile):
            upload.files.append(part.file)
        elif name == "profile":
            upload.profile = _read_profile(part)
        else:
            raise ParameterError(
                f"the part {name!r} is not expected: send audio as a file part named 'file' "
                "(curl -F file=@PATH), and parameters in the query string"
            )
    if not upload.files:
        raise ParameterError("the multipart body has no part named 'file'")


def _read_profile(part: UploadFile | str) -> Profile | None:
    text = part if isinstance(part, str) else part.file.read(MEGABYTE + 1)
    if len(text) > MEGABYTE:
        raise ProfileError("not a speaker profile: it is over 1 MB")
    return Profile.from_json(text) if text else None  # forms send fields that were left empty
