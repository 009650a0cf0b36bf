"""A network as plain data, and its outputs through NumPy.

A network is one function ``network(xp, weights, x, **options)`` over an array namespace `xp`:
``keras.ops`` while it trains, and `NUMPY` when it predicts.
"""

from functools import cache
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, TypedDict

import numpy as np
from scipy.special import expit, log_softmax

Weights = dict[str, np.ndarray]

_BLOCK_ROWS = 256
# In float32 a row's rounding depends on its place in the batch. So few cost no more in float64.
_FEW_ROWS = 64


class Network(TypedDict):
    """It is part of the file format."""

    function: str  # The public import path, which ends in ":network".
    width: int  # Of the input.
    options: dict[str, Any]
    weights: Weights


def _lstm(sequences: Any, kernel: Any, recurrent_kernel: Any, bias: Any) -> np.ndarray:
    """The hidden state after each step, for weights in Keras's layout."""
    hidden = cell = np.zeros((len(sequences), len(recurrent_kernel)), sequences.dtype)
    states = []
    for projected in sequences.swapaxes(0, 1) @ kernel + bias:
        admit, keep, candidate, show = np.split(projected + hidden @ recurrent_kernel, 4, axis=1)
        cell = expit(keep) * cell + expit(admit) * np.tanh(candidate)
        states.append(hidden := expit(show) * np.tanh(cell))
    return np.stack(states, axis=1)


NUMPY = SimpleNamespace(
    **{name: value for name, value in vars(np).items() if name[0] != "_"},
    relu=lambda x: np.maximum(x, 0),
    stop_gradient=lambda x: x,
    log_softmax=lambda x: log_softmax(x, axis=-1),
    lstm=_lstm,
)


@cache
def _function(path: str) -> Any:
    if not (path.startswith("skhouse.") and path.endswith(":network")):
        raise ValueError(f"A network must be one of skhouse's own; got {path!r}.")
    return resolve_name(path)


def run_network(network: Network, inputs: np.ndarray) -> np.ndarray:
    """The outputs for each row of `inputs`, a few rows at a time so that they stay in the cache."""
    function, weights = _function(network["function"]), network["weights"]
    dtype = np.float64 if len(inputs) <= _FEW_ROWS else np.float32
    blocks = (inputs[start : start + _BLOCK_ROWS] for start in range(0, len(inputs), _BLOCK_ROWS))
    return np.concatenate(
        [function(NUMPY, weights, block.astype(dtype), **network["options"]) for block in blocks]
    )
