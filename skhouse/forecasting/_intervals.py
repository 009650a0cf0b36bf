"""Conformal intervals, for each step and series, from the errors of a backtest."""

from typing import Any

import numpy as np

from skhouse._levels import errors_needed
from skhouse.forecasting._calibration import Errors
from skhouse.forecasting._serving import Problem

_ENOUGH_ERRORS = 30
# The gain in log likelihood from which errors count as proportional to the prediction.
_CLEARLY_BETTER = 3
# How far errors must depart from steady growth with the step to show that they follow the season.
_UNSTEADY = 1.5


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
    """Whether each series' errors grow with its level, judged by their Laplace likelihood."""

    def total(values: Any) -> np.ndarray:
        return np.bincount(errors.series, values, minlength=len(predicted))

    with np.errstate(divide="ignore", invalid="ignore"):  # NaN where the level is not positive.
        gain = np.log(total(sizes) / total(sizes / errors.predicted))
        gain -= total(np.log(errors.predicted)) / total(None)
    # The errors from one origin count as one.
    return (gain * total(None) / predicted.shape[1] > _CLEARLY_BETTER) & (predicted > 0).all(axis=1)


def _half_widths(errors: Errors, sizes: np.ndarray, shape: Any, level: float) -> np.ndarray:
    """Errors depend on the hour, so those count most whose origins had the forecast's own."""
    (n_series, steps), season = shape, errors.season
    cells = errors.series * steps + errors.step - 1
    distance = np.minimum(errors.offset, season - errors.offset)
    counts = np.bincount(cells, minlength=n_series * steps)
    enough = counts.clip(max=max(_ENOUGH_ERRORS, errors_needed(level)))
    near = distance <= _ranked(distance, cells, enough)[cells]
    widths = _quantiles(sizes[near], cells[near], n_series * steps, level).reshape(shape)
    elsewhere = np.bincount(errors.series, distance == 0, minlength=n_series) == 0
    if not (elsewhere.any() and _follows_season(errors, sizes)):
        return widths
    # No origin had that hour, but other steps fell on the hours of these.
    hours = errors.series * season + (errors.offset + errors.step) % season
    by_hour = _quantiles(sizes, hours, n_series * season, level).reshape(n_series, season)
    by_hour = by_hour[:, np.arange(1, steps + 1) % season]
    return np.where(elsewhere[:, None], np.fmax(widths, by_hour), widths)


def _follows_season(errors: Errors, sizes: np.ndarray) -> bool:
    """Whether errors fall from step to step, or rise faster than the step itself."""
    totals = np.bincount(errors.series, sizes)[errors.series]
    shares = np.divide(sizes, totals, out=np.zeros_like(sizes), where=totals > 0)
    by_step = np.bincount(errors.step, shares)[1:] / np.bincount(errors.step)[1:].clip(1)
    per_step = by_step / np.arange(1, len(by_step) + 1)
    falls = np.maximum.accumulate(by_step) > _UNSTEADY * by_step
    return bool((falls | (per_step > _UNSTEADY * np.minimum.accumulate(per_step))).any())


def _quantiles(values: np.ndarray, cells: np.ndarray, n_cells: int, level: float) -> np.ndarray:
    # One more than the count: the error to come is ranked among the others too.
    ranks = np.ceil((np.bincount(cells, minlength=n_cells) + 1) * level - 1e-9)
    return _ranked(values, cells, ranks.astype(int).clip(1))


def _ranked(values: np.ndarray, cells: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The value of the given rank, from 1, in each cell; NaN where the cell has too few."""
    counts = np.bincount(cells, minlength=len(ranks))
    found = values[np.lexsort((values, cells))].take(
        counts.cumsum() - counts + ranks - 1, mode="clip"
    )
    return np.where(ranks <= counts, found, np.nan)
