"""Out-of-fold predictions that never see their own future."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from skhouse._data import as_table, column_labels, numeric_targets, take_rows
from skhouse._limits import require_memory
from skhouse.forecasting._folds import Fold, make_folds
from skhouse.forecasting._frames import make_result
from skhouse.forecasting._inputs import Inputs, find_inputs
from skhouse.forecasting._observed import Observed, observe
from skhouse.forecasting._parts import Parts, split_model
from skhouse.forecasting._recursion import make_future, require_room, roll
from skhouse.series._labels import find_labels, read_series, read_times
from skhouse.series._window_checks import check_count
from skhouse.series._windows import gather, ranges

_BYTES_PER_RESULT_ROW = 160
_BEYOND_ANY_FOLD = 2**62


class Scored(NamedTuple):
    """The predictions of one fold. A row may be there once for each step."""

    rows: np.ndarray
    predicted: np.ndarray
    persistence: np.ndarray
    step: np.ndarray


def backtest(
    model: Any,
    X: Any,
    y: Any,
    *,
    cv: Any = None,
    steps: int | None = None,
    stride: int | None = None,
    n_jobs: int | None = None,
) -> Any:
    """Predict each part of a series with a model that was fitted on what came before it.

    Parameters
    ----------
    model : estimator
        A pipeline with a `LagWindower`, or a `TransformedTargetRegressor` or search around one.
        Each fold fits a clone.
    X : frame or array of shape (n_samples, n_features)
        Timed rows may be in any order.
    y : array-like of shape (n_samples,)
        Rows where it is NaN are context only: they are neither fitted nor scored.
    cv : int, splitter or iterable of splits, default=5
        Applied to the distinct times. An integer is the folds of a ``TimeSeriesSplit``.
    steps : int, optional
        Score `forecast` this far from successive origins. By default each row is predicted from
        the true values `horizon` steps before it, which is a much easier task.
    stride : int, optional
        The steps between origins. By default `steps`, so that each row is predicted once.
    n_jobs : int, optional
        How many folds to run at a time.

    Returns
    -------
    frame of shape (n_predictions, 5)
        ``actual``, ``predicted``, ``persistence`` (y at the origin, or NaN), ``fold``, and
        ``step``, the distance from the origin. It is labelled as the result of `forecast` is.
        A pandas frame says which kind of backtest it is in its header and in ``attrs["kind"]``.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.impute import SimpleImputer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> from skhouse import LagWindower
    >>> X = pd.DataFrame({"load": [1, 5, 9] * 10}, index=pd.date_range("2024-01-01", periods=30))
    >>> model = make_pipeline(LagWindower(3), SimpleImputer(), DecisionTreeRegressor())
    >>> backtest(model, X, X["load"], cv=2, steps=2).tail(2)
    multi-step backtest  actual  predicted  persistence  fold  step
    2024-01-29              5.0        5.0          1.0     1     1
    2024-01-30              9.0        9.0          1.0     1     2
    """
    steps, stride = _check_steps(steps, stride)
    windower = split_model(model, fitted=False).windower
    X = as_table(X)
    target = _read_target(X, y)
    labels = find_labels(X, windower.time, windower.group)
    times = read_times(X, labels, read_series(X, labels)[0])
    if not times.is_monotonic_increasing:
        order = times.argsort(kind="stable")
        X, target, times = take_rows(X, order), target[order], times[order]
    folds = make_folds(times, ~np.isnan(target), cv)
    repeats = 1 if steps is None else min(-(-steps // stride), len(X))
    n_bytes = _BYTES_PER_RESULT_ROW * repeats * sum(len(fold.test) for fold in folds)
    require_memory(n_bytes, "The backtest's result", "Raise stride, or ask for fewer steps.")
    scored = Parallel(n_jobs=n_jobs)(
        delayed(_run_fold)(model, X, target, fold, steps, stride) for fold in folds
    )
    numbers = np.repeat(np.arange(len(folds)), [len(part.rows) for part in scored])
    rows, predicted, persistence, step = map(np.concatenate, zip(*scored, strict=True))
    columns = {
        "actual": target[rows],
        "predicted": predicted,
        "persistence": persistence,
        "fold": numbers,
        "step": step,
    }
    kind = "multi-step backtest" if steps is not None and steps > 1 else "one-step backtest"
    if steps is None and step.max() > 1:
        kind += f" at horizon {step.max()}"
    return make_result(take_rows(X, rows), labels, times[rows], columns, kind)


def _check_steps(steps: int | None, stride: int | None) -> tuple[int | None, int]:
    if steps is None:
        if stride is not None:
            raise ValueError(f"stride={stride!r} needs steps, but that is None. Pass both.")
        return None, 1
    check_count(steps, "steps", "Leave it out to predict each row from true values.")
    check_count(steps if stride is None else stride, "stride")
    return min(int(steps), _BEYOND_ANY_FOLD), min(int(stride or steps), _BEYOND_ANY_FOLD)


def _read_target(X: Any, y: Any) -> np.ndarray:
    targets = numeric_targets(y, len(X))
    if len(targets) != 1 or np.size(np.asarray(y)) != len(X):
        raise ValueError(
            f"y must be one column of numbers, but got {type(y).__name__} of shape {np.shape(y)} "
            f"and type {np.asarray(y).dtype}. Pass the series itself, one target at a time."
        )
    if (infinite := np.isinf(targets[0])).any():
        raise ValueError(
            f"y must be finite or NaN, but row {infinite.argmax()} holds infinity. Replace it with "
            "NaN if it means missing."
        )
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
    return targets[0]


def _run_fold(
    model: Any, X: Any, y: np.ndarray, fold: Fold, steps: int | None, stride: int
) -> Scored:
    parts = split_model(clone(model).fit(take_rows(X, fold.train), y[fold.train]))
    if parts.windower.history_ is None and np.isnan(y[fold.train[0] : fold.train[-1]]).any():
        raise ValueError(
            "Rows without y can be left out only if rows have times, but these go by row order, "
            "so the gaps would close. Add a time column (row numbers will do) and pass time=."
        )
    observed = observe(parts, take_rows(X, slice(fold.end)))
    if steps is None:
        return _from_true_values(parts, observed, y[: fold.end], fold.test)
    return _from_origins(parts, observed, y[: fold.end], fold.test, steps, stride)


def _from_true_values(parts: Parts, observed: Observed, y: np.ndarray, test: np.ndarray) -> Scored:
    windower, batch = parts.windower, observed.batch
    line = windower._place(batch.rows, batch, windower._reach)
    grid = windower._grid(batch.rows, line, batch, len(test) * windower.n_lags)
    windows = gather(grid, line.slots[test] - windower._reach, windower.n_lags, by_column=False)
    predicted = parts.predict(windows, observed.prepared, test)
    persistence = line.spread(y, np.nan)[line.slots[test] - windower.horizon]
    return Scored(test, predicted, persistence, np.full(len(test), windower.horizon))


def _from_origins(
    parts: Parts, observed: Observed, y: np.ndarray, test: np.ndarray, steps: int, stride: int
) -> Scored:
    windower, batch = parts.windower, observed.batch
    inputs = find_inputs(parts, observed)
    _check_no_true_future(observed, inputs, steps, windower.horizon)
    scored, step = _pair_with_origins(batch.rows.steps[test], steps, stride)
    rows, steps = test[scored], int(step.max())
    line = windower._place(batch.rows, batch, windower._reach + steps)
    # An origin may be a gap, so it is found from the rows that follow it.
    slots, first, origin = np.unique(
        line.slots[rows] - step, return_index=True, return_inverse=True
    )
    require_room(parts, observed.X, len(slots), steps)
    grid = windower._grid(batch.rows, line, batch, len(slots) * windower._reach)
    past = gather(grid, slots - windower._reach + 1, windower._reach, by_column=False)
    following = (slots + np.arange(1, steps + 1)[:, None]).clip(max=line.size - 1)
    found = line.spread(np.arange(len(y)), -1)[following]
    anchors = batch.rows.take(rows[first])
    copied = np.where(found < 0, rows[first], found)
    future = make_future(parts, observed, anchors.steps - step[first], anchors.phase, copied)
    wanted = np.zeros(len(slots), dtype=int)
    np.maximum.at(wanted, origin, step)
    predicted = roll(parts, observed, inputs, past, future, wanted, absent=found < 0)
    return Scored(rows, predicted[step - 1, origin], line.spread(y, np.nan)[slots[origin]], step)


def _pair_with_origins(times: np.ndarray, steps: int, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """Each test row's position, once for every origin that reaches it, and its step from there."""
    n_earlier_origins, nearest = np.divmod(times - times.min(), stride)
    counts = np.minimum(n_earlier_origins + 1, (steps - 1 - nearest) // stride + 1)
    rows = np.repeat(np.arange(len(times)), counts)
    return rows, nearest[rows] + 1 + stride * ranges(np.zeros_like(counts), counts)


def _check_no_true_future(observed: Observed, inputs: Inputs, steps: int, horizon: int) -> None:
    names = column_labels(observed.X)
    needed = inputs.steps_needed(steps, horizon)
    if unknown := [names[column] for column in needed if not inputs.is_known(column)]:
        raise ValueError(
            f"A {steps}-step backtest may use only what is known at its origin, but the windows "
            f"would hold later values of {unknown}. Use columns=[{names[inputs.target]!r}], or "
            f"horizon={steps}, or list them in known= if they are known in advance."
        )
