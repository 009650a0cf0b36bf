"""The values that follow a history."""

from typing import Any

import numpy as np

from skhouse._data import as_table, take_rows
from skhouse._levels import band_columns, read_levels
from skhouse.forecasting._calibration import read_errors
from skhouse.forecasting._frames import make_result
from skhouse.forecasting._inputs import Inputs, channel_values, find_inputs
from skhouse.forecasting._intervals import conformal_bounds, too_few_errors
from skhouse.forecasting._observed import Observed, observe
from skhouse.forecasting._parts import Parts, check_steps, split_model
from skhouse.forecasting._prediction import (
    Ahead,
    needs_rows,
    predict_ahead,
    require_room,
    rows_ahead,
)
from skhouse.forecasting._serving import Problem, find_problems, require_some, unaffected, warn_once
from skhouse.forecasting._supplied import supply
from skhouse.series import read_values


def forecast(
    model: Any,
    history: Any,
    steps: int | None = None,
    *,
    future: Any = None,
    calibration: Any = None,
    level: Any = None,
) -> Any:
    """Predict the next `steps` values of each series.

    A `Forecaster` predicts them directly, and a pipeline feeds each prediction back in. A series
    that cannot be served gets NaN, and a warning says why; if none can be, that is an error.

    Parameters
    ----------
    model : fitted estimator
        A `Forecaster`, or a pipeline with a `LagWindower`, also inside a search or a
        `TransformedTargetRegressor`. It must have been fitted with y as a column of X.
    history : frame or array of shape (n_samples, n_features)
        Rows like those of training, up to the present. Each series goes on from its own last row.
    steps : int
        How many steps to predict. A `Forecaster` predicts all of its own by default.
    future : frame or array, optional
        Values of the other columns that the windows reach, under their times. The target's
        column is ignored. Without the group column, each row serves every series.
    calibration : frame, optional
        The result of ``backtest(steps=...)``, with at least as many steps. A pipeline needs it
        for a band; a `Forecaster` has its own.
    level : float or list of float, optional
        The share of actual values that the band should hold; with `calibration`, 0.9 by default.

    Returns
    -------
    frame of shape (n_series * steps, 1 + 2 * n_levels)
        ``predicted``, ``lower`` and ``upper``; for a list of levels, ``lower_80`` and so on. It is
        a pandas frame indexed by time, or by group and time; for polars input, those are the first
        columns.

    See Also
    --------
    backtest : Measure how good such forecasts are.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from skhouse import LagWindower
    >>> X = pd.DataFrame({"load": [1, 5, 9] * 10}, index=pd.date_range("2024-01-01", periods=30))
    >>> model = make_pipeline(LagWindower(3), DecisionTreeRegressor())
    >>> forecast(model.fit(X, X["load"]), X, steps=2)
    2-step forecast  predicted
    2024-01-31             1.0
    2024-02-01             5.0
    """
    levels = read_levels(0.9 if level is None and calibration is not None else level)
    parts = split_model(model)
    steps = check_steps(parts, steps)
    if levels and calibration is None and parts.forecaster is None:
        raise ValueError(
            f"level={level!r} needs errors to calibrate on, but calibration is None. Pass "
            f"calibration=backtest(model, X, y, steps={steps}), or use a Forecaster."
        )
    history = as_table(history, parts.before[0] if parts.before else parts.windower)
    require_room(parts, history, 1, steps)
    observed = observe(parts, history, steps)
    panel, origins = observed.panel, observed.panel.ends()
    require_room(parts, history, len(origins), steps)
    inputs = find_inputs(parts, observed, steps)
    problems = find_problems(parts, observed, origins, panel.layout.reach)
    require_some(problems)
    ahead = _read_ahead(parts, observed, inputs, origins, steps, future, problems)
    values = np.full((1 + 2 * len(levels), len(origins), steps), np.nan)
    own_levels = list(levels) if calibration is None else []
    predicted = predict_ahead(parts, observed, inputs, ahead, own_levels)
    values[: len(predicted), unaffected(problems)] = predicted
    if levels and calibration is not None:
        problems.append(_add_bounds(values, list(levels), calibration, observed, inputs, origins))
        require_some(problems)
    warn_once(problems, observed, origins)
    return make_result(
        history,
        observed.labels,
        observed.rows_of(origins).repeat(steps),
        panel.times_at(origins, np.arange(1, steps + 1)),
        band_columns(values.reshape(len(values), -1), levels),
        f"{steps}-step forecast",
    )


def _read_ahead(
    parts: Parts,
    observed: Observed,
    inputs: Inputs,
    origins: np.ndarray,
    steps: int,
    future: Any,
    problems: list[Problem],
) -> Ahead:
    """What `future` gives of the origins that can be served. It adds to their `problems`."""
    needed, X = inputs.steps_needed(steps), None
    if needed or needs_rows(parts):
        X = rows_ahead(observed, origins, np.repeat(observed.rows_of(origins)[:, None], steps, 1))
    if needed:
        X, lacking = supply(X, future, needed, observed, origins)
        problems += lacking
    served = require_some(problems)
    origins = origins[served]
    values: np.ndarray = np.full((len(origins) * steps, inputs.feeds.shape[1]), np.nan)
    if X is not None:
        X = X if served.all() else take_rows(X, np.flatnonzero(served.repeat(steps)))
        values = channel_values(parts, X)
    values = values.reshape(len(origins), steps, values.shape[1])
    return Ahead(origins, values, X if needs_rows(parts) else None, np.full(len(origins), steps))


def _add_bounds(
    values: np.ndarray,
    levels: list[float],
    calibration: Any,
    observed: Observed,
    inputs: Inputs,
    origins: np.ndarray,
) -> Problem:
    """Put conformal bounds behind the predictions in `values`, and tell which series get none."""
    steps = values.shape[2]
    readings = observed.panel.layout.readings if observed.X is observed.prepared else {}
    target = read_values(observed.X, [inputs.target], readings)[:, 0]
    errors, names = read_errors(calibration, observed, origins, steps, target)
    values[1:] = conformal_bounds(errors, values[0], levels)
    if not ((target < 0).any() or (errors.actual < 0).any()):
        values.clip(0, out=values)
    return too_few_errors(errors, names, steps, max(levels))
