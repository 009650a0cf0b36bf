"""Read a regression target, and catch the mistakes that would make its score meaningless."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from skhouse._data._checks import check_finite
from skhouse._data._tables import holds_numbers, to_floats

_MIN_ROWS_TO_COMPARE = 10


def read_targets(y: Any, name: str = "y") -> np.ndarray:
    """y as finite float64, in its own shape."""
    try:
        values = check_array(y, ensure_2d=False, dtype=float, input_name=name)
    except ValueError as error:
        if "convert string" not in str(error):
            raise
        raise ValueError(
            f"{name} must hold numbers, but has text ({error}). Convert amounts, as with {name}"
            ".str.replace(r'[$,]', '', regex=True).astype(float); for labels, use a classifier."
        ) from error
    check_finite(values, name)
    return values


def numeric_targets(y: Any, n_rows: int) -> list[np.ndarray]:
    """The columns of y that hold numbers, as float64."""
    if y is None:
        return []
    values = np.asarray(y)
    if values.ndim not in (1, 2) or len(values) != n_rows:
        raise ValueError(
            f"y needs one value for each of X's {n_rows} rows, but its shape is {values.shape}. "
            "Take both from the same rows."
        )
    return [to_floats(column) for column in as_columns(values).T if holds_numbers(column)]


def read_series_target(y: Any, n_rows: int) -> np.ndarray:
    """The one column of y as float64, which may hold NaN."""
    targets = numeric_targets(y, n_rows)
    if y is None or np.size(np.asarray(y)) != n_rows:
        raise ValueError(
            f"y must be one column of numbers, but got {type(y).__name__} of shape {np.shape(y)}. "
            "Pass the series itself. For several, stack them and name each with group=."
        )
    if not targets:
        raise ValueError(
            f"y must be one column of numbers, but holds {np.asarray(y, object).flat[0]!r}. "
            "Convert it, as with y.str.replace(r'[$,]', '', regex=True).astype(float)."
        )
    if (infinite := np.isinf(targets[0])).any():
        raise ValueError(
            f"y must be finite or NaN, but row {infinite.argmax()} holds infinity. Replace it with "
            "NaN if it means missing."
        )
    return targets[0]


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
