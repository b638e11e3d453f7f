"""A trained model, as plain data. `intone.storage` reads and writes its folder."""

from dataclasses import dataclass, field
from typing import Any

from intone.classifiers import Classifier
from intone.classifiers.aggregation import Aggregation
from intone.features.expressions import variables_of
from intone.frames import Floats


@dataclass(frozen=True, kw_only=True)
class Head:
    """A feature set, its scaling and a classifier of segments."""

    features: list[str]  # expressions
    centre: Floats
    scale: Floats
    classifier: Classifier
    temperature: float = 1.0  # calibrates the utterance's scores
    baseline_weight: float = 0.0  # the share of a profile's baseline to subtract


@dataclass(frozen=True, kw_only=True)
class Model:
    name: str
    labels: list[str]
    emotion: Head
    enrolled: Head | None = None  # stands in for `emotion` when the speaker has a profile
    speech: Head | None = None  # (other sound, speech), from an utterance's latest row
    speech_threshold: float = 0.5
    aggregation: Aggregation = "average"
    certain_from: float = 0.5  # a lower confidence is reported as uncertain
    affect: dict[str, tuple[float, float]] = field(default_factory=dict)  # arousal, valence
    encoder: bytes | None = None  # ONNX
    about: dict[str, Any] = field(default_factory=dict)  # recipe, data with licences, scores

    @property
    def heads(self) -> dict[str, Head]:
        roles = {"emotion": self.emotion, "enrolled": self.enrolled, "speech": self.speech}
        return {role: head for role, head in roles.items() if head}

    @property
    def variables(self) -> list[str]:
        """The functionals that its features are made of."""
        return variables_of([text for head in self.heads.values() for text in head.features])
