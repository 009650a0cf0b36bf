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
from skhouse.models.window._encoder import (
    encode,
    fit_encoder,
    fit_linear,
    in_blocks,
    input_shapes,
    usable_rows,
)
from skhouse.models.window._layout import find_layout
from skhouse.models.window._network import initial_network, mean_outputs, window_loss
from skhouse.models.window._residuals import USUAL_SHARE, Residuals, find_residuals
from skhouse.models.window._target_channel import find_target_channel
from skhouse.series import row_times

_VALIDATION_FRACTION = 0.15
_N_MEMBERS = 4
_HIDDEN_UNITS = (64, 64)
# Each pair of columns has a product in the linear fit, which holds about this many such tables.
_LINEAR_BYTES_PER_PAIR = 8 * 12


def _schedule(n_rows: int) -> Schedule:
    """Few batch sizes, so that folds share a compilation. Past 100,000 rows, fewer epochs."""
    if n_rows < 2000:
        return Schedule(12, 32, 0.005, 0.1)
    return Schedule(min(max(600_000 // n_rows, 1), 10), 64 if n_rows < 6000 else 128, 0.005, 0.1)


def predict_rows(state: Mapping[str, Any], flat: np.ndarray) -> np.ndarray:
    """The predictions of a fitted `LSTMRegressor`, of shape (rows, targets)."""
    parts = []
    for _, block in in_blocks(flat, np.arange(len(flat))):
        rows, correction = encode(state["encoder_"], state["linear_"], block), state["offset_"]
        if state["network_share_"].any():
            outputs = mean_outputs(state["network_"], rows.inputs)[..., 0]
            correction = correction + state["network_share_"] * state["size_"] * outputs
        parts.append(rows.linear + rows.scale * correction)
    return np.concatenate(parts)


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
        rng, times = self._start_fit(y, X_val, y_val), row_times(X)
        check_loss(self.loss, self.quantile)
        units = neural().layer_sizes(self.units, "units")
        flat, y, weights = rows_that_count(
            self._read(X, reset=True), read_targets(y), sample_weight
        )
        if times is not None and len(times) > len(y):
            times = times[np.flatnonzero(sample_weight)]
        names, width = getattr(self, "feature_names_in_", None), flat.shape[1]
        n_bytes = _LINEAR_BYTES_PER_PAIR * width**2 + 12 * flat.size
        require_memory(n_bytes, f"Training on windows of {width:,} values", "Use fewer lags.")
        warn_if_leaked(flat, y, names)
        self.target_shape_, y = y.shape[1:], as_columns(y)
        data = flat, y, np.ones(len(y)) if weights is None else weights
        order = np.arange(len(y)) if times is None else np.argsort(times, kind="stable")
        layout = find_layout(flat, self.window_shape_, names, self.n_channels)
        newest = flat[np.ix_(order, layout["columns"][-1])]
        pasts = [find_target_channel(newest, layout["newest_lags"], own) for own in y[order].T]

        def fit_linear_skip(rows: np.ndarray, *, rescale: bool) -> np.ndarray:
            rows = usable_rows(flat, rows, layout, pasts)
            if rescale:
                self.encoder_ = fit_encoder(*data, rows, layout, pasts)
            self.linear_ = fit_linear(self.encoder_, *data, rows)
            return rows

        cut, fraction = len(y), self._or_auto("validation_fraction", _VALIDATION_FRACTION)
        if X_val is None and len(y) >= MIN_ROWS_TO_HOLD_OUT:
            cut = max(len(y) - math.ceil(len(y) * fraction), 2)
        rows, validation = fit_linear_skip(order[:cut], rescale=True), None
        if cut < len(y):
            validation = self._residuals(data, usable_rows(flat, order[cut:], layout, pasts))
        elif X_val is not None:
            validation = self._given_validation(X_val, y_val, y)
        embedded, dense, sequence = input_shapes(self.encoder_)
        self.network_ = initial_network(
            rng,
            n_members=int(self._or_auto("n_members", _N_MEMBERS)),
            n_dense=embedded[0] + dense[0],
            n_embedded=embedded[0],
            n_outputs=y.shape[1],
            hidden_units=_HIDDEN_UNITS,
            sequence=sequence,
            lstm_units=units,
        )
        goes_on = cut < len(y) and self.validation_fraction == "auto"
        schedule = _schedule(len(y))
        # The best of many epochs wins by luck too, and would be given too large a share.
        schedule.keeps_best_epoch = not goes_on
        self._fit_network(self._residuals(data, rows), validation, schedule, rng)
        self.network_share_ = self._choose_share(validation, y.shape[1])
        if cut < len(y):
            rows = fit_linear_skip(order, rescale=goes_on)
        if goes_on:
            history, training = self.history_, self._residuals(data, rows)
            self.offset_, self.size_ = training.centre_and_size(self._quantile)
            if self.network_share_.any():
                self._fit_network(training, None, schedule, rng)
            self.history_ = history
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
        table = as_table(np.reshape(X, (len(X), X.shape[1] * X.shape[2])) if is_cube else X)
        check_columns(self, X if is_cube else table, reset=reset)
        shape = tuple(X.shape[1:] if is_cube else table.shape[1:])
        if reset:
            self.window_shape_ = shape
        elif shape != self.window_shape_:
            raise ValueError(f"Each row of X must have shape {self.window_shape_}; got {shape}.")
        return read_columns(table)

    @property
    def _quantile(self) -> float | None:
        """The quantile to predict, or None for the mean."""
        return {"absolute_error": 0.5, "quantile": float(self.quantile)}.get(self.loss)

    def _residuals(self, data: tuple[np.ndarray, ...], rows: np.ndarray) -> Residuals:
        return find_residuals(self.encoder_, self.linear_, *data, rows, self._quantile)

    def _given_validation(self, X_val: Any, y_val: Any, y: np.ndarray) -> Residuals:
        flat, y_val = self._read(X_val), as_columns(read_targets(y_val, "y_val"))
        check_consistent_length(flat, y_val)
        rows = np.arange(len(flat))
        linear = [encode(self.encoder_, self.linear_, x).linear for _, x in in_blocks(flat, rows)]
        check_same_scale(y, y_val, np.concatenate(linear))
        return self._residuals((flat, y_val, np.ones(len(flat))), rows)

    def _fit_network(
        self,
        training: Residuals,
        validation: Residuals | None,
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> None:
        self.offset_, self.size_ = units = training.centre_and_size(self._quantile)
        self._train(
            self.network_,
            schedule,
            (*training.by_recency().for_keras(*units), None),
            validation.for_keras(*units) if validation else None,
            rng,
            window_loss,
            quantile=self._quantile,
        )

    def _choose_share(self, validation: Residuals | None, n_targets: int) -> np.ndarray:
        if validation is None:
            return np.full(n_targets, USUAL_SHARE)
        correction = self.size_ * mean_outputs(self.network_, validation.inputs)[..., 0]
        has_pattern = np.array([coefficients.any() for coefficients in self.linear_])
        return validation.best_share(self.offset_, correction, self._quantile, has_pattern)
