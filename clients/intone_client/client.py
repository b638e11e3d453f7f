"""The service's REST routes, and the way to a stream."""

import io
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Self, TypeAlias, TypeVar, Unpack, cast

import httpx
import msgspec

from intone.errors import AudioError
from intone.events import Error, Result
from intone.frames import SAMPLE_RATE
from intone.profile import Profile
from intone_client.endpoint import DEFAULT_URL, Endpoint
from intone_client.errors import ServiceError, refusal
from intone_client.stream import AsyncStream, StreamOptions

Recording: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes]
Answer = TypeVar("Answer")


class _Models(msgspec.Struct):
    models: list[dict[str, Any]]


class AsyncClient:
    """One service. `api_key` defaults to INTONE_API_KEY, and `model` to the service's first."""

    def __init__(
        self,
        url: str = DEFAULT_URL,
        *,
        api_key: str | None = None,
        model: str | None = None,
        timeout_s: float = 600.0,
    ) -> None:
        self._endpoint = Endpoint(url, api_key, model)
        self._http = httpx.AsyncClient(
            headers=self._endpoint.headers, timeout=httpx.Timeout(timeout_s, connect=10)
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def analyze(
        self,
        recording: Recording,
        *,
        profile: Profile | None = None,
        channel: int | None = None,
        endpointing_ms: int | None = None,
    ) -> Result:
        """Upload an audio file: a path, its bytes or a file object."""
        url = self._endpoint.address("/v1/analyze", channel=channel, endpointing=endpointing_ms)
        fields = {"profile": profile.to_json()} if profile else {}
        return await self._upload(url, [recording], fields, Result)

    async def enroll(self, recordings: Recording | Iterable[Recording]) -> Profile:
        """Make a profile from a few calm sentences by one speaker, in one file or several."""
        single = isinstance(recordings, str | os.PathLike | bytes) or hasattr(recordings, "read")
        files = cast(Iterable[Recording], [recordings] if single else recordings)
        return await self._upload(self._endpoint.address("/v1/profiles"), files, {}, Profile)

    async def models(self) -> list[dict[str, Any]]:
        """The name, labels and description of each model that is served."""
        return (await self._request("GET", f"{self._endpoint.url}/v1/models", _Models)).models

    def stream(
        self, sample_rate: int = SAMPLE_RATE, **options: Unpack[StreamOptions]
    ) -> AsyncStream:
        """A live stream, to enter with `async with`."""
        return AsyncStream(self._endpoint, sample_rate, **options)

    async def _upload(
        self, url: str, recordings: Iterable[Recording], fields: dict[str, str], kind: type[Answer]
    ) -> Answer:
        with ExitStack() as opened:
            # The service judges by content, so it is not told the files' names.
            files = [("file", ("audio", _open(recording, opened))) for recording in recordings]
            return await self._request("POST", url, kind, data=fields, files=files)

    async def _request(self, method: str, url: str, kind: type[Answer], **body: Any) -> Answer:
        try:
            response = await self._http.request(method, url, **body)
        except httpx.HTTPError as error:
            raise self._endpoint.unreachable(error) from error
        try:
            if response.is_success:
                return msgspec.json.decode(response.content, type=kind)
            refused = msgspec.json.decode(response.content, type=Error)
        except ValueError as error:
            raise ServiceError(
                f"{self._endpoint.url} answered with HTTP {response.status_code}, "
                "and not as Intone does",
                "bad_answer",
            ) from error
        raise refusal(refused.code, refused.message)


def _open(recording: Recording, opened: ExitStack) -> IO[bytes] | bytes:
    if isinstance(recording, bytes):
        return recording
    if isinstance(recording, str | os.PathLike):
        try:
            recording = opened.enter_context(Path(recording).open("rb"))  # noqa: SIM115
        except OSError as error:
            raise AudioError(f"cannot read the file {recording}: {error.strerror}") from error
    if isinstance(recording, io.TextIOBase) or not hasattr(recording, "read"):
        raise AudioError(
            f"expected a path, bytes or a file opened as binary, not {type(recording).__name__}; "
            "samples go to a stream"
        )
    # httpx measures and rewinds a file, which is wrong for a pipe and for one read in part.
    from_start = getattr(recording, "seekable", bool)() and recording.tell() == 0
    return recording if from_start else recording.read()
