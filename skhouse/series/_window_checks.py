"""The windower's refusals of its arguments and of rows that would give misleading windows."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from skhouse.series._labels import first_out_of_order
from skhouse.series._windows import Line, Rows, extreme_by_series


def check_count(value: Any, name: str, fix: str = "") -> None:
    """Refuse anything but a positive integer."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise ValueError(
            f"{name} must be an integer of at least 1, but got {value!r}. {fix}".strip()
        )


def check_time_order(times: pd.Index) -> None:
    """Refuse training rows that a splitter would cut anywhere but between past and future."""
    if row := first_out_of_order(times):
        raise ValueError(
            f"Rows must be in time order at fit, across all series, but row {row} ({times[row]}) "
            f"follows {times[row - 1]}: a split by position would train on the future. Sort X and "
            "y by time (sort_index or sort_values), and do not shuffle: use TimeSeriesSplit."
        )


def repeated_time(time: Any, series: str, step: str) -> ValueError:
    """The error for two rows of one series on the same step."""
    where = f" in series {series!r}" if series else ""
    return ValueError(
        f"A series can have one row for each time, but {time} is repeated{where} (the step is "
        f"{step}). If X holds several series, name their column with group=; otherwise merge the "
        "repeats with X.groupby(time).mean(), which also mends local times at a clock change."
    )


def check_recent_past(
    batch: Rows, line: Line, has_value: np.ndarray, horizon: int, step: str
) -> None:
    """Refuse a batch most of whose rows have no value at their newest lag.

    `line` places the history and then the batch; `has_value` is true for each row of the batch
    that has one.
    """
    n_rows = len(has_value)
    n_found = np.count_nonzero(has_value)
    if 2 * n_found >= n_rows:
        return
    first = extreme_by_series(batch.steps, batch.series, np.minimum)[batch.series]
    is_row = line.spread(np.ones(len(line.slots), dtype=bool), False)
    judged = (batch.steps - horizon >= first) | is_row[line.slots[-n_rows:] - horizon]
    if n_found == 0 or 2 * n_found < np.count_nonzero(judged):
        raise ValueError(
            f"Rows need a recent past, but {n_rows - n_found} of these {n_rows} sample(s) have no "
            f"value {horizon} step(s) earlier (the step is {step}), in X or in the rows kept from "
            "fit. Split with TimeSeriesSplit, not at random; add the recent rows to X; or use "
            "skhouse.forecast to predict beyond the data."
        )


def check_row_numbers(times: pd.Index, step: int) -> None:
    """Refuse an index that was numbered afresh, when the fitted one went in larger steps."""
    if step > 1 and len(times) > 1 and np.median(np.diff(times)) == 1:
        raise ValueError(
            f"The integer index went in steps of {step} at fit, but this one goes in steps of 1. "
            "Keep the original index, or refit with time=False to go by row order."
        )
