"""Normalised conformal intervals: a model of the errors' size, and their quantiles in that unit."""

import math
from typing import TypedDict

import numpy as np
from scipy.special import expit, softmax

from skhouse.models.table._fixed_point import UNIT
from skhouse.models.table._linear import select_forward

# A hinge at the first knot is the whole input.
_KNOTS = np.array([-16, -1, -0.3, 0.3, 1], np.float32)
_N_QUANTILES = 101
_MOST_VALUES = 2**22
_N_NEWTON_STEPS = 4
# An error counts as at most this many times its expected size.
_OUTLIER = 5


class Noise(TypedDict):
    """The logarithm of an error's size is a sum of hinges. It is part of the file format."""

    inputs: np.ndarray  # Of each hinge: 0 for the network's output, then the encoded columns.
    knots: np.ndarray
    slopes: np.ndarray
    limits: np.ndarray  # Of the sum.
    n_errors: int
    shares: np.ndarray
    quantiles: np.ndarray  # Of the held-out errors over their expected size, at each share.


def _inputs(outputs: np.ndarray, encoded: np.ndarray) -> np.ndarray:
    return np.column_stack([outputs.astype(np.float32), encoded * np.float32(UNIT)])


def fit_noise(
    outputs: np.ndarray, encoded: np.ndarray, errors: np.ndarray, weights: np.ndarray
) -> Noise:
    """From the network's outputs and errors on held-out rows."""
    inputs = _inputs(outputs, encoded)
    some = slice(_MOST_VALUES // inputs.shape[1])
    hinges = np.maximum(inputs[some, :, None] - _KNOTS, 0).reshape(len(inputs[some]), -1)
    chosen: list[int] = []
    slopes = np.zeros(0)
    for _ in range(_N_NEWTON_STEPS):  # Of a gamma regression with a log link.
        sums = hinges[:, chosen] @ slopes
        sizes = np.abs(errors[some]) / np.exp(sums - sums.mean())
        steps = np.minimum(sizes / (np.average(sizes, weights=weights[some]) or 1), _OUTLIER)
        chosen, changes = select_forward(hinges, steps, weights[some], start=chosen)
        slopes = changes + np.pad(slopes, (0, len(chosen) - len(slopes)))
    columns, knots = np.divmod(np.array(chosen, int), len(_KNOTS))
    sums = np.maximum(inputs[:, columns] - _KNOTS[knots], 0) @ slopes
    limits = np.quantile(sums, [0.002, 0.998])
    scores = errors / np.exp(sums.clip(*limits) - limits[0])
    shares = expit(np.linspace(-1, 1, _N_QUANTILES) * math.log(len(scores)))
    return Noise(
        inputs=columns,
        knots=_KNOTS[knots],
        slopes=slopes,
        limits=limits,
        n_errors=len(scores),
        shares=shares,
        quantiles=_smooth_quantiles(scores, weights, shares),
    )


def _smooth_quantiles(values: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each is a mean of neighbouring values, so that it is steadier and gives no row's away."""
    order, n_rows = values.argsort(), len(values)
    ranks = (weights[order].cumsum() - weights[order] / 2) / weights.mean() + 0.5
    # One more than the count: the error to come is ranked among the others too.
    distances = ranks / (n_rows + 1) - shares[:, None]
    closeness = -n_rows * distances**2 / (shares * (1 - shares))[:, None] + np.log(weights[order])
    return np.maximum.accumulate(softmax(closeness, axis=1) @ values[order])


def error_quantiles(
    noise: Noise, outputs: np.ndarray, encoded: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The errors to expect, of shape (shares, rows)."""
    hinges = np.maximum(_inputs(outputs, encoded)[:, noise["inputs"]] - noise["knots"], 0)
    sizes = np.exp((hinges @ noise["slopes"]).clip(*noise["limits"]) - noise["limits"][0])
    return np.outer(np.interp(shares, noise["shares"], noise["quantiles"]), sizes)
