"""A linear forecast that shrinks towards repeating the last value.

A network cannot follow a trend out of its training range, and on a random walk it can only lose.
This path covers both, and leaves the network the rest.
"""

import numpy as np
from scipy.special import softmax

_TINY = 1e-290
_PENALTIES = np.logspace(-7, 3, 41)
# What each freedom must gain, in twice the log likelihood. A random walk seems by chance to drift
# or to return to a level far more often than the usual price of 2 allows for.
_COEFFICIENT_PRICE = 3.0
_DRIFT_PRICE = 8.0
_LEVEL_PRICE = 12.0
_PRICE_OF_ANY_CHANGE = 14.0
# A model whose score is this much worse than another's has 1/e of its weight in the average.
_SOFTNESS = 4.0


def fit_linear_path(
    moments: np.ndarray, n_rows: int, is_past: np.ndarray, own: int | None
) -> tuple[np.ndarray, bool]:
    """Average several ridge fits, by how well each is expected to predict.

    `moments` holds the mean products of ``[1, each channel's level, each step's change in each
    channel, target]``. Channels that are `is_past` may wander without bound, and `own` is the
    target's. Returns the coefficients, and whether the target's level matters.
    """
    n_features, n_channels = len(moments) - 2, len(is_past)
    everything = np.arange(1, n_features + 1)
    bounded = np.setdiff1d(everything, 1 + np.flatnonzero(is_past))
    # Each is the features that go unpenalised, those that are penalised, and a price.
    options: list[tuple[list[int], np.ndarray, float]] = [([0], everything, 0.0)]
    if own is not None:
        options = [
            ([], bounded, 0.0),
            ([0], bounded, _DRIFT_PRICE),
            ([0, 1 + own], bounded, _LEVEL_PRICE),
        ]
        if is_past.sum() > 1:
            options.append(([0, 1 + own], np.delete(everything, own), _LEVEL_PRICE + _DRIFT_PRICE))
    # A season is a single feature among the differences from the newest step.
    from_newest, n_changes = np.eye(len(moments)), n_features // n_channels - 1
    changes = slice(1 + n_channels, -1)
    from_newest[changes, changes] = np.kron(np.tri(n_changes).T, np.eye(n_channels))

    unchanged = n_rows * np.log(max(moments[-1, -1], _TINY)) - _PRICE_OF_ANY_CHANGE * (
        own is not None
    )
    fits = [(unchanged, np.zeros(n_features + 1), False)]
    for basis in (np.eye(len(moments)), from_newest):
        in_basis = basis @ moments @ basis.T
        for free, penalised, price in options:
            score, coefficients = _ridge(in_basis, n_rows, free, penalised)
            fits.append((score + price, coefficients @ basis[:-1, :-1], len(free) > 1))
    scores, candidates, has_level = map(np.array, zip(*fits, strict=True))
    shares = softmax(-scores / _SOFTNESS)
    return shares @ candidates, bool(shares @ has_level > 0.5)


def _ridge(
    moments: np.ndarray, n_rows: int, free: list[int], penalised: np.ndarray
) -> tuple[float, np.ndarray]:
    """The score and the coefficients at the best penalty, with the `free` features unpenalised."""
    rest = [*penalised, len(moments) - 1]
    on_free = np.linalg.pinv(moments[np.ix_(free, free)]) @ moments[np.ix_(free, rest)]
    left = moments[np.ix_(rest, rest)] - moments[np.ix_(rest, free)] @ on_free
    gram, cross, total = left[:-1, :-1], left[:-1, -1], max(left[-1, -1], _TINY)
    sizes = np.sqrt(np.maximum(np.diag(gram), 0))
    unit = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 1e-7)
    score, beta, scale = n_rows * np.log(total), np.zeros(len(cross)), unit
    for _ in range(2):  # The second pass spares the features that the first found useful.
        values, vectors = np.linalg.eigh(gram * scale * scale[:, None])
        values, along = np.maximum(values, 0), vectors.T @ (cross * scale)
        shrunk = values + _PENALTIES[:, None]
        errors = total - (along**2 * (2 * shrunk - values) / shrunk**2).sum(1)
        freedom = (values / shrunk).sum(1)
        price = _COEFFICIENT_PRICE * freedom / np.maximum(n_rows - freedom - len(free) - 1, 1e-9)
        scores = n_rows * (np.log(np.maximum(errors, total * 1e-12)) + price)
        if scores.min() >= score:
            break
        score, beta = scores.min(), scale * (vectors @ (along / shrunk[scores.argmin()]))
        importance = np.sqrt(np.abs(beta * sizes))
        scale = unit * importance / importance.max()
    coefficients = np.zeros(len(moments) - 1)
    coefficients[penalised] = beta
    coefficients[free] = on_free[:, -1] - on_free[:, :-1] @ beta
    return score, coefficients
