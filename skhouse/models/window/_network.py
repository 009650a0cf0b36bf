"""The window network: LSTM layers, whose last state the members of an ensemble share."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from skhouse._limits import require_room_to_train
from skhouse.models._fixed_point import UNIT
from skhouse.models._losses import member_loss, row_losses
from skhouse.models._members import members
from skhouse.models._network import Weights

N_SIDE_TASKS = 2
LSTM_WEIGHTS = ("kernel", "recurrent_kernel", "bias")


def initial_lstms(rng: np.random.Generator, sizes: Sequence[int]) -> Weights:
    """Keras's initial weights for layers of `sizes`, which start with the number of channels."""
    require_room_to_train(sum((n_in + n + 1) * 4 * n for n_in, n in pairwise(sizes)))
    weights = {}
    for depth, (n_in, n) in enumerate(pairwise(sizes)):
        kernel = rng.uniform(-1, 1, (n_in, 4 * n)) * math.sqrt(6 / (n_in + 4 * n))
        found = kernel, np.linalg.qr(rng.normal(size=(4 * n, n)))[0].T, np.repeat([0, 1, 0, 0], n)
        for name, weight in zip(LSTM_WEIGHTS, found, strict=True):
            weights[f"lstm{depth}_{name}"] = weight.astype(np.float32)
    return weights


def network(
    xp: Any, weights: Weights, x: Any, window: Sequence[int], n_layers: int, isolate_first: bool
) -> Any:
    """Each member's outputs. The last columns of x are a `window` of (steps, channels).

    With `isolate_first` the first member does without the LSTM, so that nothing reaches it from
    rows which only the others learn from.
    """
    x = x * UNIT
    states = xp.reshape(x[:, -math.prod(window) :], (-1, *window))
    for depth in range(n_layers):
        states = xp.lstm(states, *(weights[f"lstm{depth}_{name}"] for name in LSTM_WEIGHTS))
    sees = np.ones(weights["scale"].shape, np.float32)
    sees[0, :, x.shape[1] :] = not isolate_first
    weights = weights | {"scale": weights["scale"] * sees}
    return members(xp, weights, xp.concatenate([x, states[:, -1]], -1))


def _side_losses(xp: Any, targets: Any, outputs: Any) -> Any:
    """The squared errors on a squashed target and on its size, each of a spread near 1.

    A few spikes make up most of a series' own loss. On these, every row teaches the hidden layers.
    """
    squashed = xp.arcsinh(5 * targets)
    wanted = xp.concatenate([squashed / 1.5, (xp.abs(squashed) - 1.3) / 0.8], -1)
    return N_SIDE_TASKS * row_losses(xp, wanted, outputs, "squared_error")


def loss_with_side_tasks(xp: Any, targets: Any, outputs: Any, **options: Any) -> Any:
    """The side tasks' outputs follow those of the targets, and count in training only."""
    own, side = xp.split(outputs, [outputs.shape[-1] // (1 + N_SIDE_TASKS)], -1)
    side_losses = member_loss(xp, targets, side, _side_losses)
    return member_loss(xp, targets, own, **options) + xp.where(
        targets[:, -1] >= 0, side_losses, 0.0
    )
