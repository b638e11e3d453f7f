"""Repeats the experiments of the two papers: under their protocol, and on unseen speakers."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from intone.errors import CorpusError
from intone.training.corpora import Clip, check_trainable, read_corpora
from intone.training.describer import Describer
from intone.training.examples import Examples
from intone.training.extraction import extract
from intone.training.folds import feasible
from intone.training.papers.protocol import Finding
from intone.training.papers.schuller import FEATURES, reproduce_schuller
from intone.training.papers.shami import APPROACHES, reproduce_shami
from intone.training.runner import Runner


def findings(
    emodb: Path | None, crema: Path | None, crema_speakers: int, runner: Runner
) -> Iterator[Finding]:
    berlin = paper_clips(emodb) if emodb else []
    actors = _clips_with_speakers(crema) if crema else []
    if berlin:
        examples = paper_examples(berlin, [*APPROACHES["C"], *FEATURES], runner)
        name = f"EMO-DB ({len(berlin)} clips)"
        yield from reproduce_shami(examples, name, runner)
        yield from reproduce_schuller(examples, name, runner)
    if actors:
        speakers = sorted({clip.speaker for clip in actors})[:crema_speakers]
        actors = [clip for clip in actors if clip.speaker in speakers]
        name = f"CREMA-D ({len(speakers)} speakers, {len(actors)} clips)"
        yield from reproduce_shami(paper_examples(actors, APPROACHES["C"], runner), name, runner)


def paper_clips(emodb: Path) -> list[Clip]:
    """Those that listeners agreed on, where a manifest's `paper_subset` column marks them."""
    return [clip for clip in _clips_with_speakers(emodb) if clip.paper_subset]


def paper_examples(clips: Sequence[Clip], variables: Sequence[str], runner: Runner) -> Examples:
    labels = sorted({clip.label for clip in clips})
    check_trainable(clips, labels)
    return extract(clips, labels, Describer(tuple(sorted(set(variables)))), runner)


def _clips_with_speakers(corpus: Path) -> list[Clip]:
    clips = read_corpora([corpus])
    if feasible(clips, "speakers") != "speakers":
        raise CorpusError(f"{corpus} must name its speakers")
    return clips
