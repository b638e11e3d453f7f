"""A CSV file that lists recordings with their labels."""

import os
from pathlib import Path

from intone.errors import CorpusError
from intone.training.corpora.clip import Clip, listing, normalised
from intone.training.corpora.table import read_table

MANIFEST_NAME = "manifest.csv"

_COLUMNS = {
    "path": ("path", "filepath", "file", "filename", "audio"),
    "label": ("label", "emotion", "class"),
    "speaker": ("speaker", "speakerid", "actor"),
    "sex": ("sex", "gender"),
    "split": ("split",),
    "paper_subset": ("papersubset",),
}
_SEXES = {"female": "f", "woman": "f", "male": "m", "man": "m"}
_SPLITS = {"training": "train", "testing": "test"}
_NO_VALUE = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null"}


def read_manifest(path: Path) -> list[Clip]:
    """Paths count from the manifest's folder. Other values ignore letter case."""
    corpus = path.resolve().parent.name if path.name.lower() == MANIFEST_NAME else path.stem
    rows = list(read_table(path, _COLUMNS, required=("path", "label")))
    names_speakers = any(_value(row, "speaker") for _, row in rows)
    clips, faults = [], []
    for number, row in rows:
        sex, split = _value(row, "sex"), _value(row, "split")
        clip = Clip(
            path=path.parent / row["path"].replace("\\", "/"),
            label=_value(row, "label"),
            corpus=corpus,
            speaker=_value(row, "speaker"),
            sex=_SEXES.get(sex, sex),
            split=_SPLITS.get(split, split),
            paper_subset=_value(row, "paper_subset") not in ("0", "false", "no"),
        )
        clips.append(clip)
        if not os.path.isfile(clip.path):  # noqa: PTH113 (it never raises)
            faults.append(f"line {number}: there is no file {row['path']!r}")
        elif not clip.label:
            faults.append(f"line {number}: {row['path']!r} has no label")
        elif names_speakers and not clip.speaker:
            faults.append(f"line {number}: {row['path']!r} has no speaker, and other rows do")
    if faults:
        raise CorpusError(f"{path} needs fixing (paths count from its folder): {listing(faults)}")
    return clips


def _value(row: dict[str, str], column: str) -> str:
    value = normalised(row.get(column, ""))
    return "" if value in _NO_VALUE else value
