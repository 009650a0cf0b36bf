"""Step forward from many origins at once, feeding each prediction back in."""

from typing import Any, NamedTuple

import numpy as np

from skhouse._data import take_rows, with_column
from skhouse._limits import require_memory
from skhouse.forecasting._frames import with_times
from skhouse.forecasting._inputs import Inputs, channel_values
from skhouse.forecasting._observed import Observed
from skhouse.forecasting._parts import Parts
from skhouse.series._time_axis import TimeAxis

# Labels, positions and results take about this many 8-byte values for each predicted row.
_BOOKKEEPING = 16
# Dates wrap around silently if they go far enough.
_MOST_YEARS = 5_000


class Future(NamedTuple):
    """The rows after some origins, a step at a time: row ``s * n_origins + i`` is step s + 1."""

    X: Any
    steps: np.ndarray
    phase: np.ndarray


def require_room(parts: Parts, X: Any, n_origins: int, steps: int) -> None:
    """Refuse forecasts that cannot fit in memory, or in the calendar."""
    windower = parts.windower
    n_channels = len(windower.lagged_) + len(windower.known_) + 2 * len(windower.cycles_)
    per_step = 2 * X.shape[1] + 2 * n_channels + _BOOKKEEPING
    require_memory(
        8 * n_origins * (int(steps) * per_step + 3 * windower._reach * n_channels),
        f"Forecasting {steps:,} steps from {n_origins:,} origin(s)",
        "Ask for fewer steps or series; in a backtest, raise stride.",
    )
    axis = TimeAxis(**windower.axis_)
    if axis.clock != "integer" and steps * axis.step_in_days > 365 * _MOST_YEARS:
        raise ValueError(
            f"A forecast can reach {_MOST_YEARS:,} years ahead, but {steps:,} steps of "
            f"{axis.describe()} go further. Ask for fewer steps."
        )


def make_future(
    parts: Parts, observed: Observed, origins: np.ndarray, phase: np.ndarray, copied: np.ndarray
) -> Future:
    """Copies of the rows `copied`, of shape (steps, n_origins), under the times after `origins`."""
    steps = (origins + np.arange(1, len(copied) + 1)[:, None]).ravel()
    phase = np.tile(phase, len(copied))
    X = take_rows(observed.X, copied.ravel())
    if observed.labels.time is not None:
        zone = getattr(observed.batch.times, "tz", None)
        times = TimeAxis(**parts.windower.axis_).times(steps, phase, zone)
        X = with_times(X, observed.labels.time, times)
    return Future(X, steps, phase)


def roll(
    parts: Parts,
    observed: Observed,
    inputs: Inputs,
    past: np.ndarray,
    future: Future,
    wanted: np.ndarray,
    absent: np.ndarray | None = None,
) -> np.ndarray:
    """Predict, in one call for each step, an array of shape (steps, n_origins).

    `past` holds the grid's slots up to each origin, and `wanted` how many steps each one needs.
    `absent`, of the result's shape, marks the future rows for which only the time is known.
    """
    windower, n_lagged = parts.windower, inputs.n_lagged
    n_origins, reach, n_lags = len(past), windower._reach, windower.n_lags
    steps = len(future.steps) // n_origins
    prepared = parts.prepare(future.X)
    fed = inputs.feeds[inputs.target]
    values = np.array(windower._values(prepared)).reshape(steps, n_origins, len(fed))
    # The target's channels are filled step by step, and can never show its true future.
    values[:, :, fed] = np.nan
    supplied = np.delete(inputs.feeds, inputs.target, axis=0).sum(axis=0) > 0
    if absent is not None:
        values[absent[:, :, None] & supplied] = np.nan

    line = np.full((n_origins, reach + steps, past.shape[1] // reach), np.nan)
    line[:, :reach] = past.reshape(n_origins, reach, -1)
    line[:, reach:, :n_lagged] = values[:, :, :n_lagged].swapaxes(0, 1)
    known = line[:, n_lags - 1 : n_lags - 1 + steps].swapaxes(0, 1)
    known[:, :, n_lagged : len(fed)] = values[:, :, n_lagged:]
    if windower.cycles_:
        calendar = windower._calendar(future.steps, future.phase, observed.batch)
        known[:, :, len(fed) :] = calendar.reshape(steps, n_origins, -1)

    predicted = np.full((steps, n_origins), np.nan)
    for step in range(steps):
        active = np.flatnonzero(wanted > step)
        rows = step * n_origins + active
        windows = line[active, step : step + n_lags].reshape(len(active), -1)
        predicted[step, active] = y = parts.predict(windows, prepared, rows)
        if not np.isfinite(y).all():
            raise ValueError(
                f"Predictions must be finite, but step {step + 1} gave {y[~np.isfinite(y)][0]}. "
                "Fill the gaps in the history; or, if the forecast diverges, regularise the model."
            )
        if not parts.before:
            feedback = y[:, None]
        else:
            with_y = with_column(take_rows(future.X, rows), inputs.target, y)
            feedback = channel_values(parts, with_y)[:, fed]
            if absent is not None:
                feedback[absent[step, active, None] & supplied[fed]] = np.nan
        line[active[:, None], reach + step, np.flatnonzero(fed)] = feedback
    return predicted
