"""Turn a raw table into the matrix that the dense networks read.

Its columns are: a warped view of each number that takes over two values, a robustly scaled view
of every number, a flag for each number that was missing in training, and category indicators.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skhouse._limits import require_memory
from skhouse.estimators._categories import N_FOLDS, Category, fit_category
from skhouse.estimators._columns import (
    get_column,
    in_blocks,
    kind_of,
    take_rows,
    to_date_parts,
    to_matrix,
    to_numbers,
)
from skhouse.estimators._fixed_point import in_units
from skhouse.estimators._warps import fit_warps
from skhouse.neural._checks import check_finite

_SAMPLE_ROWS = 2**15
# Folds differ in their rare levels, and share a compilation only if their widths are equal.
_WIDTH_STEP = 8


@dataclass
class TableEncoder:
    """What was learned about each column. Its fields are part of the file format."""

    kinds: list[str]
    categories: list[Category]
    order: np.ndarray  # Of the numbers, with the warped ones first.
    centre: np.ndarray
    factor: np.ndarray
    flagged: np.ndarray
    warps: list[np.ndarray]

    def transform(self, table: Any, folds: np.ndarray | None = None) -> np.ndarray:
        """The int16 matrix. `folds` says which of the categories' means each row gets."""
        n_rows, n_warps = len(table), len(self.warps)
        width = n_warps + len(self.order) + self._n_indicators
        require_memory(
            2 * n_rows * width, f"Encoding {n_rows:,} rows", "Use fewer rows or columns."
        )
        encoded = np.empty((n_rows, width), np.int16)
        for place, rows in in_blocks(range(n_rows), width):
            fold = 0 if folds is None else folds[place]
            plain = self._unwarped(*_read(table, rows, self.kinds, self.categories, fold))
            warped = [np.interp(plain[:, i], *warp) for i, warp in enumerate(self.warps)]
            encoded[place] = in_units(np.column_stack([*warped, plain]))
        return encoded

    @property
    def _n_indicators(self) -> int:
        needed = len(self.flagged) + sum(category.n_indicators for category in self.categories)
        return -(-max(needed, not len(self.order)) // _WIDTH_STEP) * _WIDTH_STEP

    def _unwarped(self, numbers: np.ndarray, codes: list[np.ndarray]) -> np.ndarray:
        scaled = 3 * np.arcsinh(((numbers - self.centre) * self.factor)[:, self.order] / 3)
        scaled[np.isnan(scaled)] = 0
        indicators, start = np.zeros((len(numbers), self._n_indicators)), len(self.flagged)
        indicators[:, :start] = np.isnan(numbers[:, self.flagged])
        for category, found in zip(self.categories, codes, strict=True):
            rows = np.flatnonzero(found < category.n_indicators)
            indicators[rows, start + found[rows]] = 1
            start += category.n_indicators
        return np.concatenate([scaled, indicators], axis=1)


def _read(
    table: Any, rows: Any, kinds: list[str], categories: list[Category], folds: Any
) -> tuple[np.ndarray, list[np.ndarray]]:
    """For some rows: all that is a number, and the codes of each category."""
    block = table if len(rows) == len(table) else take_rows(table, rows)
    if set(kinds) == {"number"}:
        numbers = to_matrix(block).astype(float, copy=False)
        check_finite(numbers, "X", getattr(table, "columns", None), rows, allow_nan=True)
        return numbers, []
    parts: list[np.ndarray] = []
    codes: list[np.ndarray] = []
    for position, kind in enumerate(kinds):
        column = get_column(block, position)
        if kind == "category":
            category = categories[len(codes)]
            codes.append(category.codes(column))
            parts.append(category.means[folds, codes[-1]])
        elif kind == "date":
            parts.append(to_date_parts(column))
        else:
            parts.append(to_numbers(column)[:, None])
            check_finite(parts[-1], "X", [column.name], rows, allow_nan=True)
    return np.concatenate(parts, axis=1), codes


def _fit_scaling(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The median, the inverse of a robust spread, and whether a column has over two values."""
    if not numbers.size:
        return np.zeros(0), np.zeros(0), np.zeros(0, bool)
    quantiles = pd.DataFrame(numbers).quantile([0, 0.25, 0.5, 0.75, 1]).fillna(0).to_numpy()
    low, lower, centre, upper, high = quantiles
    # Under a crowd of nearly equal values, the others would all be clipped.
    spread = np.where(upper - lower > 1e-6 * (high - low), upper - lower, (high - low) / 2)
    factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-200)
    return centre, factor, ((numbers > low) & (numbers < high)).any(0)


def fit_encoder(
    table: Any, targets: np.ndarray, rng: np.random.Generator
) -> tuple[TableEncoder, np.ndarray]:
    """The encoder, and the training rows encoded so that none sees its own target in a mean."""
    columns = [get_column(table, position) for position in range(table.shape[1])]
    kinds: list[str] = [kind_of(column) for column in columns]
    folds = rng.integers(N_FOLDS, size=len(table), dtype=np.int8)
    fitted = [
        fit_category(column, targets, folds)
        for column, kind in zip(columns, kinds, strict=True)
        if kind == "category"
    ]
    categories, crossed = [pair[0] for pair in fitted], [pair[1] for pair in fitted]
    sample = np.sort(rng.choice(len(table), min(len(table), _SAMPLE_ROWS), replace=False))
    numbers, codes = _read(table, sample, kinds, crossed, folds[sample])
    centre, factor, is_rich = _fit_scaling(numbers)
    is_seen, order = ~np.isnan(numbers), np.argsort(~is_rich, kind="stable")
    flagged = np.flatnonzero(~is_seen.all(0) & is_seen.any(0))
    encoder = TableEncoder(kinds, crossed, order, centre, factor, flagged, [])
    inputs = encoder._unwarped(numbers, codes)
    encoder.warps = fit_warps(inputs, is_seen[:, is_rich], targets[sample], rng)
    return replace(encoder, categories=categories), encoder.transform(table, folds)
