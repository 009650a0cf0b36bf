"""Find the steps, the channels and the side inputs among the columns of X."""

from numbers import Integral
from typing import Any

import numpy as np

from skhouse.series import named_channels

_MAX_ROWS_TO_COMPARE = 5000
_MIN_STEPS_TO_COMPARE = 3


def find_layout(flat: np.ndarray, shape: tuple[int, ...], names: Any, n_channels: Any) -> Any:
    """`shape` is that of a row before it was flattened, and `names` are its columns', or None.

    The result has the positions of the "columns", as (steps, channels) with the oldest step first,
    and of the "side" inputs; and for each channel whether it "is_past" or known in advance.
    """
    if n_channels != "auto" and not (isinstance(n_channels, Integral) and int(n_channels) > 0):
        raise ValueError(f"n_channels must be 'auto' or a positive integer; got {n_channels!r}.")
    width = flat.shape[1]
    if channels := named_channels([] if names is None else list(names)):
        columns = np.array([list(lags.values()) for lags in channels]).T.copy()
        is_past = np.array([min(lags) > 0 for lags in channels])
    else:
        if len(shape) == 1 and n_channels != "auto" and width % n_channels:
            raise ValueError(f"n_channels must divide the {width} columns of X; got {n_channels}.")
        if len(shape) == 1:
            shape = _find_steps(flat) if n_channels == "auto" else (width // n_channels, n_channels)
        columns, is_past = np.arange(np.prod(shape)).reshape(shape), np.ones(shape[1], bool)
    if n_channels not in ("auto", found := len(is_past)):
        raise ValueError(f"n_channels must be the {found} channels that X has; got {n_channels}.")
    return {"columns": columns, "is_past": is_past, "side": np.setdiff1d(np.arange(width), columns)}


def _find_steps(flat: np.ndarray) -> tuple[int, int]:
    """The steps and channels of windows that have lost their names, as behind a scaler.

    Moving one step on leaves the correlations between their columns as they were, so the number of
    channels is the least shift that does that. Any columns after the windows break the pattern.
    """
    sample, width = flat[:: len(flat) // _MAX_ROWS_TO_COMPARE + 1], flat.shape[1]
    sample = sample[~np.isnan(sample).any(1)]
    if len(sample) < 2:
        return width, 1
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = np.nan_to_num(np.atleast_2d(np.corrcoef(sample, rowvar=False)))
    # The first rows may be imputed, and each column lacks another few rows of the series.
    tolerance = 0.03 + 2 / np.sqrt(len(sample))
    for shift in range(1, width // _MIN_STEPS_TO_COMPARE + 1):
        change = np.abs(correlations[shift:, shift:] - correlations[:-shift, :-shift])
        fits = np.append(np.tril(change).max(1) <= tolerance, False)
        n_steps = (fits.argmin() + shift) // shift
        repeats = np.diag(correlations, shift)[: (n_steps - 1) * shift]
        if n_steps >= _MIN_STEPS_TO_COMPARE and 2 * n_steps * shift > width and repeats.any():
            return int(n_steps), shift
    return width, 1
