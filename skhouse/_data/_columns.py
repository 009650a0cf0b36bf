"""Read the columns of any table as numbers, dates or categories."""

from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd

from skhouse._data._checks import check_finite
from skhouse._data._frames import as_pandas
from skhouse._data._tables import as_list, find_column, holds_numbers, plain_numbers, to_floats
from skhouse._data._text import date_readings, parse_numbers

Kind = Literal["number", "date", "category"]

_DATES = {"date", "datetime", "datetime64", "period"}
# Text is taken for damaged numbers when this share of its cells are numbers.
_MOSTLY = 0.9
_FEW_VALUES = 10
_MAX_LEVELS = 20_000


class Column(TypedDict, total=False):
    """How a column is read. It is plain data, and part of the file format."""

    kind: Kind
    levels: dict[str, int]  # Of a category, commonest first. Any other value has the next code.


def settle_columns(X: Any, categorical_features: Any = "from_dtype") -> list[Column]:
    """Decide, once and from the training rows, how each column of a table is read."""
    settled: list[Column] = []
    declared = _declared(X, categorical_features)
    for place, (_, column) in enumerate(as_pandas(X).items()):
        settled.append({"kind": (kind := "category" if place in declared else _kind_of(column))})
        if kind == "category":
            found, cells = _factorize(column)
            # Different cells, such as 1 and "1", may have one name.
            merged, names = pd.factorize(np.array(_names(cells), object))
            counts = np.bincount(merged[found], minlength=len(names))
            kept = np.argsort(-counts, kind="stable")[: min((counts > 1).sum(), _MAX_LEVELS)]
            settled[-1]["levels"] = {names[code]: rank for rank, code in enumerate(kept)}
    return settled


def _declared(X: Any, features: Any) -> list[int]:
    """The positions of the columns that `categorical_features` gives."""
    if features is None or (isinstance(features, str) and features == "from_dtype"):
        return []
    listed = as_list(features)
    if not (listed and all(isinstance(item, bool | np.bool_) for item in listed)):
        return [find_column(X, item, "Each of categorical_features") for item in listed]
    if len(listed) != X.shape[1]:
        raise ValueError(
            f"categorical_features as a mask must have one value for each of X's {X.shape[1]} "
            f"columns; got {len(listed)}."
        )
    return np.flatnonzero(listed).tolist()


def read_columns(X: Any, columns: list[Column] | None = None) -> np.ndarray:
    """A table as one matrix, with NaN for a missing number or date. An array is not copied.

    A date becomes its days since 1970 on the local clock, and a category its level's code. Without
    `columns`, all must be numbers.
    """
    columns = columns or [{"kind": "number"}] * X.shape[1]
    values = plain_numbers(X) if all(column["kind"] == "number" for column in columns) else None
    if values is None:
        values = np.empty(X.shape, order="F")
        for place, (_, cells) in enumerate(as_pandas(X).items()):
            values[:, place] = _read(cells, columns[place])
    check_finite(values, "X", getattr(X, "columns", None), allow_nan=True)
    return values


def _read(cells: pd.Series, column: Column) -> np.ndarray:
    if column["kind"] != "category":
        return _to_days(cells) if column["kind"] == "date" else _to_numbers(cells)
    (found, distinct), levels = _factorize(cells), column["levels"]
    return np.array([levels.get(name, len(levels)) for name in _names(distinct)])[found]


def _names(cells: np.ndarray) -> list[str]:
    """The last name is for the code -1. A missing cell turns integer labels into floats."""
    whole = (int(c) if isinstance(c, float) and c.is_integer() else c for c in cells)
    return [*map(str, whole), "\0missing"]


def _kind_of(column: pd.Series) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, but column {column.name!r} holds it.")
    if column.dtype.kind == "m" or holds_numbers(column):
        return "number"
    inferred = pd.api.types.infer_dtype(column, skipna=True)
    return "date" if column.dtype.kind == "M" or inferred in _DATES else _kind_of_text(column)


def _kind_of_text(column: pd.Series) -> Kind:
    sample = column.iloc[:: max(len(column) // 100_000, 1)]
    codes, cells = _factorize(sample)
    if not len(cells):
        return "number"
    text = pd.Series(cells).astype(str)
    numbers = parse_numbers(text, ".")
    is_number = numbers.notna().to_numpy()
    if is_number.all():
        are_codes = (numbers % 1 == 0).all() and len(cells) <= max(len(sample) / 10, _FEW_VALUES)
        return "category" if are_codes else "number"
    # Grades such as 1, 2, "3+" are categories; a blank or a "?" among them is damage.
    if is_number[codes[codes >= 0]].mean() >= _MOSTLY and (
        is_number.sum() > _FEW_VALUES or not text[~is_number].str.contains(r"\w").any()
    ):
        raise _not_a_number(column.name, text[~is_number].iloc[0])
    if date_readings(text)[0].notna().all():
        return "date"
    return "category"


def _not_a_number(name: Any, cell: Any) -> ValueError:
    return ValueError(
        f"Column {name!r} must hold only numbers, but has the text {cell!r}. Convert it with "
        f"pd.to_numeric(X[{name!r}], errors='coerce'), which makes such cells missing, "
        "or with astype('category') if its values are labels."
    )


def _factorize(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the distinct cells (-1 if missing), and those cells."""
    try:
        codes, cells = pd.factorize(column)
    except TypeError as error:
        raise TypeError(
            f"In column {column.name!r}, each argument must be a string, a date or a number: "
            f"{error}."
        ) from error
    return codes, np.asarray(cells, dtype=object)


def _to_numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    elif not holds_numbers(column):
        _factorize(column)  # It refuses cells such as lists.
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        if (is_bad := numbers.isna() & column.notna()).any():
            raise _not_a_number(column.name, column[is_bad].iloc[0])
        column = numbers
    return to_floats(column)


def _parse_dates(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None)
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    return dates.dt.tz_localize(None)


def _to_days(column: pd.Series) -> np.ndarray:
    dates = _parse_dates(column)
    if (is_bad := dates.isna() & column.notna()).any():
        raise ValueError(
            f"Column {column.name!r} held dates at fit, but holds {column[is_bad].iloc[0]!r}. "
            "Convert it with pd.to_datetime."
        )
    return (dates.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D")
