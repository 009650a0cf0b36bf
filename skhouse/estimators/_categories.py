"""Describe a column of labels by indicators of its commonest levels and by each level's mean."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skhouse.estimators._columns import factorize

N_FOLDS = 10
_MAX_LEVELS = 20_000
_MAX_INDICATORS = 32
_MIN_ROWS_FOR_INDICATOR = 4
_MAX_LEVELS_WITHOUT_MEANS = 8
_PRIOR_ROWS = 5


@dataclass
class Category:
    """One categorical column. Its fields are part of the file format."""

    levels: dict[str, int]  # Commonest first. Any other value has the next code.
    n_indicators: int
    means: np.ndarray  # Of shape (folds, levels + 1, targets).

    def codes(self, column: pd.Series) -> np.ndarray:
        found, cells = factorize(column)
        return np.array([self.levels.get(name, len(self.levels)) for name in _names(cells)])[found]


def _name(cell: Any) -> str:
    # A missing cell turns a column of integer labels into floats.
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _names(cells: np.ndarray) -> list[str]:
    """The last name is for the code -1."""
    return [*map(_name, cells), "\0missing"]


def fit_category(
    column: pd.Series, targets: np.ndarray, folds: np.ndarray
) -> tuple[Category, Category]:
    """The category for new rows, and one for training whose means leave each fold's rows out."""
    found, cells = factorize(column)
    names = _names(cells)
    # Different cells, such as 1 and "1", may have one name.
    merged, distinct = pd.factorize(np.array(names, object))
    codes = merged[found]
    counts = np.bincount(codes, minlength=len(distinct))
    kept = np.argsort(-counts, kind="stable")[: min((counts > 1).sum(), _MAX_LEVELS)]
    levels = {distinct[code]: rank for rank, code in enumerate(kept)}
    size = len(kept) + 1
    if len(kept) <= _MAX_LEVELS_WITHOUT_MEANS:
        category = Category(levels, len(kept), np.zeros((1, size, 0)))
        return category, replace(category, means=np.zeros((N_FOLDS, size, 0)))
    ranks = np.full(len(distinct), len(kept))
    ranks[kept] = np.arange(len(kept))
    groups = folds.astype(int) * size + ranks[codes]

    def totals(values: Any) -> np.ndarray:
        return np.bincount(groups, values, N_FOLDS * size).reshape(N_FOLDS, size)

    n = totals(None)[..., None]
    sums = np.stack([totals(target - target.mean()) for target in targets.T], -1)
    sums[:, -1] = 0
    n_indicators = min(int((counts >= _MIN_ROWS_FOR_INDICATOR).sum()), _MAX_INDICATORS)
    category = Category(levels, n_indicators, (sums.sum(0) / (n.sum(0) + _PRIOR_ROWS))[None])
    return category, replace(category, means=(sums.sum(0) - sums) / (n.sum(0) - n + _PRIOR_ROWS))
