"""Find the values and the times in what the plots of a series are given."""

from collections.abc import Hashable
from typing import Any, TypeVar

import pandas as pd

from skhouse._data import as_pandas

Timed = TypeVar("Timed", pd.Series, pd.DataFrame)


def by_series(frame: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    """Split a panel, whose last index level is time. A lone series has the name None."""
    if frame.index.nlevels == 1:
        return {None: frame}
    levels = list(range(frame.index.nlevels - 1))
    groups = frame.groupby(level=levels if len(levels) > 1 else 0, sort=False, observed=True)
    return {name: rows.droplevel(levels) for name, rows in groups}


def by_time(frame: pd.DataFrame) -> pd.DataFrame:
    """Index the frame by something that matplotlib can place: its times, if it has any."""
    if isinstance(frame.index, pd.PeriodIndex):
        return frame.to_timestamp()
    if frame.index.inferred_type == "date":
        return frame.set_axis(pd.DatetimeIndex(frame.index))
    dates = frame.select_dtypes(["datetime", "datetimetz"]).columns
    if len(dates) == 1 and not isinstance(frame.index, pd.DatetimeIndex):
        return frame.set_index(dates[0])
    return frame


def as_series(data: Any, argument: str, column: Hashable | None = None) -> pd.Series:
    """Return the one numeric column of `data`, or `column`, as floats indexed by time."""
    frame = by_time(as_pandas(data))
    if frame.index.nlevels > 1:
        raise ValueError(
            f"{argument} must be one series, but is indexed by {list(frame.index.names)}. "
            "Select one with .loc[name]."
        )
    if frame.index.inferred_type == "string":
        raise ValueError(
            f"{argument} must be indexed by times or numbers, got text such as "
            f"{frame.index[0]!r}. Convert it with pandas.to_datetime."
        )
    numeric = frame.select_dtypes(["number", "bool"]).columns.tolist()
    if frame.empty or (len(numeric) != 1 if column is None else column not in numeric):
        wanted = "one numeric column" if column is None else f"the numeric column {column!r}"
        raise ValueError(
            f"{argument} must have rows and {wanted}, got {len(frame)} rows and the numeric "
            f"columns {numeric}. Select one, or name it with column= in plot_forecast."
        )
    return frame[numeric[0] if column is None else column].astype(float)


def after(earlier: pd.Series, later: Timed) -> Timed:
    """Number the rows of `later` on from `earlier`, if neither has times."""
    if _untimed(later) and pd.api.types.is_integer_dtype(earlier.index):
        return later.set_axis(later.index + earlier.index.max() + 1)
    if isinstance(earlier.index, pd.DatetimeIndex) != isinstance(later.index, pd.DatetimeIndex):
        raise ValueError(
            f"Both parts must have dates, or neither, got {earlier.index.dtype} and "
            f"{later.index.dtype} as their times. Give them the same kind of index."
        )
    return later


def alongside(actual: pd.Series, data: Any, argument: str) -> pd.Series:
    """Read a series that takes the times of `actual` unless it has its own."""
    series = as_series(data, argument)
    if not _untimed(series):
        return series
    if len(series) != len(actual):
        raise ValueError(
            f"{argument} must have one value for each of the {len(actual):,} actual ones, got "
            f"{len(series):,}. Cut both to the same rows, or index it by time."
        )
    return series.set_axis(actual.index)


def _untimed(data: pd.Series | pd.DataFrame) -> bool:
    """Whether the index is only the row numbers that an array gets."""
    return data.index.name is None and data.index.equals(pd.RangeIndex(len(data)))
