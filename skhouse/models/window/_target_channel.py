"""Find the channel that is a target's own past, behind whatever scaler stands between them."""

from itertools import product
from typing import Any

import numpy as np

# A "channel", and the "slope" and "offset" that take its values to the target's units. With a
# "log_floor" above 0, they take the logarithms of its values, which are raised to at least that.
TargetChannel = dict[str, Any]

_MIN_CORRELATION = 0.5
_MIN_SHARED_VALUES = 0.7


def in_target_units(values: np.ndarray, found: TargetChannel) -> np.ndarray:
    values = np.log(np.maximum(values, found["log_floor"])) if found["log_floor"] else values
    return found["slope"] * values + found["offset"]


def find_target_channel(newest: np.ndarray, is_past: np.ndarray, y: np.ndarray) -> TargetChannel:
    """`newest` holds each channel's last step. The result is empty if none is the target's."""
    best, highest = {}, _MIN_CORRELATION
    for channel, is_log in product(np.flatnonzero(is_past).tolist(), (False, True)):
        seen = ~np.isnan(newest[:, channel])
        x = newest[seen, channel].astype(float)
        if len(x) < 5 or not (np.ptp(x) and np.ptp(y[seen])) or (is_log and x.min() <= 0):
            continue
        floor, x = (x.min() / 100, np.log(x)) if is_log else (0.0, x)
        line = _matching_line(np.unique(x), np.unique(y))
        if (score := np.corrcoef(x, y[seen])[0, 1] + (line is not None)) > highest:
            slope = y.std() / x.std()
            slope, offset = line or (slope, y.mean() - slope * x.mean())
            best = {"channel": channel, "log_floor": floor, "slope": slope, "offset": offset}
            highest = score
    return best


def _matching_line(xs: np.ndarray, ys: np.ndarray) -> tuple[float, float] | None:
    """The line that takes most of the sorted xs onto ys, as a lag has its target's values."""
    sample, lines = xs[:: len(xs) // 200 + 1], [(1.0, 0.0)]
    # The first and last rows of a series are in only one of the two, and may be its extremes.
    for i, j, k, m in product(range(min(3, len(xs) // 4, len(ys) // 4)), repeat=4):
        slope = (ys[-1 - m] - ys[k]) / (xs[-1 - j] - xs[i])
        lines.append((slope, ys[k] - slope * xs[i]))
    for slope, offset in lines:
        mapped, tolerance = slope * sample + offset, 1e-10 * (ys[-1] - ys[0])
        nearest = ys[np.searchsorted(ys, mapped - tolerance).clip(max=len(ys) - 1)]
        if np.mean(np.abs(nearest - mapped) <= tolerance) > _MIN_SHARED_VALUES:
            return slope, offset
    return None
