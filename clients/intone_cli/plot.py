"""A recording's timeline: pitch, voiced segments and emotions."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from intone.events import Event, Segment, Utterance, collect
from intone.frames import FRAMES_PER_S
from intone_cli.colours import label_colours
from intone_cli.text import printable


@matplotlib.rc_context({"text.parse_math": False})  # a dollar sign in a name is only that
def draw_timeline(events: Sequence[Event], labels: Sequence[str], title: str, image: Path) -> None:
    result = collect(events)
    segments = [event for event in events if isinstance(event, Segment)]
    colours = label_colours(labels)
    figure = Figure(figsize=(min(max(result.duration / 5, 10), 40), 5.5), layout="constrained")
    pitch, voiced, emotions = figure.subplots(3, sharex=True, height_ratios=(4, 1, 4))

    _draw_pitch(pitch, segments)
    voiced.broken_barh(
        [(segment.start, segment.end - segment.start) for segment in segments],
        (0, 1),
        facecolors=[colours[segment.label] for segment in segments],
    )
    voiced.set(ylabel="Voiced\nsegments", yticks=[])
    _draw_scores(emotions, result.utterances, colours)
    emotions.set(xlabel="Time (s)", xlim=(0, max(result.duration, 0.1)))

    pitch.set_title(printable(f"{title}: {result.label or 'no speech'}"), loc="left")
    figure.legend(
        [Patch(color=colour) for colour in colours.values()],
        [printable(label) for label in colours],
        loc="outside lower center",
        ncols=min(len(colours), 8),
        frameon=False,
    )
    figure.align_ylabels()
    figure.savefig(image, dpi=110)


def _draw_pitch(axes: Axes, segments: Sequence[Segment]) -> None:
    times, hertz = [np.zeros(0)], [np.zeros(0)]
    for segment in segments:  # the zero after each breaks the line
        times.append(segment.start + np.arange(len(segment.pitch) + 1) / FRAMES_PER_S)
        hertz.append(np.array([*segment.pitch, 0.0]))
    axes.plot(np.concatenate(times), np.ma.masked_equal(np.concatenate(hertz), 0), color="#1c2024")
    axes.set(ylabel="Pitch (Hz)")
    axes.grid(axis="y", alpha=0.3)


def _draw_scores(axes: Axes, utterances: Sequence[Utterance], colours: dict[str, str]) -> None:
    edges = [0.0, *(time for each in utterances for time in (each.start, each.end))]
    scores = np.zeros((len(colours), len(edges)))
    for index, utterance in enumerate(utterances):
        scores[:, 2 * index + 1] = [utterance.scores[label] for label in colours]
    axes.stackplot(edges, scores, colors=list(colours.values()), step="post", linewidth=0)
    axes.set(ylabel="Scores of each utterance", ylim=(0, 1))
