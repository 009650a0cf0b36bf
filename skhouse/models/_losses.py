"""The losses of an ensemble whose members hold out different rows, over an array namespace."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from numbers import Real
from typing import Any

import numpy as np

LOSSES = ("squared_error", "absolute_error", "quantile")
# Beyond this, the exponential of an output, or of its gradient, would overflow.
LOG_LIMIT = 30.0


def check_loss(loss: Any, quantile: Any, allowed: tuple[str, ...] = LOSSES) -> dict[str, Any]:
    """The options of `row_losses`."""
    if loss not in allowed:
        raise ValueError(f"loss must be one of {allowed}; got {loss!r}.")
    if not (isinstance(quantile, Real) and 0 < float(quantile) < 1):
        raise ValueError(f"quantile must be between 0 and 1; got {quantile!r}.")
    return {"kind": loss, "quantile": float(quantile) if loss == "quantile" else 0.5}


def row_losses(
    xp: Any,
    targets: Any,
    outputs: Any,
    kind: str,
    quantile: float = 0.5,
    n_classes: Sequence[int] = (),
    power: float = 0.0,
) -> Any:
    """The mean over the last axis. `n_classes` splits that into each target's logits."""
    if kind == "log_loss":
        losses = []
        for i, (start, stop) in enumerate(pairwise([0, *accumulate(n_classes)])):
            is_true = targets[..., i : i + 1] == np.arange(stop - start, dtype=np.float32)
            losses.append(
                -xp.sum(xp.where(is_true, xp.log_softmax(outputs[..., start:stop]), 0.0), -1)
            )
        return sum(losses) / len(losses)
    if kind == "deviance":
        return xp.mean(_deviance(xp, targets, xp.clip(outputs, -LOG_LIMIT, LOG_LIMIT), power), -1)
    errors = targets - outputs
    if kind == "squared_error":
        return xp.mean(xp.square(errors), -1)
    if kind == "absolute_error":
        return xp.mean(xp.abs(errors), -1)
    return xp.mean(xp.maximum(quantile * errors, (quantile - 1) * errors), -1)


def _deviance(xp: Any, y: Any, log_mean: Any, power: float) -> Any:
    """The Tweedie deviance: Poisson's at a power of 1, and the gamma distribution's at 2."""
    log_y = xp.log(xp.maximum(y, 1e-30))

    def integral(exponent: float) -> Any:
        if not exponent:
            return log_mean - log_y
        return (xp.exp(exponent * log_mean) - xp.exp(exponent * log_y)) / exponent

    return 2 * (integral(2 - power) - y * integral(1 - power))


def with_folds(targets: np.ndarray, member: Any, *, scoring: bool) -> np.ndarray:
    """Append the column that tells `member_loss` whose validation fold each row is in.

    In training, every member but `member` learns from the row. In scoring, only `member` is
    scored on it. A `member` past the last stands for nobody in training, and in scoring for the
    average of all.
    """
    fold = np.broadcast_to(-1 - member if scoring else member, len(targets))
    return np.column_stack([targets.astype(np.float32), fold.astype(np.float32)])


def member_loss(xp: Any, targets: Any, outputs: Any, loss: Any = row_losses, **options: Any) -> Any:
    """Each row's `loss`, for outputs of shape (rows, members, outputs) and `with_folds` targets."""
    fold, n_members = targets[:, -1:], outputs.shape[1]
    members = np.arange(n_members, dtype=np.float32)
    is_averaged = fold < -n_members
    outputs = xp.where(is_averaged[..., None], xp.mean(outputs, 1, keepdims=True), outputs)
    sees = xp.where(fold >= 0, fold != members, is_averaged | (-1 - fold == members))
    shares = xp.cast(sees, outputs.dtype)
    shares /= xp.maximum(xp.sum(shares, 1, keepdims=True), 1.0)
    return xp.sum(loss(xp, targets[:, None, :-1], outputs, **options) * shares, 1)


def held_out_loss(xp: Any, targets: Any, outputs: Any, **options: Any) -> tuple[Any, Any]:
    """Each training row's loss under the member that holds it out, and whether one does."""
    is_own = xp.cast(targets[:, -1:] == np.arange(outputs.shape[1], dtype=np.float32), "float32")
    losses = row_losses(xp, targets[:, None, :-1], outputs, **options)
    return xp.sum(losses * is_own, 1), xp.sum(is_own, 1)
