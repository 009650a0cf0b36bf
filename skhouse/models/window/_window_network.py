"""How the network of `LSTMRegressor` is sized and trained, and how far it is trusted."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from skhouse.models._estimator import NetworkEstimator, Schedule
from skhouse.models._losses import member_loss, with_folds
from skhouse.models._members import initial_members
from skhouse.models._network import Network, run_network
from skhouse.models.window._network import N_SIDE_TASKS, initial_lstms, loss_with_side_tasks
from skhouse.models.window._share import USUAL_SHARE, Residuals, Trial
from skhouse.models.window._window_encoder import WindowEncoder

HELD_OUT_FRACTION = 0.15
_HEAD_UNITS, _LONG_HEAD_UNITS = (64,), (64, 32)
_OLDEST_ROW_WEIGHT = 1 / math.e


@dataclass
class Design:
    """What kind of network to train.

    A long series gets deeper heads, side tasks and a lean towards its newest rows. Those rows are
    worth too much to hold out from every member, so a scout, the first member, may alone do without
    them. Its errors there tell how far to trust them all.
    """

    units: tuple[int, ...]
    loss: dict[str, Any]
    is_long: bool
    has_scout: bool


def _schedule(n_rows: int) -> Schedule:
    """Few batch sizes, so that folds share a compilation. Past 100,000 rows, fewer epochs."""
    for most_rows, epochs, batch_size in ((500, 30, 16), (2000, 30, 32), (6000, 16, 64)):
        if n_rows < most_rows:
            return Schedule(epochs, batch_size, 0.005, 0.1)
    return Schedule(min(max(1_000_000 // n_rows, 2), 10), 128, 0.005, 0.2)


class WindowNetwork(NetworkEstimator):
    """The base of `LSTMRegressor`."""

    encoder_: WindowEncoder

    def _fit_network(
        self,
        training: Residuals,
        held_out: Residuals | None,
        design: Design,
        rng: np.random.Generator,
    ) -> None:
        (n_rows, n_targets), loss = training.values.shape, design.loss
        if design.is_long:
            training.weights *= np.geomspace(_OLDEST_ROW_WEIGHT, 1, n_rows)
        self.offset_ = np.zeros(n_targets)
        if loss["kind"] != "squared_error":
            options: Any = {"weights": training.weights, "method": "inverted_cdf"}
            self.offset_ = np.quantile(training.values, loss["quantile"], axis=0, **options)
        self.size_ = np.sqrt(np.mean((training.values - self.offset_) ** 2, axis=0))

        n_members, schedule = int(self._or_auto("n_members", 8)), _schedule(n_rows)
        unseen_by, scorer = np.full(n_rows, n_members, np.float32), n_members
        if design.has_scout:
            start, scorer = int((1 - HELD_OUT_FRACTION) * n_rows), 0
            held_out, unseen_by[start:] = training.tail(start), scorer
            # One member's best epoch comes well before that of their average.
            schedule.keeps_best_epoch = False
        window = self.encoder_.layout.columns.shape
        width, head = training.inputs.shape[1], _LONG_HEAD_UNITS if design.is_long else _HEAD_UNITS
        sizes = width + design.units[-1], *head, n_targets * (1 + N_SIDE_TASKS * design.is_long)
        network = Network(
            function="skhouse.models.window:network",
            width=width,
            options={
                "window": window,
                "n_layers": len(design.units),
                "isolate_first": design.has_scout,
            },
            weights=initial_lstms(rng, (window[1], *design.units))
            | initial_members(rng, n_members, sizes, width - math.prod(window)),
        )
        learned = self._for_keras(training, unseen_by, scoring=False)
        scored = self._for_keras(held_out, scorer, scoring=True) if held_out else None
        objective = loss_with_side_tasks if design.is_long else member_loss
        self._train(network, schedule, learned, scored, rng, objective, **loss)

        self.network_share_ = np.full(n_targets, USUAL_SHARE)
        if held_out:
            correction = self._correction(held_out.inputs, 1 if design.has_scout else n_members)
            trial = Trial(held_out, self.offset_, correction, loss)
            choose = trial.likely_share if design.has_scout else trial.proven_share
            self.network_share_ = choose(self.encoder_.walks)

    def _for_keras(self, part: Residuals, member: Any, *, scoring: bool) -> tuple[Any, Any, Any]:
        divisor = np.where(self.size_ > 0, self.size_, 1)
        # After a flawless linear fit, any later error is vast.
        targets = ((part.values - self.offset_) / divisor).clip(-1e6, 1e6)
        weights = (part.weights / part.weights.mean()).astype(np.float32)
        return part.inputs, with_folds(targets, member, scoring=scoring), weights

    def _correction(self, inputs: np.ndarray, n_members: int | None = None) -> np.ndarray:
        """The mean of the first `n_members`, or of all, without the side tasks' outputs."""
        outputs = run_network(self.network_, inputs)[:, :n_members, : len(self.size_)]
        return self.size_ * outputs.mean(1, float)
