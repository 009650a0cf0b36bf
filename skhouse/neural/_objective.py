"""The loss and the optimizer that the ready-made networks train with."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import keras
import numpy as np
from keras import ops

_WARM_UP = 0.05
N_SIDE_TASKS = 2


def with_roles(targets: np.ndarray, member: Any, *, scoring: bool) -> np.ndarray:
    """Append the column that tells `MemberLoss` who sees each row.

    In training, every member but `member` learns from the row. In scoring, only `member` is
    scored on it. A `member` past the last stands for nobody in training, and in scoring for the
    average of all.
    """
    role = np.broadcast_to(-1 - member if scoring else member, len(targets))
    return np.column_stack([targets.astype(np.float32), role.astype(np.float32)])


@keras.saving.register_keras_serializable("skhouse")
class MemberLoss(keras.Loss):
    """The mean loss of outputs ``[rows, members, outputs]``, for targets from `with_roles`.

    `kind` is "squared_error", "absolute_error", "quantile" or "log_loss". For the last, each
    target is a class index, and `n_classes` splits the outputs into the logits of each target.

    With `side_tasks`, each target has `N_SIDE_TASKS` more outputs, after those of all the targets.
    They count in training only.
    """

    def __init__(
        self,
        kind: str,
        quantile: float = 0.5,
        n_classes: Sequence[int] = (),
        side_tasks: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.kind, self.quantile, self.n_classes = kind, quantile, list(n_classes)
        self.side_tasks = side_tasks

    def call(self, y_true: Any, y_pred: Any) -> Any:
        targets, role, n_members = y_true[:, None, :-1], y_true[:, -1:], y_pred.shape[1]
        members = np.arange(n_members, dtype=np.float32)
        is_averaged = role < -n_members
        outputs = ops.where(is_averaged[..., None], ops.mean(y_pred, 1, keepdims=True), y_pred)
        sees = ops.where(role >= 0, role != members, is_averaged | (-1 - role == members))
        shares = ops.cast(sees, y_pred.dtype)
        shares /= ops.maximum(ops.sum(shares, 1, keepdims=True), 1.0)
        if not self.side_tasks:
            return ops.sum(self._losses(targets, outputs) * shares, 1)
        outputs, side_outputs = ops.split(outputs, [y_pred.shape[-1] // (1 + N_SIDE_TASKS)], -1)
        side_losses = ops.where(role >= 0, _side_losses(targets, side_outputs), 0.0)
        return ops.sum((self._losses(targets, outputs) + side_losses) * shares, 1)

    def _losses(self, targets: Any, outputs: Any) -> Any:
        if self.kind == "log_loss":
            losses = []
            for i, (start, stop) in enumerate(pairwise([0, *accumulate(self.n_classes)])):
                is_true = targets[..., i : i + 1] == np.arange(stop - start, dtype=np.float32)
                logs = ops.log_softmax(outputs[..., start:stop])
                losses.append(-ops.sum(ops.where(is_true, logs, 0.0), -1))
            return sum(losses) / len(losses)
        errors = targets - outputs
        if self.kind == "squared_error":
            return ops.mean(ops.square(errors), -1)
        if self.kind == "absolute_error":
            return ops.mean(ops.abs(errors), -1)
        return ops.mean(ops.maximum(self.quantile * errors, (self.quantile - 1) * errors), -1)

    def get_config(self) -> dict[str, Any]:
        names = "kind", "quantile", "n_classes", "side_tasks"
        return super().get_config() | {name: getattr(self, name) for name in names}


def _side_losses(targets: Any, outputs: Any) -> Any:
    """The squared errors on a squashed target and on its size, each of a spread near 1.

    A few spikes make up most of a series' own loss. On these, every row teaches the hidden layers.
    """
    squashed = ops.arcsinh(5 * targets)
    wanted = ops.concatenate([squashed / 1.5, (ops.abs(squashed) - 1.3) / 0.8], -1)
    return N_SIDE_TASKS * ops.mean(ops.square(wanted - outputs), -1)


@keras.saving.register_keras_serializable("skhouse")
class WarmCosine(keras.optimizers.schedules.LearningRateSchedule):
    """A short warm-up to `peak`, then a cosine down to zero at `n_steps`.

    Keras's own schedule makes both numbers constants of the graph. Here they are a variable, so
    that folds of different lengths, and different learning rates, share one compilation.
    """

    def __init__(self, peak: float, n_steps: int) -> None:
        self.peak, self.n_steps = float(peak), int(n_steps)
        self._settings = keras.Variable([self.peak, self.n_steps], dtype="float32", trainable=False)

    def __call__(self, step: Any) -> Any:
        peak, n_steps = ops.unstack(self._settings)
        progress = ops.minimum((ops.cast(step, "float32") + 0.5) / n_steps, 1.0)
        return peak * ops.minimum(progress / _WARM_UP, (1 + ops.cos(math.pi * progress)) / 2)

    def get_config(self) -> dict[str, Any]:
        return {"peak": self.peak, "n_steps": self.n_steps}


def make_optimizer(learning_rate: float, n_steps: int, weight_decay: float) -> keras.Optimizer:
    optimizer = keras.optimizers.AdamW(
        WarmCosine(learning_rate, n_steps), weight_decay=weight_decay, beta_2=0.95
    )
    optimizer.exclude_from_weight_decay(var_names=["bias", "scale"])
    return optimizer
