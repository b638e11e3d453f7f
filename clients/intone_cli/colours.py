"""One colour for each label, in the terminal and in plots."""

from collections.abc import Sequence
from itertools import cycle

_USUAL = {
    "anger": "#e5484d",
    "disgust": "#46a758",
    "fear": "#8e4ec6",
    "happiness": "#f5a524",
    "neutral": "#8b8d98",
    "sadness": "#3e7bfa",
}
_SPARE = ("#12a594", "#d6409f", "#ad7f58", "#00a2c7", "#99b82d", "#f76b15")


def label_colours(labels: Sequence[str]) -> dict[str, str]:
    spare = cycle([*_SPARE, *(colour for name, colour in _USUAL.items() if name not in labels)])
    return {label: _USUAL.get(label) or next(spare) for label in labels}
