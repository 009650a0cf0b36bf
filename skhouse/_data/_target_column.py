"""Recognise the column of X that y is, even after a target scaler."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from skhouse._data._cells import as_text
from skhouse._data._frames import as_pandas
from skhouse._data._levels import same_labels
from skhouse._data._number_text import DECIMAL_MARKS, parse_numbers
from skhouse._data._tables import get_column, holds_numbers, take_rows, to_floats
from skhouse._data._targets import as_columns

_SAMPLE_ROWS = 200
_EVIDENCE_ROWS = 9
_MAX_ROWS_TO_COMPARE = 2000


def _same_ranks(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether sorting by one array sorts the other, either way, with the same ties."""
    order = np.argsort(a)
    rises, moves = np.diff(a[order]) > 0, np.sign(np.diff(b[order]))
    return np.array_equal(moves, rises) or np.array_equal(-moves, rises)


def _likeness(column: np.ndarray, y: np.ndarray) -> float:
    """2 for the same values, 1 to 2 for the same ranks, 0 to 1 for reversed ones, else -1."""
    # A few rows rule out nearly every column, so that all rows are seldom sorted.
    for rows in (slice(None, None, max(len(y) // _SAMPLE_ROWS, 1)), slice(None)):
        a, b = column[rows], y[rows]
        if not (both := np.isfinite(a) & np.isfinite(b)).all():
            a, b = a[both], b[both]
        equal = np.array_equal(a, b)
        if not (equal or _same_ranks(a, b)):
            return -1
    if not len(a):
        return -1
    if equal or a.min() == a.max():
        return 2 if equal else 0
    with np.errstate(all="ignore"):
        return 1 + 0.999 * float(np.nan_to_num(np.corrcoef(a, b)[0, 1]))


def match_target(X: Any, positions: list[int], y: np.ndarray) -> dict[int, float]:
    """The columns that have y's ranks and how like it they are, the most alike first."""
    columns = {position: get_column(X, position) for position in positions}
    scores = {p: _likeness(to_floats(c), y) for p, c in columns.items() if holds_numbers(c)}
    ranked = sorted(scores, key=lambda position: -round(scores[position], 9))
    return {position: scores[position] for position in ranked if scores[position] >= 0}


def is_leak(likeness: float, best_unknown: float, y: np.ndarray) -> bool:
    """Whether a known column with y's ranks is y, given the best score of any other column."""
    moves = np.diff(y[np.isfinite(y)])
    if not moves.any():
        return False
    # Any counter has the ranks of a series that only rises, and so may a few rows by chance.
    doubtful = (moves >= 0).all() or (moves <= 0).all() or len(y) <= _EVIDENCE_ROWS
    return not doubtful or likeness >= max(best_unknown - 1e-9, 1)


def target_evidence(X: Any, position: int, y: np.ndarray) -> np.ndarray:
    """A few pairs of y and the column, from which `forecast` checks that they share their units."""
    column = to_floats(get_column(X, position))
    rows = np.flatnonzero(np.isfinite(column) & np.isfinite(y))
    spread = np.linspace(0, len(rows) - 1, _EVIDENCE_ROWS - 2).astype(int)
    rows = rows[[*spread, y[rows].argmin(), y[rows].argmax()]]
    return np.stack([y[rows], column[rows]])


def _is_copy(values: pd.Series, y: np.ndarray) -> bool:
    if not (holds_numbers(values) and holds_numbers(y)) and same_labels(values, y):
        return True
    if not holds_numbers(y) or values.dtype.kind in "mM":
        return False
    if holds_numbers(values):
        readings = [to_floats(values)]
    else:
        readings = [parse_numbers(as_text(values.tolist()), mark)[0] for mark in DECIMAL_MARKS]
    y = to_floats(y)
    with np.errstate(all="ignore"):
        # A target transformer may hand y on in another unit, or as its logarithm.
        pairs = [(form(x), y) for x in readings for form in (np.asarray, np.log, np.log1p)]
        pairs += [(x, form(y)) for x in readings for form in (np.log, np.log1p)]
        return any(_lie_on_a_line(*pair) for pair in pairs)


def _lie_on_a_line(x: np.ndarray, y: np.ndarray) -> bool:
    both = np.isfinite(x) & np.isfinite(y)
    if both.sum() <= max(_EVIDENCE_ROWS, len(x) / 2):
        return False
    x, y = x[both] - np.median(x[both]), y[both] - np.median(y[both])
    # Against the typical deviation, since one outlier would put any two columns on a line.
    typical = np.median(np.abs(y[y != 0])) if y.any() else 0
    return bool(np.abs(y - x * (x @ y) / (x @ x)).max() < 1e-4 * typical)


def warn_if_leaked(table: Any, y: np.ndarray, names: Any = None) -> None:
    """Warn if a column of the table is a column of y."""
    rows = np.linspace(0, len(y) - 1, min(len(y), _MAX_ROWS_TO_COMPARE)).astype(int)
    targets = [target for target in as_columns(y)[rows].T if len(set(target)) > 1]
    for position, (name, column) in enumerate(as_pandas(take_rows(table, rows)).items()):
        if len(y) > _EVIDENCE_ROWS and any(_is_copy(column, target) for target in targets):
            warnings.warn(
                f"Column {name if names is None else names[position]!r} of X is y itself, so the "
                "score will be perfect and mean nothing. Drop it, or give only its past through a "
                "LagWindower.",
                stacklevel=2,
            )
