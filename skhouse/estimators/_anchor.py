"""Find the channel that is a target's own past, behind whatever scaler stands between them."""

from dataclasses import dataclass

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
        values, lag = newest[:, channel], lags[channel]
        # Where rows follow each other, a later row's newest lag is this row's target.
        for is_log in (False,) if (values <= 0).any() else (False, True):
            later = np.log(values[lag:]) if is_log else values[lag:]
            if (line := _line(later, target[:-lag])) and line[0] > 1 - 1e-9:
                return Anchor(channel, is_log, *line[1:])
        if (line := _line(values, target)) and line[0] > closest:
            closest, best = line[0], Anchor(channel, False, *line[1:])
    return best


def _line(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float] | None:
    """The correlation, and the slope and offset that give x the mean and spread of y."""
    seen = ~np.isnan(x)
    x, y = x[seen], y[seen]
    if len(x) < _MIN_ROWS or not (x.std() and y.std()):
        return None
    slope = y.std() / x.std()
    return float(np.corrcoef(x, y)[0, 1]), float(slope), float(y.mean() - slope * x.mean())
