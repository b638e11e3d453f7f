"""Public corpora as they are distributed, where a file's name tells its speaker and emotion."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from intone.training.corpora.table import read_table


@dataclass(frozen=True, kw_only=True)
class Published:
    name: str
    stem: str  # a pattern with the groups `speaker` and `label`
    folder: str  # a pattern for the folders in which its files come
    labels: Mapping[str, str]
    sexes: Callable[[Path], Mapping[str, str]]  # by speaker, given the corpus's folder

    def parse(self, path: Path) -> re.Match[str] | None:
        match = re.fullmatch(self.stem, path.stem)
        return match if match and match["label"] in self.labels else None


def _emodb_sexes(_: Path) -> dict[str, str]:
    men, women = ("03", "10", "11", "12", "15"), ("08", "09", "13", "14", "16")
    return dict.fromkeys(men, "m") | dict.fromkeys(women, "f")


def _crema_sexes(folder: Path) -> dict[str, str]:
    table = folder / "VideoDemographics.csv"
    if not table.is_file():
        return {}
    rows = read_table(table, {"ActorID": ["actorid"], "Sex": ["sex"]}, ("ActorID", "Sex"))
    return {row["ActorID"]: row["Sex"][:1].lower() for _, row in rows}


def _ravdess_sexes(_: Path) -> dict[str, str]:
    return {f"{actor:02}": "m" if actor % 2 else "f" for actor in range(1, 25)}


PUBLISHED = (
    Published(
        name="emodb",
        stem=r"(?P<speaker>\d\d)[ab]\d\d(?P<label>[A-Z])[a-z]",
        folder="wav",
        labels={
            "W": "anger",
            "L": "boredom",
            "E": "disgust",
            "A": "fear",
            "F": "happiness",
            "T": "sadness",
            "N": "neutral",
        },
        sexes=_emodb_sexes,
    ),
    Published(
        name="crema-d",
        stem=r"(?P<speaker>1\d{3})_[A-Z]{3}_(?P<label>[A-Z]{3})_[A-Z]{1,2}",
        folder="AudioWAV|AudioMP3|VideoFlash",
        labels={
            "ANG": "anger",
            "DIS": "disgust",
            "FEA": "fear",
            "HAP": "happiness",
            "NEU": "neutral",
            "SAD": "sadness",
        },
        sexes=_crema_sexes,
    ),
    Published(
        name="ravdess",
        stem=r"03-0[12]-(?P<label>\d\d)-0[12]-0[12]-0[12]-(?P<speaker>[01]\d|2[0-4])",
        folder=r"Actor_\d\d",
        labels={
            "01": "neutral",
            "02": "calm",
            "03": "happiness",
            "04": "sadness",
            "05": "anger",
            "06": "fear",
            "07": "disgust",
            "08": "surprise",
        },
        sexes=_ravdess_sexes,
    ),
)
