"""Statistics of the values in a window. Missing values are left out."""

from collections.abc import Callable

import numpy as np


def _count(values: np.ndarray) -> np.ndarray:
    return np.count_nonzero(~np.isnan(values), axis=-1)


def _mean(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=-1) / _count(values)


def _sum(values: np.ndarray) -> np.ndarray:
    return np.where(_count(values) > 0, np.nansum(values, axis=-1), np.nan)


def _std(values: np.ndarray) -> np.ndarray:
    return np.sqrt(_sum((values - _mean(values)[..., None]) ** 2) / (_count(values) - 1))


def _median(values: np.ndarray) -> np.ndarray:
    count = _count(values)[..., None]
    middle = np.concatenate([(count - 1) // 2, count // 2], axis=-1)
    return np.take_along_axis(np.sort(values), middle, axis=-1).mean(axis=-1)  # NaN sorts last.


# NumPy's own warn on an empty window, and most are several times slower.
STATISTICS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": _mean,
    "sum": _sum,
    "std": _std,
    "median": _median,
    "min": lambda values: np.fmin.reduce(values, axis=-1),
    "max": lambda values: np.fmax.reduce(values, axis=-1),
}


def rolling_statistic(windows: np.ndarray, name: str) -> np.ndarray:
    """One statistic of shape (n, n_channels), from windows of shape (n, n_steps, n_channels)."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return STATISTICS[name](np.ascontiguousarray(windows.swapaxes(1, 2)))
