"""How the dense estimators read a table, hold rows out, and choose how long to train."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skhouse._base import check_columns
from skhouse._data import as_table, read_columns, settle_columns
from skhouse.models._estimator import (
    MIN_ROWS_TO_HOLD_OUT,
    NetworkEstimator,
    Schedule,
    neural,
    rows_that_count,
)
from skhouse.models._losses import with_folds
from skhouse.models._members import SCALE_SPEED, initial_members
from skhouse.models._network import Network, run_network
from skhouse.models.table._encoder import encode, fit_encoder

_MAX_HELD_OUT = 4096


@dataclass
class HeldOut:
    """Rows to score on, each with the member that has not seen it. Past the last: none has."""

    encoded: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    members: np.ndarray

    def for_keras(self) -> tuple[Any, ...]:
        return self.encoded, with_folds(self.targets, self.members, scoring=True), self.weights


def _schedule(n_rows: int) -> Schedule:
    """Few batch sizes, so that folds share a compilation. Past 50,000 rows, fewer epochs."""
    for most_rows, epochs, batch_size in ((700, 60, 32), (3000, 60, 64), (10_000, 40, 128)):
        if n_rows < most_rows:
            return Schedule(epochs, batch_size, 0.01, 0.1)
    return Schedule(min(max(round(20 * math.sqrt(50_000 / n_rows)), 3), 20), 256, 0.01, 0.1)


class TableNetwork(NetworkEstimator):
    """The base of `ANNRegressor` and `ANNClassifier`."""

    hidden_units: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _read_table(self, X: Any, *, reset: bool = False) -> Any:
        table = as_table(X)
        check_columns(self, table, reset=reset)
        return table

    def _encode_rows(self, X: Any) -> np.ndarray:
        return encode(self.encoder_, read_columns(self._read_table(X), self.columns_))

    def _read_training_rows(self, X: Any, y: np.ndarray, weights: Any) -> tuple[Any, Any, Any]:
        return rows_that_count(self._read_table(X, reset=True), y, weights)

    def _fit_table(
        self,
        training: tuple[Any, np.ndarray, np.ndarray | None],
        validation: tuple[Any, Any],
        guides: np.ndarray,
        loss: dict[str, Any],
        rng: np.random.Generator,
    ) -> HeldOut | None:
        """Train on (table, targets, weights). `guides` are the targets as numbers to average."""
        (table, targets, weights), (X_val, y_val) = training, validation
        hidden_units = neural().layer_sizes(self.hidden_units, "hidden_units", allow_none=True)
        n_rows, n_members = len(targets), int(self._or_auto("n_members", 8))
        self.columns_ = settle_columns(table)
        self.encoder_, encoded = fit_encoder(
            read_columns(table, self.columns_), self.columns_, guides, rng
        )
        unseen_by, held_out = np.full(n_rows, n_members, np.float32), None
        fraction = self._or_auto("validation_fraction", 0.1)
        if X_val is not None:
            encoded_val = self._encode_rows(X_val)
            check_consistent_length(encoded_val, y_val)
            held_out = HeldOut(encoded_val, y_val, None, np.full(len(y_val), n_members))
        elif fraction and n_rows >= MIN_ROWS_TO_HOLD_OUT:
            n_each = max(int(fraction * n_rows), 1)
            rows = rng.choice(n_rows, min(n_each * n_members, n_rows, _MAX_HELD_OUT), replace=False)
            unseen_by[rows] = members = np.arange(len(rows)) % n_members
            held_weights = None if weights is None else weights[rows]
            held_out = HeldOut(encoded[rows], targets[rows], held_weights, members)
        sizes = encoded.shape[1], *hidden_units, sum(loss.get("n_classes", [targets.shape[1]]))
        start = initial_members(rng, n_members, sizes, len(self.encoder_["warps"]))
        network = Network(
            function="skhouse.models.table:network", width=sizes[0], options={}, weights=start
        )
        schedule, l1 = _schedule(n_rows), 0.05 / math.sqrt(n_rows) * SCALE_SPEED / n_members
        schedule.l1 = {"scale": l1} | ({"height": 2 * l1} if "height" in start else {})
        scored = held_out.for_keras() if held_out else None
        learned = encoded, with_folds(targets, unseen_by, scoring=False), weights
        self._train(network, schedule, learned, scored, rng, **loss)
        return held_out

    def _mean_outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return run_network(self.network_, self._encode_rows(X)).mean(1, float)
