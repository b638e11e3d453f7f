"""A speaker's calm voice, as a model measures it. It holds no audio."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from intone.errors import ProfileError

FORMAT_VERSION = 1
_LARGEST_VALUE = 1e6  # baselines are in standard deviations of the training speech


@dataclass(frozen=True, slots=True, kw_only=True)
class Profile:
    format_version: int = FORMAT_VERSION
    model: str  # the name of the model that made it, for messages
    fingerprint: str  # of that model's weights
    speech_duration: float  # seconds of speech that it was made from
    baseline: tuple[float, ...]  # the mean of each of the model's features

    def __post_init__(self) -> None:
        if self.format_version != FORMAT_VERSION:
            raise ProfileError(
                f"the profile has format version {self.format_version}, "
                f"and this release reads version {FORMAT_VERSION}"
            )
        if not all(math.fabs(value) <= _LARGEST_VALUE for value in self.baseline):
            raise ProfileError("the profile is damaged: its baseline is out of range")

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            return msgspec.json.decode(text, type=cls)
        except (msgspec.MsgspecError, UnicodeError) as error:
            raise ProfileError(f"not a speaker profile: {error}") from error

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return cls.from_json(Path(path).read_bytes())
        except OSError as error:
            raise ProfileError(f"cannot read the profile {path}: {error.strerror}") from error

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.to_json() + "\n", encoding="utf-8")
