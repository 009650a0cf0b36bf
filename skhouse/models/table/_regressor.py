"""A dense network that predicts numbers from a raw table."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from skhouse._base import all_or_nothing
from skhouse._data import as_columns, check_same_scale, read_targets
from skhouse._levels import errors_needed
from skhouse.models._losses import LOG_LIMIT, LOSSES, check_loss
from skhouse.models.table._estimator import TableNetwork
from skhouse.models.table._noise import error_quantiles, fit_noise

_LOG_LINK = ("poisson", "gamma", "tweedie")


class ANNRegressor(RegressorMixin, TableNetwork):
    """A dense network that predicts numbers from a raw table, with no tuning.

    X may hold numbers, booleans, text, categories, dates and missing values. X and y are scaled
    inside. Several small networks train side by side, each with other rows held out, and their
    predictions are averaged.

    Parameters
    ----------
    hidden_units : int or tuple of int, default=(64, 64)
        The width of each hidden layer of each member.
    loss : str, default="squared_error"
        "squared_error" predicts the mean, "absolute_error" the median and "quantile" a quantile.
        "poisson", "gamma" and "tweedie" predict a positive mean through a log link, for counts,
        for positive amounts, and for amounts that are often 0. For a rate, give the count over the
        exposure as y, and the exposure as `sample_weight`.
    quantile : float, default=0.5
        Which quantile, for ``loss="quantile"``.
    power : float, default=1.5
        For ``loss="tweedie"``, the power of the mean that the variance follows, from 1 to 2.
    categorical_features : "from_dtype", None, or list of str, int or bool, default="from_dtype"
        Columns to read as categories whatever they hold, by name, by position or as a mask. Text
        and categorical columns need not be listed.
    n_members : int or "auto", default="auto"
        How many networks to average; 8 by default. Fewer take less time, more are more accurate.
    epochs, batch_size : int or "auto", default="auto"
        By default they follow from the number of rows, and training may stop early.
    learning_rate : float or "auto", default="auto"
        The peak of a schedule that warms up and then falls to zero.
    validation_fraction : float or "auto", default="auto"
        The share of rows, drawn at random, that each member holds out unless `X_val` is given. By
        default it is 0.1, and at most 1,000 rows. Members hold out different rows, so it is at most
        ``1 / n_members``. With 0, or under 20 rows, none are held out and the last epoch is kept.
    random_state : int, RandomState or None, default=None
        An integer gives the same model in any process on one machine.
    verbose : bool or int, default=0
        Show a progress bar.

    Attributes
    ----------
    column_kinds_ : dict
        For each column's name, or position, how it is read: "number", "date" or "category".
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the rise in loss on held-out rows when it is shuffled.
    history_ : dict of str to list of float
        Each epoch's "loss" and, if rows are held out, "val_loss", on the scaled target.
    trainer_ : {"compiled", "keras"}
    model_ : keras.Model
        A Keras copy of the network, built on first use.
    wrapper_ : KerasRegressor
        The same in a wrapper.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if X had names.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skhouse import ANNRegressor
    >>> X = pd.DataFrame({"area": np.arange(200.0), "town": ["Leeds", "York"] * 100})
    >>> y = 1000 * X["area"] + 50_000 * (X["town"] == "York")
    >>> ANNRegressor(random_state=0).fit(X, y).score(X, y) > 0.99
    True
    """

    def __init__(
        self,
        hidden_units: int | tuple[int, ...] = (64, 64),
        *,
        loss: str = "squared_error",
        quantile: float = 0.5,
        power: float = 1.5,
        categorical_features: Any = "from_dtype",
        n_members: int | str = "auto",
        epochs: int | str = "auto",
        batch_size: int | str = "auto",
        learning_rate: float | str = "auto",
        validation_fraction: float | str = "auto",
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.hidden_units = hidden_units
        self.loss = loss
        self.quantile = quantile
        self.power = power
        self.categorical_features = categorical_features
        self.n_members = n_members
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.verbose = verbose

    @all_or_nothing
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        groups: Any = None,
    ) -> Self:
        """Train the network.

        Parameters
        ----------
        X : frame or array of shape (n_samples, n_features)
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
        sample_weight : array-like of shape (n_samples,), optional
            A row of weight 0 has no effect on anything.
        X_val, y_val : optional
            Rows that choose the best epoch, in place of held-out ones.
        groups : array-like of shape (n_samples,), optional
            Rows of one group, such as a customer's, are held out together, also in target encoding.
            Give it when the model will predict for new groups.

        Returns
        -------
        self
        """
        rng = self._start_fit(y, X_val, y_val)
        loss = self._check_loss()
        rows = self._read_training_rows(X, read_targets(y), sample_weight, groups)
        self.target_shape_, y = rows.y.shape[1:], as_columns(rows.y)
        self.log_link_ = self.loss in _LOG_LINK
        mean = np.where(np.ptp(y, axis=0) > 0, np.average(y, 0, rows.weights), y[0])
        spread = np.sqrt(np.average((y - mean) ** 2, 0, rows.weights))
        self.target_centre_, self.target_spread_ = (
            (0 * mean, mean) if self.log_link_ else (mean, spread)
        )
        self.is_never_negative_ = bool(y.min() >= 0)
        targets = self._scale(y, "y")
        if y_val is not None:
            y_val = as_columns(read_targets(y_val, "y_val"))
            check_same_scale(y, y_val, np.median(y, axis=0))
            y_val = self._scale(y_val, "y_val")
        standard = (y - mean) / np.where(spread > 0, spread, 1)
        held_out = self._fit_table(rows, targets, standard, (X_val, y_val), loss, rng)
        if self.log_link_:
            # The mean of the members' logarithms, and early stopping, leave the total a little off.
            predicted = self._unscale(self._outputs(self._encode_rows(rows.table)))
            self.target_spread_ = mean * mean / np.average(predicted, 0, rows.weights)
        if held_out is not None and y.shape[1] == 1:
            outputs = held_out.outputs(self.network_)
            true = held_out.targets * (mean if self.log_link_ else spread) + self.target_centre_
            errors = (true - self._unscale(outputs))[:, 0]
            self.noise_ = fit_noise(outputs, held_out.encoded, errors, held_out.weights)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict float64 values, in the units and the shape of y."""
        return self._unscale(self._outputs(self._encode_rows(X))).reshape(-1, *self.target_shape_)

    def predict_bounds(self, X: Any, levels: list[float]) -> np.ndarray:
        """The predictions, then each level's lower bounds, then its upper ones, as rows.

        `skhouse.predict_interval` gives these as a frame, and looks through pipelines.
        """
        encoded, needed = self._encode_rows(X), errors_needed(max(levels))
        if (n_errors := self.noise_["n_errors"] if hasattr(self, "noise_") else 0) < needed:
            raise ValueError(
                f"A {max(levels):.4g} interval needs a fit on one target with {needed} rows held "
                f"out, but this model has {n_errors}. Fit it again, on one target, on enough rows "
                "and with validation_fraction above 0; or lower level."
            )
        outputs = self._outputs(encoded)
        predicted, shares = self._unscale(outputs).T, 0.5 + np.outer([-0.5, 0.5], levels).ravel()
        lower, upper = np.split(
            predicted + error_quantiles(self.noise_, outputs, encoded, shares), 2
        )
        if self.is_never_negative_:
            lower = lower.clip(0)
        return np.vstack([predicted, np.minimum(lower, predicted), np.maximum(upper, predicted)])

    def _check_loss(self) -> dict[str, Any]:
        loss = check_loss(self.loss, self.quantile, (*LOSSES, *_LOG_LINK))
        if not (isinstance(self.power, Real) and 1 <= float(self.power) <= 2):
            raise ValueError(f"power must be from 1 to 2; got {self.power!r}.")
        powers = dict(zip(_LOG_LINK, (1.0, 2.0, float(self.power)), strict=True))
        return {"kind": "deviance", "power": powers[self.loss]} if self.loss in powers else loss

    def _scale(self, y: np.ndarray, name: str) -> np.ndarray:
        if self.log_link_:
            takes_zero = self._check_loss()["power"] < 2
            if y.min() < 0 or (y.min() == 0 and not (takes_zero and self.target_spread_.all())):
                wanted = "non-negative and not all 0" if takes_zero else "positive"
                raise ValueError(
                    f"With loss={self.loss!r}, {name} must be {wanted}, but it runs from "
                    f"{y.min():.4g} to {y.max():.4g}. Drop those rows, or choose another loss."
                )
        return (y - self.target_centre_) / np.where(self.target_spread_ > 0, self.target_spread_, 1)

    def _unscale(self, outputs: np.ndarray) -> np.ndarray:
        if self.log_link_:
            outputs = np.exp(outputs.clip(-LOG_LIMIT, LOG_LIMIT))
        return outputs * self.target_spread_ + self.target_centre_
