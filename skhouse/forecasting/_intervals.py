"""Conformal intervals, for each step and series, from the errors of a backtest."""

from typing import Any

import numpy as np
import pandas as pd

from skhouse._levels import errors_needed
from skhouse.forecasting._calibration import Errors
from skhouse.forecasting._serving import Problem

_ENOUGH_ERRORS = 10
_LEVEL_SPREAD = 0.1
_SEASONAL_SHARE = 0.1


def too_few_errors(errors: Errors, names: list[str], steps: int, level: float) -> Problem:
    """The series that have too few errors at some step for an interval of this level."""
    counts = np.bincount(errors.series * steps + errors.step - 1, minlength=len(names) * steps)
    counts = counts.reshape(len(names), steps)

    def explain(series: int) -> str:
        named = f" of series {names[series]!r}" if names[series] else ""
        return (
            f"A {level:.4g} interval needs {errors_needed(level)} errors for each step and series, "
            f"but calibration has {counts[series].min()} for step {counts[series].argmin() + 1}"
            f"{named}. Backtest on more rows or with stride=1, or lower level."
        )

    return Problem(counts.min(axis=1) < errors_needed(level), explain)


def conformal_bounds(errors: Errors, predicted: np.ndarray, levels: list[float]) -> np.ndarray:
    """The lower and then the upper bounds of each level, around predictions (n_series, steps)."""
    sizes = np.abs(errors.actual - errors.predicted)
    relative = _is_proportional(errors, sizes, predicted)
    sizes /= np.where(relative[errors.series], errors.predicted, 1)
    widths = np.array([_half_widths(errors, sizes, predicted.shape, level) for level in levels])
    widths *= np.where(relative[:, None], predicted, 1)
    return np.concatenate([predicted - widths, predicted + widths])


def _is_proportional(errors: Errors, sizes: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Whether to take a series' errors as shares of its level.

    That is the usual case where a positive level varies, so only their likelihood can rule it out.
    """
    counts = np.bincount(errors.series, minlength=len(predicted))

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(errors.series, values, len(predicted)) / counts

    with np.errstate(divide="ignore", invalid="ignore"):  # NaN where the level is not positive.
        logs = np.log(errors.predicted)
        varies = mean(logs**2) - mean(logs) ** 2 > _LEVEL_SPREAD**2
        # Of a Laplace distribution, with the errors from one origin counting as one.
        gain = np.log(mean(sizes) / mean(sizes / errors.predicted)) - mean(logs)
        gain *= counts / predicted.shape[1]
    return varies & (gain > -1) & (predicted > 0).all(axis=1)


def _half_widths(errors: Errors, sizes: np.ndarray, shape: Any, level: float) -> np.ndarray:
    """In a seasonal series errors depend on the hour, so origins at the forecast's own count."""
    (n_series, steps), season = shape, errors.season
    cells = errors.series * steps + errors.step - 1
    hours = errors.series * season + (errors.offset + errors.step) % season
    enough = max(_ENOUGH_ERRORS, errors_needed(level))
    counts = np.bincount(cells[errors.offset == 0], minlength=n_series * steps).reshape(shape)
    has_own = counts.min(axis=1) >= enough
    # Not the errors themselves: from one origin hour, their growth with the step looks seasonal.
    is_seasonal = _follows_hour(errors.actual, errors, hours, n_series)
    is_seasonal = is_seasonal | _follows_hour(errors.change, errors, hours, n_series)
    used = (errors.offset == 0) | ~(is_seasonal & has_own)[errors.series]
    widths = _quantiles(sizes[used], cells[used], n_series * steps, level).reshape(shape)
    # Without such origins, other steps still fell on the same hours.
    by_hour = _quantiles(sizes, hours, n_series * season, level).reshape(n_series, season)
    by_hour = by_hour[:, np.arange(1, steps + 1) % season]
    is_elsewhere = ~has_own & (np.bincount(errors.series, errors.offset, n_series) > 0)
    return np.maximum(widths, np.nan_to_num(by_hour) * (is_seasonal & is_elsewhere)[:, None])


def _follows_hour(
    values: np.ndarray, errors: Errors, hours: np.ndarray, n_series: int
) -> np.ndarray:
    """For each series, whether the hour explains a clear share of the variance of `values`."""
    by_hour, by_series = (pd.Series(values).groupby(key) for key in (hours, errors.series))
    variances = by_hour.var()
    within = variances.groupby(variances.index // errors.season).mean()
    by_chance = 3 * np.sqrt(2 * errors.season) / by_series.count()
    is_seasonal = within < (1 - _SEASONAL_SHARE - by_chance) * by_series.var()
    return is_seasonal.reindex(range(n_series), fill_value=False).to_numpy()


def _quantiles(values: np.ndarray, cells: np.ndarray, n_cells: int, level: float) -> np.ndarray:
    """The conformal quantile of each cell's values; NaN where it has too few."""
    counts = np.bincount(cells, minlength=n_cells)
    # One more than the count: the error to come is ranked among the others too.
    ranks = np.ceil((counts + 1) * level - 1e-9).astype(int).clip(1)
    in_order = values[np.lexsort((values, cells))]
    found = in_order.take(counts.cumsum() - counts + ranks - 1, mode="clip")
    return np.where(ranks <= counts, found, np.nan)
