"""The window network: a linear skip beside dense layers, which may also read an LSTM's state.

Its input is ``[dense inputs, sequence, inputs of each step ahead]``. Each output comes as a point
forecast and as `QUANTILES`, which give the bands and teach the hidden layers from every row, where
a squared error hears only the spikes.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from skhouse._limits import require_room_to_train
from skhouse.models._network import Network, Weights, run_network

QUANTILES = np.array([0.1, 0.5, 0.9], np.float32)
_N_HEADS = 1 + len(QUANTILES)
_N_WAVES = 6
_STEP_UNITS = 32
_LSTM_WEIGHTS = ("kernel", "recurrent_kernel", "bias")
# Beyond this many window scales, a target is an accident that would swamp float32.
_LARGEST_TARGET = 1e3


def initial_network(
    rng: np.random.Generator,
    n_members: int,
    hidden_units: Sequence[int],
    n_outputs: int,
    *,
    n_dense: int,
    n_embedded: int = 0,
    n_skip: int = 0,
    sequence: Sequence[int] = (0, 0),
    lstm_units: Sequence[int] = (),
    n_step_inputs: int = 0,
) -> Network:
    """An untrained network, which predicts 0.

    Of the dense inputs, the first `n_embedded` also get a periodic embedding, and the first
    `n_skip` feed the linear skip. The members share the LSTM, which reads a `sequence` of
    (steps, channels). With `n_step_inputs`, each output has that many inputs of its own.
    """
    n_waves, n_last = _N_WAVES * n_embedded, hidden_units[-1]
    sizes = [n_dense + n_waves + sum(lstm_units[-1:]), *hidden_units]
    layers = {f"dense{depth}": pair for depth, pair in enumerate(pairwise(sizes))}
    layers["output"] = n_last, n_outputs * _N_HEADS
    if n_skip:
        layers["skip_output"] = n_skip, n_outputs
    if n_step_inputs:
        layers["context"] = n_last, _STEP_UNITS
        layers["step0"] = n_step_inputs + 1, _STEP_UNITS
        layers["step1"] = _STEP_UNITS, _STEP_UNITS
        layers["step_output"] = _STEP_UNITS, _N_HEADS
    lstms = list(pairwise([sequence[1], *lstm_units]))
    require_room_to_train(
        n_members * sum(map(math.prod, layers.values())) + sum(4 * n * (m + n) for m, n in lstms)
    )
    weights = {}
    for name, (n_in, n_out) in layers.items():
        limit = 0 if name.endswith("output") else 1 / math.sqrt(n_in)
        weights[f"{name}_kernel"] = rng.uniform(-limit, limit, (n_members, n_in, n_out))
        weights[f"{name}_bias"] = np.zeros((n_members, 1, n_out))
    if n_waves:
        weights["frequency"] = rng.normal(0, 2, (n_members, 1, n_waves))
        weights["phase"] = rng.uniform(0, 2 * math.pi, (n_members, 1, n_waves))
    for depth, (n_in, n) in enumerate(lstms):
        kernels = (rng.uniform(-1, 1, (rows, 4 * n)) / math.sqrt(n) for rows in (n_in, n))
        for name, weight in zip(_LSTM_WEIGHTS, [*kernels, np.repeat([0, 1, 0, 0], n)], strict=True):
            weights[f"lstm{depth}_{name}"] = weight
    return {
        "function": "skhouse.models.window:network",
        "width": n_dense + math.prod(sequence) + n_outputs * n_step_inputs,
        "options": {"n_dense": n_dense, "sequence": tuple(sequence)},
        "weights": {name: weight.astype(np.float32) for name, weight in weights.items()},
    }


def network(xp: Any, weights: Weights, x: Any, n_dense: int, sequence: Sequence[int]) -> Any:
    """Outputs of shape (rows, members, outputs, the point forecast and each quantile)."""

    def layer(name: str, inputs: Any) -> Any:
        return xp.matmul(inputs, weights[f"{name}_kernel"]) + weights[f"{name}_bias"]

    n_members, _, n_columns = weights["output_kernel"].shape
    n_outputs, end = n_columns // _N_HEADS, n_dense + math.prod(sequence)
    hidden = x[:, :n_dense]
    if n_lstms := sum(name.endswith("recurrent_kernel") for name in weights):
        states = xp.reshape(x[:, n_dense:end], (-1, *sequence))
        for depth in range(n_lstms):
            states = xp.lstm(states, *(weights[f"lstm{depth}_{name}"] for name in _LSTM_WEIGHTS))
        # Damped: the members share it, so averaging them does not remove its noise.
        hidden = xp.concatenate([hidden, states[:, -1] / 5], -1)
    hidden = hidden[None]
    if "phase" in weights:
        embedded = xp.tile(x[:, : weights["phase"].shape[-1] // _N_WAVES], (1, _N_WAVES))[None]
        waves = xp.sin(embedded * weights["frequency"] + weights["phase"]) / 2
        hidden = xp.concatenate([xp.tile(hidden, (n_members, 1, 1)), waves], -1)
    hidden = xp.relu(layer("dense0", hidden))
    for depth in range(1, sum(name.startswith("dense") for name in weights) // 2):
        hidden = hidden + xp.relu(layer(f"dense{depth}", hidden))
    shape = (n_members, -1, n_outputs, _N_HEADS)
    outputs = xp.reshape(layer("output", hidden), shape)
    if "skip_output_kernel" in weights:
        lags = x[None, :, : weights["skip_output_kernel"].shape[1]]
        outputs = outputs + layer("skip_output", lags)[..., None]
    if "context_kernel" in weights:
        n_inputs = weights["step0_kernel"].shape[1]
        own = xp.reshape(x[:, end:], (1, -1, n_outputs, n_inputs - 1))
        own = xp.concatenate([xp.tile(own, (n_members, 1, 1, 1)), outputs[..., :1]], -1)
        steps = layer("step0", xp.reshape(own, (n_members, -1, n_inputs)))
        steps = xp.reshape(steps, (*shape[:3], _STEP_UNITS)) + layer("context", hidden)[:, :, None]
        steps = xp.relu(xp.reshape(steps, (n_members, -1, _STEP_UNITS)))
        steps = steps + xp.relu(layer("step1", steps))
        outputs = outputs + xp.reshape(layer("step_output", steps), shape)
    return xp.transpose(outputs, (1, 0, 2, 3))


def mean_outputs(fitted: Network, inputs: np.ndarray) -> np.ndarray:
    """The members' average, of shape (rows, outputs, the point forecast and each quantile)."""
    return run_network(fitted, inputs).mean(1, dtype=float)


