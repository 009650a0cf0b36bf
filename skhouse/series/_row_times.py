"""Tell the step after a windower which rows are the latest, for its hold-out.

A pipeline hands on nothing but the table, and an array or a polars frame has no place for times.
So they are kept here for as long as the table lives. Those of a pandas frame go with its index,
which outlasts later steps.
"""

import weakref
from typing import Any

import numpy as np
import pandas as pd

_NOTED: dict[int, tuple[weakref.ref[Any], np.ndarray]] = {}


def note_row_times(table: Any, X: Any, steps: np.ndarray) -> None:
    """Note the steps of the windows of X, unless its rows are in time order."""
    owner = X.index if isinstance(X, pd.DataFrame) else table
    _NOTED.pop(key := id(owner), None)
    if (steps[1:] < steps[:-1]).any():
        _NOTED[key] = weakref.ref(owner, lambda _: _NOTED.pop(key, None)), steps


def row_times(table: Any) -> np.ndarray | None:
    """Integers that sort a table of windows by time; None if its row order is all there is."""
    index = table.index if isinstance(table, pd.DataFrame) else None
    for owner, steps in reversed(list(_NOTED.values())):
        if owner() is table or (index is not None and index.is_(owner())):
            return steps
    levels = [] if index is None else map(index.get_level_values, range(index.nlevels))
    dated = (level for level in levels if isinstance(level, pd.DatetimeIndex | pd.PeriodIndex))
    return next((level.asi8 for level in dated), None)
