"""Out-of-fold predictions that never see their own future."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from skhouse._data import as_table, read_series_target, take_rows
from skhouse._levels import read_levels
from skhouse._limits import require_memory
from skhouse.forecasting._fold_forecasts import Plan, predict_fold
from skhouse.forecasting._folds import Fold, align_folds, folds_at, make_folds
from skhouse.forecasting._frames import make_result, with_times
from skhouse.forecasting._parts import Parts, check_steps, split_model
from skhouse.series import (
    check_count,
    find_labels,
    fit_axis,
    label_name,
    numbers_rows,
    read_series,
    settle_times,
)

_BYTES_PER_RESULT_ROW = 200
_BEYOND_ANY_FOLD = 2**62


def backtest(
    model: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    steps: int | None = None,
    stride: int | None = None,
    origins: Any = None,
    level: Any = None,
    params: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
) -> Any:
    """Predict each part of a series with a model that was fitted on what came before it.

    Only origins that `forecast` would serve are scored.

    Parameters
    ----------
    model : estimator
        Any model that `forecast` takes. Each fold fits a clone.
    X : frame or array of shape (n_samples, n_features)
        Timed rows may be in any order.
    y : array-like of shape (n_samples,)
        Rows where it is NaN are context only: they are neither fitted nor scored.
    cv : int, splitter or iterable of splits, default=5
        Applied to the distinct times that have a target. An integer is the folds of a
        ``TimeSeriesSplit``, moved to the data's last hour or weekday if `stride` is whole seasons.
    steps : int, optional
        Score `forecast` this far from successive origins. By default a `Forecaster` goes as far as
        it can, and a pipeline predicts each row from the true values `horizon` steps before it,
        which is a much easier task.
    stride : int, optional
        The steps between origins. By default `steps`, so that each row is predicted once.
    origins : list of times, optional
        The last times that the forecasts may see, in place of `stride`. `cv` is then the number of
        fits, which share the origins in order.
    level : float or list of float, optional
        Add the bands of a `Forecaster`.
    params : dict, optional
        Arguments of ``fit``. Those with a value for each row are cut to each fold's rows.
    n_jobs : int, optional
        How many folds to run at a time.

    Returns
    -------
    frame of shape (n_predictions, 7 + 2 * n_levels)
        ``actual``, ``predicted``, ``persistence`` (y at the origin), ``fold``, ``step`` (the
        distance from the origin), ``origin`` (``origin_time`` if X's time or group has that name)
        and ``seasonal_naive``. It is labelled as the result of `forecast` is. A pandas frame says
        which kind of backtest it is in its header and in ``attrs["kind"]``.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from skhouse import LagWindower
    >>> X = pd.DataFrame({"load": [1, 5, 9] * 10}, index=pd.date_range("2024-01-01", periods=30))
    >>> model = make_pipeline(LagWindower(3), DecisionTreeRegressor())
    >>> backtest(model, X, X["load"], cv=2, steps=2).iloc[-2:, :5]
    multi-step backtest  actual  predicted  persistence  fold  step
    2024-01-29              5.0        5.0          1.0     1     1
    2024-01-30              9.0        9.0          1.0     1     2
    """
    parts = split_model(model, fitted=False)
    steps, stride = _check_steps(parts, steps, stride, origins)
    if (levels := read_levels(level)) and parts.forecaster is None:
        raise ValueError(
            f"level={level!r} is for a Forecaster, but the model is a pipeline. Leave it out, and "
            "pass the backtest to forecast as calibration=."
        )
    X = as_table(X)
    target, params = _read_target(X, y), dict(params or {})
    labels = find_labels(X, parts.windower.time, parts.windower.group)
    labels, times = settle_times(X, labels, read_series(X, labels)[0])
    if labels.time is not None and labels.date_order:  # One fold's text may be ambiguous.
        X = with_times(X, labels.time, times)
    if not times.is_monotonic_increasing:
        order = times.argsort(kind="stable")
        X, target, times = take_rows(X, order), target[order], times[order]
        params = _cut_params(params, len(X), order)
        if labels.time is None and isinstance(X, pd.DataFrame) and numbers_rows(X, ("index", 0)):
            X = X.reset_index(drop=True)  # Row numbers out of order would be taken for a shuffle.
    has_y = ~np.isnan(target)
    folds = make_folds(times, has_y, cv) if origins is None else folds_at(times, has_y, origins, cv)
    if steps and origins is None and isinstance(cv, Integral | None):
        axis = fit_axis(times, read_series(X, labels)[0], parts.windower.freq)
        folds = align_folds(folds, times, axis, stride)
    repeats = 1 if steps is None else min(-(-steps // stride), len(X))
    n_bytes = _BYTES_PER_RESULT_ROW * repeats * sum(len(fold.test) for fold in folds)
    require_memory(n_bytes, "The backtest's result", "Raise stride, or ask for fewer steps.")
    plan = Plan(steps, stride, levels)
    scored = Parallel(n_jobs=n_jobs)(
        delayed(_run_fold)(model, X, target, params, fold, plan) for fold in folds
    )
    columns = _join(scored)
    rows, times = columns.pop("row"), columns.pop("time")
    kind = "multi-step backtest" if steps is not None and steps > 1 else "one-step backtest"
    if steps is None and columns["step"].max() > 1:
        kind += f" at horizon {columns['step'].max()}"
    if "origin" in [label_name(X, source) for source in filter(None, [labels.time, *labels.group])]:
        columns = {"origin_time" if name == "origin" else name: v for name, v in columns.items()}
    return make_result(X, labels, rows, times, columns, kind)


def _check_steps(parts: Parts, steps: Any, stride: Any, origins: Any) -> tuple[int | None, int]:
    if stride is not None and origins is not None:
        raise ValueError("origins and stride both choose the origins, but got both. Pass one.")
    if steps is None and parts.forecaster is None:
        if stride is not None or origins is not None:
            name = "origins" if stride is None else f"stride={stride!r}"
            raise ValueError(f"{name} needs steps, but that is None. Pass both.")
        return None, 1
    steps = check_steps(parts, steps, "Leave it out to predict each row from true values.")
    check_count(steps if stride is None else stride, "stride")
    return min(steps, _BEYOND_ANY_FOLD), min(int(stride or steps), _BEYOND_ANY_FOLD)


def _read_target(X: Any, y: Any) -> np.ndarray:
    target = read_series_target(y, len(X))
    indexed = isinstance(X, pd.DataFrame) and isinstance(y, pd.Series | pd.DataFrame)
    if (
        indexed
        and not y.index.equals(X.index)
        and y.index.sort_values().equals(X.index.sort_values())
    ):
        raise ValueError(
            "X and y are matched by position, but they have the same index in different orders. "
            "Take y from X after sorting, or pass y.loc[X.index]."
        )
    return target


def _cut_params(params: dict[str, Any], n_rows: int, rows: np.ndarray) -> dict[str, Any]:
    return {
        name: np.asarray(value)[rows] if _is_by_row(value, n_rows) else value
        for name, value in params.items()
    }


def _is_by_row(value: Any, n_rows: int) -> bool:
    return (isinstance(value, list) or np.ndim(value) > 0) and len(value) == n_rows


def _run_fold(
    model: Any, X: Any, y: np.ndarray, params: dict[str, Any], fold: Fold, plan: Plan
) -> dict[str, Any]:
    params = _cut_params(params, len(X), fold.train)
    parts = split_model(clone(model).fit(take_rows(X, fold.train), y[fold.train], **params))
    if parts.windower.history_ is None and np.isnan(y[fold.train[0] : fold.train[-1]]).any():
        raise ValueError(
            "Rows without y can be left out only if rows have times, but these go by row order, "
            "so the gaps would close. Add a time column (row numbers will do) and pass time=."
        )
    return predict_fold(parts, take_rows(X, slice(fold.end)), y[: fold.end], fold, plan)


def _join(scored: list[dict[str, Any]]) -> dict[str, Any]:
    """The columns of all folds, each of which is numbered."""
    found = [part | {"fold": part["fold"] + n} for n, part in enumerate(scored) if part]
    if not found:
        raise ValueError(
            "A backtest needs origins that forecast would serve, but no test row has a whole "
            "window and its known values before it. Lower n_lags, add rows, or use a Forecaster."
        )
    return {
        name: first.append([part[name] for part in found[1:]])
        if isinstance(first, pd.Index)
        else np.concatenate([part[name] for part in found])
        for name, first in found[0].items()
    }
