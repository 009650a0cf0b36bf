"""Predict the steps after many origins at once: directly, or by feeding each prediction back in."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skhouse._composite import unscale
from skhouse._data import take_rows, with_column
from skhouse._limits import require_memory
from skhouse.forecasting._frames import with_times
from skhouse.forecasting._inputs import Inputs, channel_values
from skhouse.forecasting._observed import Observed
from skhouse.forecasting._parts import Parts
from skhouse.series import Grid, window_rows

# Labels, positions and results take about this many 8-byte values for each predicted row.
_BOOKKEEPING = 16
# Dates wrap around silently if they go far enough.
_MOST_YEARS = 5_000
_VALUES_AT_A_TIME = 2**23


class Ahead(NamedTuple):
    """What is given of the steps after some origins."""

    origins: np.ndarray
    values: np.ndarray  # (n_origins, steps, n_columns), the observed and then the known columns.
    X: Any  # The rows, origin by origin; None if nothing reads them.
    wanted: np.ndarray  # How many steps each origin needs.


def require_room(parts: Parts, X: Any, n_origins: int, steps: int) -> None:
    """Refuse forecasts that cannot fit in memory, or in the calendar."""
    layout = parts.windower.layout()
    per_origin = int(steps) * (2 * X.shape[1] + 2 * layout.n_channels + _BOOKKEEPING)
    if parts.forecaster is None:
        per_origin += 3 * layout.reach * layout.n_channels
    require_memory(
        8 * n_origins * per_origin,
        f"Forecasting {steps:,} steps from {n_origins:,} origin(s)",
        "Ask for fewer steps or series; in a backtest, raise stride.",
    )
    if layout.axis.clock != "integer" and steps * layout.axis.step_in_days > 365 * _MOST_YEARS:
        raise ValueError(
            f"A forecast can reach {_MOST_YEARS:,} years ahead, but {steps:,} steps of "
            f"{layout.axis.describe()} go further. Ask for fewer steps."
        )


def needs_rows(parts: Parts) -> bool:
    """Whether `predict_ahead` reads `Ahead.X`."""
    return parts.forecaster is None and (bool(parts.before) or not parts.takes_arrays)


def rows_ahead(observed: Observed, origins: np.ndarray, copied: np.ndarray) -> Any:
    """Copies of the rows `copied` of X, of shape (n_origins, steps), at the following times."""
    X = take_rows(observed.X, copied.ravel())
    if observed.labels.time is None:
        return X
    times = observed.panel.times_at(origins, np.arange(1, copied.shape[1] + 1))
    return with_times(X, observed.labels.time, times)


def predict_ahead(
    parts: Parts, observed: Observed, inputs: Inputs, ahead: Ahead, levels: Sequence[float] = ()
) -> np.ndarray:
    """Predictions, lower bounds and upper bounds, as shape (1 + 2 * n_levels, n_origins, steps)."""
    if parts.forecaster is None:
        return _recursive(parts, observed, inputs, ahead)[None]
    panel, steps = observed.panel, ahead.values.shape[1]
    size = _VALUES_AT_A_TIME // ((panel.layout.reach + panel.steps) * panel.layout.n_channels) + 1
    blocks = []
    for start in range(0, len(ahead.origins), size):
        known = ahead.values[start : start + size, :, inputs.n_lagged :]
        known = np.pad(known, [(0, 0), (0, panel.steps - steps), (0, 0)], constant_values=np.nan)
        windows = panel.windows(ahead.origins[start : start + size], known)
        windows.target[:] = np.nan
        predicted, *bounds = parts.forecaster.predict_windows(windows, tuple(levels))
        blocks.append(np.concatenate([[predicted], *(bounds if levels else [])])[:, :, :steps])
    return unscale(np.concatenate(blocks, axis=1, dtype=float), parts.target_transformers)


def _recursive(parts: Parts, observed: Observed, inputs: Inputs, ahead: Ahead) -> np.ndarray:
    """Predict in one call for each step, on a line that has each origin's past and future."""
    panel, layout, n_lagged = observed.panel, observed.panel.layout, inputs.n_lagged
    n_origins, steps, _ = ahead.values.shape
    windows = panel.windows(ahead.origins, ahead.values[:, :, n_lagged:])
    fed, length = np.flatnonzero(inputs.feeds[inputs.target]), layout.reach + steps
    lagged = np.concatenate([windows.past[:, :, :n_lagged], ahead.values[:, :, :n_lagged]], axis=1)
    # The target's channels are filled step by step, and can never show its true future.
    lagged[:, layout.reach :, fed] = np.nan
    known = np.concatenate([windows.past[:, :, n_lagged:], windows.ahead], axis=1)
    lagged, known = (a.reshape(n_origins * length, a.shape[2]) for a in (lagged, known))
    prepared = None if ahead.X is None else parts.prepare(ahead.X)
    share = _row_share(observed, windows.series)

    predicted = np.full((n_origins, steps), np.nan)
    for step in range(ahead.wanted.max()):
        active = np.flatnonzero(ahead.wanted > step)
        rows, slots = active * steps + step, active * length + layout.reach + step
        table = window_rows(layout, Grid(lagged), known, slots, windows.static[active])
        predicted[active, step] = y = parts.predict(table, prepared, rows) * share[active]
        if not np.isfinite(y).all():
            raise ValueError(
                f"Predictions must be finite, but step {step + 1} gave {y[~np.isfinite(y)][0]}. "
                "Fill the gaps in the history; or, if the forecast diverges, regularise the model."
            )
        feedback = y[:, None]
        if parts.before:
            with_y = with_column(take_rows(ahead.X, rows), inputs.target, y)
            feedback = channel_values(parts, with_y)[:, fed]
        lagged[slots[:, None], fed] = feedback
    return predicted.clip(0) if layout.is_count else predicted


def _row_share(observed: Observed, series: np.ndarray) -> np.ndarray:
    """The chance that a step has a row. A pipeline has learnt only from those that had."""
    shares = observed.panel.layout.row_share
    if shares is None:
        return np.ones(len(series))
    return np.append(shares, shares.mean())[observed.panel.fitted_series[series]]
