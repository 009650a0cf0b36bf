"""What the ready-made estimators share: their settings, their rows, and their network."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skhouse._base import PlainEstimator, forget_fit
from skhouse._data import check_weights, take_rows
from skhouse.models._losses import member_loss
from skhouse.models._network import Network

MIN_ROWS_TO_HOLD_OUT = 20


def neural() -> Any:
    """`skhouse.neural`, on first use: it loads TensorFlow, which a prediction does without."""
    return import_module("skhouse.neural")


@dataclass
class Schedule:
    """How long and how fast to train, and the penalties on the weights."""

    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    keeps_best_epoch: bool = True
    l1: dict[str, float] = field(default_factory=dict)
    patience: float = math.inf  # It applies only if the number of epochs is automatic.


class NetworkEstimator(PlainEstimator):
    """A scikit-learn estimator that trains several averaged members through a `KerasRegressor`."""

    epochs: Any
    batch_size: Any
    learning_rate: Any
    n_members: Any
    validation_fraction: Any
    random_state: Any
    verbose: Any

    @cached_property
    def model_(self) -> Any:
        """A Keras copy of the network. It reads the encoded X, and gives each member's outputs."""
        check_is_fitted(self)
        return neural().to_keras(self.network_)

    @cached_property
    def wrapper_(self) -> Any:
        """`model_` and `history_` in a `KerasRegressor`."""
        wrapper = neural().KerasRegressor(self.model_, loss="mse", verbose=0)
        wrapper.initialize(np.zeros((2, self.network_["width"])), np.zeros(2))
        wrapper.history_, wrapper.trainer_ = self.history_, self.trainer_
        return wrapper

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: state[name] for name in state if name not in ("model_", "wrapper_")}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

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
        return np.random.default_rng(neural().resolve_seed(self.random_state))

    def _or_auto(self, name: str, automatic: Any) -> Any:
        value = getattr(self, name)
        return automatic if isinstance(value, str) and value == "auto" else value

    def _train(
        self,
        network: Network,
        automatic: Schedule,
        training: tuple[np.ndarray, np.ndarray, np.ndarray | None],
        validation: tuple[Any, ...] | None,
        rng: np.random.Generator,
        loss: Any = member_loss,
        held_out_loss: Any = None,
        **loss_options: Any,
    ) -> None:
        """Train from the network's weights, and set `network_`, `history_` and `trainer_`."""
        weights, wrapper = neural().train_network(
            network,
            neural().Objective(
                loss, loss_options, automatic.weight_decay, automatic.l1, held_out_loss
            ),
            training,
            validation,
            epochs=int(self._or_auto("epochs", automatic.epochs)),
            batch_size=int(self._or_auto("batch_size", automatic.batch_size)),
            learning_rate=float(self._or_auto("learning_rate", automatic.learning_rate)),
            keep_best_epoch=automatic.keeps_best_epoch,
            patience=automatic.patience if self.epochs == "auto" else math.inf,
            seed=int(rng.integers(2**31)),
            title=type(self).__name__ if self.verbose else None,
        )
        self.network_: Network = {**network, "weights": weights}
        self.history_, self.trainer_ = dict(wrapper.history_), wrapper.trainer_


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
