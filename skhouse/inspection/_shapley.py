"""Plan which mixtures of a row and a background row give its Shapley values."""

from math import comb
from typing import NamedTuple

import numpy as np
import pandas as pd

# All subsets are tried if that takes at most this many times the evaluations allowed.
_EXACT_ALLOWANCE = 4
_MIN_ORDERS = 16
_SWAP_ROUNDS = 3


class Plan(NamedTuple):
    """Coalitions, and how to combine their predictions. One plan serves every row.

    A column's value is the weighted sum of the predictions `after` it joins, less those `before`.
    """

    joined: np.ndarray  # (coalitions, columns): which columns come from the explained row.
    source: np.ndarray  # (coalitions,): the background row that gives the others.
    before: np.ndarray  # (columns, terms)
    after: np.ndarray  # (columns, terms)
    weights: np.ndarray  # (terms,)


def n_orders(n_columns: int, n_evaluations: int) -> int:
    """How many orders of the columns can be tried, which is even."""
    return max(n_evaluations // n_columns // 2 * 2, _MIN_ORDERS)


def make_plan(background: pd.DataFrame, predictions: np.ndarray, n_evaluations: int) -> Plan:
    """The plan for a background, given the model's predictions of it."""
    n_columns = background.shape[1]
    shares = np.full(len(background), 1 / len(background))
    rows = np.arange(len(background))
    if len(rows) * 2**n_columns <= _EXACT_ALLOWANCE * n_evaluations:
        return _all_subsets(rows, shares, n_columns)
    count = n_orders(n_columns, n_evaluations)
    if len(rows) > count:
        rows, shares = _representatives(background, predictions, count)
    if 2**n_columns <= _EXACT_ALLOWANCE * n_columns:
        return _all_subsets(rows, shares, n_columns)
    return _some_orders(rows, shares, n_columns, count // len(rows))


def _representatives(
    background: pd.DataFrame, predictions: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """A row from each stratum of the predictions, and shares that keep the mean prediction.

    Rows are swapped within their strata until each column's mean is about the background's too.
    """
    strata = np.array_split(np.argsort(predictions, kind="stable"), count)
    numbers = background.select_dtypes(["number", "bool"], exclude="timedelta").astype(float)
    frame = pd.DataFrame(np.column_stack([predictions, numbers]))
    scores = ((frame - frame.mean()) / frame.std()).fillna(0).to_numpy()
    rows = np.array([stratum[len(stratum) // 2] for stratum in strata])
    total = scores[rows].sum(0)
    for place in [*range(count)] * _SWAP_ROUNDS:
        totals = total - scores[rows[place]] + scores[strata[place]]
        best = (totals**2).sum(1).argmin()
        rows[place], total = strata[place][best], totals[best]
    shares = np.array([len(stratum) for stratum in strata]) / len(predictions)
    centred = predictions[rows] - shares @ predictions[rows]
    if np.ptp(centred):
        shortfall = predictions.mean() - shares @ predictions[rows]
        shares *= 1 + centred * shortfall / (shares @ centred**2)
    return rows, shares


def _all_subsets(rows: np.ndarray, shares: np.ndarray, n_columns: int) -> Plan:
    """The definition: each column joins each subset of the others."""
    subsets, bits = np.arange(2**n_columns), 1 << np.arange(n_columns)
    joined = subsets[:, None] & bits > 0
    without = np.array([subsets[~has] for has in joined.T])
    before = (without[:, None] + len(subsets) * np.arange(len(rows))[:, None]).reshape(
        n_columns, -1
    )
    by_size = [1 / (n_columns * comb(n_columns - 1, k)) for k in joined[without[0]].sum(1)]
    return Plan(
        np.tile(joined, (len(rows), 1)),
        rows.repeat(len(subsets)),
        before,
        before + bits[:, None],
        np.outer(shares, by_size).ravel(),
    )


def _some_orders(rows: np.ndarray, shares: np.ndarray, n_columns: int, n_each: int) -> Plan:
    """The columns join one by one, in random orders and in their reverses.

    An order and its reverse share out exactly what any two columns do together.
    """
    n_each -= n_each % 2 if n_each > 1 else 0
    count = len(rows) * n_each
    ranks = np.random.default_rng(0).random((count, n_columns)).argsort(1)
    ranks[1::2] = n_columns - 1 - ranks[:-1:2]
    joined = ranks[:, None] < np.arange(n_columns + 1)[:, None]
    before = ranks.T + (n_columns + 1) * np.arange(count)
    return Plan(
        joined.reshape(-1, n_columns),
        rows.repeat(n_each * (n_columns + 1)),
        before,
        before + 1,
        shares.repeat(n_each) / n_each,
    )
