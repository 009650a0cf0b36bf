"""The Theta method (Assimakopoulos and Nikolopoulos, 2000), on many windows at once.

It is exponential smoothing plus half of the linear trend, on seasonally adjusted values. It learns
from nothing but its own window, so its errors differ from those of a model of all series.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skhouse.series import mean_of_seen

_SMOOTHING = np.array([0.01, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1])[:, None]


def theta(past: np.ndarray, season: int, steps: int) -> np.ndarray:
    """The next `steps` values of each row of `past`, which may hold NaN."""
    n_lags = past.shape[1]
    # Squares of the user's own units could overflow.
    unit = np.nan_to_num(mean_of_seen(np.abs(past))) + 1e-300
    past, is_positive = past / unit, ~(past <= 0).any(1, keepdims=True)
    phases = np.arange(-n_lags, steps) % season
    indices = _seasonal_indices(past, season, is_positive)[:, phases]
    factors, terms = np.maximum(1 + indices * is_positive, 0.01), indices * ~is_positive
    adjusted = (past - terms[:, :n_lags]) / factors[:, :n_lags]
    times = np.where(np.isnan(past), np.nan, np.arange(n_lags))
    times -= mean_of_seen(times)
    drift = mean_of_seen(times * adjusted) / np.maximum(mean_of_seen(times**2), 1e-9) / 2
    level = _smoothed(adjusted - drift * np.arange(1 - n_lags, 1))
    ahead = level + drift * np.arange(1, steps + 1)
    return unit * (ahead * factors[:, n_lags:] + terms[:, n_lags:])


def _seasonal_indices(past: np.ndarray, season: int, is_positive: np.ndarray) -> np.ndarray:
    """Each phase's departure from a centred moving average, shrunk as far as it is noise."""
    n_windows, n_lags = past.shape
    if season == 1 or n_lags <= 2 * season:
        return np.zeros((n_windows, season))
    kernel, half = np.ones(season + 1 - season % 2), season // 2
    kernel[[0, -1]] = 1 if season % 2 else 0.5
    trend = sliding_window_view(past, len(kernel), axis=1) @ kernel / season
    departures = np.full((n_windows, n_lags + -n_lags % season), np.nan)
    found = (past[:, half:-half] - trend) / np.where(is_positive, trend, 1)
    departures[:, half - n_lags : -half] = found
    departures = departures.reshape(n_windows, -1, season)
    means, n_seen = mean_of_seen(departures), (~np.isnan(found)).sum(1, keepdims=True)
    squares = np.nansum((departures - means) ** 2, (1, 2))[:, None]
    indices = np.nan_to_num(means[:, 0] - mean_of_seen(means[:, 0]))
    noise = squares / np.maximum(n_seen - season, 1) * season / np.maximum(n_seen, 1)
    share = 1 - noise / np.maximum(indices.var(1, keepdims=True), 1e-30)
    return indices * share.clip(0) * (n_seen > season)


def _smoothed(values: np.ndarray) -> np.ndarray:
    """The last level, under the smoothing whose one-step errors were the least."""
    levels, errors = np.zeros((2, len(_SMOOTHING), len(values)))
    seen = ~np.isnan(values.T, order="C")
    for value, is_seen, count in zip(values.T, seen, seen.cumsum(0), strict=True):
        change = np.where(is_seen, value - levels, 0)
        errors += change**2 * (count > 1)
        levels += change * np.maximum(_SMOOTHING, 1 / np.maximum(count, 1))
    return levels[errors.argmin(0), np.arange(len(values)), None]
