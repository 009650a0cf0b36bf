"""A recurrent network for lag windows, on top of a linear forecast."""

import math
from dataclasses import asdict
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skhouse._base import all_or_nothing, check_columns
from skhouse._data import (
    as_columns,
    as_table,
    check_same_scale,
    read_columns,
    read_targets,
    warn_if_leaked,
)
from skhouse._limits import require_memory
from skhouse.models._estimator import MIN_ROWS_TO_HOLD_OUT, neural, rows_that_count
from skhouse.models._losses import check_loss
from skhouse.models.window._share import Residuals
from skhouse.models.window._window_encoder import WindowEncoder, fit_window_encoder
from skhouse.models.window._window_layout import Layout, find_layout
from skhouse.models.window._window_network import HELD_OUT_FRACTION, Design, WindowNetwork

_ENCODERS = ("linear_", "encoder_")
_ROWS_OF_A_LONG_SERIES = 2000
# Each pair of columns has a product in the linear fit, which holds about this many such tables.
_LINEAR_BYTES_PER_PAIR = 8 * 12


class LSTMRegressor(RegressorMixin, WindowNetwork):
    """An LSTM that predicts the next value from a lag window, with no tuning.

    A linear forecast, which shrinks towards repeating the last value, follows trends and seasons.
    The network learns what that leaves, from each window's shape, and counts only as far as it
    helps on the last rows. X and y are scaled inside.

    X is the output of a `LagWindower`, whose column names give the steps and channels, or an array
    of shape (rows, steps, channels). A missing lag is filled from its own window, preferring the
    older value; a window with no values gets the training mean.

    Parameters
    ----------
    units : int or tuple of int, default=32
        The size of each LSTM layer.
    n_channels : int or "auto", default="auto"
        The number of columns for each step, oldest step first. It is needed only for a 2-D X
        without lag names, which is otherwise one channel.
    loss : {"squared_error", "absolute_error", "quantile"}, default="squared_error"
        Whether to predict the mean, the median or a quantile.
    quantile : float, default=0.5
        Which quantile, for ``loss="quantile"``.
    n_members : int or "auto", default="auto"
        How many dense heads to average; 8 by default. They share the LSTM layers.
    epochs, batch_size, learning_rate, random_state, verbose
        As for `ANNRegressor`.
    validation_fraction : float or "auto", default="auto"
        The share of rows, at the end, that the network does not train on unless `X_val` is given.
        They choose the best epoch and `network_share_`; 0 keeps the last epoch and a share of 0.8.
        By default it is 0.15; under 20 rows none are held out. On a series of 2,000 rows or more,
        by default only one member does without them: it sets the share, and the last epoch is kept.

    Attributes
    ----------
    network_share_ : ndarray of shape (n_targets,)
        How much of the network's correction is added to the linear forecast, from 0 to 1.
    model_, history_, wrapper_, n_features_in_, feature_names_in_
        As for `ANNRegressor`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from sklearn.pipeline import make_pipeline
    >>> from skhouse import LagWindower, LSTMRegressor
    >>> X = pd.DataFrame({"level": np.arange(200) + 10 * np.sin(np.arange(200))})
    >>> model = make_pipeline(LagWindower(6), LSTMRegressor(random_state=0))
    >>> model.fit(X[:150], X["level"][:150]).score(X[150:], X["level"][150:]) > 0.99
    True
    """

    def __init__(
        self,
        units: int | tuple[int, ...] = 32,
        *,
        n_channels: int | str = "auto",
        loss: str = "squared_error",
        quantile: float = 0.5,
        n_members: int | str = "auto",
        epochs: int | str = "auto",
        batch_size: int | str = "auto",
        learning_rate: float | str = "auto",
        validation_fraction: float | str = "auto",
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.units = units
        self.n_channels = n_channels
        self.loss = loss
        self.quantile = quantile
        self.n_members = n_members
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.verbose = verbose

    @all_or_nothing
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, X_val: Any = None, y_val: Any = None
    ) -> Self:
        """Train on rows in time order. The arguments are those of `ANNRegressor.fit`."""
        rng = self._start_fit(y, X_val, y_val)
        loss, units = (
            check_loss(self.loss, self.quantile),
            neural().layer_sizes(self.units, "units"),
        )
        flat, y, weights = rows_that_count(
            self._read(X, reset=True), read_targets(y), sample_weight
        )
        names, (n_rows, width) = getattr(self, "feature_names_in_", None), flat.shape
        layout = find_layout((n_rows, *self.window_shape_), names, self.n_channels)
        n_bytes = _LINEAR_BYTES_PER_PAIR * width**2 + 2 * flat.size
        require_memory(n_bytes, f"Training on windows of {width:,} values", "Use fewer lags.")
        warn_if_leaked(flat, y, names)
        self.target_shape_, y = y.shape[1:], as_columns(y)
        weights = np.broadcast_to(1.0, n_rows) if weights is None else weights

        self.linear_ = self.encoder_ = fit_window_encoder(flat, layout, y, weights)
        is_long = n_rows >= _ROWS_OF_A_LONG_SERIES and bool((self.linear_.anchors >= 0).any())
        may_choose = X_val is None and self.validation_fraction == "auto"
        design = Design(units, loss, is_long, is_long and may_choose and self.n_members != 1)
        fraction = self._or_auto("validation_fraction", HELD_OUT_FRACTION)
        cut, held_out = n_rows, None
        if fraction and X_val is None and n_rows >= MIN_ROWS_TO_HOLD_OUT and not design.has_scout:
            cut = max(n_rows - math.ceil(n_rows * fraction), 2)
            self.encoder_ = fit_window_encoder(flat[:cut], layout, y[:cut], weights[:cut])
        if is_long:
            self.encoder_.look_closer()
        if cut < n_rows:
            held_out = self._residuals(flat, y, weights, range(cut, n_rows))
        elif X_val is not None:
            flat_val, y_val = self._read(X_val), as_columns(read_targets(y_val, "y_val"))
            check_consistent_length(flat_val, y_val)
            check_same_scale(y, y_val, self.linear_.forecast(flat_val, range(len(y_val))))
            held_out = self._residuals(flat_val, y_val, np.ones(len(y_val)), range(len(y_val)))
        training = self._residuals(flat, y, weights, range(cut))
        self._fit_network(training, held_out, design, rng)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict float64 values, in the units and the shape of y."""
        check_is_fitted(self)
        flat = self._read(X)
        forecast, inputs, scale = self.encoder_.transform(flat, range(len(flat)))
        if self.linear_ is not self.encoder_:
            forecast = self.linear_.forecast(flat, range(len(flat)))
        correction = self.offset_
        if self.network_share_.any():
            correction = correction + self.network_share_ * self._correction(inputs)
        return (forecast + scale * correction).reshape(-1, *self.target_shape_)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | {name: asdict(state[name]) for name in _ENCODERS if name in state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name in state.keys() & _ENCODERS:
            state[name] = WindowEncoder(**state[name] | {"layout": Layout(**state[name]["layout"])})
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _read(self, X: Any, *, reset: bool = False) -> np.ndarray:
        """X as a 2-D array of numbers."""
        if isinstance(X, list | tuple) and X and np.ndim(X[0]) == 2:
            X = np.asarray(X)
        is_cube = getattr(X, "ndim", 2) == 3
        table = as_table(np.reshape(X, (len(X), X.shape[1] * X.shape[2])) if is_cube else X)
        check_columns(self, X if is_cube else table, reset=reset)
        shape = tuple(X.shape[1:] if is_cube else table.shape[1:])
        if reset:
            self.window_shape_ = shape
        elif shape != self.window_shape_:
            raise ValueError(f"Each row of X must have shape {self.window_shape_}; got {shape}.")
        return read_columns(table)

    def _residuals(
        self, flat: np.ndarray, y: np.ndarray, weights: np.ndarray, span: range
    ) -> Residuals:
        rows = self.encoder_.usable(flat, span)
        forecast, inputs, scale = self.encoder_.transform(flat, rows)
        values = (y[rows] - forecast) / scale
        # These weights make the loss that of y's own units again.
        power = 2 if self.loss == "squared_error" else 1
        return Residuals(inputs, values, weights[rows] * (scale**power).mean(1))
