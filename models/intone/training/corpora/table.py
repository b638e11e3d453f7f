"""CSV tables as spreadsheets save them: any usual separator, under a title, with empty rows."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from intone.errors import CorpusError
from intone.training.text import read_text

_SEPARATORS = ",;\t|"
_LONGEST_PREAMBLE = 50  # lines


def read_table(
    path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield (line number, row). `columns` gives the headings that each may have, best first."""
    lines = io.StringIO(read_text(path), newline=None).readlines()
    try:
        for skipped, line in enumerate(lines[:_LONGEST_PREAMBLE]):
            for separator in _SEPARATORS:
                header = [_heading(cell) for cell in next(csv.reader([line], delimiter=separator))]
                places = _places(header, columns)
                if all(name in places for name in required):
                    _check_unique(path, header, places)
                    return iter(list(_rows(path, lines, skipped + 1, separator, header, places)))
    except csv.Error as error:
        raise CorpusError(f"{path} is not a CSV table: {error}") from error
    raise CorpusError(f"{path} is not a CSV file with the columns {' and '.join(required)}")


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _places(header: list[str], columns: Mapping[str, Sequence[str]]) -> dict[str, int]:
    found = {name: [each for each in names if each in header] for name, names in columns.items()}
    return {name: header.index(headings[0]) for name, headings in found.items() if headings}


def _check_unique(path: Path, header: list[str], places: Mapping[str, int]) -> None:
    for place in places.values():
        if header.count(header[place]) > 1:
            raise CorpusError(f"{path} has two columns called {header[place]!r}; rename one")


def _rows(
    path: Path,
    lines: list[str],
    first: int,
    separator: str,
    header: list[str],
    places: Mapping[str, int],
) -> Iterator[tuple[int, dict[str, str]]]:
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True)
    for record in reader:
        number, cells = first + reader.line_num, [cell.strip() for cell in record]
        is_comment = cells and cells[0].startswith("# ")
        if not any(cells) or is_comment or [_heading(cell) for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise CorpusError(
                f"{path}, line {number}: more cells than the header has; "
                f"put quotes around a value that holds {separator!r}"
            )
        cells += [""] * len(header)
        row = {name: cells[place] for name, place in places.items()}
        if any("\n" in value for value in row.values()):
            raise CorpusError(f"{path}, line {number}: a value spans lines; is a quote left open?")
        yield number, row
