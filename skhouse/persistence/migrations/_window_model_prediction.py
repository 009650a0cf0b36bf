"""How an `LSTMRegressor` of formats 1 and 2 predicts. Saved models rest on it: never change it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from skhouse.models import run_network
from skhouse.series import fill_gaps

_UNIT = 1 / 2048
_LARGEST_INPUT = 2**15 - 1
_N_WAVES = 6
_SCALE_SPEED = 4.0
_BLOCK_ROWS = 2048


def predict_rows(state: Mapping[str, Any], flat: np.ndarray) -> np.ndarray:
    """Predictions of shape (rows, targets): a linear forecast, and a share of the network's."""
    parts = []
    for rows in gen_batches(len(flat), _BLOCK_ROWS):
        z = _standardised(state["linear_"], flat[rows])
        features = np.hstack(
            [np.ones((len(z), 1)), z[:, -1], np.diff(z, axis=1).reshape(len(z), -1)]
        )
        inputs, scale = _network_inputs(state["encoder_"], flat[rows])
        outputs = run_network(state["network_"], inputs)[..., : len(state["size_"])].mean(1, float)
        correction = state["offset_"] + state["network_share_"] * state["size_"] * outputs
        parts.append(features @ state["linear_"]["coefficients"] + scale * correction)
    return np.concatenate(parts)


def _standardised(encoder: Mapping[str, Any], flat: np.ndarray) -> np.ndarray:
    windows, floor = flat[:, encoder["layout"]["columns"]].astype(float), encoder["log_floor"]
    windows[..., floor > 0] = np.log(np.maximum(windows[..., floor > 0], floor[floor > 0]))
    return np.nan_to_num(fill_gaps((windows - encoder["centre"]) / encoder["spread"]))


def _network_inputs(encoder: Mapping[str, Any], flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inputs in multiples of `_UNIT`, and the scale of each target's output."""
    z, typical, channels = (
        _standardised(encoder, flat),
        encoder["typical_change"],
        encoder["anchors"],
    )
    own, latest = channels[channels >= 0], slice(-1 - encoder["n_latest"], -1)
    mean_square = np.square(np.diff(z, axis=1)).sum(1) / max(z.shape[1] - 1, 1)
    scale = np.sqrt(0.5 + 0.5 * mean_square / typical**2) ** encoder["unrest_power"]
    changes, (low, high) = (z - z[:, -1:]) / (scale * typical)[:, None], encoder["level_range"]
    levels = 3 * z[..., own].clip(low[own], high[own])
    moves = np.diff(z[..., own], axis=1) / typical[own]
    parts = [3 * z[:, -1].clip(low, high), levels[:, latest], changes[:, latest, own]]
    if encoder["spans"]:
        parts.append(moves[:, -3:])
    for span in encoder["spans"]:
        motion = np.log(0.05 + np.abs(moves[:, 1 - span :]).mean(1)) / 2
        parts += [levels[:, -span:].min(1), levels[:, -span:].max(1), motion]
    parts.append(np.where(encoder["layout"]["newest_lags"] > 0, changes, z))
    inputs = np.arcsinh(np.hstack([part.reshape(len(z), -1) for part in parts]))
    inputs = np.rint(inputs / _UNIT).clip(-_LARGEST_INPUT, _LARGEST_INPUT)
    return inputs, np.where(channels >= 0, scale[:, channels], 1.0)


def network(
    xp: Any,
    weights: Mapping[str, Any],
    x: Any,
    window: Sequence[int],
    n_layers: int,
    isolate_first: bool,
) -> Any:
    """Each member's outputs. With `isolate_first`, the first does not see the LSTM's state."""
    x = x * _UNIT
    states = xp.reshape(x[:, -math.prod(window) :], (-1, *window))
    for depth in range(n_layers):
        names = (f"lstm{depth}_{name}" for name in ("kernel", "recurrent_kernel", "bias"))
        states = xp.lstm(states, *(weights[name] for name in names))
    speed = np.full(weights["scale"].shape, _SCALE_SPEED, np.float32)
    speed[0, :, x.shape[1] :] *= not isolate_first
    hidden = xp.concatenate([x, states[:, -1]], -1)[None] * (weights["scale"] * speed)
    embedded = xp.tile(x[:, : weights["height"].shape[-1]], (1, _N_WAVES))[None]
    turns = embedded * weights["frequency"] + weights["phase"]
    turns = turns - xp.floor(turns + 0.5)
    heights = xp.tile(_SCALE_SPEED * weights["height"], (1, 1, _N_WAVES))
    hidden = xp.concatenate([hidden, heights * turns * (8 - 16 * xp.abs(turns))], -1)
    for depth in range(sum(name.startswith("kernel") for name in weights)):
        hidden = xp.relu(hidden) if depth else hidden
        hidden = xp.matmul(hidden, weights[f"kernel{depth}"]) + weights[f"bias{depth}"]
    return xp.transpose(hidden, (1, 0, 2))
