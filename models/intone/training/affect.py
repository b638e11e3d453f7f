"""Where the usual labels lie on Russell's circumplex: (arousal, valence), each from -1 to 1.

The places are conventions, not measurements. A recipe's `[affect]` table overrides them.
"""

from collections.abc import Mapping, Sequence

_PLACES = {
    "anger angry": (0.8, -0.7),
    "boredom bored": (-0.7, -0.3),
    "calm relaxed": (-0.6, 0.4),
    "confusion confused": (0.2, -0.3),
    "contempt": (0.2, -0.6),
    "disgust disgusted": (0.3, -0.7),
    "excitement excited": (0.8, 0.7),
    "fear fearful afraid anxiety anxious": (0.7, -0.6),
    "frustration frustrated": (0.5, -0.6),
    "happiness happy joy": (0.5, 0.8),
    "neutral neutrality": (0.0, 0.0),
    "sadness sad": (-0.6, -0.7),
    "surprise surprised": (0.8, 0.2),
    "tiredness tired sleepy": (-0.9, -0.1),
}
_USUAL = {label: place for labels, place in _PLACES.items() for label in labels.split()}


def affect_of(
    labels: Sequence[str], overrides: Mapping[str, tuple[float, float]]
) -> dict[str, tuple[float, float]]:
    """The places of those labels that have one."""
    places = _USUAL | dict(overrides)
    return {label: places[label] for label in labels if label in places}
