"""Read the columns of any table as numbers, dates or categories."""

from collections.abc import Iterator
from typing import Any, Literal

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.utils import check_array

from skhouse._frames import as_pandas

Kind = Literal["number", "date", "category"]

_NUMBERS = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}
_DATES = {"date", "datetime", "datetime64", "period"}
# Text is taken for damaged numbers when this share of its cells are numbers.
_MOSTLY = 0.9
_FEW_VALUES = 10
_BLOCK_VALUES = 2**18


def as_table(X: Any) -> pd.DataFrame | np.ndarray:
    """X as a 2-D array of numbers if it is one, and as a pandas frame otherwise."""
    if not isinstance(X, np.ndarray | pd.DataFrame) and nw.dependencies.is_into_dataframe(X):
        frame = nw.from_native(X, eager_only=True)
        # Numbers come over in one piece, which is most of the time of a one-row prediction.
        is_plain = all(kind.is_float() or kind.is_integer() for kind in frame.schema.values())
        X = (
            pd.DataFrame(frame.to_numpy(), columns=frame.columns, copy=False)
            if is_plain
            else as_pandas(X)
        )
    if isinstance(X, pd.DataFrame) and X.size:
        return X
    # A list of mixed rows would otherwise become all text.
    dtype = object if isinstance(X, list | tuple) else None
    array = check_array(X, dtype=dtype, ensure_all_finite=False, input_name="X")
    return array if array.dtype.kind in "biuf" else pd.DataFrame(array).infer_objects()


def to_matrix(table: pd.DataFrame | np.ndarray) -> np.ndarray:
    """A table of numbers as an array, with NaN for missing values. An array is not copied."""
    if isinstance(table, np.ndarray):
        return table
    types = set(table.dtypes)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in types):
        return table.to_numpy(np.result_type(np.float32, *types))
    return np.column_stack([to_numbers(column) for _, column in table.items()])


def in_blocks(rows: Any, width: int) -> Iterator[tuple[slice, Any]]:
    """`rows` in parts that are cheap to hold as float64, each with its place among them."""
    size = max(_BLOCK_VALUES // width, 256)
    for start in range(0, len(rows), size):
        yield slice(start, start + size), rows[start : start + size]


def get_column(table: pd.DataFrame | np.ndarray, position: int) -> pd.Series:
    if isinstance(table, np.ndarray):
        return pd.Series(table[:, position], name=position, copy=False)
    return table.iloc[:, position]


def take_rows(table: Any, rows: Any) -> Any:
    """The rows at some positions; a view of them if those are a range."""
    if isinstance(rows, range):
        rows = slice(rows.start, rows.stop)
    return table.iloc[rows] if isinstance(table, pd.DataFrame) else table[rows]


def kind_of(column: pd.Series) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, but column {column.name!r} holds it.")
    if column.dtype.kind in "biufm":
        return "number"
    inferred = pd.api.types.infer_dtype(column, skipna=True)
    if inferred in _NUMBERS:
        return "number"
    return "date" if column.dtype.kind == "M" or inferred in _DATES else _kind_of_text(column)


def _kind_of_text(column: pd.Series) -> Kind:
    sample = column.iloc[:: max(len(column) // 100_000, 1)]
    codes, cells = factorize(sample)
    if not len(cells):
        return "number"
    text = pd.Series(cells).astype(str)
    numbers = pd.to_numeric(text, errors="coerce")
    is_number = numbers.notna().to_numpy()
    if is_number.all():
        are_codes = (numbers % 1 == 0).all() and len(cells) <= max(len(sample) / 10, _FEW_VALUES)
        return "category" if are_codes else "number"
    # Grades such as 1, 2, "3+" are categories; a blank or a "?" among them is damage.
    if is_number[codes[codes >= 0]].mean() >= _MOSTLY and (
        is_number.sum() > _FEW_VALUES or not text[~is_number].str.contains(r"\w").any()
    ):
        raise _not_a_number(column.name, text[~is_number].iloc[0])
    if text.str.match(r"\d{4}-\d\d-\d\d").all() and _parse_dates(text).notna().all():
        return "date"
    return "category"


def _not_a_number(name: Any, cell: Any) -> ValueError:
    return ValueError(
        f"Column {name!r} must hold only numbers, but has the text {cell!r}. Convert it with "
        f"pd.to_numeric(X[{name!r}], errors='coerce'), which makes such cells missing, "
        "or with astype('category') if its values are labels."
    )


def factorize(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the distinct cells (-1 if missing), and those cells."""
    try:
        codes, cells = pd.factorize(column)
    except TypeError as error:
        raise TypeError(
            f"In column {column.name!r}, each argument must be a string, a date or a number: "
            f"{error}."
        ) from error
    return codes, np.asarray(cells, dtype=object)


def to_numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    elif column.dtype.kind not in "biuf":
        factorize(column)  # It refuses cells such as lists.
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        if (is_bad := numbers.isna() & column.notna()).any():
            raise _not_a_number(column.name, column[is_bad].iloc[0])
        column = numbers
    return column.to_numpy(float, na_value=np.nan)


def _parse_dates(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None)
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    return dates.dt.tz_localize(None)


def to_date_parts(column: pd.Series) -> np.ndarray:
    """For each date: the days since 1970, and its place in the year, the week and the day."""
    dates = _parse_dates(column)
    if (is_bad := dates.isna() & column.notna()).any():
        raise ValueError(
            f"Column {column.name!r} held dates at fit, but holds {column[is_bad].iloc[0]!r}. "
            "Convert it with pd.to_datetime."
        )
    days = (dates.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    return np.column_stack([days, days % 365.2425, (days + 3) % 7 // 1, days % 1])
