"""Find the channel that is a target's own past, behind whatever scaler stands between them."""

from itertools import product
from typing import TypedDict

import numpy as np

_MIN_ROWS = 5
_MIN_CORRELATION = 0.5
_MIN_SHARED_VALUES = 0.7


class TargetChannel(TypedDict):
    """A channel, and the line that takes its values, or their logarithms, to the target's units."""

    channel: int
    log_floor: float  # Above 0 if the logarithm is taken, of values raised to at least this.
    slope: float
    offset: float


def in_target_units(values: np.ndarray, found: TargetChannel) -> np.ndarray:
    if found["log_floor"]:
        values = np.log(np.maximum(values, found["log_floor"]))
    return found["slope"] * values + found["offset"]


def find_target_channel(
    newest: np.ndarray, lags: np.ndarray, target: np.ndarray
) -> TargetChannel | None:
    """`newest` holds each channel's last step, and `lags` how far back that is."""
    best: TargetChannel | None = None
    highest = _MIN_CORRELATION
    for channel, is_log in product(map(int, np.flatnonzero(lags)), (False, True)):
        values, lag = newest[:, channel].astype(float), lags[channel]
        if is_log and not (floor := np.nanmin(values, initial=np.inf) / 100) > 0:
            continue
        values = np.log(values) if is_log else values
        # Where rows follow each other, a later row's newest lag is this row's target.
        score, *line = _line(values[lag:], target[:-lag])
        if score > 1 - 1e-9:
            score = 3
        else:
            # In a panel they do not, but the two still hold nearly the same values.
            score, *line = _line(values, target)
            if score > 0 and (exact := _matching_line(values[~np.isnan(values)], target)):
                score, line = score + 1, list(exact)
        if score > highest:
            highest, floor = score, float(floor) if is_log else 0.0
            best = {"channel": channel, "log_floor": floor, "slope": line[0], "offset": line[1]}
    return best


def _matching_line(x: np.ndarray, y: np.ndarray) -> tuple[float, float] | None:
    """A slope and an offset that take most of x onto values of y, if the extremes give one."""
    xs, ys = np.unique(x), np.unique(y)
    sample, lines = xs[:: len(xs) // 200 + 1], [(1.0, 0.0)]
    # The first and last rows of a series are in only one of the two, and may be its extremes.
    for i, j, k, m in product(range(min(3, len(xs) // 4, len(ys) // 4)), repeat=4):
        slope = (ys[-1 - m] - ys[k]) / (xs[-1 - j] - xs[i])
        lines.append((slope, ys[k] - slope * xs[i]))
    for slope, offset in lines:
        mapped, tolerance = slope * sample + offset, 1e-10 * (ys[-1] - ys[0])
        nearest = ys[np.searchsorted(ys, mapped - tolerance).clip(max=len(ys) - 1)]
        if np.mean(np.abs(nearest - mapped) <= tolerance) > _MIN_SHARED_VALUES:
            return float(slope), float(offset)
    return None


def _line(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float]:
    """The correlation, and the slope and offset that give x the mean and spread of y."""
    seen = ~np.isnan(x)
    x, y = x[seen], y[seen]
    if len(x) < _MIN_ROWS or not (x.std() and y.std()):
        return 0.0, 1.0, 0.0
    slope = y.std() / x.std()
    return float(np.corrcoef(x, y)[0, 1]), float(slope), float(y.mean() - slope * x.mean())
