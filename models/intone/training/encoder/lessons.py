"""What the student learns from: pieces of clean speech, each with the teacher's view of it."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from intone.audio.decode import load
from intone.contours.blocks import LEAD_FRAMES
from intone.frames import FRAME_SAMPLES, SAMPLE_RATE, Doubles, Floats
from intone.training.corpora import Clip, labels_by_corpus
from intone.training.encoder.settings import Settings
from intone.training.encoder.teacher import Teacher
from intone.training.encoder.tokens import voiced_spans
from intone.training.runner import Runner

_LONGEST_PIECE = 6 * SAMPLE_RATE
_TRAILING_FRAMES = 16
_HELD_OUT_ONE_IN = 7
_TEACHER_BATCH = 8


@dataclass(frozen=True)
class Piece:
    clip: Clip
    samples: Floats
    everyday: bool  # from a corpus with one label, which is assumed and not acted


def without_held_out_speakers(clips: Sequence[Clip]) -> list[Clip]:
    """Some speakers stay unheard, so that a model can be calibrated on strangers."""
    return [clip for clip in clips if zlib.crc32(clip.speaker.encode()) % _HELD_OUT_ONE_IN]


def make_pieces(clips: Sequence[Clip], runner: Runner) -> list[Piece]:
    """Shortest first."""
    labels = labels_by_corpus(clips)
    pieces = [
        Piece(clip, samples, everyday=len(labels[clip.corpus]) == 1)
        for clip in runner.track(clips, len(clips), "Reading speech")
        for samples in _trimmed_parts(load(clip.path))
    ]
    return sorted(pieces, key=lambda piece: len(piece.samples))


def make_targets(pieces: Sequence[Piece], settings: Settings, runner: Runner) -> list[Tensor]:
    """For each 40 ms of each piece: the teacher's main components, then its logit of each label.

    Means over whole pieces have about unit variance.
    """
    teacher = Teacher(settings.teacher, *settings.teacher_layers)
    starts = range(0, len(pieces), _TEACHER_BATCH)
    heard = [
        rows
        for start in runner.track(starts, len(starts), "Asking the teacher")
        for rows in teacher([piece.samples for piece in pieces[start : start + _TEACHER_BATCH]])
    ]
    means = np.array([rows.double().mean(0).numpy() for rows in heard])
    centre, scale = means.mean(axis=0), means.std(axis=0)
    means = (means - centre) / scale
    origins = _corpus_origins(pieces, means)
    centred = means - np.array([origins[piece.clip.corpus] for piece in pieces])
    components, logits = _components(centred, settings.components), _logits(pieces, means)

    weights = torch.tensor(np.hstack([components, logits]) / scale[:, None]).float()
    offsets = {
        corpus: torch.tensor(np.pad(origin @ components, (0, logits.shape[1]))).float()
        for corpus, origin in origins.items()
    }
    return [
        ((rows - torch.tensor(centre).float()) @ weights - offsets[piece.clip.corpus]).half()
        for rows, piece in zip(heard, pieces, strict=True)
    ]


def _trimmed_parts(samples: Floats) -> Iterator[Floats]:
    frames = samples.reshape(-1, FRAME_SAMPLES)
    for part in np.array_split(frames, len(samples) // _LONGEST_PIECE + 1):
        if spans := voiced_spans(part.ravel()):
            yield part[max(spans[0][0] - LEAD_FRAMES, 0) : spans[-1][1] + _TRAILING_FRAMES].ravel()


def _corpus_origins(pieces: Sequence[Piece], means: Doubles) -> dict[str, Doubles]:
    """Each corpus's neutral speech. Measured from there, the targets tell less of its room."""
    corpora = np.array([piece.clip.corpus for piece in pieces])
    neutral = np.array([piece.clip.label == "neutral" for piece in pieces])
    origins = {}
    for corpus in set(corpora.tolist()):
        own = corpora == corpus
        origins[corpus] = means[own & neutral if neutral[own].any() else own].mean(axis=0)
    return origins


def _components(centred: Doubles, count: int) -> Doubles:
    """Half whitened, so that the first few neither drown the rest nor count as little."""
    variances, directions = np.linalg.eigh(np.cov(centred.T))
    components: Doubles = directions[:, -count:] / variances[-count:].clip(min=1e-6) ** 0.25
    return components / float((centred @ components).std())


def _logits(pieces: Sequence[Piece], means: Doubles) -> Doubles:
    """A linear classifier that avoids the directions in which everyday speech varies."""
    everyday = np.array([piece.everyday for piece in pieces])
    penalty = np.eye(means.shape[1])
    if everyday.sum() > 1:
        penalty += 5 * np.cov(means[everyday].T)
    damping = np.linalg.cholesky(np.linalg.inv(penalty))
    regression = LogisticRegression(C=1 / (0.006 * len(pieces)), max_iter=300)
    regression.fit(means @ damping, [piece.clip.label for piece in pieces])
    logits: Doubles = damping @ regression.coef_.T
    return logits / float((means @ logits).std())
