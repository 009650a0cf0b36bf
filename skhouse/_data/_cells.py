"""What the readers of a column share. Each works on its distinct cells, which are often few."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd

MISSING = frozenset(("", "?", ".", "na", "n/a", "#n/a", "nan", "nat", "<na>", "null", "none"))
FEW_VALUES = 10
FEW_LABELS = 32
_SAMPLE_CELLS = 500


class Column(TypedDict, total=False):
    """How a column is read. It is plain data, and part of the file format.

    A key that is absent was not settled, and then asks nothing of the rows to predict.
    """

    kind: Literal["number", "date", "category"]
    empty: bool  # It had no value at fit, so whatever it holds later is of no use.
    unit: str  # Of a number: "", "duration", or what stood beside the digits.
    decimal: str  # The decimal mark of numbers in text.
    whole: bool  # Its commas were taken for thousands, which a fraction would disprove.
    order: str  # Of the day, month and year in text.
    zone: str | None  # Whose clock a date is read on. None for dates without a zone.
    levels: dict[str, int]  # Of a category, commonest first. Any other value has the next code.
    aliases: dict[str, int]  # The levels by their plain spelling; -1 where several share it.


def distinct_cells(values: Any, name: Any) -> tuple[np.ndarray, list[Any]]:
    """Each row's position among the distinct cells (-1 if missing), and those cells."""
    try:
        codes, cells = pd.factorize(values)
    except TypeError as error:
        raise TypeError(
            f"In column {name!r}, each argument must be a string, a date or a number: {error}."
        ) from error
    return codes, list(pd.Index(cells)) if cells.dtype.kind in "mM" else cells.tolist()


def as_text(cells: Sequence[Any]) -> list[str]:
    """Cells without the spaces around them, and empty where they say that they are missing."""
    text = [str(cell).strip() for cell in cells]
    return ["" if len(cell) < 5 and cell.lower() in MISSING else cell for cell in text]


def sample_of(text: list[str]) -> list[str]:
    """Enough cells to tell what a column is not, without reading a million ids."""
    return text[:: len(text) // _SAMPLE_CELLS + 1]


def could_be_labels(n_distinct: int, n_rows: int) -> bool:
    """Whether values are so few and so often repeated that a category loses nothing."""
    return n_distinct <= min(FEW_LABELS, n_rows / 2)


def fitting(readings: Mapping[str, np.ndarray], text: Sequence[str]) -> list[str]:
    """The conventions, among those tried, that give every cell a value."""
    n_missing = text.count("")
    return [name for name, values in readings.items() if pd.isna(values).sum() == n_missing]


def unread_cells(readings: Mapping[str, np.ndarray], text: Sequence[str]) -> list[str]:
    """The cells that the most successful convention leaves without a value."""
    unread = min(map(pd.isna, readings.values()), key=np.count_nonzero)
    return [text[place] for place in np.flatnonzero(unread).tolist() if text[place]]


def refusal(name: Any, rule: str, cell: Any, fix: str) -> ValueError:
    """The error for a cell. In `fix`, ``X[]`` stands for the column."""
    fix = fix.replace("X[]", f"X[{name!r}]")
    return ValueError(f"Column {name!r} must hold {rule}, but has {cell!r}. {fix}")


def unless_labels(name: Any) -> str:
    return f" If its values are labels, pass categorical_features=[{name!r}]."
