"""Users' text (file names, labels) stays text in a terminal and in a spreadsheet."""

import csv
import logging
import re
import sys
from collections.abc import Iterable
from typing import TextIO

# Controls, line separators, overrides of the text's direction, and a name's undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: object) -> str:
    """One line that a terminal shows and does not obey. For rich, wrap it in `Text`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def complain(message: str) -> None:
    print(f"intone: {printable(message)}", file=sys.stderr)


def show_log() -> None:
    """Show notices, such as a lost connection or a silent clip, as lines like any complaint."""
    logger = logging.getLogger("intone")
    logger.addHandler(_Complaints())
    logger.setLevel(logging.INFO)


class _Complaints(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(self.format(record))


def write_csv(rows: Iterable[Iterable[object]], file: TextIO | None = None) -> None:
    """Write rows, to standard output by default. No text becomes a spreadsheet's formula."""
    writer = csv.writer(file or sys.stdout, lineterminator="\n")
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if len(text) > 1 and text.lstrip().startswith(_FORMULA_STARTS) else text
