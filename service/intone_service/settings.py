"""What an operator can set, by flag or by an INTONE_* variable."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

MEGABYTE = 1_000_000


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


Names = Annotated[list[str], NoDecode, BeforeValidator(_split_commas)]


class Settings(BaseSettings):
    """docs/operations.md explains each. Limits hold for each worker."""

    model_config = SettingsConfigDict(env_prefix="INTONE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    model: Names = Field(["default"], min_length=1)
    workers: PositiveInt = 1
    log_level: Annotated[Literal["info", "warning", "error"], BeforeValidator(str.lower)] = "info"

    api_key: SecretStr | None = None
    allowed_hosts: Names = []
    allowed_origins: Names = []

    max_streams: PositiveInt = 250
    max_message_mb: PositiveFloat = 4
    max_stream_duration_s: PositiveFloat = 24 * 3600
    max_uploads: PositiveInt = 32
    max_upload_mb: PositiveFloat = 750  # an hour of 48 kHz stereo WAV fits
    max_upload_duration_s: PositiveFloat = 4 * 3600
    idle_timeout_s: PositiveFloat = 30
    shutdown_timeout_s: PositiveFloat = 20

    @field_validator("api_key", mode="before")
    @classmethod
    def _strip_key(cls, key: object) -> object:
        """A key read from a secret file often ends in a line break, which no header can carry."""
        return (key.strip() or None) if isinstance(key, str) else key
