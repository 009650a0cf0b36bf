"""The linear skip of `LSTMRegressor`, solved exactly and in float64.

A network cannot follow a trend out of its training range, and on a random walk it can only lose.
Ridge regression that shrinks towards the last value covers both, and leaves the network the rest.
"""

import numpy as np

from skhouse.models.window._encoder import Encoder, Examples, encode

_ALPHAS = np.logspace(-7, 3, 41)
# In twice the log likelihood, as in AIC, whose 2 lets too many random walks seem to have a pattern.
_PENALTY_PER_COEFFICIENT = 3.0
PENALTY_FOR_ANY = 14.0


def fit_linear(encoder: Encoder, examples: Examples, rows: np.ndarray) -> list[np.ndarray]:
    """Each target's coefficients for its `Scaled.features`."""
    flat, y, weights, changes = examples
    moments, totals = [np.zeros(())] * y.shape[1], np.zeros(y.shape[1])
    for part, _, scaled in encode(encoder, flat, rows):
        for i, own in enumerate(scaled):
            both = np.column_stack([own.features, (y[rows[part], i] - own.level) / own.scale])
            counted = weights[rows[part]] * own.weights(changes[rows[part], i])
            moments[i] = moments[i] + (both.T * counted) @ both
            totals[i] += counted.sum()
    n_rows = weights[rows].sum() ** 2 / np.square(weights[rows]).sum()
    return [_ridge(found / total, n_rows) for found, total in zip(moments, totals, strict=True)]


def _ridge(moments: np.ndarray, n_rows: float) -> np.ndarray:
    """Coefficients from the mean products of ``[features, target]``; 0 if nothing beats that.

    The strength is chosen by corrected AIC. A second pass spares the features that the first found
    useful, as a season is a few large coefficients among many small ones.
    """
    gram, cross, total = moments[:-1, :-1], moments[:-1, -1], max(moments[-1, -1], 1e-290)
    sizes = np.sqrt(np.diag(gram))
    unit = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 1e-7)
    best, coefficients, scale = n_rows * np.log(total) - PENALTY_FOR_ANY, 0 * unit, unit
    for _ in range(2):
        values, vectors = np.linalg.eigh(gram * scale * scale[:, None])
        values, along = np.maximum(values, 0), vectors.T @ (cross * scale)
        shrunk = values + _ALPHAS[:, None]
        errors = total - (along**2 * (2 * shrunk - values) / shrunk**2).sum(1)
        freedom = (values / shrunk).sum(1)
        penalty = _PENALTY_PER_COEFFICIENT * freedom / np.maximum(n_rows - freedom - 1, 1e-9)
        scores = n_rows * (np.log(np.maximum(errors, total * 1e-12)) + penalty)
        if scores.min() >= best:
            break
        best, coefficients = scores.min(), scale * (vectors @ (along / shrunk[scores.argmin()]))
        importance = np.sqrt(np.abs(coefficients * sizes))
        scale = unit * importance / importance.max()
    return coefficients
