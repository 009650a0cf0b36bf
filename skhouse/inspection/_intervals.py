"""Prediction intervals around a table model."""

from typing import Any

import numpy as np
import pandas as pd

from skhouse._composite import flatten, unscale
from skhouse._data import as_table, like_input
from skhouse._levels import band_columns, read_levels
from skhouse.models import ANNRegressor


def predict_interval(model: Any, X: Any, *, level: Any = 0.9) -> Any:
    """Predict each row, with bounds that hold its true value as often as `level` says.

    The bounds come from the one fit: their width follows each row's noise, and is calibrated on
    the rows that the fit held out. They hold for rows like those of training.

    Parameters
    ----------
    model : fitted estimator
        An `ANNRegressor` of one target, or a pipeline, `TransformedTargetRegressor` or search that
        ends in one.
    X : frame or array of shape (n_samples, n_features)
    level : float or list of float, default=0.9
        The share of true values that an interval should hold. Those of a list never cross.

    Returns
    -------
    frame of shape (n_samples, 1 + 2 * n_levels)
        ``predicted``, ``lower`` and ``upper`` in y's units, under X's index. A list of levels
        gives ``lower_80``, ``upper_80`` and so on. It is a polars frame if X is one.

    Examples
    --------
    >>> import numpy as np
    >>> from skhouse import ANNRegressor, predict_interval
    >>> random = np.random.default_rng(0)
    >>> X = random.uniform(1, 10, (600, 1))
    >>> y = X[:, 0] * random.normal(5, 1, 600)
    >>> bands = predict_interval(ANNRegressor(random_state=0).fit(X, y), [[2], [9]])
    >>> narrow, wide = bands["upper"] - bands["lower"]
    >>> wide > 2 * narrow
    True
    """
    if not (levels := read_levels(level)):
        raise ValueError(f"level must be a number or a list of them; got {level!r}.")
    (*before, regressor), target_transformers = flatten(model)
    if not isinstance(regressor, ANNRegressor):
        raise ValueError(
            f"The model must end in an ANNRegressor, but ends in {type(regressor).__name__}. For a "
            "series, use forecast(..., level=); for other regressors, a library such as MAPIE."
        )
    table = X = as_table(X, model)
    for step in before:
        table = step.transform(table)
    values = regressor.predict_bounds(table, list(levels))
    bounds = unscale(values[1:], target_transformers).reshape(2, len(levels), -1)
    # A target transformer may reverse the order.
    ordered = [unscale(values[:1], target_transformers), bounds.min(0), bounds.max(0)]
    columns = band_columns(np.concatenate(ordered), levels)
    if isinstance(X, np.ndarray):
        return pd.DataFrame(columns)
    return like_input(np.column_stack(list(columns.values())), list(columns), X)
