"""A linear forecast that shrinks towards repeating the last value.

A network cannot follow a trend out of its training range, and on a random walk it can only lose.
This path covers both, and leaves the network the rest.
"""

import numpy as np

_PENALTIES = np.logspace(-7, 3, 41)
# What each freedom must gain, in twice the log likelihood. A random walk seems by chance to drift
# or to return to a level far more often than the usual price of 2 allows for.
_COEFFICIENT_PRICE = 3.0
_DRIFT_PRICE = 8.0
_LEVEL_PRICE = 12.0


def fit_linear_path(
    moments: np.ndarray, n_rows: int, is_level: np.ndarray, own_level: int | None
) -> np.ndarray:
    """Coefficients of ``[1, features]``, from the mean products of ``[1, features, target]``.

    `is_level` marks the features that may wander without bound, and `own_level` the target's own.
    """
    options: list[tuple[list[int], np.ndarray, float]] = [([0], np.ones_like(is_level), 0.0)]
    if own_level is not None:
        others = np.arange(len(is_level)) != own_level
        options = [
            ([], ~is_level, 0.0),
            ([0], ~is_level, _DRIFT_PRICE),
            ([0, 1 + own_level], ~is_level, _LEVEL_PRICE),
            ([0, 1 + own_level], others, _LEVEL_PRICE + _DRIFT_PRICE),
        ]
    fits = [_ridge(moments, n_rows, free, 1 + np.flatnonzero(used)) for free, used, _ in options]
    totals = [score + price for (score, _), (*_, price) in zip(fits, options, strict=True)]
    return fits[np.argmin(totals)][1]


def _ridge(
    moments: np.ndarray, n_rows: int, free: list[int], penalised: np.ndarray
) -> tuple[float, np.ndarray]:
    """The score and the coefficients at the best penalty, with the `free` features unpenalised."""
    rest = [*penalised, len(moments) - 1]
    on_free = np.linalg.pinv(moments[np.ix_(free, free)]) @ moments[np.ix_(free, rest)]
    left = moments[np.ix_(rest, rest)] - moments[np.ix_(rest, free)] @ on_free
    gram, cross, total = left[:-1, :-1], left[:-1, -1], max(left[-1, -1], 1e-290)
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
