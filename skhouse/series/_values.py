"""Read the columns that windows are made of. Text becomes codes, and at last one-hot columns."""

from typing import Any

import numpy as np
import pandas as pd

from skhouse._data import (
    Column,
    column_labels,
    get_column,
    holds_numbers,
    read_columns,
    read_numbers,
    settle_columns,
    unless_labels,
)
from skhouse.series._labels import of_series, read_label

# More levels than this stay one column of codes.
_MAX_ONE_HOT = 100
_NOT_NUMBERS = (
    "Leave it out with columns=, list it in known= if it is known in advance, or name it as "
    "group= or time=."
)
_OR_LABELS = (
    " Or leave it out with columns=; or, if its values are labels known in advance, give it the "
    "type 'category' and list it in known=."
)


def _one_column(X: Any, position: int) -> pd.DataFrame:
    return pd.DataFrame({column_labels(X)[position]: read_label(X, ("column", position))})


def settle_reading(X: Any, position: int, categorical: Any = "from_dtype") -> Column | None:
    """How to read a column; None for plain numbers, and for dates, which are refused as such."""
    if categorical != [0] and holds_numbers(get_column(X, position)):
        return None
    column = _one_column(X, position)
    try:
        (reading,) = settle_columns(column, categorical)
    except ValueError as error:  # A windower has no categorical_features.
        raise ValueError(str(error).replace(unless_labels(column.columns[0]), _OR_LABELS)) from None
    return None if reading["kind"] == "date" else reading


def read_values(X: Any, positions: list[int], readings: dict[int, Column]) -> np.ndarray:
    """Columns as a float64 array that may share X's memory."""
    plain = [place for place, position in enumerate(positions) if position not in readings]
    if len(plain) == len(positions) and plain:
        return read_numbers(X, positions, _NOT_NUMBERS)
    values = np.empty((len(X), len(positions)), order="F")
    if plain:
        values[:, plain] = read_numbers(X, [positions[place] for place in plain], _NOT_NUMBERS)
    for place, position in enumerate(positions):
        if position in readings:
            values[:, place] = read_columns(_one_column(X, position), [readings[position]])[:, 0]
    return values


def series_values(
    values: np.ndarray, series: np.ndarray, n_series: int
) -> tuple[np.ndarray, np.ndarray]:
    """One row of `values` for each series, missing ones aside, and the cells that differ."""
    found = np.full((n_series, values.shape[1]), np.nan)
    for column, cells in enumerate(values.T):
        present = ~np.isnan(cells)
        found[series[present], column] = cells[present]
    return found, (found[series] != values) & ~np.isnan(values)


def read_static(
    X: Any, positions: list[int], readings: dict[int, Column], series: np.ndarray, names: np.ndarray
) -> np.ndarray:
    """The one value that each series has in each of the columns."""
    static = np.empty((len(names), len(positions)))
    for place, position in enumerate(positions):
        cells = read_values(X, [position], readings)
        # In text, a missing cell has a code too, which counts only if the series has no other.
        static[series, place] = cells[:, 0]
        given = ~read_label(X, ("column", position)).isna()
        found, differs = series_values(cells[given], series[given], len(names))
        if differs.any():
            name = column_labels(X)[position]
            raise ValueError(
                f"A static column has one value for each series, but {name!r} has several"
                f"{of_series(names[series[given][differs.argmax()]])}. List it in known= or "
                "columns= instead."
            )
        np.copyto(static[:, place], found[:, 0], where=~np.isnan(found[:, 0]))
    return static


def levels_of(position: int, readings: dict[int, Column]) -> list[str]:
    """The levels of a column that is made one-hot; none for any other."""
    levels = readings[position].get("levels", {}) if position in readings else {}
    return list(levels) if len(levels) <= _MAX_ONE_HOT else []


def expanded_names(
    positions: list[int], readings: dict[int, Column], names: list[str]
) -> list[str]:
    """The names of the columns that `expand` makes."""
    found = []
    for position in positions:
        levels = [level.lstrip("\0") for level in levels_of(position, readings)]
        found += [f"{names[position]}_{level}" for level in levels] or [names[position]]
    return found


def expand(values: np.ndarray, positions: list[int], readings: dict[int, Column]) -> np.ndarray:
    """Make the codes along the last axis one-hot. NaN stays NaN, and a new level is all zeros."""
    counts = [len(levels_of(position, readings)) for position in positions]
    if not any(counts):
        return values
    columns = [values[..., place, None] for place in range(len(positions))]
    return np.concatenate(
        [
            np.where(np.isnan(column), np.nan, column == np.arange(count)) if count else column
            for column, count in zip(columns, counts, strict=True)
        ],
        axis=-1,
    )
