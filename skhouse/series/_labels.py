"""Find and read the columns or index levels that say when a row is, and of which series."""

from itertools import product
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pandas as pd

from skhouse._data import (
    as_list,
    column_labels,
    find_column,
    get_column,
    is_date_text,
    read_date_text,
)

# ("column", position) or ("index", level).
Source = tuple[str, Any]


class Labels(NamedTuple):
    """Where a table keeps its times (None for row order) and its series."""

    time: Source | None
    group: list[Source]
    # Of the day, month and year, where times are text.
    date_order: str | None = None

    def columns(self) -> list[int]:
        """The positions of the columns that hold labels."""
        return [key for where, key in filter(None, [self.time, *self.group]) if where == "column"]


def find_labels(X: Any, time: Any, group: Any) -> Labels:
    """Settle the `time` and `group` arguments of a windower on a table."""
    groups = [_find_source(X, name, "group") for name in as_list(group)]
    if time is False:
        return Labels(None, groups)
    source = _guess_time(X, groups) if time is None else _find_source(X, time, "time")
    if source in groups:
        raise ValueError(f"time and group must differ, but both have {time!r}. Name two columns.")
    return Labels(source, groups)


def settle_times(X: Any, labels: Labels, series: np.ndarray) -> tuple[Labels, pd.Index]:
    """The times of training rows, and labels that read dates in text in the same way later."""
    if labels.time is not None and _holds_date_text(label := read_label(X, labels.time)):
        labels = labels._replace(date_order=read_date_text(label, label_name(X, labels.time))[1])
    return labels, read_times(X, labels, series)


def _find_source(X: Any, name: Any, argument: str) -> Source:
    if isinstance(X, pd.DataFrame) and name in X.index.names and name not in column_labels(X):
        return "index", X.index.names.index(name)
    return "column", find_column(X, name, argument)


def _guess_time(X: Any, groups: list[Source]) -> Source | None:
    n_levels = X.index.nlevels if isinstance(X, pd.DataFrame) else 0
    levels: list[Source] = [("index", i) for i in range(n_levels) if ("index", i) not in groups]
    columns: list[Source] = [
        ("column", i) for i in range(X.shape[1]) if ("column", i) not in groups
    ]
    if isinstance(X, np.ndarray) and X.dtype != object:
        return None
    head = X[:100] if not isinstance(X, pd.DataFrame) else X.iloc[:100]
    samples = {source: read_label(head, source).dropna() for source in levels + columns}
    for is_dated, sources in product((_holds_dates, _holds_date_text), (levels, columns)):
        dated = [source for source in sources if is_dated(samples[source])]
        if len(dated) > 1:
            raise ValueError(
                f"One column must be the time, but {[label_name(X, s) for s in dated]} all hold "
                f"dates. Choose with time={label_name(X, dated[0])!r}."
            )
        if dated:
            return dated[0]
    if len(levels) > 1:
        raise ValueError(
            f"One level of the index must be the time, but none of {list(X.index.names)} holds "
            "dates. Name it with time= and the others with group=, or pass time=False."
        )
    if not levels:
        return None
    if (kind := samples[levels[0]].dtype.kind) not in "iu":
        if kind in "fm":
            _require_even_spacing(read_label(X, levels[0]))
        return None
    if groups and numbers_rows(X, levels[0]) and X.index.is_unique:
        # Numbers that run across all series are no times of any of them.
        _require_ordered_index(X.index)
        return None
    return levels[0]


def numbers_rows(X: Any, source: Source | None) -> bool:
    """Whether the time is an unnamed integer index, which may be no more than row numbers."""
    return source == ("index", 0) and X.index.name is None and X.index.dtype.kind in "iu"


def _require_even_spacing(index: pd.Index) -> None:
    """Refuse floats or durations whose gaps row order would close."""
    gaps = np.diff(index.unique().to_numpy()).astype(np.float64)
    if len(gaps) and not np.allclose(gaps, abs(gaps[0]), rtol=0.05, atol=0):
        raise ValueError(
            f"An index of {index.dtype} must rise evenly to stand for row order, but this one does "
            "not. Convert it to dates or integers, or pass time=False to go by row order anyway."
        )


def _require_ordered_index(index: pd.Index) -> None:
    """It may be the time of shuffled rows, or left over from before the rows were sorted."""
    if not index.is_monotonic_increasing:
        row = int(np.argmax(index[1:] < index[:-1])) + 1
        raise ValueError(
            f"An integer index serves as the time, so it must be in order, but {index[row]} "
            f"follows {index[row - 1]}. Sort with X.sort_index() and split without shuffling "
            "(TimeSeriesSplit); if the rows are in time order, use X.reset_index(drop=True)."
        )


def label_name(X: Any, source: Source) -> Any:
    """The name of a column or an index level."""
    where, key = source
    return column_labels(X)[key] if where == "column" else X.index.names[key]


