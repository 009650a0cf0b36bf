"""Read the columns of any table as numbers, dates or categories, in the way settled at fit."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from skhouse._data._cells import FEW_LABELS, Column, as_text, could_be_labels, distinct_cells
from skhouse._data._checks import check_finite
from skhouse._data._date_text import is_date_text, refuse_foreign_dates
from skhouse._data._dates import is_date_dtype, read_date_column, settle_dates
from skhouse._data._frames import as_pandas, pandas_columns
from skhouse._data._levels import read_levels, settle_levels
from skhouse._data._number_text import DURATION
from skhouse._data._numbers import read_number_column, settle_numbers, takes_any_number
from skhouse._data._tables import (
    FEW_ROWS,
    as_list,
    column_labels,
    find_column,
    holds_numbers,
    plain_numbers,
    to_floats,
)

_READERS = {"number": read_number_column, "date": read_date_column, "category": read_levels}


def settle_columns(X: Any, categorical_features: Any = "from_dtype") -> list[Column]:
    """Decide, once and from the training rows, how each column of a table is read.

    `categorical_features` is spelled as in scikit-learn's `HistGradientBoostingRegressor`. Text
    that is neither numbers nor dates is a category whatever it says.
    """
    table = as_pandas(X)
    declared = _declared(X, table, categorical_features)
    return [
        settle_levels(values, name)
        if place in declared
        else _settle(values, name, codes=categorical_features is not None)
        for place, (name, values) in enumerate(table.items())
    ]


def _declared(X: Any, table: pd.DataFrame, features: Any) -> list[int]:
    """The positions of the columns that `categorical_features` gives."""
    if isinstance(features, str) and features == "from_dtype":
        listed = [_is_typed_as_labels(values) for _, values in table.items()]
    else:
        listed = as_list(features)
    if not (listed and all(isinstance(item, bool | np.bool_) for item in listed)):
        return [find_column(X, item, "Each of categorical_features") for item in listed]
    if len(listed) != X.shape[1]:
        raise ValueError(
            f"categorical_features as a mask must have one value for each of X's {X.shape[1]} "
            f"columns; got {len(listed)}."
        )
    return np.flatnonzero(listed).tolist()


def _is_typed_as_labels(values: pd.Series) -> bool:
    """Whether a column has a categorical type that can be believed.

    People give that type to all their text at once. As labels, prices or dates that are seldom
    repeated would say nothing.
    """
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return False
    _, cells = distinct_cells(values, values.name)
    is_text = all(isinstance(cell, str) for cell in cells) and not all(map(str.isdecimal, cells))
    if is_text and len(cells) > max(FEW_LABELS, values.count() / 10):
        with suppress(ValueError):  # Text without one reading is what its type says.
            return _settle(values, values.name, codes=True)["kind"] == "category"
    return True


def _settle(values: pd.Series, name: Any, *, codes: bool) -> Column:
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, but column {name!r} holds it.")
    if values.isna().all():
        return {"kind": "number", "empty": True}
    if values.dtype.kind == "m":
        return {"kind": "number", "unit": DURATION}
    if holds_numbers(values):
        return {"kind": "number", "unit": ""}
    if is_date_dtype(values.dtype):
        return settle_dates(values, name)
    _, cells = distinct_cells(values, name)
    text = [cell for cell in as_text(cells) if cell]
    if not text and len(cells) == 1 and values.notna().all():
        return {"kind": "number", "empty": True}
    # Dates beside a word such as "never" lose nothing as labels, if they are few.
    has_words = could_be_labels(len(cells), len(values)) and any(map(str.isalpha, text))
    if not has_words and is_date_text(text):
        return settle_dates(values, name)
    refuse_foreign_dates(text, name)
    numbers = settle_numbers(cells, len(values), name, codes=codes) if text else None
    return numbers or settle_levels(values, name)


def read_columns(X: Any, columns: list[Column] | None = None) -> np.ndarray:
    """A table as one matrix, with NaN for a missing number or date. An array is not copied.

    A date becomes its days since 1970 on the local clock, and a category its level's code. Without
    `columns`, all must be numbers.
    """
    columns = columns or [{"kind": "number"}] * X.shape[1]
    matrix = plain_numbers(X) if all(map(takes_any_number, columns)) else None
    if matrix is None:
        matrix = np.empty(X.shape, order="F")
        names, unread = column_labels(X), _fill_plain(matrix, X, columns)
        for place, values in unread.items():
            column, read = columns[place], _READERS[columns[place]["kind"]]
            matrix[:, place] = np.nan if "empty" in column else read(values, column, names[place])
    check_finite(matrix, "X", getattr(X, "columns", None), allow_nan=True)
    return matrix


def _fill_plain(matrix: np.ndarray, X: Any, columns: list[Column]) -> dict[int, Any]:
    """Fill in the plain numbers of a few rows at once, and return the other columns by position."""
    if not isinstance(X, pd.DataFrame) or len(X) > FEW_ROWS:
        return dict(enumerate(pandas_columns(X)))
    # Making a Series of each column would take most of the time of one row.
    cells, is_plain = X.to_numpy(object), np.array([*map(takes_any_number, columns)])
    if are_numbers := holds_numbers(cells[:, is_plain].ravel()):
        matrix[:, is_plain] = to_floats(cells[:, is_plain])
    return {
        place: X.iloc[:, place] if columns[place]["kind"] == "date" else cells[:, place]
        for place in np.flatnonzero(~(is_plain & are_numbers)).tolist()
    }
