"""Find strongly correlated columns."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg
from sklearn.utils import check_scalar

from skhouse._data import numeric_columns
from skhouse.transformers import DifferenceFeature

_USEFUL_DROP = 0.1
# A relative size that rounding can explain, in float32 too.
_ROUNDING = 1e-6
# A variance that is this small a part of its sum of squares has lost digits in the subtraction.
_CANCELLATION = 1e-3


class _Moments(NamedTuple):
    """For each pair of columns, over the rows where both have a value."""

    counts: np.ndarray
    squares: np.ndarray  # Of the first one's deviations from its mean.
    products: np.ndarray


def collinearity_report(X: Any, *, threshold: float = 0.7) -> pd.DataFrame:
    """List the strongly correlated pairs of columns, and a difference that would separate them.

    Columns that are constant or not numeric are left out. A pair is compared on the rows where
    both have a value. Variance inflation factors (VIF) use the rows where every column has one,
    and are NaN if missing values leave too few.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_samples, n_features)
        A pandas or polars frame, or an array, whose columns are named by position.
    threshold : float, default=0.7
        The least absolute Pearson correlation to list.

    Returns
    -------
    pairs : DataFrame
        A pandas frame with one row for each pair, strongest first.

        - ``first``, ``second``: the columns. ``first`` is the one that is more often greater.
        - ``correlation``.
        - ``vif_first``, ``vif_second``: infinite for a column that others determine exactly.
        - ``n_greater``, ``n_equal``, ``n_less``: rows by how ``first`` compares with ``second``.
        - ``suggestion``: a :class:`~skhouse.DifferenceFeature` that replaces ``first``, if it is
          never less than ``second`` and the difference has an absolute correlation with
          ``second`` that is lower by at least 0.1. Otherwise None.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhouse import collinearity_report
    >>> X = pd.DataFrame({"free": [10, 20, 30, 40], "total": [16, 21, 31, 46]})
    >>> pair = collinearity_report(X).iloc[0]
    >>> pair["first"], int(pair["n_greater"]), list(pair["suggestion"].fit_transform(X))
    ('total', 4, ['free', 'total - free'])
    """
    check_scalar(threshold, "threshold", Real)
    if not 0 <= threshold <= 1:
        raise ValueError(f"threshold must be a correlation from 0 to 1, got {threshold}.")
    numbers = numeric_columns(X)
    varies = _varies(values := numbers.to_numpy().T)
    columns = np.ascontiguousarray(values[varies])
    names = np.fromiter(numbers.columns[varies].tolist(), object)
    moments = _moments(columns)
    with np.errstate(invalid="ignore", divide="ignore"):
        spreads = np.sqrt(moments.squares)
        correlations = (moments.products / (spreads * spreads.T)).clip(-1, 1)
    # Rounding must not hide an exact dependence from threshold=1.
    left, right = np.nonzero(np.triu(np.abs(correlations) >= threshold - 1e-12, k=1))
    greater, less = _count_larger(columns, left, right)
    order = np.argsort(-np.abs(correlations[left, right]).round(12), kind="stable")
    first, second = np.where(less > greater, [right, left], [left, right])[:, order]
    greater, less = np.maximum(greater, less)[order], np.minimum(greater, less)[order]
    vifs = _inflation_factors(columns) if len(first) else np.zeros(0)
    correlation = correlations[first, second]
    useful = (less == 0) & _separates(moments, first, second, correlation)
    suggestions = np.full(len(first), None)
    suggestions[useful] = [*map(DifferenceFeature, names[first[useful]], names[second[useful]])]
    return pd.DataFrame(
        {
            "first": pd.Series(names[first], dtype=object),
            "second": pd.Series(names[second], dtype=object),
            "correlation": correlation,
            "vif_first": vifs[first],
            "vif_second": vifs[second],
            "n_greater": greater,
            "n_equal": moments.counts[first, second].astype(np.int64) - greater - less,
            "n_less": less,
            "suggestion": suggestions,
        }
    )


def _varies(columns: np.ndarray) -> np.ndarray:
    highest = np.fmax.reduce(columns, axis=1, initial=-np.inf)
    return highest > np.fmin.reduce(columns, axis=1, initial=np.inf)


def _moments(columns: np.ndarray) -> _Moments:
    is_given = ~np.isnan(columns)
    centred = _centred(columns, is_given)
    products = centred @ centred.T
    if is_given.all():
        squares = np.broadcast_to(products.diagonal()[:, None], products.shape)
        return _Moments(np.broadcast_to(columns.shape[1], products.shape), squares, products)
    given = is_given.astype(float)
    counts, sums, raw = given @ given.T, centred @ given.T, centred**2 @ given.T
    means = sums / np.maximum(counts, 1)
    squares, products = raw - sums * means, products - sums * means.T
    is_inexact = (counts > 1) & (squares < _CANCELLATION * raw)
    for place in np.flatnonzero(is_inexact.any(1)):
        others, rows = np.flatnonzero(is_inexact[place]), is_given[place]
        both = is_given[others][:, rows]
        own, other = _centred(columns[place, rows], both), _centred(columns[others][:, rows], both)
        squares[place, others] = (own**2).sum(1)
        products[place, others] = products[others, place] = (own * other).sum(1)
    is_undefined = (counts < 2) | (squares == 0) | (squares.T == 0)
    return _Moments(counts, np.where(is_undefined, np.nan, squares), products)


def _centred(columns: np.ndarray, is_given: np.ndarray) -> np.ndarray:
    """Deviations from the mean of the given cells, and 0 elsewhere; exactly 0 for a constant."""
    cells = np.where(is_given, columns, np.inf)
    cells = np.where(is_given, cells - cells.min(1, keepdims=True), 0)
    return (cells - cells.sum(1, keepdims=True) / is_given.sum(1, keepdims=True)) * is_given


def _ranks_in_rows(columns: np.ndarray) -> np.ndarray:
    """Small integers from 1 that compare within each row as its values do, and 0 for NaN."""
    order = np.argsort(rows := np.ascontiguousarray(columns.T), axis=1)
    rises = np.diff(np.take_along_axis(rows, order, axis=1), prepend=-np.inf) > 0
    ranks = np.empty(rows.shape, np.min_scalar_type(len(columns) + 1))
    np.put_along_axis(ranks, order, rises.cumsum(1, ranks.dtype), axis=1)
    return np.ascontiguousarray((ranks * ~np.isnan(rows)).T)


def _count_larger(columns: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each pair, the rows where the left column is greater, and those where it is less."""
    used = np.bincount(np.r_[left, right], minlength=len(columns)) > 0
    left, right = np.take(used.cumsum() - 1, [left, right])
    # Eight rows make a word, whose flags are counted at once.
    larger = np.pad(_ranks_in_rows(columns[used]), [(0, 0), (0, -columns.shape[1] % 8)])
    smaller = np.where(larger == 0, np.iinfo(larger.dtype).max, larger)
    counts = np.zeros((2, len(left)), np.int64)
    for first, start, n_pairs in zip(*np.unique(left, True, return_counts=True), strict=True):
        others = right[pairs := slice(start, start + n_pairs)]
        span = slice(others[0], others[-1] + 1)  # Picking out the others would copy them.
        sides = larger[first] > smaller[span], smaller[first] < larger[span]
        for side, flags in enumerate(sides):
            found = np.bitwise_count(flags.view(np.uint64)).sum(1, np.uint32)
            counts[side, pairs] = found[others - others[0]]
    return counts


