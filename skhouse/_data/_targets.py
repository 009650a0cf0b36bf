"""Read a regression target, and catch the mistakes that would make its score meaningless."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from skhouse._data._checks import check_finite
from skhouse._data._frames import as_pandas
from skhouse._data._tables import take_rows

_MIN_ROWS_TO_COMPARE = 10
_MAX_ROWS_TO_COMPARE = 2000


def read_targets(y: Any, name: str = "y") -> np.ndarray:
    """y as finite float64, in its own shape."""
    values = check_array(y, ensure_2d=False, dtype=float, input_name=name)
    check_finite(values, name)
    return values


def as_columns(y: np.ndarray) -> np.ndarray:
    return y.reshape(len(y), -1)


def check_same_scale(y: np.ndarray, y_val: np.ndarray, expected: np.ndarray) -> None:
    """Refuse a `y_val` that is plainly not on y's scale; `expected` is a rough prediction of it."""
    if y_val.shape[1] != y.shape[1]:
        raise ValueError(f"y_val must have y's {y.shape[1]} columns; got {y_val.shape[1]}.")
    span, val_span = np.ptp(y, axis=0), np.ptp(y_val, axis=0)
    too_far = np.quantile(np.abs(y_val - expected), 0.75, axis=0) > 1.001 * span
    too_narrow = (val_span > 0) & (50 * val_span < np.ptp(np.quantile(y, [0.25, 0.75], 0), axis=0))
    if ((span > 0) & (too_far | (too_narrow & (len(y_val) >= _MIN_ROWS_TO_COMPARE)))).any():
        raise ValueError(
            f"y_val must be on the scale of y, which runs from {y.min():.4g} to {y.max():.4g}; got "
            f"{y_val.min():.4g} to {y_val.max():.4g}. TransformedTargetRegressor does not scale "
            "y_val: transform it yourself, or drop the target scaler, as y is scaled here anyway."
        )


def _is_copy(column: pd.Series, target: np.ndarray) -> bool:
    if column.dtype.kind not in "biuf" or target.dtype.kind not in "biuf":
        return bool((column.astype(str).to_numpy() == target.astype(str)).all())
    values, target = column.to_numpy(float, na_value=np.nan), target.astype(float)
    if not np.isfinite(values).all() or not np.ptp(values):
        return False
    with np.errstate(all="ignore"):
        # The forms in which a target transformer hands y on.
        return any(
            np.abs(scaled - target).max() <= 1e-6 * np.ptp(target)
            for x in (values, np.log(values), np.log1p(values))
            for scaled in (x, (x - x.min()) / np.ptp(x), (x - x.mean()) / x.std())
        )


def warn_if_leaked(table: Any, y: np.ndarray, names: Any = None) -> None:
    """Warn if a column of the table is a column of y."""
    if len(y) < _MIN_ROWS_TO_COMPARE:
        return
    for target in as_columns(y).T:
        rows = np.linspace(0, len(y) - 1, min(len(y), _MAX_ROWS_TO_COMPARE)).astype(int)
        if target.dtype.kind == "f":
            rows = np.append(rows, [target.argmin(), target.argmax()])[: len(y)]
        for position, (_, column) in enumerate(as_pandas(take_rows(table, rows)).items()):
            if len(set(target[rows])) > 1 and _is_copy(column, target[rows]):
                name = column.name if names is None else names[position]
                warnings.warn(
                    f"Column {name!r} of X is y itself, so the score will be perfect and mean "
                    "nothing. Drop it, or give only its past through a LagWindower.",
                    stacklevel=2,
                )
