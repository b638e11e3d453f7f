"""Real-time speech emotion recognition. Start with `Recognizer`."""

from importlib import import_module
from typing import TYPE_CHECKING

from intone.errors import (
    AudioError,
    CorpusError,
    IntoneError,
    LimitError,
    ModelError,
    ParameterError,
    ProfileError,
)
from intone.events import Event, Finalized, Result, Segment, SpeechStarted, Summary, Utterance
from intone.profile import Profile

if TYPE_CHECKING:
    from intone.measure import Pitch, extract_features, track_pitch
    from intone.recognizer import Recognizer
    from intone.stream import Stream

__all__ = [
    "AudioError",
    "CorpusError",
    "Event",
    "Finalized",
    "IntoneError",
    "LimitError",
    "ModelError",
    "ParameterError",
    "Pitch",
    "Profile",
    "ProfileError",
    "Recognizer",
    "Result",
    "Segment",
    "SpeechStarted",
    "Stream",
    "Summary",
    "Utterance",
    "extract_features",
    "track_pitch",
]

# Imported on first use, so that a client that only reads events never loads numba.
_ENGINE = {
    "Pitch": "intone.measure",
    "Recognizer": "intone.recognizer",
    "Stream": "intone.stream",
    "extract_features": "intone.measure",
    "track_pitch": "intone.measure",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _ENGINE:
            raise AttributeError(f"module 'intone' has no attribute {name!r}")
        globals()[name] = getattr(import_module(_ENGINE[name]), name)
        return globals()[name]
