"""The browser pages, which hold no secret and need no key, and the car page's socket."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response, WebSocket

from intone_service.driver_stream import DriverStream
from intone_service.live import serve_stream

# Not left to `mimetypes`: some systems call .js plain text, and browsers then refuse the modules.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": (
        "default-src 'self'; media-src blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Permissions-Policy": "microphone=(self)",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_FILES = {
    file.name: (file.read_bytes(), media_type)
    for file in files("intone_web").iterdir()
    if (media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix))
}

router = APIRouter(include_in_schema=False)


@router.get("/")
async def home() -> Response:
    return await static("index.html")


@router.get("/car")
async def car() -> Response:
    return await static("car.html")


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    content, media_type = _FILES[name]
    return Response(content, media_type=media_type, headers=_HEADERS)


@router.websocket("/v1/car")
async def car_stream(websocket: WebSocket) -> None:
    await serve_stream(websocket, wrap=DriverStream)
