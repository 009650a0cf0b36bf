"""Find a data set's table in a CSV file or a workbook, guided by the columns it should have."""

import csv
import gzip
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd

from skhouse.datasets._cells import refuse_cell, to_dates, to_labels, to_numbers
from skhouse.datasets._layouts import Layout

_SEPARATORS = ",;\t|"
_HEADER_LINES = 100
_EXACT_INTEGERS = 2**53
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")

Row = tuple[int, list[str]]
"""A line number and that line's cells."""


def read_table(
    path: Path, layout: Layout, *, encoding: str, decimal: str | None, dayfirst: bool | None = None
) -> pd.DataFrame:
    """Read the columns of `layout` from a file, indexed by line number."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.', ',' or None, got {decimal!r}.")
    if dayfirst not in (None, True, False):
        raise ValueError(f"dayfirst must be True, False or None, got {dayfirst!r}.")
    try:
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            rows = _workbook_rows(path, layout)
        else:
            rows = _csv_rows(_read_text(path, encoding), layout)
        return _convert(_cells(rows, layout), layout, decimal, dayfirst)
    except (ValueError, EOFError, gzip.BadGzipFile) as error:
        raise ValueError(f"Cannot read {path}. {error}") from None


def _read_text(path: Path, encoding: str) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding) as file:
            return file.read().removeprefix("\ufeff")
    except UnicodeError as error:
        raise ValueError(
            f"It is not {encoding} text ({error}). Pass the encoding that it was saved in, such as "
            "encoding='cp1252', 'cp1251' or 'utf-16'. Unpack an archive first, and save any other "
            "format as CSV or .xlsx."
        ) from None


def _csv_rows(text: str, layout: Layout) -> list[Row]:
    """Split the text, from its header on, with the separator that makes the best header."""
    lines = io.StringIO(text).readlines()
    # Each line is split alone, so that a stray quote in a title cannot swallow the header.
    candidates = [
        (_count_known(line.split(separator), layout), -start, separator)
        for start, line in enumerate(lines[:_HEADER_LINES])
        for separator in _SEPARATORS
    ]
    _, start, separator = max(candidates, key=lambda found: found[:2], default=(0, 0, ","))
    return list(_split(lines, -start, separator))


def _split(lines: list[str], start: int, separator: str) -> Iterator[Row]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"Quotes must enclose whole cells, but not so on line {line} ({error}). "
            "Correct that line."
        ) from None


def _workbook_rows(path: Path, layout: Layout) -> list[Row]:
    """Take the rows, from the header on, of the one sheet that holds the table."""
    try:
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (BadZipFile, KeyError) as error:
        raise ValueError(f"It is no .xlsx workbook ({error}). Save it again.") from None
    found = {}
    for name, sheet in sheets.items():
        # Only cells with a formula's error are NaN here, and they must not pass for empty ones.
        rows = list(enumerate(sheet.fillna("#ERROR").to_numpy().tolist(), start=1))
        counts = [_count_known(cells, layout) for _, cells in rows[:_HEADER_LINES]]
        best = max(counts, default=0)
        found[name] = best, rows[counts.index(best) :] if rows else []
    complete = [name for name, (count, _) in found.items() if count >= len(layout.required)]
    if len(complete) > 1:
        raise ValueError(
            f"One sheet must hold the table, but {complete} all have its columns. "
            "Join them, or save each as a file of its own."
        )
    return max(found.values(), key=lambda sheet: sheet[0])[1]


def _count_known(headings: Iterable[str], layout: Layout) -> int:
    return len({layout.column(heading) for heading in headings} - {None})


def _positions(header: list[str], layout: Layout) -> dict[str, int]:
    """Say where each of the layout's columns is in the header."""
    found: dict[str, int] = {}
    for position, heading in enumerate(header):
        if (name := layout.column(heading)) in found:
            raise ValueError(
                f"One column must hold {name!r}, but {header[found[name]]!r} and {heading!r} both "
                "could. Join them, or rename one."
            )
        if name is not None:
            found[name] = position
    if absent := [name for name in layout.required if name not in found]:
        raise ValueError(
            f"The header must name the columns {absent}, but the closest line has "
            f"{str(header)[:300]}. Add or rename them, and separate cells with commas, semicolons "
            "or tabs. If the line looks garbled, pass the file's encoding."
        )
    return {name: found[name] for name in layout.columns if name in found}


def _cells(rows: list[Row], layout: Layout) -> pd.DataFrame:
    """Arrange the text below the header in the layout's columns, without the empty lines."""
    header = rows[0][1] if rows else []
    positions = _positions(header, layout)
    body = {line: cells for line, cells in rows[1:] if any(map(str.strip, cells))}
    _check_body(body, header)
    cells = pd.DataFrame(list(body.values()), index=list(body), dtype=object)
    return cells[list(positions.values())].set_axis(list(positions), axis=1)


def _check_body(body: dict[int, list[str]], header: list[str]) -> None:
    if not body:
        raise ValueError("It must have rows below the header, but has none.")
    # The label may stand in a column that is not read, such as a saved index.
    if (label := body[max(body)][0].strip(" :")).lower() in _SUMMARIES:
        raise ValueError(
            f"Each line must be one record, but line {max(body)} starts with {label!r}. "
            "Delete that line."
        )
    width = max(position for position, heading in enumerate(header) if heading.strip()) + 1
    for line, cells in body.items():
        if len(cells) < width or any(map(str.strip, cells[len(header) :])):
            raise ValueError(
                f"Each line must have the header's {width} cells, but line {line} has "
                f"{len(cells)}, starting with {cells[0][:40]!r}. Complete or delete that line, "
                "and quote any cell that holds the separator."
            )


def _convert(
    cells: pd.DataFrame, layout: Layout, decimal: str | None, dayfirst: bool | None
) -> pd.DataFrame:
    numeric = [name for name in cells if name != layout.date and name not in layout.labels]
    table = to_numbers(cells[numeric], decimal)
    integers = [name for name in numeric if name in layout.integers]
    if (inexact := table[integers].abs() >= _EXACT_INTEGERS).any(axis=None):
        refuse_cell(cells[integers], inexact, "numbers below 2**53", "Correct the cell.")
    table = table.astype({name: "int64" for name in integers if (table[name] % 1 == 0).all()})
    if layout.date in cells:
        table[layout.date] = to_dates(cells[layout.date], dayfirst)
    for name in cells.columns.intersection(list(layout.labels)):
        table[name] = to_labels(cells[name], layout.labels[name])
    return table[list(cells)]
