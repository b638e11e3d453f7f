"""Labelled clips as rows of functionals: a clip has utterances, and an utterance has segments."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from intone.features.expressions import Program, variables_of
from intone.features.listener import Speech
from intone.frames import Doubles, Flags, Floats, Ints
from intone.training.corpora import Clip


@dataclass(frozen=True, kw_only=True)
class Examples:
    variables: Sequence[str]
    labels: list[str]
    clips: Sequence[Clip]  # also those in which no speech was found
    # For each utterance:
    clip_of: Ints
    segment_counts: Ints
    spans: Doubles  # seconds from its start to its end
    unfinished: Floats  # one of the rows that a stream had before the utterance ended
    # For each segment:
    durations: Doubles
    rows: Floats

    @cached_property
    def targets(self) -> Ints:
        """Each clip's label, as its place in `labels`."""
        places = {label: place for place, label in enumerate(self.labels)}
        return np.array([places[clip.label] for clip in self.clips], np.int64)

    @cached_property
    def originals(self) -> Flags:
        return np.array([clip.copy == 0 for clip in self.clips])

    @cached_property
    def heard(self) -> Flags:
        """The clips that have an utterance."""
        return np.bincount(self.clip_of, minlength=len(self.clips)) > 0

    @cached_property
    def bounds(self) -> Ints:
        """Utterance i has the rows from `bounds[i]` up to `bounds[i + 1]`."""
        return np.concatenate([[0], self.segment_counts.cumsum()])

    @cached_property
    def row_clips(self) -> Ints:
        return self.clip_of.repeat(self.segment_counts)

    @cached_property
    def row_shares(self) -> Doubles:
        """Each segment's part of its clip's voiced time."""
        return self.durations / np.bincount(self.row_clips, self.durations)[self.row_clips]

    def utterances(self) -> Iterable[Speech]:
        for span, (first, last) in zip(self.spans, pairwise(self.bounds), strict=True):
            yield Speech(0.0, span, self.durations[first:last], self.rows[first:last])

    def subset(self, clips: Flags) -> "Examples":
        utterances, rows = clips[self.clip_of], clips[self.row_clips]
        return replace(
            self,
            clips=[clip for clip, kept in zip(self.clips, clips, strict=True) if kept],
            clip_of=(clips.cumsum() - 1)[self.clip_of[utterances]],
            segment_counts=self.segment_counts[utterances],
            spans=self.spans[utterances],
            unfinished=self.unfinished[utterances],
            durations=self.durations[rows],
            rows=self.rows[rows],
        )

    def rows_for(self, features: Sequence[str]) -> "Examples":
        """One row an utterance, if these features cannot tell its segments apart."""
        if any(name.startswith("segment.") for name in variables_of(features)):
            return self
        return replace(
            self,
            segment_counts=np.ones_like(self.segment_counts),
            durations=np.add.reduceat(self.durations, self.bounds[:-1]),
            rows=self.rows[self.bounds[1:] - 1],
        )


def standardised(
    rows: Floats, variables: Sequence[str], features: Sequence[str]
) -> tuple[Floats, Floats, Floats]:
    """The features as a classifier sees them, with the centre and scale that make them so."""
    program = Program(features, variables)
    values = program.evaluate(rows)
    centre = values.mean(axis=0, dtype=np.float64).astype(np.float32)
    values -= centre
    deviation = np.sqrt(np.einsum("ij,ij->j", values, values, dtype=np.float64) / len(values))
    # A feature that is constant but for rounding must not be blown up to noise.
    scale = np.where(deviation > 1e-6 * np.abs(centre) + 1e-30, deviation, 1).astype(np.float32)
    return program.standardise(rows, centre, scale), centre, scale
