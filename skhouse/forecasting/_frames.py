"""Label rows with new times, and lay out results, in the user's kind of table."""

from contextlib import suppress
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from skhouse._data import get_column, take_rows, with_column
from skhouse.series import Labels, Source, label_name, read_label


def with_times(X: Any, source: Source, times: pd.Index) -> Any:
    """A table like X with other times, of the type that its own have."""
    (where, key), times = source, _like_times(times, X, source)
    if isinstance(times, nw.Series):
        return with_column(X, key, times)
    if where == "column":
        return with_column(X, key, np.array(times) if isinstance(X, np.ndarray) else times.array)
    levels = [read_label(X, ("index", level)) for level in range(X.index.nlevels)]
    levels[key] = times
    index = pd.MultiIndex.from_arrays(levels, names=X.index.names)
    return X.set_axis(index if len(levels) > 1 else times.rename(X.index.name))


def _like_times(times: pd.Index, X: Any, source: Source | None) -> Any:
    if source is None:
        return times
    if source[0] == "column" and isinstance(column := get_column(X, source[1]), nw.Series):
        return _like_series(times, column)
    return _like_index(times, read_label(X, source))


def _like_index(times: pd.Index, like: pd.Index) -> pd.Index:
    if isinstance(like, pd.PeriodIndex):
        return times.to_period(like.freq)
    if isinstance(like, pd.DatetimeIndex):
        with suppress(ValueError):  # Nanoseconds end in the year 2262.
            if ((converted := times.as_unit(like.unit)) == times).all():
                return converted
    return pd.Index(times.date) if like.inferred_type == "date" and like.dtype == object else times


def _like_series(times: pd.Index, like: nw.Series) -> nw.Series:
    # Text that gave offsets was read in UTC.
    zone = getattr(like.dtype, "time_zone", getattr(times, "tz", None) and "UTC")
    values = (times.tz_convert(None) if zone else times).to_numpy()
    if values.dtype == "M8[s]":  # Polars has no seconds.
        values = values.astype("M8[ms]")
    series = nw.new_series(like.name, values, backend=like.implementation)
    if zone:
        series = series.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    return series.cast(like.dtype) if like.dtype.is_temporal() else series


def make_result(
    X: Any, labels: Labels, rows: np.ndarray, times: pd.Index, columns: dict[str, Any], kind: str
) -> Any:
    """A frame of `columns`, labelled and sorted by the series of some rows of X and by `times`.

    Columns that are an index hold times. `kind` says how the values were predicted.
    """
    which, distinct = pd.factorize(rows)
    X = take_rows(X, distinct)
    names = [label_name(X, source) for source in labels.group]
    names.append("row" if labels.time is None else label_name(X, labels.time))
    keys = [read_label(X, source).factorize(sort=True) for source in labels.group]
    keys = [*((codes[which], values) for codes, values in keys), times.factorize(sort=True)]
    order = np.lexsort([codes for codes, _ in reversed(keys)])
    columns = {
        name: _like_times(values[order], X, labels.time)
        if isinstance(values, pd.Index)
        else values[order]
        for name, values in columns.items()
    }
    if not isinstance(X, np.ndarray | pd.DataFrame):
        frame = nw.from_native(take_rows(X, which[order]))
        leading = {name: frame[name] for name in names[:-1]}
        leading[names[-1]] = _like_times(times[order], X, labels.time)
        return _other_frame(leading, columns, frame.implementation)
    levels = [*(values for _, values in keys[:-1]), _like_times(keys[-1][1], X, labels.time)]
    codes = [codes[order] for codes, _ in keys]
    if labels.group:
        index = pd.MultiIndex(levels, codes, names=names, verify_integrity=False)
    else:
        index = levels[0][codes[0]].rename(names[0])
    result = pd.DataFrame(columns, index=index)
    result.columns.name = result.attrs["kind"] = kind
    return result


def _other_frame(leading: dict[str, Any], columns: dict[str, Any], backend: Any) -> Any:
    if clash := set(leading) & set(columns):
        raise ValueError(
            f"The result needs the column names {list(columns)}, but X's time or group is called "
            f"{clash.pop()!r}. Rename that column."
        )
    made = leading | columns
    arrays = {name: v.to_numpy() if isinstance(v, pd.Index) else v for name, v in made.items()}
    return nw.from_dict(arrays, backend=backend).to_native()
