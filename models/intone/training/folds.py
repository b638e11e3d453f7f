"""Splits for cross-validation. A clip's segments and copies always stay together."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from intone.frames import Ints
from intone.training.corpora import Clip
from intone.training.recipe import FoldsBy


def feasible(clips: Sequence[Clip], by: FoldsBy) -> FoldsBy:
    """Folds by speaker need two named speakers."""
    return by if len({clip.speaker for clip in clips} - {""}) >= 2 else "stratified"


def assign_folds(clips: Sequence[Clip], count: int, by: FoldsBy, seed: int) -> Ints:
    """Each clip's fold, from 0. With fewer speakers than `count`, each is a fold."""
    by_speaker = feasible(clips, by) == "speakers"
    groups: dict[object, list[int]] = defaultdict(list)
    for index, clip in enumerate(clips):
        groups[(by_speaker and clip.speaker) or clip.path].append(index)
    members = list(groups.values())
    shuffled = [members[i] for i in np.random.default_rng(seed).permutation(len(members))]

    def stratum(group: list[int]) -> tuple[str, list[str]]:
        return clips[group[0]].corpus, sorted({clips[index].label for index in group})

    # Dealt like cards, so that each fold gets its share of each corpus and label.
    folds = np.empty(len(clips), np.int64)
    for turn, group in enumerate(sorted(shuffled, key=stratum)):
        folds[group] = turn % count
    return folds
