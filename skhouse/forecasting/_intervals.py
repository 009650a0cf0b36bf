"""Conformal intervals, for each step and series, from the errors of a backtest."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from narwhals.dependencies import is_into_dataframe

from skhouse._data import as_table, column_labels, read_numbers
from skhouse.series._labels import Labels, Source, match_series, read_series

_COLUMNS = ["actual", "predicted", "step"]


def check_level(level: Any) -> None:
    """Refuse a level that is no probability."""
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level must be between 0 and 1, but got {level!r}. For 90%, pass 0.9.")


def half_widths(
    calibration: Any, names: np.ndarray, n_groups: int, steps: int, level: float
) -> np.ndarray:
    """How far the band reaches either side, as shape (steps, n_series), for sorted `names`."""
    series, step, errors = _read_errors(calibration, names, n_groups)
    if lacking := np.setdiff1d(np.arange(1, min(steps, len(step) + 1) + 1), step).tolist():
        raise ValueError(
            f"calibration needs errors for steps 1 to {steps}, but it has too few steps: none for "
            f"step {lacking[0]}. Errors grow with the step, so use backtest(..., steps={steps})."
        )
    used = (step >= 1) & (step <= steps) & (series >= 0)
    cells, errors = (step[used] - 1) * len(names) + series[used], errors[used]
    counts = np.bincount(cells, minlength=steps * len(names))
    # One more than the count: the error to come is ranked among the others too.
    ranks = np.ceil((counts + 1) * level - 1e-9).astype(int).clip(1)
    if (short := ranks > counts).any():
        cell = int(short.argmax())
        of_series = f" of series {str(names[cell % len(names)])!r}" if n_groups else ""
        raise ValueError(
            f"A {level:.4g} interval needs {int(np.ceil(level / (1 - level) - 1e-9))} errors for "
            f"each step and series, but calibration has {counts[cell]} for step "
            f"{cell // len(names) + 1}{of_series}. Backtest on more rows or with stride=1, or "
            "lower level."
        )
    in_order = errors[np.lexsort((errors, cells))]
    return in_order[counts.cumsum() - counts + ranks - 1].reshape(steps, len(names))


def _read_errors(
    calibration: Any, names: np.ndarray, n_groups: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    columns = column_labels(calibration) if is_into_dataframe(calibration) else []
    if not set(_COLUMNS) <= set(columns):
        raise ValueError(
            f"calibration must be a frame with the columns {_COLUMNS}, but got a "
            f"{type(calibration).__name__} with {columns}. Pass the result of backtest(steps=...)."
        )
    positions = [columns.index(name) for name in _COLUMNS]
    values = read_numbers(as_table(calibration), positions, "Pass what backtest returned.")
    indexed = isinstance(calibration, pd.DataFrame) and calibration.index.nlevels > n_groups
    group: list[Source] = [("index" if indexed else "column", i) for i in range(n_groups)]
    series, found = read_series(calibration, Labels(None, group))
    if (unknown := match_series(names, found) < 0).any():
        raise ValueError(
            f"calibration needs errors for every series, but {str(names[unknown][0])!r} is an "
            "unknown series to it. Backtest on data that has it, or drop it from history."
        )
    complete = ~np.isnan(values).any(axis=1)
    actual, predicted, step = values[complete].T
    series = match_series(found, names)[series[complete]]
    return series, step.astype(int), np.abs(actual - predicted)
