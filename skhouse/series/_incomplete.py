"""Windows that lack some of their values, as a model meets them."""

import numpy as np

# Filled windows blur what is learned, so they are left out if this share of rows is complete.
_ENOUGH_COMPLETE = 0.6


def fill_gaps(windows: np.ndarray) -> np.ndarray:
    """Fill NaN along axis 1 with the nearest older value, else the nearest newer, if any."""
    if not (missing := np.isnan(windows)).any():
        return windows
    steps = np.arange(windows.shape[1]).reshape(-1, *[1] * (windows.ndim - 2))
    source = np.maximum.accumulate(np.where(missing, -1, steps), axis=1)
    return np.take_along_axis(windows, np.where(source < 0, missing.argmin(1)[:, None], source), 1)


def mean_of_seen(values: np.ndarray) -> np.ndarray:
    """Along axis 1, which stays. NaN where there is no value, without NumPy's warning."""
    seen = ~np.isnan(values)
    counts = seen.sum(1, keepdims=True)
    return values.sum(1, keepdims=True, where=seen) / np.where(counts, counts, np.nan)


def complete_enough(n_missing: np.ndarray, n_lags: int) -> np.ndarray:
    """Which windows to learn from: the complete ones if most are, else all that hold a value."""
    mostly_complete = np.mean(n_missing == 0) >= _ENOUGH_COMPLETE
    return n_missing < (1 if mostly_complete else max(n_lags, n_missing.min() + 1))
