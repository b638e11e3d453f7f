"""A model applied to rows of functionals. Streams and evaluation both decide here."""

from collections.abc import Sequence

import numpy as np

from intone.classifiers.aggregation import aggregate
from intone.errors import ModelError, ProfileError
from intone.features.expressions import Program
from intone.features.listener import Speech
from intone.frames import Doubles, Floats
from intone.model import Head, Model


class BoundHead:
    """A head, ready for rows whose columns are `variables`."""

    def __init__(self, head: Head, variables: Sequence[str]) -> None:
        self.head = head
        self._program = Program(head.features, variables)

    def features(self, rows: Floats) -> Floats:
        return self._program.standardise(rows, self.head.centre, self.head.scale)

    def posteriors(self, rows: Floats, baseline: Floats | None = None) -> Doubles:
        features = self.features(rows)
        if baseline is not None:
            features -= np.float32(self.head.baseline_weight) * baseline
        return self.head.classifier.posteriors(features)


class Scorer:
    """A `baseline` argument is a speaker profile's, or None for a stranger."""

    def __init__(self, model: Model, variables: Sequence[str]) -> None:
        self.model = model
        self._width = len(variables)
        self._heads = {role: BoundHead(head, variables) for role, head in model.heads.items()}
        self._affect = None
        if all(label in model.affect for label in model.labels):
            self._affect = np.array([model.affect[label] for label in model.labels])

    def check(self) -> None:
        """Raise `ModelError` unless each head gives a probability for each of its labels."""
        for role, head in self._heads.items():
            labels = 2 if role == "speech" else len(self.model.labels)
            posteriors = head.posteriors(np.zeros((1, self._width), np.float32))
            if posteriors.shape != (1, labels) or not np.isfinite(posteriors).all():
                raise ModelError(f"the {role} classifier does not match the labels")

    def sounds_like_speech(self, row: Floats) -> bool:
        gate = self._heads.get("speech")
        return gate is None or bool(gate.posteriors(row)[0, 1] >= self.model.speech_threshold)

    def accepts(self, speech: Speech) -> bool:
        return speech.is_long_enough and self.sounds_like_speech(speech.rows[-1:])

    def posteriors(self, rows: Floats, baseline: Floats | None = None) -> Doubles:
        """Each segment's own scores."""
        return self._head_for(baseline).posteriors(rows, baseline)

    def combine(
        self, posteriors: Doubles, durations: Doubles, baseline: Floats | None = None
    ) -> Doubles:
        temperature = self._head_for(baseline).head.temperature
        return aggregate(posteriors, durations, self.model.aggregation, temperature)

    def scores(self, speech: Speech, baseline: Floats | None = None) -> Doubles:
        """An utterance's final scores."""
        return self.combine(self.posteriors(speech.rows, baseline), speech.durations, baseline)

    def affect(self, scores: Doubles) -> tuple[float, float] | tuple[None, None]:
        """Arousal and valence: the labels' coordinates, weighted by their scores."""
        if self._affect is None:
            return None, None
        arousal, valence = (scores @ self._affect).tolist()
        return arousal, valence

    @property
    def enrolled(self) -> BoundHead:
        if "enrolled" not in self._heads:
            raise ProfileError(
                f"the model {self.model.name!r} takes no speaker profiles: it was not trained "
                "for them, which needs named speakers with neutral clips"
            )
        return self._heads["enrolled"]

    def _head_for(self, baseline: Floats | None) -> BoundHead:
        return self._heads["emotion"] if baseline is None else self.enrolled
