"""Share each prediction out among the columns of the user's own table."""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_scalar

from skhouse._composite import flatten
from skhouse._data import as_pandas, as_table, column_labels, like_input, take_rows
from skhouse._limits import require_memory
from skhouse.inspection._shapley import Plan, make_plan, n_orders
from skhouse.transformers import LagWindower

_CELLS_PER_CALL = 2**20
_BYTES_PER_PLANNED_CELL = 10

Predict = Callable[[Any], np.ndarray]


def explain(
    model: Any, X: Any, *, background: Any = None, target: Any = None, n_evaluations: int = 2000
) -> Any:
    """Say how much each column of X adds to each row's prediction, by Shapley values.

    A column is left out by giving it the values of background rows. The model is only asked to
    predict, so the result is by X's own columns and in the prediction's units, whatever a pipeline
    does in between. The same arguments always give the same result.

    Parameters
    ----------
    model : estimator
        Any fitted regressor or classifier of rows, also in a pipeline, a target regressor or a
        search. A classifier needs ``predict_proba``.
    X : frame, array or list of records of shape (n_samples, n_features)
        The rows to explain, as ``model.predict`` takes them.
    background : frame, array or list of records, optional
        The rows to compare with, such as the training rows. The default is X.
    target : class label or int, optional
        The class whose probability is explained, by default the last of ``classes_``. For a
        regressor of several targets, the position of one.
    n_evaluations : int, default=2000
        About how many predictions to spend on a row. Values are exact, and not estimated, if
        ``len(background) * 2**n_features`` is at most four times this.

    Returns
    -------
    contributions : DataFrame of shape (n_samples, n_features + 1)
        X's columns, then ``baseline``, the mean prediction of the background. Each row sums to
        its prediction. It has X's index, and is a polars frame if X is one.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LinearRegression
    >>> from skhouse import explain
    >>> X = pd.DataFrame({"rooms": [1, 2, 3], "garden": [0, 1, 0]})
    >>> model = LinearRegression().fit(X, 100 * X["rooms"] + 30 * X["garden"])
    >>> explain(model, X).round()
       rooms  garden  baseline
    0 -100.0   -10.0     210.0
    1    0.0    20.0     210.0
    2  100.0   -10.0     210.0
    """
    check_scalar(n_evaluations, "n_evaluations", Integral, min_val=1)
    predict, explained = _predictor(model, target)
    X = as_table(X, model)
    names, (n_rows, n_columns) = column_labels(X), X.shape
    if "baseline" in names:
        raise ValueError("The result needs the name 'baseline', but X has it. Rename that column.")
    if background is None and n_rows == 1:
        warnings.warn(
            "X has one row, which is compared with itself, so every column gets 0. Pass "
            "background=, such as the training rows.",
            stacklevel=2,
        )
    n_bytes = _BYTES_PER_PLANNED_CELL * n_orders(n_columns, n_evaluations) * n_columns**2
    require_memory(n_bytes, f"Explaining {n_columns:,} columns", "Select fewer columns first.")
    pool = X if background is None else _stack(X, as_table(background, model))
    first = 0 if background is None else n_rows
    predictions = predict(compared := take_rows(pool, slice(first, None)))
    plan = make_plan(as_pandas(compared), predictions, n_evaluations)
    plan = plan._replace(source=plan.source + first)
    n_at_once = max(_CELLS_PER_CALL // plan.joined.size, 1)
    blocks = np.split(np.arange(n_rows), range(n_at_once, n_rows, n_at_once))
    values = np.concatenate([_contributions(predict, pool, rows, plan) for rows in blocks])
    values = np.column_stack([values, np.full(n_rows, predictions.mean())])
    like = as_pandas(X) if isinstance(X, np.ndarray) else X
    result = like_input(values, [*names, "baseline"], like)
    if isinstance(result, pd.DataFrame):
        result.attrs["explained"] = explained
    return result


def _predictor(model: Any, target: Any) -> tuple[Predict, str]:
    """The function to explain, and what it gives."""
    steps, _ = flatten(model)
    if any(isinstance(getattr(step, "windower", step), LagWindower) for step in steps):
        raise ValueError(
            "explain needs a model that predicts each row alone, but a LagWindower reads earlier "
            "rows. Explain the steps after it: explain(model[1:], model[0].transform(X))."
        )
    if not is_classifier(model):
        return lambda X: _one_target(model.predict(X), target), "prediction"
    if not hasattr(model, "predict_proba"):
        raise ValueError(
            f"A classifier needs predict_proba to be explained, but {type(steps[-1]).__name__} "
            "has none. Wrap it in CalibratedClassifierCV."
        )
    if not hasattr(model, "classes_"):
        raise NotFittedError("explain needs a fitted model, but this one has no classes_. Fit it.")
    if np.ndim(model.classes_[0]):
        raise ValueError("explain needs a classifier of one target, but this one has several.")
    classes = np.asarray(model.classes_).tolist()
    if target is not None and target not in classes:
        raise ValueError(f"target must be one of the classes {classes}; got {target!r}.")
    place = -1 if target is None else classes.index(target)
    explained = f"probability of {classes[place]}"
    return lambda X: _one_target(model.predict_proba(X), place), explained


def _one_target(predicted: Any, target: Any) -> np.ndarray:
    columns = np.asarray(predicted, float).reshape(len(predicted), -1)
    count = columns.shape[1]
    if target is None and count == 1:
        return columns[:, 0]
    if not (isinstance(target, Integral) and -count <= int(target) < count):
        raise ValueError(
            f"target must be the position of one of the model's {count} targets; got {target!r}."
        )
    return columns[:, int(target)]


def _stack(X: Any, background: Any) -> Any:
    """The rows of X, and then those of the background, in one table."""
    names, given = column_labels(X), column_labels(background)
    by_position = isinstance(X, np.ndarray) or isinstance(background, np.ndarray)
    if len(given) != len(names) if by_position else not set(names) <= set(given):
        raise ValueError(f"background must have X's columns {names[:30]}; got {given[:30]}.")
    if isinstance(X, np.ndarray):
        return np.concatenate([X, np.asarray(background)])
    if type(X) is type(background) and not isinstance(X, pd.DataFrame):
        frames = [nw.from_native(table, eager_only=True).select(names) for table in (X, background)]
        if frames[0].schema == frames[1].schema:
            return nw.concat(frames).to_native()
    background = as_pandas(background)
    background = background.set_axis(names, axis=1) if by_position else background[names]
    with warnings.catch_warnings():
        # pandas 2 announces that a column of only NaN will count towards the type, as it may here.
        warnings.filterwarnings("ignore", "The behavior of DataFrame concatenation", FutureWarning)
        return pd.concat([as_pandas(X), background], ignore_index=True)


def _contributions(predict: Predict, pool: Any, rows: np.ndarray, plan: Plan) -> np.ndarray:
    """The Shapley values of some rows of the pool."""
    sources, source_of = np.unique(plan.source, return_inverse=True)
    table = take_rows(pool, np.concatenate([rows, sources]))
    source_of += len(rows)
    # Many mixtures are the same row, since many values are shared. Each is predicted once.
    marks = _cell_marks(table)
    of_sources = marks[source_of]
    keys = marks[: len(rows)] @ plan.joined.T + (of_sources * ~plan.joined).sum(1)
    _, firsts, copies = np.unique(keys.ravel(), return_index=True, return_inverse=True)
    predicted = []
    for part in np.array_split(firsts, len(firsts) * pool.shape[1] // (4 * _CELLS_PER_CALL) + 1):
        row, coalition = np.divmod(part, len(source_of))
        takes = np.where(plan.joined[coalition].T, row, source_of[coalition])
        predicted.append(predict(_mix(table, takes)))
    values = np.concatenate(predicted)[copies].reshape(keys.shape)
    return (values[:, plan.after] - values[:, plan.before]) @ plan.weights


def _cell_marks(table: Any) -> np.ndarray:
    """A random 64-bit number for each value of each column. Their sum identifies a row."""
    columns = as_pandas(table).items()
    codes = np.column_stack([pd.factorize(values)[0] for _, values in columns])
    marks = np.random.default_rng(0).integers(2**64, size=np.add(codes.shape, (1, 0)), dtype="u8")
    return np.take_along_axis(marks, codes, axis=0)


def _mix(table: Any, takes: np.ndarray) -> Any:
    """A table whose every column has its own choice of rows."""
    if isinstance(table, np.ndarray):
        return np.take_along_axis(table, takes.T, axis=0)
    if isinstance(table, pd.DataFrame):
        pairs = zip(table.items(), takes, strict=True)
        columns = {name: values.take(rows).reset_index(drop=True) for (name, values), rows in pairs}
        return pd.DataFrame(columns, copy=False)
    frame = nw.from_native(table, eager_only=True)
    taken = {name: frame[name][rows] for name, rows in zip(frame.columns, takes, strict=True)}
    return nw.from_dict(taken).to_native()
