"""Bring arrays and any kind of frame into pandas."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd


def as_pandas(data: Any) -> pd.DataFrame:
    """Return a frame, a series or an array as a pandas frame. An array's names are positions."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.Series):
        return data.to_frame()
    wrapped = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(wrapped, nw.Series):
        wrapped = wrapped.to_frame()
    if isinstance(wrapped, nw.DataFrame):
        # Column by column, because a frame's own to_pandas needs pyarrow.
        return pd.DataFrame({column.name: _values(column) for column in wrapped.iter_columns()})
    return pd.DataFrame(data, copy=False).infer_objects()


def pandas_columns(X: Any) -> list[Any]:
    """The columns of a table, as arrays or pandas objects, without the cost of a new frame."""
    if isinstance(X, np.ndarray):
        return list(X.T)
    if isinstance(X, pd.DataFrame):
        return [values for _, values in X.items()]
    return [_values(column) for column in nw.from_native(X, eager_only=True).iter_columns()]


def numeric_columns(X: Any) -> pd.DataFrame:
    """Return the number and boolean columns of X as float64, with NaN for missing values."""
    frame = as_pandas(X).infer_objects()
    if repeated := frame.columns[frame.columns.duplicated()].unique().tolist():
        raise ValueError(f"X must have one column of each name, but repeats {repeated}. Drop them.")
    numbers = frame.select_dtypes(["number", "bool"], exclude="timedelta").astype(float)
    if numbers.empty:
        raise ValueError(
            f"X must have rows and numeric columns, but has shape {frame.shape} and types "
            f"{sorted(set(map(str, frame.dtypes)))}. Convert numbers held as text."
        )
    if infinite := numbers.columns[np.isinf(numbers).any()].tolist():
        raise ValueError(
            f"X must be finite, but the columns {infinite} hold infinity. Replace it with NaN."
        )
    return numbers


def _values(column: nw.Series) -> Any:
    if column.dtype == nw.Decimal or (column.dtype == nw.Boolean and column.null_count()):
        return column.cast(nw.Float64).to_numpy()
    if column.dtype in (nw.Categorical, nw.Enum):
        return pd.Categorical(column.to_numpy())
    if zone := getattr(column.dtype, "time_zone", None):
        return pd.to_datetime(column.to_numpy(), utc=True).tz_convert(zone)
    return column.to_numpy()
