"""What the ready-made estimators share: their settings, their rows, and their fitted wrapper."""

import math
from contextlib import ExitStack
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skhouse._base import forget_fit
from skhouse._data import check_weights, take_rows
from skhouse.models._fixed_point import UNIT
from skhouse.neural import KerasRegressor
from skhouse.neural._callbacks import KeepBestEpoch, ProgressBar, RaiseOnDivergence
from skhouse.neural._members import build_members
from skhouse.neural.compiled._seeding import resolve_seed

MIN_ROWS_TO_HOLD_OUT = 20
_LOSSES = ("squared_error", "absolute_error", "quantile")
_VALIDATION_BATCH = 128
# Rows in a partial vector of the processor are rounded differently from the others.
_ROWS_PER_VECTOR = 16


@dataclass
class Schedule:
    """How long and how fast to train."""

    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    keeps_best_epoch: bool = True


class NetworkEstimator(BaseEstimator):
    """A scikit-learn estimator that trains several averaged members through a `KerasRegressor`."""

    epochs: Any
    batch_size: Any
    learning_rate: Any
    n_members: Any
    validation_fraction: Any
    random_state: Any
    verbose: Any

    @property
    def model_(self) -> Any:
        """The Keras model. It reads the encoded X, and has one output for each member."""
        check_is_fitted(self)
        return self.wrapper_.model_

    @property
    def history_(self) -> dict[str, list[float]]:
        """Each epoch's "loss" and, if rows are held out, "val_loss", on the scaled target."""
        check_is_fitted(self)
        return dict(self.wrapper_.history_)

    @property
    def trainer_(self) -> str:
        """What trained the network: "compiled" or "keras"."""
        check_is_fitted(self)
        return self.wrapper_.trainer_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "wrapper_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.multi_output = True
        return tags

    def _start_fit(self, y: Any, X_val: Any, y_val: Any) -> np.random.Generator:
        """Check the shared arguments, and return the source of all this fit's randomness."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together; got only one of them.")
        for name in ("epochs", "batch_size", "n_members"):
            value = getattr(self, name)
            if value != "auto" and not (isinstance(value, Integral) and int(value) > 0):
                raise ValueError(f"{name} must be 'auto' or a positive integer; got {value!r}.")
        if (rate := self.learning_rate) != "auto" and not (
            isinstance(rate, Real) and 0 < float(rate) < math.inf
        ):
            raise ValueError(f"learning_rate must be 'auto' or a positive number; got {rate!r}.")
        fraction = self.validation_fraction
        if fraction != "auto" and not (isinstance(fraction, Real) and 0 <= float(fraction) < 1):
            raise ValueError(f"validation_fraction must be from 0 to below 1; got {fraction!r}.")
        forget_fit(self)
        return np.random.default_rng(resolve_seed(self.random_state))

    def _or_auto(self, name: str, automatic: Any) -> Any:
        value = getattr(self, name)
        return automatic if isinstance(value, str) and value == "auto" else value

    def _train(
        self,
        network: dict[str, Any],
        automatic: Schedule,
        training: tuple[np.ndarray, np.ndarray, np.ndarray | None],
        validation: tuple[Any, ...] | None,
        rng: np.random.Generator,
    ) -> None:
        """Fit ``wrapper_``. `network` holds the arguments of `build_members`."""
        epochs = int(self._or_auto("epochs", automatic.epochs))
        batch_size = int(self._or_auto("batch_size", automatic.batch_size))
        optimizer = {
            "learning_rate": float(self._or_auto("learning_rate", automatic.learning_rate)),
            "n_steps": epochs * math.ceil(len(training[0]) / batch_size),
            "weight_decay": automatic.weight_decay,
        }
        wrapper = KerasRegressor(
            build_members,
            epochs=epochs,
            batch_size=batch_size,
            validation_batch_size=_VALIDATION_BATCH,
            random_state=int(rng.integers(2**31)),
            verbose=0,
            model__optimizer=optimizer,
            model__input_unit=UNIT,
            **{f"model__{name}": value for name, value in network.items()},
        )
        with ExitStack() as stack:
            callbacks: list[Any] = [RaiseOnDivergence()]
            if automatic.keeps_best_epoch:
                callbacks.append(KeepBestEpoch())
            if self.verbose:
                callbacks.append(ProgressBar(type(self).__name__, epochs))
                stack.enter_context(callbacks[-1].bar)
            self.wrapper_ = wrapper.fit(*training, validation_data=validation, callbacks=callbacks)

    def _member_outputs(self, encoded: np.ndarray) -> np.ndarray:
        """The network's outputs, of shape (rows, members, outputs)."""
        n_rows, width = encoded.shape
        if n_spare := -n_rows % _ROWS_PER_VECTOR:
            encoded = np.concatenate([encoded, np.zeros((n_spare, width), encoded.dtype)])
        return self.wrapper_.predict_outputs(encoded)[:n_rows]


def check_loss(loss: Any, quantile: Any) -> dict[str, Any]:
    """The arguments of `MemberLoss`."""
    if loss not in _LOSSES:
        raise ValueError(f"loss must be one of {_LOSSES}; got {loss!r}.")
    if not (isinstance(quantile, Real) and 0 < float(quantile) < 1):
        raise ValueError(f"quantile must be between 0 and 1; got {quantile!r}.")
    return {"kind": loss, "quantile": float(quantile) if loss == "quantile" else 0.5}


def rows_that_count(X: Any, y: np.ndarray, sample_weight: Any) -> tuple[Any, np.ndarray, Any]:
    """Drop the rows of weight 0, before anything can learn from them. Weights get a mean of 1."""
    check_consistent_length(X, y)
    weights = None
    if sample_weight is not None:
        weights = check_weights(sample_weight, len(y))
        if not weights.all():
            rows = np.flatnonzero(weights)
            X, y, weights = take_rows(X, rows), y[rows], weights[rows]
        weights = None if np.ptp(weights) == 0 else weights / weights.mean()
    if len(y) < 2:
        raise ValueError("Training needs at least 2 rows of weight above 0; got 1 sample.")
    return X, y, weights