def read_label(X: Any, source: Source) -> pd.Index:
    """A column or an index level of any kind of table."""
    where, key = source
    if where == "index":
        if not isinstance(X, pd.DataFrame) or key >= X.index.nlevels:
            raise ValueError(
                f"X needs the index that gave its times or series at fit, but this "
                f"{type(X).__name__} lacks it. Pass a pandas frame indexed like the training data."
            )
        if (n_levels := X.index.nlevels) == 1:
            return X.index
        # Without the names, since pandas takes an integer name before a position.
        return X.index.set_names([None] * n_levels).get_level_values(key)
    column = get_column(X, key)
    if not isinstance(column, nw.Series):
        return pd.Index(column.astype(float) if column.dtype == np.float16 else column)
    if zone := getattr(column.dtype, "time_zone", None):
        utc = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return pd.DatetimeIndex(utc.to_numpy(), tz="UTC").tz_convert(zone)
    values = column.to_numpy()
    if values.ndim > 1:  # Structs and fixed-size lists.
        values = np.fromiter(column, dtype=object)
    return pd.Index(values, dtype=object if values.dtype == object else None)


def _as_dates(label: pd.Index) -> pd.DatetimeIndex | None:
    if isinstance(label, pd.DatetimeIndex):
        return label
    if isinstance(label, pd.PeriodIndex):
        return label.to_timestamp()
    if isinstance(label, pd.CategoricalIndex):
        return _as_dates(label.astype(label.categories.dtype)) if not label.hasnans else None
    if label.dtype.kind == "M" or label.inferred_type in ("date", "datetime"):
        return pd.DatetimeIndex(label)
    return None


def _holds_dates(label: pd.Index) -> bool:
    return _as_dates(label) is not None


def _holds_date_text(label: pd.Index) -> bool:
    if label.dtype.kind in "biufcmM":
        return False
    sample = label[:100].dropna().tolist()
    return bool(sample) and isinstance(sample[0], str) and is_date_text(sample)


def _not_times(X: Any, source: Source, label: pd.Index) -> ValueError:
    name = "the index" if source[0] == "index" else f"column {label_name(X, source)!r}"
    found = f"the text {label[0]!r}" if isinstance(label[0], str) else f"{label.dtype} values"
    return ValueError(
        f"Times must be dates or whole numbers, but {name} holds {found}. Convert it with "
        "pd.to_datetime (or read_csv's parse_dates), or pass time=False to go by row order."
    )


def read_times(X: Any, labels: Labels, series: np.ndarray) -> pd.Index:
    """Each row's time, as dates or int64. In row order it is the row's number in its series."""
    source = labels.time
    if source is None:
        if labels.group:
            return pd.Index(pd.Series(series).groupby(series).cumcount())
        return pd.RangeIndex(len(X))
    label = read_label(X, source)
    if _holds_date_text(label):
        label = read_date_text(label, label_name(X, source), labels.date_order)[0]
    if label.hasnans:
        raise ValueError(
            f"Every row needs a time, but row {np.argmax(label.isna())} has none. Drop such rows."
        )
    if (dates := _as_dates(label)) is not None:
        return dates
    if not labels.group and numbers_rows(X, source):
        _require_ordered_index(label)
    numbers = label.infer_objects()
    if numbers.dtype.kind in "iuf" and (np.abs(values := numbers.to_numpy()) < 2.0**63).all():
        whole = values.astype(np.int64, copy=False)
        if values.dtype.kind != "f" or (whole == values).all():
            return pd.Index(whole, copy=False)
    raise _not_times(X, source, label)


def read_series(X: Any, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """Each row's series as a position among the series' sorted names, and those names."""
    codes, names = np.zeros(len(X), dtype=np.int32), np.array([""])
    for place, source in enumerate(labels.group):
        part, values = read_label(X, source).factorize()
        if part.min() < 0:
            raise ValueError(
                f"Every row needs a series, but {label_name(X, source)!r} is missing in row "
                f"{np.argmax(part < 0)}. Fill it in, or drop such rows."
            )
        # A series keeps its name when its integer id arrives as a float.
        cells = values.tolist()
        if values.inferred_type not in ("string", "integer"):
            cells = [int(v) if isinstance(v, float) and v.is_integer() else v for v in cells]
        texts = np.array(list(map(str, cells)))
        if place == 0:
            codes, names = part, texts
        else:
            codes, pairs = pd.factorize(codes * len(texts) + part)
            quoted = np.strings.replace(texts, "/", "//")
            names = names[pairs // len(texts)] + " / " + quoted[pairs % len(texts)]
    if labels.group:
        names, ranks = np.unique(names, return_inverse=True)
        codes = ranks.astype(np.int32).take(codes)
    return codes, names


def match_series(names: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The position of each name among sorted names, or -1."""
    places = among.searchsorted(names)
    return np.where(among.take(places, mode="clip") == names, places, -1)


def of_series(name: Any) -> str:
    """The words that name a series in a message, if there are several."""
    return f" in series {str(name)!r}" if name else ""
