"""The table network: small dense members side by side, so that one step trains them all."""

import math
from collections.abc import Sequence
from itertools import count, pairwise, takewhile
from typing import Any

import numpy as np

from skhouse._limits import require_room_to_train
from skhouse.models._network import Network, Weights
from skhouse.models.table._fixed_point import UNIT

_N_WAVES = 6
# Scales are stored this many times smaller than they act, so Adam moves them that much faster.
SCALE_SPEED = 4.0


def initial_network(
    rng: np.random.Generator, n_members: int, sizes: Sequence[int], n_embedded: int
) -> Network:
    """An untrained network with layers of `sizes`, from the input to the output."""
    n_waves, (width, *sizes) = _N_WAVES * n_embedded, sizes
    layers = list(pairwise([width + n_waves, *sizes]))
    require_room_to_train(n_members * sum((n_in + 1) * n_out for n_in, n_out in layers))
    weights = {"scale": np.full((n_members, 1, width), 1 / SCALE_SPEED)}
    if n_embedded:
        weights["frequency"] = rng.normal(0, 0.6, (n_members, 1, n_waves))
        weights["phase"] = rng.random((n_members, 1, n_waves))
        weights["height"] = np.full((n_members, 1, n_embedded), 0.3 / SCALE_SPEED)
    for depth, (n_in, n_out) in enumerate(layers):
        # The last layer starts at zero, so that an untrained member predicts the mean.
        limit = 1 / math.sqrt(n_in) if depth < len(layers) - 1 else 0.0
        weights[f"kernel{depth}"] = rng.uniform(-limit, limit, (n_members, n_in, n_out))
        weights[f"bias{depth}"] = rng.uniform(-limit, limit, (n_members, 1, n_out))
    weights = {name: weight.astype(np.float32) for name, weight in weights.items()}
    return Network(
        function="skhouse.models.table:network", width=width, options={}, weights=weights
    )


def _wave(xp: Any, x: Any) -> Any:
    """Two parabolas with the period and the range of sin(2 pi x), at a fraction of its cost."""
    t = x - xp.stop_gradient(xp.floor(x + 0.5))
    return t * (8 - 16 * xp.abs(t))


def network(xp: Any, weights: Weights, x: Any) -> Any:
    """Outputs of shape (rows, members, outputs), for the encoder's rows.

    Each member scales each input, and sees the first few also through a periodic embedding, which
    lets it resolve fine detail.
    """
    x = x * UNIT
    hidden = x[None] * (SCALE_SPEED * weights["scale"])
    if "height" in weights:
        repeated = xp.tile(x[:, : weights["height"].shape[-1]], (1, _N_WAVES))[None]
        heights = xp.tile(SCALE_SPEED * weights["height"], (1, 1, _N_WAVES))
        waves = heights * _wave(xp, repeated * weights["frequency"] + weights["phase"])
        hidden = xp.concatenate([hidden, waves], -1)
    for depth in takewhile(lambda depth: f"kernel{depth}" in weights, count()):
        hidden = xp.relu(hidden) if depth else hidden
        hidden = xp.matmul(hidden, weights[f"kernel{depth}"]) + weights[f"bias{depth}"]
    if "skip" in weights:
        hidden = hidden + xp.matmul(x[None], weights["skip"])
    return xp.transpose(hidden, (1, 0, 2))
