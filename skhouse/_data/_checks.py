"""Refuse numbers that a float32 network cannot take."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

_FLOAT32_MAX = float(np.finfo(np.float32).max)


def check_finite(
    values: np.ndarray, name: str, columns: Any = None, rows: Any = None, *, allow_nan: bool = False
) -> None:
    """Refuse infinity, float32 overflow and (unless allowed) NaN, naming the column and row."""
    if values.dtype.kind != "f" or not values.size:
        return
    low, high = (np.fmin, np.fmax) if allow_nan else (np.minimum, np.maximum)
    if max(-float(low.reduce(values, None)), float(high.reduce(values, None))) <= _FLOAT32_MAX:
        return
    size = np.abs(values, dtype=float)
    bad = np.argwhere(size > _FLOAT32_MAX if allow_nan else ~(size <= _FLOAT32_MAX))
    if not len(bad):
        return
    value, (row, *rest) = values[tuple(bad[0])], bad[0]
    row = row if rows is None else rows[row]
    if rest:
        name = f"Column {(int(rest[0]) if columns is None else list(columns)[rest[0]])!r} of {name}"
    if np.isnan(value):
        raise ValueError(f"{name} contains NaN in row {row}. Impute it, or drop the row.")
    raise ValueError(
        f"{name} contains infinity or a value too large for float32: {value} in row {row}. "
        "Rescale the column, or mend the value."
    )


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    """One finite weight of at least 0 for each row, and not all of them 0."""
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight must have one value for each row, shape ({n_rows},); "
            f"got shape {weights.shape}."
        )
    if weights.min() < 0:
        raise ValueError(f"sample_weight must not be negative; got {weights.min()}.")
    if not weights.any():
        raise ValueError("sample_weight must have a weight above zero; all are zero.")
    return weights
