"""The parts of the OpenAPI page that FastAPI cannot infer from the routes."""

from dataclasses import dataclass
from typing import Any, Literal

from fastapi import FastAPI
from pydantic import TypeAdapter

from intone.events import Error
from intone_service.access import path_needs_key
from intone_service.refusals import STATUSES
from intone_service.uploads import MAX_FILES

_AUDIO = {"type": "string", "format": "binary"}


@dataclass
class Health:
    status: Literal["ok"] = "ok"


@dataclass
class Models:
    default: str
    models: list[dict[str, Any]]


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    error = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    return {
        status: {
            "description": ", ".join(code for code in STATUSES if STATUSES[code].http == status),
            "content": error,
        }
        for status in statuses
    }


def upload_body(*, enrolment: bool) -> dict[str, Any]:
    parts: dict[str, object]
    if enrolment:
        parts = {"file": {"type": "array", "items": _AUDIO, "minItems": 1, "maxItems": MAX_FILES}}
    else:
        profile = {"type": "string", "description": "The JSON that /v1/profiles returned."}
        parts = {"file": _AUDIO, "profile": profile}
    form = {"type": "object", "properties": parts, "required": ["file"]}
    content = {
        "multipart/form-data": {"schema": form},
        "application/octet-stream": {"schema": _AUDIO},
    }
    return {"requestBody": {"required": True, "content": content}}


def describe(app: FastAPI, *, has_key: bool) -> None:
    """Add the error shape and, where the service has a key, the routes that need it."""
    schema = app.openapi()
    components = schema["components"]
    components["schemas"]["Error"] = TypeAdapter(Error).json_schema()
    if has_key:
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for path in filter(path_needs_key, schema["paths"]):
            for operation in schema["paths"][path].values():
                operation["security"] = [{"key": []}]
