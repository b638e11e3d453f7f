"""The browser pages. They hold no secret, so they need no key."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response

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
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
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
