"""Min-max scaling that takes a target in any of its usual shapes."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
from narwhals.dependencies import is_into_series
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skhouse._base import PlainEstimator, all_or_nothing, check_columns
from skhouse._data import (
    as_table,
    column_labels,
    input_names,
    like_input,
    read_numbers,
)


def _as_columns(y: Any, fitted: Any = None) -> tuple[Any, bool]:
    """A target as a table, and whether it was one-dimensional."""
    if isinstance(y, list | tuple) and not (y and isinstance(y[0], Mapping)):
        y = np.asarray(y)
    if isinstance(y, np.ndarray):
        flat = y.ndim == 1
        y = y[:, None] if flat else y
        # scikit-learn's checks would be most of the cost of a one-row prediction.
        plain = type(y) is np.ndarray and y.ndim == 2 and y.size and y.dtype.kind == "f"
        return (y if plain else as_table(y)), flat
    if isinstance(y, pd.Series):
        return as_table(y.to_frame()), True
    if is_into_series(y):
        return as_table(nw.from_native(y, series_only=True).to_frame().to_native()), True
    return as_table(y, fitted), False


def _read(table: Any) -> np.ndarray:
    return read_numbers(table, range(table.shape[1]), "Convert the target with pd.to_numeric.")


def _distance(values: np.ndarray, lowest: np.ndarray, log: bool) -> np.ndarray:
    """How far values lie above the minimum. Going through it keeps large offsets precise."""
    if not log:
        return values - lowest
    if (values <= 0).any():
        raise ValueError(
            f"log=True needs a positive target, but its minimum is {np.nanmin(values):g}. "
            "Use log=False, or TransformedTargetRegressor(func=np.log1p, inverse_func=np.expm1)."
        )
    return np.log(values / lowest)


class TargetMinMaxScaler(TransformerMixin, PlainEstimator):
    """Scale a target to a range and back, in the shape that it has.

    It takes a list, a Series, a frame, or a 1-D or 2-D array. Values outside the fitted range are
    not clipped, NaN stays NaN, and a constant target comes back exactly.

    Parameters
    ----------
    feature_range : tuple of two numbers, default=(0, 1)
        Where the training minimum and maximum go.
    log : bool, default=False
        Scale the logarithm, so that errors count in proportion. The target must be positive.

    Attributes
    ----------
    data_min_, data_max_ : ndarray of shape (n_features_in_,)
        The extremes of each column, in the target's own units.
    scale_ : ndarray of shape (n_features_in_,)
        Scaled units for each unit of the target, or of its logarithm.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if the target was a frame with column names.

    Examples
    --------
    >>> scaler = TargetMinMaxScaler(log=True)
    >>> scaler.fit_transform([10, 100, 1000])
    array([0. , 0.5, 1. ])
    >>> scaler.inverse_transform([1.5]).round()
    array([10000.])
    """

    def __init__(self, feature_range: tuple[float, float] = (0, 1), *, log: bool = False) -> None:
        self.feature_range = feature_range
        self.log = log

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the range of the target X, of shape (n_samples,) or (n_samples, n_targets)."""
        self._check_arguments()
        table, flat = _as_columns(X)
        check_columns(self, np.empty((1, 1)) if flat else table, reset=True)
        values = _read(table)
        self.data_min_, self.data_max_ = np.fmin.reduce(values), np.fmax.reduce(values)
        with np.errstate(over="ignore"):
            span = _distance(np.stack([self.data_min_, self.data_max_]), self.data_min_, self.log)
            low, high = self.feature_range
            scale = (high - low) / span[1].clip(np.finfo(float).tiny)
        if not np.isfinite(span).all():
            raise ValueError(
                f"The target needs a finite range, but it runs from {self.data_min_} to "
                f"{self.data_max_}. Give each column at least one value, and drop absurd ones."
            )
        self.scale_ = np.where(
            (span[1] > np.finfo(float).tiny) & (scale < np.inf), scale, high - low
        )
        return self

    def transform(self, X: Any) -> Any:
        """Scale a target; the result has its shape."""
        table, flat = self._check_target(X)
        if not flat:
            check_columns(self, table, reset=False)
        scaled = _distance(_read(table), self.data_min_, self.log)
        scaled *= self.scale_
        scaled += self.feature_range[0]
        return self._like_target(scaled, X, table, flat)

    def inverse_transform(self, X: Any) -> Any:
        """Return scaled values to the target's own units; the result has their shape."""
        table, flat = self._check_target(X)
        if table.shape[1] != self.n_features_in_ or (
            not flat and hasattr(table, "columns") and hasattr(self, "feature_names_in_")
        ):
            check_columns(self, table, reset=False)
        values = _read(table) - self.feature_range[0]
        values /= self.scale_
        if self.log:
            np.exp(values, out=values)
            values *= self.data_min_
        else:
            values += self.data_min_
        return self._like_target(values, X, table, flat)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the input columns."""
        return np.array(input_names(self, input_features), dtype=object)

    def _check_arguments(self) -> None:
        ends = self.feature_range
        if not (
            isinstance(ends, tuple | list)
            and len(ends) == 2
            and all(isinstance(end, Real) for end in ends)
            and -np.inf < ends[0] < ends[1] < np.inf
        ):
            raise ValueError(
                f"feature_range must be two finite numbers, the smaller first, but got {ends!r}. "
                "The default is (0, 1)."
            )
        if not isinstance(self.log, bool | np.bool_):
            raise ValueError(f"log must be True or False, but got {self.log!r}.")

    def _check_target(self, X: Any) -> tuple[Any, bool]:
        if not hasattr(self, "scale_"):
            check_is_fitted(self)
        table, flat = _as_columns(X, self)
        if flat and self.n_features_in_ != 1:
            raise ValueError(
                f"The scaler was fitted on {self.n_features_in_} columns, but got a 1-D target. "
                f"Reshape your data to (n_samples, {self.n_features_in_})."
            )
        return table, flat

    def _like_target(self, values: np.ndarray, y: Any, table: Any, flat: bool) -> Any:
        if isinstance(table, np.ndarray):
            return values[:, 0] if flat else values
        if isinstance(y, pd.Series):
            return pd.Series(values[:, 0], index=y.index, name=y.name, copy=False)
        names = column_labels(table)
        if flat:
            return nw.from_native(like_input(values, names, table))[:, 0].to_native()
        return like_input(values, input_names(self) if isinstance(names[0], str) else names, table)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
