"""The ways to write results. Each writes as the results arrive."""

import html
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, pairwise
from typing import TextIO

import msgspec

from intone import IntoneError, Result, Utterance
from intone.events import Overall
from intone_cli.text import printable, write_csv

Outcomes = Iterable[tuple[str, Result | IntoneError]]
NO_SPEECH = "no speech"


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    VTT = "vtt"
    AUDACITY = "audacity"


class Rows(StrEnum):
    UTTERANCE = "utterance"
    FILE = "file"


@dataclass(frozen=True)
class Report:
    """Writes to one file. Only the JSON formats mention a recording that failed."""

    file: TextIO | None  # None is standard output, which a progress bar may stand in for
    labels: Sequence[str]
    rows: Rows

    def write(self, kind: Format, outcomes: Outcomes) -> None:
        getattr(self, f"_{kind}")(outcomes)

    def _line(self, text: str) -> None:
        print(text, file=self.file)

    def _json(self, outcomes: Outcomes) -> None:
        self._line("[")
        for line, following in pairwise(chain(_json_lines(outcomes), [""])):
            self._line(line + "," * bool(following))
        self._line("]")

    def _jsonl(self, outcomes: Outcomes) -> None:
        for line in _json_lines(outcomes):
            print(line, file=self.file, flush=True)

    def _table(self, outcomes: Outcomes) -> None:
        table = Table(self.labels)
        if self.rows is Rows.FILE:
            self._line(f"{table.header('', 'length')}  file")
        for index, (path, result) in enumerate(_results(outcomes)):
            if self.rows is Rows.FILE:
                self._line(f"{table.overall(result, '')}  {printable(path)}")
                continue
            self._line("\n" * bool(index) + printable(path))
            self._line(table.header())
            for utterance in result.utterances:
                self._line(table.utterance(utterance))
            self._line(table.overall(result).rstrip())

    def _csv(self, outcomes: Outcomes) -> None:
        by_file = self.rows is Rows.FILE
        fields = ["duration", "speech_duration"] if by_file else ["start", "end", "uncertain"]
        fields += ["label", "confidence", "arousal", "valence"]
        write_csv([["path", *fields, *(f"score_{label}" for label in self.labels)]], self.file)
        for path, result in _results(outcomes):
            items: Sequence[Overall | Utterance] = [result]
            if result.label and not by_file:
                items = result.utterances
            write_csv(([path, *self._cells(item, fields)] for item in items), self.file)

    def _cells(self, item: Overall | Utterance, fields: list[str]) -> list[object]:
        known = msgspec.to_builtins(item) | {"confidence": _confidence(item)}
        values = [*map(known.get, fields), *map(item.scores.get, self.labels)]
        return [round(value, 4) if isinstance(value, float) else value for value in values]

    def _vtt(self, outcomes: Outcomes) -> None:
        self._line("WEBVTT")
        for _, result in _results(outcomes):
            for utterance in result.utterances:
                start, end = (_vtt_time(time) for time in (utterance.start, utterance.end))
                self._line(f"\n{start} --> {end}\n{html.escape(_caption(utterance), quote=False)}")

    def _audacity(self, outcomes: Outcomes) -> None:
        for _, result in _results(outcomes):
            for utterance in result.utterances:
                self._line(f"{utterance.start:.6f}\t{utterance.end:.6f}\t{_caption(utterance)}")


class Table:
    """Lines for a terminal. A question mark follows an uncertain label."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._width = max(len(printable(label)) + 1 for label in (*labels, NO_SPEECH))

    def header(self, first: str = "start", second: str = "end") -> str:
        return self._cells(first, second, "emotion", "confidence", "arousal", "valence")

    def utterance(self, utterance: Utterance) -> str:
        return self._verdict(_clock(utterance.start), _clock(utterance.end), utterance)

    def overall(self, overall: Overall, first: str = "overall") -> str:
        return self._verdict(first, _clock(overall.duration), overall)

    def _verdict(self, first: str, second: str, item: Overall | Utterance) -> str:
        confidence = "" if item.label is None else f"{_confidence(item):.0%}"
        affect = ("" if axis is None else f"{axis:+.2f}" for axis in (item.arousal, item.valence))
        return self._cells(first, second, _label(item), confidence, *affect)

    def _cells(self, first: str, second: str, label: str, *numbers: str) -> str:
        times = f"{first:>9} {second:>9}" if first else f"{second:>9}"
        confidence, arousal, valence = numbers
        return f"{times}  {label:<{self._width}} {confidence:>10}  {arousal:>7}  {valence:>7}"


def _results(outcomes: Outcomes) -> Iterator[tuple[str, Result]]:
    return ((path, outcome) for path, outcome in outcomes if isinstance(outcome, Result))


def _json_lines(outcomes: Outcomes) -> Iterator[str]:
    for path, outcome in outcomes:
        fields = (
            {"error": {"code": outcome.code, "message": str(outcome)}}
            if isinstance(outcome, IntoneError)
            else msgspec.to_builtins(outcome)
        )
        yield json.dumps({"path": path} | fields)  # all ASCII, so any name or terminal is safe


def _confidence(item: Overall | Utterance) -> float | None:
    return None if item.label is None else item.scores[item.label]


def _label(item: Overall | Utterance) -> str:
    doubt = "?" if isinstance(item, Utterance) and item.uncertain else ""
    return printable(item.label or NO_SPEECH) + doubt


def _caption(utterance: Utterance) -> str:
    return f"{_label(utterance)} ({utterance.confidence:.0%})"


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def _vtt_time(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
