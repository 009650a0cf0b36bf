"""Tell the step after a windower which rows are the latest, and which series each is of.

A pipeline hands on nothing but the table, and an array or a polars frame has no place for these.
So they are kept here for as long as the table lives. Those of a pandas frame go with its index,
which outlasts later steps.
"""

import weakref
from typing import Any

import numpy as np
import pandas as pd

from skhouse.series._rows import Rows

_NOTED: dict[int, tuple[weakref.ref[Any], np.ndarray, np.ndarray]] = {}


def note_rows(table: Any, X: Any, rows: Rows) -> None:
    """Note the steps and the series of the windows of X, unless they are one series in order."""
    owner = X.index if isinstance(X, pd.DataFrame) else table
    _NOTED.pop(key := id(owner), None)
    if rows.series.any() or (rows.steps[1:] < rows.steps[:-1]).any():
        _NOTED[key] = weakref.ref(owner, lambda _: _NOTED.pop(key, None)), rows.steps, rows.series


def times_and_series(table: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """For each window, an integer that sorts them by time, and a code for its series."""
    index = table.index if isinstance(table, pd.DataFrame) else None
    for owner, steps, series in reversed(list(_NOTED.values())):
        if owner() is table or (index is not None and index.is_(owner())):
            return steps, series
    levels = [] if index is None else map(index.get_level_values, range(index.nlevels))
    dated = (level for level in levels if isinstance(level, pd.DatetimeIndex | pd.PeriodIndex))
    return next((level.asi8 for level in dated), np.arange(n_rows)), np.zeros(n_rows, int)


def series_changes(y: np.ndarray, weights: np.ndarray, series: Any, order: Any) -> np.ndarray:
    """For each row and column of y, the mean change in its series; 0 unless there are several.

    `order` sorts the rows by time. Steps without a change are left out: in sparse demand, the
    series that happened to sell least would otherwise seem the smallest.
    """
    found = np.zeros(y.shape)
    if series.any():
        order = order[np.argsort(series[order], kind="stable")]
        codes, size = series[order[1:]], series.max() + 1
        for i, changes in enumerate(np.abs(np.diff(y[order], axis=0)).T):
            counted = weights[order[1:]] * (changes > 0) * (np.diff(series[order]) == 0)
            total, count = (np.bincount(codes, w, size) for w in (counted * changes, counted))
            found[:, i] = (total / np.maximum(count, 1e-300))[series]
    return found