def pack_targets(targets: np.ndarray, weights: np.ndarray, delta: Any = np.inf) -> np.ndarray:
    """The y of `window_loss`. A target that is NaN is left out. `delta` is the Huber loss's."""
    weights = np.where(np.isnan(targets), 0, weights)
    parts = np.nan_to_num(targets), weights, np.broadcast_to(delta, (len(targets), 1))
    return np.hstack(parts, dtype=np.float32).clip(-_LARGEST_TARGET, _LARGEST_TARGET)


def pinball(xp: Any, errors: Any, quantile: Any) -> Any:
    return xp.maximum(errors * quantile, errors * (quantile - 1))


def window_loss(xp: Any, packed: Any, outputs: Any, quantile: float | None = None) -> Any:
    """Each row's pinball loss on `QUANTILES`, plus its point forecast's Huber or pinball loss."""
    n_outputs = outputs.shape[2]
    targets, weights, delta = xp.split(packed[:, None], [n_outputs, 2 * n_outputs], -1)
    errors = targets - outputs[..., 0]
    if quantile is None:
        clipped = xp.stop_gradient(xp.maximum(xp.minimum(errors, delta), -delta))
        point = clipped * (errors - clipped / 2) / xp.minimum(delta, 1.0)
    else:
        point = 2 * pinball(xp, errors, quantile)
    spread = xp.sum(pinball(xp, targets[..., None] - outputs[..., 1:], QUANTILES), -1)
    return xp.mean(weights * (point + spread), (1, 2))
