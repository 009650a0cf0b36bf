"""Find the channel that is a target's own past, behind whatever scaler stands between them."""

from dataclasses import dataclass
from itertools import product

import numpy as np

_MIN_ROWS = 5
_MIN_CORRELATION = 0.5


@dataclass
class Anchor:
    """A channel, and the line that takes its values, or their logarithms, to the target's units."""

    channel: int
    is_log: bool
    slope: float
    offset: float


def find_anchor(newest: np.ndarray, lags: np.ndarray, target: np.ndarray) -> Anchor | None:
    """`newest` holds each channel's last step, and `lags` how far back that is."""
    best, closest = None, _MIN_CORRELATION
    for channel in map(int, np.flatnonzero(lags)):
        lag = lags[channel]
        for is_log in (False,) if (newest[:, channel] <= 0).any() else (False, True):
            values = np.log(newest[:, channel]) if is_log else newest[:, channel]
            # Where rows follow each other, a later row's newest lag is this row's target.
            if (line := _line(values[lag:], target[:-lag])) and line[0] > 1 - 1e-9:
                return Anchor(channel, is_log, *line[1:])
            # In a panel they do not, but the two still hold nearly the same values.
            if (line := _line(values, target)) and line[0] > _MIN_CORRELATION:
                exact = _matching_line(values[~np.isnan(values)], target)
                if (score := line[0] + (exact is not None)) > closest:
                    closest, best = score, Anchor(channel, is_log, *(exact or line[1:]))
    return best


def _matching_line(x: np.ndarray, y: np.ndarray) -> tuple[float, float] | None:
    """A slope and an offset that take most of x onto values of y, if the extremes give one."""
    xs, ys = np.unique(x), np.unique(y)
    sample, lines = xs[:: len(xs) // 200 + 1], [(1.0, 0.0)]
    # The first and last rows of a series are in only one of the two, and may be its extremes.
    for i, j, k, m in product(range(min(3, len(xs) // 2, len(ys) // 2)), repeat=4):
        slope = (ys[-1 - m] - ys[k]) / (xs[-1 - j] - xs[i])
        lines.append((slope, ys[k] - slope * xs[i]))
    for slope, offset in lines:
        mapped, tolerance = slope * sample + offset, 1e-10 * (ys[-1] - ys[0])
        nearest = ys[np.searchsorted(ys, mapped - tolerance).clip(max=len(ys) - 1)]
        if np.mean(np.abs(nearest - mapped) <= tolerance) > 0.8:
            return float(slope), float(offset)
    return None


def _line(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float] | None:
    """The correlation, and the slope and offset that give x the mean and spread of y."""
    seen = ~np.isnan(x)
    x, y = x[seen], y[seen]
    if len(x) < _MIN_ROWS or not (x.std() and y.std()):
        return None
    slope = y.std() / x.std()
    return float(np.corrcoef(x, y)[0, 1]), float(slope), float(y.mean() - slope * x.mean())