def _inflation_factors(columns: np.ndarray) -> np.ndarray:
    """Give each column's VIF: the diagonal of the inverse correlation matrix, where it exists."""
    factors = np.full(len(columns), np.nan)
    complete = columns[:, ~np.isnan(columns).any(0)]
    few = complete.shape[1] <= len(columns) and complete.shape[1] < columns.shape[1]
    if few or not (varies := _varies(complete)).any():
        return factors
    centred = complete[varies] - complete[varies].mean(1, keepdims=True)
    # Decomposing the data keeps digits that its correlation matrix has lost.
    triangle = np.linalg.qr(centred.T / np.linalg.norm(centred, axis=1), mode="r")
    # Pivoting moves the columns that others determine to the end.
    triangle, order = linalg.qr(triangle, mode="r", pivoting=True, check_finite=False)
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > _ROUNDING)
    inverse, _ = linalg.lapack.dtrtri(triangle[:rank, :rank])
    determines = np.linalg.norm(inverse @ triangle[:rank, rank:], axis=1) > _ROUNDING
    found = np.full(len(order), np.inf)
    found[order[:rank]] = np.where(determines, np.inf, (inverse**2).sum(1))
    factors[varies] = found
    return factors


def _separates(
    moments: _Moments, first: np.ndarray, second: np.ndarray, correlation: np.ndarray
) -> np.ndarray:
    """Whether the difference of each pair is clearly less correlated with its second column."""
    part, product = moments.squares[second, first], moments.products[first, second]
    difference = moments.squares[first, second] + part - 2 * product
    # A constant difference means a shifted copy, which leaves nothing to learn from.
    difference[difference <= _ROUNDING**2 * part] = np.nan
    remaining = np.abs(product - part) / np.sqrt(difference) / np.sqrt(part)
    return np.abs(correlation) - remaining >= _USEFUL_DROP
