"""The values that follow a history."""

from typing import Any

import numpy as np

from skhouse._data import as_table, column_labels, take_rows
from skhouse.forecasting._frames import make_result
from skhouse.forecasting._inputs import Inputs, find_inputs
from skhouse.forecasting._intervals import check_level, half_widths
from skhouse.forecasting._observed import Observed, observe
from skhouse.forecasting._parts import Parts, split_model
from skhouse.forecasting._recursion import make_future, require_room, roll
from skhouse.forecasting._supplied import supply
from skhouse.series._labels import read_series
from skhouse.series._time_axis import TimeAxis
from skhouse.series._window_checks import check_count
from skhouse.series._windows import Rows, extreme_by_series, gather


def forecast(
    model: Any,
    history: Any,
    steps: int,
    *,
    future: Any = None,
    calibration: Any = None,
    level: float = 0.9,
) -> Any:
    """Predict the next `steps` values of each series, feeding predictions back in.

    Parameters
    ----------
    model : fitted estimator
        A pipeline with a `LagWindower`, or a `TransformedTargetRegressor` or search around one.
        It must have been fitted with y as a column of X.
    history : frame or array of shape (n_samples, n_features)
        Rows like those of training, up to the present. Each series goes on from its own last row.
    steps : int
        How many steps to predict.
    future : frame or array, optional
        Values of the other columns that the windows reach, under their times. The target's
        column is ignored. Without the group column, each row serves every series.
    calibration : frame, optional
        The result of ``backtest(steps=...)``, with at least as many steps.
    level : float, default=0.9
        The share of actual values that the intervals should hold.

    Returns
    -------
    frame of shape (n_series * steps, 1 or 3)
        ``predicted``, and with `calibration` the conformal ``lower`` and ``upper``. It is a pandas
        frame indexed by time, or by group and time; for polars input, those are the first columns.

    See Also
    --------
    backtest : Measure how good such forecasts are.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.impute import SimpleImputer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from skhouse import LagWindower
    >>> X = pd.DataFrame({"load": [1, 5, 9] * 10}, index=pd.date_range("2024-01-01", periods=30))
    >>> model = make_pipeline(LagWindower(3), SimpleImputer(), DecisionTreeRegressor())
    >>> forecast(model.fit(X, X["load"]), X, steps=2)
    2-step forecast  predicted
    2024-01-31             1.0
    2024-02-01             5.0
    """
    check_count(steps, "steps")
    check_level(level)
    parts = split_model(model)
    observed = observe(parts, as_table(history))
    rows, n_series = observed.batch.rows, len(observed.batch.names)
    require_room(parts, observed.X, n_series, steps)
    inputs = find_inputs(parts, observed)
    latest = _latest_rows(rows)
    past = _recent_past(parts, observed, inputs, latest)
    copied = np.tile(latest, (steps, 1))
    ahead = make_future(parts, observed, rows.steps[latest], rows.phase[latest], copied)
    needed = inputs.steps_needed(steps, parts.windower.horizon)
    ahead = supply(ahead, future, needed, observed, TimeAxis(**parts.windower.axis_))
    if calibration is not None:
        series, names = read_series(take_rows(observed.X, latest), observed.labels)
        widths = half_widths(calibration, names, len(observed.labels.group), steps, level)
    predicted = roll(parts, observed, inputs, past, ahead, np.full(n_series, steps)).ravel()
    columns = {"predicted": predicted}
    if calibration is not None:
        width = widths[:, series].ravel()
        columns |= {"lower": predicted - width, "upper": predicted + width}
    return make_result(ahead.X, observed.labels, ahead.steps, columns, f"{steps}-step forecast")


def _latest_rows(rows: Rows) -> np.ndarray:
    """The position of the last row of each series."""
    last = extreme_by_series(rows.steps, rows.series, np.maximum)
    found = np.flatnonzero(rows.steps == last[rows.series])
    found = found[np.lexsort((rows.phase[found], rows.series[found]))]
    return found[np.diff(rows.series[found], append=-1) != 0]


def _recent_past(
    parts: Parts, observed: Observed, inputs: Inputs, latest: np.ndarray
) -> np.ndarray:
    """The slots that the first window after each series reads, if there is enough in them."""
    windower, batch = parts.windower, observed.batch
    reach, ends = windower._reach, batch.rows.take(latest)
    oldest = ends.steps - reach + 1
    everything = windower._add_history(observed.prepared, batch)
    rows = everything.take(np.flatnonzero(everything.steps >= oldest[everything.series]))
    first, first_ever, first_recent = (
        extreme_by_series(some.steps, some.series, np.minimum)
        for some in (batch.rows, everything, rows)
    )
    short = (oldest < first_ever) | ((oldest < first) & (first_recent >= first))
    if windower.lagged_ and short.any():
        series = int(short.argmax())
        raise ValueError(
            f"history must cover the last {reach} steps, but it is too short"
            f"{_of_series(observed, latest[series])}: it covers "
            f"{ends.steps[series] - first[series] + 1}. Pass more rows, or refit with fewer n_lags."
        )
    in_phase = rows.phase == ends.phase[rows.series]
    if (stray := (np.bincount(rows.series[in_phase]) == 1) & (np.bincount(rows.series) > 1)).any():
        row = latest[stray.argmax()]
        raise ValueError(
            f"history must end on the grid of its other times, but its last time"
            f"{_of_series(observed, row)} is {batch.times[row]}. Drop that row, or round its time."
        )
    _check_target_is_recent(observed, inputs, ends)
    line = windower._place(rows, batch, reach)
    grid = windower._grid(rows, line, batch, len(latest) * reach)
    last = extreme_by_series(line.slots[in_phase], rows.series[in_phase], np.maximum)
    return gather(grid, last - reach + 1, reach, by_column=False)


def _check_target_is_recent(observed: Observed, inputs: Inputs, ends: Rows) -> None:
    empty = np.isnan(ends.values[:, inputs.feeds[inputs.target]]).any(axis=1)
    if empty.mean() > 0.5:
        raise ValueError(
            f"history must end with a value of {column_labels(observed.X)[inputs.target]!r}, but "
            f"its last row has none in {empty.sum()} of {len(empty)} series. Cut history after "
            "the last value, and pass later rows as future=."
        )


def _of_series(observed: Observed, row: int) -> str:
    name = read_series(take_rows(observed.X, np.array([row])), observed.labels)[1][0]
    return f" for series {str(name)!r}" if observed.labels.group else ""
