"""Label rows with new times, and lay out results, in the user's kind of table."""

from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from skhouse._data import get_column, with_column
from skhouse.series._labels import Labels, Source, label_name, read_label


def with_times(X: Any, source: Source, times: pd.Index) -> Any:
    """A table like X with other times, of the type that its own have."""
    where, key = source
    if where == "column" and isinstance(column := get_column(X, key), nw.Series):
        return with_column(X, key, _like_series(times, column))
    times = _like_index(times, read_label(X, source))
    if where == "column":
        return with_column(X, key, np.array(times) if isinstance(X, np.ndarray) else times.array)
    levels = [read_label(X, ("index", level)) for level in range(X.index.nlevels)]
    levels[key] = times
    return X.set_axis(_make_index(levels, X.index.names))


def _like_index(times: pd.Index, like: pd.Index) -> pd.Index:
    if isinstance(like, pd.PeriodIndex):
        return times.to_period(like.freq)
    if isinstance(like, pd.DatetimeIndex):
        with suppress(ValueError):  # Nanoseconds end in the year 2262.
            if ((converted := times.as_unit(like.unit)) == times).all():
                return converted
    return pd.Index(times.date) if like.inferred_type == "date" and like.dtype == object else times


def _like_series(times: pd.Index, like: nw.Series) -> nw.Series:
    zone = getattr(like.dtype, "time_zone", None)
    values = (times.tz_convert(None) if zone else times).to_numpy()
    series = nw.new_series(like.name, values, backend=like.implementation)
    if zone:
        series = series.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    return series.cast(like.dtype) if like.dtype.is_temporal() else series


def _make_index(levels: list[Any], names: list[Any]) -> pd.Index:
    if len(levels) == 1:
        return pd.Index(levels[0]).rename(names[0])
    return pd.MultiIndex.from_arrays(levels, names=names)


def make_result(
    X: Any, labels: Labels, row_numbers: np.ndarray, columns: dict[str, np.ndarray], kind: str
) -> Any:
    """A frame of `columns` under the labels of X's rows, which are in time order, series by series.

    `row_numbers` stand in for times where X has none. `kind` says how the values were predicted.
    """
    sources = [*labels.group, *filter(None, [labels.time])]
    names = [label_name(X, source) for source in sources]
    if isinstance(X, np.ndarray | pd.DataFrame):
        levels = [read_label(X, source) for source in sources]
        if labels.time is None:
            levels, names = [*levels, row_numbers], [*names, "row"]
        result = pd.DataFrame(columns, index=_make_index(levels, names))
        if labels.group:
            result = result.sort_index(kind="stable")
        result.columns.name = result.attrs["kind"] = kind
        return result
    if labels.time is None:
        columns = {"row": row_numbers, **columns}
    if clash := set(names) & set(columns):
        raise ValueError(
            f"The result needs the column names {list(columns)}, but X's time or group is called "
            f"{clash.pop()!r}. Rename that column."
        )
    frame = nw.from_native(X)
    made = {name: frame[name] for name in names} | columns
    result = nw.from_dict(made, backend=frame.implementation)
    if labels.group:
        result = result.sort([*result.columns[: len(labels.group) + 1], *{"step"} & set(columns)])
    return result.to_native()
