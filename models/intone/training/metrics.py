"""How well clips were recognised. Scores are in percent, and a clip with no result is wrong."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from intone.frames import Doubles, Ints
from intone.training.corpora import Clip
from intone.training.examples import Examples

NO_RESULT = -1
_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Score:
    clips: int
    accuracy: float
    uar: float  # the mean recall of the labels that occur


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    protocol: str
    clips: int
    accuracy: float
    uar: float
    calibration_error: float  # from 0 to 1
    labels: list[str]
    confusion: list[list[int]]  # a row for each true label
    no_result: list[int]  # for each true label
    recall: dict[str, float]
    f_measure: dict[str, float]
    by_corpus: dict[str, Score]
    by_sex: dict[str, Score]
    by_speaker: dict[str, Score]


def clip_scores(examples: Examples, scores: Doubles) -> Doubles:
    """From utterances to clips, as in a `Result`. NaN marks no result, going in and coming out."""
    answered = ~np.isnan(scores[:, 0])
    totals = np.zeros((len(examples.clips), scores.shape[1]))
    np.add.at(totals, examples.clip_of[answered], (scores * examples.spans[:, None])[answered])
    with np.errstate(invalid="ignore"):
        means: Doubles = totals / totals.sum(axis=1, keepdims=True)
    return means


def decide(scores: Doubles) -> Ints:
    """The maximum a posteriori rule."""
    return np.where(np.isnan(scores[:, 0]), NO_RESULT, scores.argmax(axis=1))


def score(targets: Ints, decisions: Ints) -> Score:
    right = decisions == targets
    recalls = [right[targets == label].mean() for label in np.unique(targets)]
    return Score(len(targets), _percent(right.mean()), _percent(np.mean(recalls)))


def f_measure(targets: Ints, decisions: Ints, label: int) -> float:
    real, found = targets == label, decisions == label
    return _percent(2 * (real & found).sum() / (real.sum() + found.sum()))


def evaluation(examples: Examples, utterance_scores: Doubles, protocol: str) -> Evaluation:
    """Of the recordings themselves, without their degraded copies."""
    scores = clip_scores(examples, utterance_scores)[examples.originals]
    targets, decisions = examples.targets[examples.originals], decide(scores)
    clips, labels = [clip for clip in examples.clips if not clip.copy], examples.labels
    counts = np.zeros((len(labels), len(labels) + 1), np.int64)
    np.add.at(counts, (targets, decisions), 1)
    overall, present = score(targets, decisions), np.unique(targets).tolist()
    return Evaluation(
        protocol=protocol,
        clips=overall.clips,
        accuracy=overall.accuracy,
        uar=overall.uar,
        calibration_error=_calibration_error(scores, targets, decisions),
        labels=labels,
        confusion=counts[:, :-1].tolist(),
        no_result=counts[:, NO_RESULT].tolist(),
        recall={labels[i]: _percent(counts[i, i] / counts[i].sum()) for i in present},
        f_measure={labels[i]: f_measure(targets, decisions, i) for i in present},
        by_corpus=_by("corpus", clips, targets, decisions),
        by_sex=_by("sex", clips, targets, decisions),
        by_speaker=_by("speaker", clips, targets, decisions),
    )


def _by(column: str, clips: Sequence[Clip], targets: Ints, decisions: Ints) -> dict[str, Score]:
    groups = defaultdict(list)
    for index, clip in enumerate(clips):
        groups[getattr(clip, column)].append(index)
    return {name: score(targets[i], decisions[i]) for name, i in sorted(groups.items()) if name}


def _calibration_error(scores: Doubles, targets: Ints, decisions: Ints) -> float:
    """The mean gap between confidence and accuracy, over bins of confidence."""
    answered = decisions != NO_RESULT
    confidence = scores[answered].max(axis=1)
    bins = (confidence * _CALIBRATION_BINS).astype(int).clip(max=_CALIBRATION_BINS - 1)
    gaps = np.bincount(bins, confidence - (decisions == targets)[answered])
    return round(float(np.abs(gaps).sum() / max(answered.sum(), 1)), 4)


def _percent(share: float | np.floating) -> float:
    return round(100 * float(share), 2)
