"""Take the values that a forecast needs from the `future` that the user gave."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from skhouse._data import as_table, column_labels, get_column, take_rows, with_column
from skhouse.forecasting._observed import Observed
from skhouse.forecasting._recursion import Future
from skhouse.series._labels import (
    Labels,
    Source,
    find_labels,
    label_name,
    match_series,
    read_label,
    read_series,
    read_times,
)
from skhouse.series._time_axis import TimeAxis


def supply(
    future: Future, given: Any, needed: dict[int, int], observed: Observed, axis: TimeAxis
) -> Future:
    """Fill the columns that are `needed`, each for its number of steps, from the `given` table."""
    names = column_labels(observed.X)
    given = None if given is None else as_table(given)
    offered = [] if given is None else column_labels(given)
    if missing := [names[column] for column in needed if names[column] not in offered]:
        raise ValueError(
            f"The forecast needs future values of {missing}, but future does not have them. Pass "
            "them in future=, under their times; or refit without them (the windower's columns=), "
            "or with a horizon that covers the steps."
        )
    if not needed:
        return future
    if isinstance(given, np.ndarray) and offered != names:
        raise ValueError(
            f"An array given as future needs history's {len(names)} columns, but it has "
            f"{len(offered)}. Put NaN in the target's."
        )
    n_series = len(observed.batch.names)
    series, series_names = read_series(take_rows(future.X, slice(n_series)), observed.labels)
    series = np.resize(series, len(future.steps))
    rows = _find_rows(future, series, series_names, given, observed, axis)
    X = future.X
    for column, count in needed.items():
        position, used = offered.index(names[column]), rows[: count * n_series]
        lacking = (used < 0) | read_label(given, ("column", position)).isna()[used]
        if lacking.any():
            row = lacking.argmax(keepdims=True)
            zone = getattr(observed.batch.times, "tz", None)
            time = axis.times(future.steps[row], future.phase[row], zone)[0]
            name = str(series_names[series[row[0]]])
            raise ValueError(
                f"The forecast needs {names[column]!r} for {count} step(s), but future has no "
                f"value at {time}{f' for series {name!r}' if name else ''}. Add it, or ask for "
                "fewer steps."
            )
        # No window reaches the rest, so any real value will do there.
        values = get_column(take_rows(given, np.resize(used, len(rows))), position)
        if type(given) is not type(X):
            values = values.to_numpy() if isinstance(values, nw.Series) else np.asarray(values)
        X = with_column(X, column, values)
    return future._replace(X=X)


def _find_rows(
    future: Future,
    series: np.ndarray,
    series_names: np.ndarray,
    given: Any,
    observed: Observed,
    axis: TimeAxis,
) -> np.ndarray:
    """The row of `given` for each row of `future`, or -1."""
    labels = _labels_in(given, observed)
    given_series, given_names = read_series(given, labels)
    times = read_times(given, labels, given_series)
    if labels.time is None:  # Row 0 of each series is its step 1.
        steps = np.arange(len(series)) // len(series_names)
        offered, asked = [times.to_numpy()], [steps]
    else:
        offered, asked = list(axis.locate(times)), [future.steps, future.phase]
    if labels.group:
        places = match_series(given_names, series_names)
        if (places < 0).any():
            raise ValueError(
                f"Each series in future needs a history, but {str(given_names[places.argmin()])!r} "
                "is an unknown series. Add its rows to history, or drop it from future."
            )
        offered, asked = [*offered, places[given_series]], [*asked, series]
    index = pd.MultiIndex.from_arrays(offered)
    if index.has_duplicates:
        raise ValueError(
            f"future can have one row for each time and series, but {times[index.duplicated()][0]} "
            "is repeated. Drop the repeats, or add the group column that tells them apart."
        )
    return index.get_indexer(pd.MultiIndex.from_arrays(asked))


def _labels_in(given: Any, observed: Observed) -> Labels:
    """Find history's labels in `given` by name. Without a group, its rows serve every series."""
    present = column_labels(given) + list(given.index.names if hasattr(given, "index") else [])

    def name_of(source: Source) -> Any:
        name = label_name(observed.X, source)
        return name if name is not None and name in present else None

    group = [name_of(source) for source in observed.labels.group]
    if None in group and any(name is not None for name in group):
        raise ValueError(
            f"future needs all of the group columns or none, but it has only "
            f"{[name for name in group if name is not None]}. Add the others."
        )
    time = False if observed.labels.time is None else name_of(observed.labels.time)
    labels = find_labels(given, time, None if None in group else group)
    dated = isinstance(observed.batch.times, pd.DatetimeIndex)
    if time is None and (
        labels.time is None or (dated and read_label(given, labels.time).dtype.kind in "iu")
    ):
        raise ValueError(
            "future needs times like those of history, but it has none. Give it the same time "
            f"column or index, going on from {observed.batch.times.max()}."
        )
    return labels
