"""Turn columns of text, indexed by their line in the file, into numbers, dates and labels.

A cell such as ``1,234`` or ``01/02/2016`` means nothing alone. So each convention is tried on all
the cells, and the file is read only if the conventions that fit agree.
"""

from collections.abc import Iterable, Sequence
from typing import NoReturn

import numpy as np
import pandas as pd

from skhouse._data import DECIMAL_MARKS, ORDERS, UNMISTAKABLE, as_text, parse_dates, parse_numbers

_ORDERS = {None: ORDERS, True: ("dmy", UNMISTAKABLE), False: ("mdy", UNMISTAKABLE)}


def refuse_cell(cells: pd.DataFrame, where: pd.DataFrame, rule: str, fix: str) -> NoReturn:
    """Raise for the first of the `cells` that is marked in `where`."""
    rows, columns = np.nonzero(where.to_numpy(dtype=bool))
    row, column = rows[0], columns[0]
    others = f" ({len(rows):,} such cells in all)" if len(rows) > 1 else ""
    raise ValueError(
        f"Column {cells.columns[column]!r} must hold {rule}, but line {cells.index[row]} has "
        f"{cells.iloc[row, column].strip()!r}{others}. {fix}"
    )


def to_numbers(cells: pd.DataFrame, decimal: str | None) -> pd.DataFrame:
    """Read every column as float64. One decimal mark holds for the whole file."""
    marks = DECIMAL_MARKS if decimal is None else [decimal]
    # One column usually rules a mark out, which spares reading the others with it.
    fitting = {mark: read for mark in marks if (read := _all_numbers(cells, mark)) is not None}
    readings = fitting or {mark: cells.apply(_numbers, decimal=mark) for mark in marks}
    return _agreed(
        cells,
        readings.values(),
        "numbers",
        fix="Write a plain number, or nothing if the value is unknown. Delete any line of units or "
        "totals. If a spreadsheet turned decimals into dates, go back to the original file.",
        settle="The mark could separate decimals or thousands: pass decimal='.' or decimal=','.",
    )


def to_dates(cells: pd.Series, dayfirst: bool | None) -> pd.Series:
    """Read a column of dates, all in one order of day, month and year."""
    codes, distinct = cells.factorize()
    parsed, is_zoned = parse_dates(as_text(distinct.tolist()), _ORDERS[dayfirst])
    readings = [pd.Series(dates[codes], cells.index) for dates in parsed.values()]
    if is_zoned.any():
        readings = [dates.where(is_zoned[codes]).dt.tz_localize("UTC") for dates in readings]
    dates = _agreed(
        cells.to_frame(),
        [reading.to_frame(cells.name) for reading in readings],
        "dates in one format" + ("" if dayfirst is None else f" that suits {dayfirst=}"),
        fix="Correct the cell, or format the column as dates like 2016-01-31 17:00.",
        settle="The whole column fits more than one order of day, month and year: pass "
        "dayfirst=True for day, month, year, or dayfirst=False for month, day, year.",
    )
    return dates[cells.name]


def to_labels(cells: pd.Series, labels: Sequence[str]) -> pd.Series:
    """Read a column whose cells are among the lower-case `labels`, in any case."""
    values = cells.str.strip().str.lower().map({label: label for label in labels})
    if (unread := _unread(cells, values)).any():
        rule = " or ".join(map(repr, labels))
        refuse_cell(cells.to_frame(), unread.to_frame(), rule, "Write those words in the file.")
    return values


def _unread(cells: pd.Series, values: pd.Series) -> pd.Series:
    """Mark the cells that gave no value, though they do not say that it is missing."""
    unread = values.isna()
    unread[unread] = np.array(as_text(cells[unread].tolist()), object) != ""
    return unread


def _agreed(
    cells: pd.DataFrame, readings: Iterable[pd.DataFrame], rule: str, *, fix: str, settle: str
) -> pd.DataFrame:
    """Return the one result of the readings that fit every cell."""
    tried = [(read, cells.apply(lambda c, r=read: _unread(c, r[c.name]))) for read in readings]
    fitting = [read for read, unread in tried if not unread.any(axis=None)]
    if not fitting:
        closest = min((unread for _, unread in tried), key=np.count_nonzero)
        refuse_cell(cells, closest, rule, fix)
    for other in fitting[1:]:
        if (differs := fitting[0].ne(other) & other.notna()).any(axis=None):
            refuse_cell(cells, differs, f"{rule}, and not ambiguous ones", settle)
    return fitting[0]


def _all_numbers(cells: pd.DataFrame, decimal: str) -> pd.DataFrame | None:
    columns = {}
    for name, column in cells.items():
        columns[name] = _numbers(column, decimal)
        if _unread(column, columns[name]).any():
            return None
    return pd.DataFrame(columns)


def _numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """Read numbers with this decimal mark, leaving NaN for any other cell."""
    codes, distinct = cells.factorize()
    values, units = parse_numbers(as_text(distinct.tolist()), decimal)
    values[np.isinf(values) | ~np.isin(units, ["", "$"])] = np.nan
    return pd.Series(values[codes], cells.index)
