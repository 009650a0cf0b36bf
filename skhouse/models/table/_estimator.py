"""How the table estimators read a table, hold rows out, and choose how long to train."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skhouse._base import check_columns
from skhouse._data import as_table, read_columns, settle_columns, warn_if_leaked
from skhouse.models._estimator import (
    MIN_ROWS_TO_HOLD_OUT,
    NetworkEstimator,
    Schedule,
    neural,
    rows_that_count,
)
from skhouse.models._losses import held_out_loss, with_folds
from skhouse.models._network import Weights, run_network
from skhouse.models.table._encoder import encode, fit_encoder, source_columns
from skhouse.models.table._folds import find_copies, read_groups, shuffled_places
from skhouse.models.table._held_out import HeldOut, permutation_importances
from skhouse.models.table._linear import fit_skip
from skhouse.models.table._network import SCALE_SPEED, initial_network

_N_MEMBERS = 8
_MOST_HELD_OUT_BY_ONE = 1000
_MOST_HELD_OUT_KEPT = 8192
_MOST_EMBEDDED = 12
# The skip sees the held-out rows too, which on a short table would flatter their errors.
_FEWEST_FOR_SKIP = 1000


@dataclass
class Rows:
    """The training rows. Their weights are above 0, with a mean of 1."""

    table: Any
    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None

    def weighted(self, weights: Any) -> "Rows":
        """The rows that count under other weights."""
        table, kept, weights = rows_that_count(self.table, np.arange(len(self.y)), weights)
        groups = None if self.groups is None else self.groups[kept]
        return Rows(table, self.y[kept], np.ones(len(kept)) if weights is None else weights, groups)


def _schedule(n_rows: int) -> Schedule:
    """Few batch sizes, so that folds share a compilation. The more rows, the fewer epochs."""
    epochs = max(300_000 / n_rows, min(14, 14 * math.sqrt(100_000 / n_rows)), 3)
    sizes = (700, 60, 32, 0.04), (3000, 60, 64, 0.025), (10_000, 40, 128, 0.02)
    epochs, batch_size, rate = next((s[1:] for s in sizes if n_rows < s[0]), (epochs, 256, 0.02))
    return Schedule(round(epochs), batch_size, rate, weight_decay=0.15, patience=epochs // 4)


def _sparsity_penalty(weights: Weights, n_columns: int, n_groups: int) -> dict[str, float]:
    """The L1 penalty on the inputs' scales. A short, wide table needs much more of it."""
    l1 = (
        (0.05 + 0.6 * n_columns / n_groups)
        / math.sqrt(n_groups)
        * SCALE_SPEED
        / len(weights["scale"])
    )
    return {"scale": l1} | ({"height": 2 * l1} if "height" in weights else {})


class TableNetwork(NetworkEstimator):
    """The base of `ANNRegressor` and `ANNClassifier`."""

    hidden_units: Any
    categorical_features: Any

    @property
    def column_kinds_(self) -> dict[Any, str]:
        """For each column's name, or position: "number", "date" or "category"."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        return dict(zip(names, self.encoder_["kinds"], strict=True))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _read_training_rows(self, X: Any, y: np.ndarray, weights: Any, groups: Any) -> Rows:
        check_columns(self, table := as_table(X), reset=True)
        groups = None if groups is None else read_groups(groups, len(y))
        rows = Rows(table, y, np.ones(len(y)), groups).weighted(weights)
        warn_if_leaked(rows.table, rows.y)
        return rows

    def _encode_rows(self, X: Any) -> np.ndarray:
        if not hasattr(self, "encoder_"):
            check_is_fitted(self)
        check_columns(self, table := as_table(X, self), reset=False)
        return encode(self.encoder_, read_columns(table, self.columns_))

    def _outputs(self, encoded: np.ndarray) -> np.ndarray:
        return run_network(self.network_, encoded).mean(1, float)

    def _fit_table(
        self,
        rows: Rows,
        targets: np.ndarray,
        guides: np.ndarray,
        validation: tuple[Any, Any],
        loss: dict[str, Any],
        rng: np.random.Generator,
    ) -> HeldOut | None:
        """Train, and return held-out rows. `guides` are the targets as numbers to average."""
        hidden_units = neural().layer_sizes(self.hidden_units, "hidden_units", allow_none=True)
        (X_val, y_val), n_members = validation, int(self._or_auto("n_members", _N_MEMBERS))
        self.columns_ = columns = settle_columns(rows.table, self.categorical_features)
        values = read_columns(rows.table, columns)
        groups = find_copies(values, targets) if rows.groups is None else rows.groups
        places, n_groups = shuffled_places(groups, rng), len(pd.unique(groups))
        self.encoder_, encoded = fit_encoder(values, columns, guides, rows.weights, places, rng)
        if X_val is None:
            training = HeldOut(encoded, targets, rows.weights, self._folds(places, n_members))
            held_out, scored = training.take(training.members < n_members), None
        else:
            check_consistent_length(encoded_val := self._encode_rows(X_val), y_val)
            training = HeldOut(encoded, targets, rows.weights, np.full(len(targets), n_members))
            ones = np.ones(len(y_val), int)
            held_out = HeldOut(encoded_val, y_val, ones, n_members * ones)
            scored = encoded_val, with_folds(y_val, n_members, scoring=True)
        has_held_out = len(held_out.members) > 0

        sizes = encoded.shape[1], *hidden_units, sum(loss.get("n_classes", [targets.shape[1]]))
        n_embedded = min(len(self.encoder_["warps"]), _MOST_EMBEDDED)
        network = initial_network(rng, n_members, sizes, n_embedded)
        schedule = _schedule(len(targets))
        schedule.l1 = _sparsity_penalty(network["weights"], len(columns), n_groups)
        learned = encoded, with_folds(targets, training.members, scoring=False), rows.weights
        running = held_out_loss if has_held_out and not scored else None
        self._train(network, schedule, learned, scored, rng, held_out_loss=running, **loss)
        if n_groups >= _FEWEST_FOR_SKIP and loss["kind"] not in ("absolute_error", "quantile"):
            self._add_skip(training, len(targets) / n_groups, loss, f"bias{len(hidden_units)}")

        judged = held_out if has_held_out else training
        judged = judged.take(rng.permutation(len(judged.members))[:_MOST_HELD_OUT_KEPT])
        self.feature_importances_ = permutation_importances(
            self.network_, judged, source_columns(self.encoder_), len(columns), loss
        )
        return judged if has_held_out else None

    def _folds(self, places: np.ndarray, n_members: int) -> np.ndarray:
        """The member that holds each row out, or `n_members` if none does."""
        n_rows = len(places)
        fraction = self._or_auto("validation_fraction", min(0.1, _MOST_HELD_OUT_BY_ONE / n_rows))
        if not fraction or n_rows < MIN_ROWS_TO_HOLD_OUT:
            return np.full(n_rows, n_members)
        if not places.any():
            raise ValueError(
                "Holding rows out needs at least 2 groups, but all rows are in one. Leave groups "
                "out, or pass validation_fraction=0."
            )
        return np.minimum(places / min(fraction, 1 / n_members), n_members).astype(int)

    def _add_skip(
        self, rows: HeldOut, rows_per_group: float, loss: dict[str, Any], last_bias: str
    ) -> None:
        outputs, weights = self._outputs(rows.encoded), self.network_["weights"]
        kernel, bias = fit_skip(
            rows.encoded, rows.targets, outputs, rows.weights, rows_per_group, loss
        )
        if kernel.any():
            weights[last_bias] += bias
            weights["skip"] = np.tile(kernel.astype(np.float32), (len(weights["scale"]), 1, 1))
