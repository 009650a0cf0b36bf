"""A recurrent network for lag windows, beside a linear skip."""

import math
from collections.abc import Mapping
from importlib import import_module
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
from skhouse.models._estimator import (
    MIN_ROWS_TO_HOLD_OUT,
    NetworkEstimator,
    Schedule,
    neural,
    rows_that_count,
)
from skhouse.models._losses import check_loss
from skhouse.models.window._encoder import Examples, encode, fit_encoder, input_sizes
from skhouse.models.window._layout import find_layout
from skhouse.models.window._linear import fit_linear
from skhouse.models.window._network import initial_network, mean_outputs, window_loss
from skhouse.models.window._residuals import Residuals
from skhouse.models.window._target_channel import find_target_channel
from skhouse.series import complete_enough, read_lag_names, series_changes, times_and_series

_VALIDATION_FRACTION = 0.15
_N_MEMBERS = 4
_OLDEST_ROW_WEIGHT = 0.35
_UNVALIDATED_SHARE = 0.8
_HIDDEN_UNITS = (64, 64)
# Each pair of columns has a product in the linear fit, which holds about this many such tables.
_LINEAR_BYTES_PER_PAIR = 8 * 12


def _schedule(n_rows: int) -> Schedule:
    """Few batch sizes, so that folds share a compilation. Past 60,000 rows, fewer epochs."""
    if n_rows < 2000:
        return Schedule(8, 32, 0.005, 0.1)
    return Schedule(min(max(600_000 // n_rows, 1), 10), 64 if n_rows < 6000 else 128, 0.01, 0.1)


def predict_rows(state: Mapping[str, Any], flat: np.ndarray) -> np.ndarray:
    """The predictions of a fitted `LSTMRegressor`, of shape (rows, targets)."""
    predicted = np.empty((len(flat), len(state["linear_"])))
    for part, inputs, scaled in encode(state["encoder_"], flat, np.arange(len(flat))):
        outputs = mean_outputs(state["network_"], inputs)[..., 0]
        added = state["offset_"] + state["network_share_"] * state["size_"] * outputs
        for i, (own, linear) in enumerate(zip(scaled, state["linear_"], strict=True)):
            change = (own.features * linear).sum(1) + added[:, i]
            predicted[part, i] = own.level + own.scale * change
    return predicted


class LSTMRegressor(RegressorMixin, NetworkEstimator):
    """An LSTM that predicts the next value from a lag window, with no tuning.

    Each window is put on its own scale, so one model serves series of any size. A linear skip,
    which shrinks towards the last value, follows trends and seasons. The network learns what that
    leaves, and counts only as far as it helps on the latest rows.

    X is the output of a `LagWindower`, whose column names give the steps and channels, or an array
    of shape (rows, steps, channels). Other columns, such as rolling statistics and static values,
    are side inputs. A missing lag is filled from its own window, preferring the older value; a
    window with no values gets the training mean.

    Parameters
    ----------
    units : int or tuple of int, default=32
        The size of each LSTM layer.
    n_channels : int or "auto", default="auto"
        The number of columns for each step, oldest step first, in a 2-D X without lag names. By
        default it is the period with which their correlations repeat, or else 1.
    loss : {"squared_error", "absolute_error", "quantile"}, default="squared_error"
        Whether to predict the mean, the median or a quantile.
    quantile : float, default=0.5
        Which quantile, for ``loss="quantile"``.
    n_members : int or "auto", default="auto"
        How many dense heads to average; 4 by default. They share the LSTM layers.
    epochs, batch_size, learning_rate, random_state, verbose
        As for `ANNRegressor`.
    validation_fraction : float or "auto", default="auto"
        The share of the latest rows that the network does not train on, unless `X_val` is given.
        They choose the best epoch and `network_share_`; 0 keeps the last epoch and a share of 0.8.
        By default 0.15 choose the share, and training then goes on with all rows for as many epochs
        again. Under 20 rows none are held out.

    Attributes
    ----------
    network_share_ : ndarray of shape (n_targets,)
        How much of the network's correction is added to the linear skip, from 0 to 1.
    model_, history_, trainer_, wrapper_, n_features_in_, feature_names_in_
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

    network_share_: np.ndarray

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
        """Train. The arguments are those of `ANNRegressor.fit`; rows without times go in order."""
        rng = self._start_fit(y, X_val, y_val)
        check_loss(self.loss, self.quantile)
        units = neural().layer_sizes(self.units, "units")
        flat = self._read(X, reset=True)
        times, series = times_and_series(X, len(flat))
        flat, y, weights = rows_that_count(flat, read_targets(y), sample_weight)
        if len(times) > len(y):
            times, series = (labels[np.flatnonzero(sample_weight)] for labels in (times, series))
        names, width = getattr(self, "feature_names_in_", None), flat.shape[1]
        n_bytes = _LINEAR_BYTES_PER_PAIR * width**2 + 24 * flat.size
        require_memory(n_bytes, f"Training on windows of {width:,} values", "Use fewer lags.")
        # A lag of a straight line is y in another unit, yet no leak.
        plain = [i for i in range(width) if names is None or not read_lag_names([names[i]])]
        warn_if_leaked(flat[:, plain], y, None if names is None else names[plain])
        self.target_shape_, y = y.shape[1:], as_columns(y)
        weights = np.ones(len(y)) if weights is None else weights
        order = np.argsort(times, kind="stable")
        data = Examples(flat, y, weights, series_changes(y, weights, series, order))
        layout = find_layout(flat, self.window_shape_, names, self.n_channels)
        newest = flat[:, layout["columns"][-1]]
        targets = [find_target_channel(newest, layout["is_past"], own) for own in y.T]
        start = {**layout, "targets": targets}
        own = layout["columns"][:, [target["channel"] for target in targets if target]].ravel()
        n_missing = np.isnan(flat)[:, own].sum(1)
        cut, fraction = len(y), self._or_auto("validation_fraction", _VALIDATION_FRACTION)
        if X_val is None and len(y) >= MIN_ROWS_TO_HOLD_OUT:
            cut = max(len(y) - math.ceil(len(y) * fraction), 2)
        early, late, everything = (
            rows[complete_enough(n_missing[rows], len(own))] if len(rows) else rows
            for rows in (order[:cut], order[cut:], order)
        )
        self.encoder_ = fit_encoder(start, data, early)
        self.linear_ = fit_linear(self.encoder_, data, early)
        sizes = int(self._or_auto("n_members", _N_MEMBERS)), _HIDDEN_UNITS, y.shape[1]
        self.network_ = initial_network(rng, *sizes, lstm_units=units, **input_sizes(self.encoder_))
        validation = self._residuals(data, late) if len(late) else None
        if X_val is not None:
            flat_val, y_val = self._read(X_val), as_columns(read_targets(y_val, "y_val"))
            check_consistent_length(flat_val, y_val)
            linear_only = dict.fromkeys(["offset_", "size_", "network_share_"], 0)
            check_same_scale(y, y_val, predict_rows(vars(self) | linear_only, flat_val))
            given = Examples(flat_val, y_val, np.ones(len(y_val)), 0 * y_val)
            validation = self._residuals(given, np.arange(len(y_val)))
        goes_on, schedule = cut < len(y) and self.validation_fraction == "auto", _schedule(len(y))
        # The best of many epochs wins by luck too, and would be given too large a share.
        schedule.keeps_best_epoch = not goes_on
        self._fit_network(self._residuals(data, early), validation, schedule, rng)
        if goes_on:
            self.encoder_ = fit_encoder(start, data, everything)
        if cut < len(y):
            self.linear_ = fit_linear(self.encoder_, data, everything)
        if goes_on:
            first_round = self.history_, self.network_share_
            self._fit_network(self._residuals(data, everything), None, schedule, rng)
            self.history_, self.network_share_ = first_round
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict float64 values, in the units and the shape of y."""
        check_is_fitted(self)
        # A network's package also holds the code around it, so an older network keeps its own.
        package = self.network_["function"].removeprefix("skhouse.").removesuffix(":network")
        predicted = import_module(f"skhouse.{package}").predict_rows(vars(self), self._read(X))
        return predicted.reshape(-1, *self.target_shape_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _read(self, X: Any, *, reset: bool = False) -> np.ndarray:
        """X as a 2-D array of numbers."""
        if isinstance(X, list | tuple) and X and np.ndim(X[0]) == 2:
            X = np.asarray(X)
        is_cube = getattr(X, "ndim", 2) == 3
        rows = np.reshape(X, (len(X), X.shape[1] * X.shape[2])) if is_cube else X
        table = as_table(rows, None if reset else self)
        check_columns(self, X if is_cube else table, reset=reset)
        shape = tuple(X.shape[1:] if is_cube else table.shape[1:])
        if reset:
            self.window_shape_ = shape
        elif shape != self.window_shape_:
            raise ValueError(f"Each row of X must have shape {self.window_shape_}; got {shape}.")
        return read_columns(table)

    def _residuals(self, examples: Examples, rows: np.ndarray) -> Residuals:
        flat, y, weights, changes = examples
        quantile = {"absolute_error": 0.5, "quantile": float(self.quantile)}.get(self.loss)
        inputs = np.empty((len(rows), self.network_["width"]), np.float32)
        values, by_scale = np.empty((2, len(rows), y.shape[1]))
        for part, block, scaled in encode(self.encoder_, flat, rows):
            inputs[part] = block
            for i, (own, linear) in enumerate(zip(scaled, self.linear_, strict=True)):
                values[part, i] = (y[rows[part], i] - own.level) / own.scale - own.features @ linear
                by_scale[part, i] = own.weights(changes[rows[part], i]) ** (0.5 if quantile else 1)
        return Residuals(inputs, values, by_scale * weights[rows, None], quantile)

    def _fit_network(
        self, rows: Residuals, validation: Residuals | None, schedule: Schedule, rng: Any
    ) -> None:
        """Train on rows in time order, of which the later count for more, and set the share."""
        self.offset_, self.size_ = units = rows.centre_and_size()
        rows.weights[:] *= np.geomspace(_OLDEST_ROW_WEIGHT, 1, len(rows.weights))[:, None]
        data = (*rows.for_keras(*units), None), validation.for_keras(*units) if validation else None
        self._train(self.network_, schedule, *data, rng, window_loss, quantile=rows.quantile)
        self.network_share_ = np.full(len(self.size_), _UNVALIDATED_SHARE)
        if validation:
            correction = self.size_ * mean_outputs(self.network_, validation.inputs)[..., 0]
            is_walk = [not linear.any() for linear in self.linear_]
            self.network_share_ = validation.best_share(self.offset_, correction, is_walk)
