"""Trains the encoder from end to end: clips -> the teacher's targets -> the student -> ONNX."""

import copy
import math
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader

from intone.errors import CorpusError
from intone.frames import Floats
from intone.training.augment import World
from intone.training.cache import digest
from intone.training.corpora import Clip, check_trainable
from intone.training.encoder.batches import Batches
from intone.training.encoder.export import export
from intone.training.encoder.lessons import make_pieces, make_targets, without_held_out_speakers
from intone.training.encoder.settings import Settings
from intone.training.encoder.student import Student
from intone.training.runner import Runner

_WARM_UP_STEPS = 60
_HEAD_RATE = 1e-3
_AVERAGING_STEPS = 8  # between updates of the weights' running average, which is what ships
_AVERAGING_SHARE = 0.02
_CHECKPOINT_STEPS = 400


def distil(
    clips: Sequence[Clip],
    world: World,
    other_sounds: Sequence[Floats],
    settings: Settings,
    runner: Runner,
) -> bytes:
    """The encoder. With a cache, a run that was interrupted resumes."""
    torch.set_num_threads(max(runner.workers - 1, 1))  # another core makes the batches
    clips = without_held_out_speakers(clips)
    if not clips:
        raise CorpusError("an encoder needs several named speakers, since some are held out")
    check_trainable(clips, sorted({clip.label for clip in clips}))
    pieces = make_pieces(clips, runner)
    with tempfile.TemporaryDirectory() as scratch:
        folder = runner.cache.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        heard = [
            digest(piece.clip.corpus, piece.clip.label, piece.samples.tobytes()) for piece in pieces
        ]
        key = digest(heard, settings.teacher, settings.teacher_layers, settings.components)
        taught = folder / f"teacher-{key[:16]}.pt"
        if not taught.exists():
            _save(make_targets(pieces, settings, runner), taught)
        batches = Batches(pieces, torch.load(taught), other_sounds, world, settings)
        sounds = (sound.tobytes() for sound in (*world.noises, *world.rooms, *other_sounds))
        checkpoint = folder / f"student-{digest(key, settings, *sounds)[:16]}.pt"
        student = _train(batches, checkpoint, runner)
    speakers = sorted({clip.speaker for clip in clips})
    about = {"settings": asdict(settings), "speakers": speakers}
    return export(student.network, batches[settings.steps].tokens, about)


def _train(batches: Batches, checkpoint: Path, runner: Runner) -> Student:
    settings = batches.settings
    torch.manual_seed(settings.seed)
    sample = torch.cat(list(batches.targets[::20])).float()
    spread = sample[:, : settings.components].var(0).mean().sqrt().item()
    student = Student(settings, len(batches.labels), sample.shape[1], spread)
    average = copy.deepcopy(student)
    optimiser = _optimiser(student, settings.learning_rate)
    rates = [group["lr"] for group in optimiser.param_groups]
    parts: dict[str, Any] = {"student": student, "average": average, "optimiser": optimiser}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        done = saved["steps"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    steps = range(done, settings.all_steps)
    loader = DataLoader(batches, None, sampler=steps, num_workers=min(runner.workers - 1, 1))
    for step, batch in enumerate(runner.track(loader, len(steps), "Distilling"), done + 1):
        torch.manual_seed(step)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * _rate_share(step, settings)
        optimiser.zero_grad()
        student(batch).backward()
        optimiser.step()
        if step % _AVERAGING_STEPS == 0 or step == settings.all_steps:
            _blend(
                average, student, max(_AVERAGING_SHARE, _WARM_UP_STEPS / (step + _WARM_UP_STEPS))
            )
        if step % _CHECKPOINT_STEPS == 0 or step == settings.all_steps:
            _save({"steps": step} | {n: part.state_dict() for n, part in parts.items()}, checkpoint)
    return average


def _rate_share(step: int, settings: Settings) -> float:
    """A warm-up and a cosine decay, then both again at half the height for the driving steps."""
    height, length = 1.0, settings.steps
    if step > settings.steps:
        height, length, step = 0.5, settings.all_steps - settings.steps, step - settings.steps
    return (
        height * min(step / _WARM_UP_STEPS, 1) * (0.55 + 0.45 * math.cos(math.pi * step / length))
    )


def _optimiser(student: Student, rate: float) -> torch.optim.Optimizer:
    network = student.network
    groups: list[dict[str, Any]] = [
        # The first weights meet raw log powers, where a small change moves everything after.
        {"params": [*network.stem_in.parameters()], "lr": rate / 10},
        {"params": [*network.stem_out.parameters(), *network.layers.parameters()], "lr": rate},
        {"params": [*student.verdict.parameters(), *student.imitation.parameters()]},
    ]
    return torch.optim.AdamW(groups, _HEAD_RATE, (0.9, 0.98), weight_decay=0.05, fused=True)


def _blend(average: Student, student: Student, share: float) -> None:
    for old, new in zip(average.state_dict().values(), student.state_dict().values(), strict=True):
        if old.is_floating_point():
            old.lerp_(new, share)


def _save(content: object, path: Path) -> None:
    unfinished = path.with_suffix(".part")
    torch.save(content, unfinished)
    unfinished.replace(path)
