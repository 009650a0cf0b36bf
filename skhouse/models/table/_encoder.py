"""Turn a table, as `read_columns` gives it, into the matrix that the table network reads.

Its columns are: a warped view of each number that takes over two values, a robustly scaled view
of every number, a flag for each number that was missing in training, and category indicators.
"""

from typing import Any, TypedDict

import numpy as np
import pandas as pd

from skhouse._data import Column
from skhouse._limits import require_memory
from skhouse.models.table._categories import N_FOLDS, level_means
from skhouse.models.table._fixed_point import in_blocks, in_units
from skhouse.models.table._warps import find_splits, fit_warp

_SAMPLE_ROWS = 2**15
_MAX_INDICATORS = 32
_MIN_ROWS_FOR_INDICATOR = 4
# Folds differ in their rare levels, and share a compilation only if their widths are equal.
_WIDTH_STEP = 8


class Encoder(TypedDict, total=False):
    """What was learned about each column. It is part of the file format."""

    kinds: list[str]
    n_indicators: list[int]  # For each category, as are the means.
    means: list[np.ndarray]
    order: np.ndarray  # Of the numbers, with the warped ones first.
    centre: np.ndarray
    factor: np.ndarray
    flagged: np.ndarray
    warps: list[np.ndarray]


def encode(encoder: Encoder, values: np.ndarray, folds: np.ndarray | None = None) -> np.ndarray:
    """The int16 matrix. `folds` says which of the categories' means each row gets."""
    n_rows, warps = len(values), encoder["warps"]
    width = len(warps) + len(encoder["order"]) + _n_flags(encoder)
    require_memory(2 * n_rows * width, f"Encoding {n_rows:,} rows", "Use fewer rows or columns.")
    encoded = np.empty((n_rows, width), np.int16)
    for rows in in_blocks(n_rows, width):
        fold = -1 if folds is None else folds[rows]
        plain = _unwarped(encoder, *_expand(encoder, values[rows], fold))
        warped = [np.interp(plain[:, i], *warp) for i, warp in enumerate(warps)]
        encoded[rows] = in_units(np.column_stack([*warped, plain]))
    return encoded


def _n_flags(encoder: Encoder) -> int:
    needed = len(encoder["flagged"]) + sum(encoder["n_indicators"])
    return -(-max(needed, not len(encoder["order"])) // _WIDTH_STEP) * _WIDTH_STEP


def _expand(encoder: Encoder, values: np.ndarray, folds: Any) -> tuple[np.ndarray, list[Any]]:
    """All that is a number, and the codes of each category."""
    values = values.astype(float, copy=False)
    if set(encoder["kinds"]) == {"number"}:
        return values, []
    parts, codes = [], []
    for kind, column in zip(encoder["kinds"], values.T, strict=True):
        if kind == "category":
            codes.append(column.astype(int))
            parts.append(encoder["means"][len(codes) - 1][folds, codes[-1]])
        elif kind == "date":  # The day, and its place in the year, the week and the day.
            parts += [column, column % 365.2425, (column + 3) % 7 // 1, column % 1]
        else:
            parts.append(column)
    return np.column_stack(parts), codes


def _unwarped(encoder: Encoder, numbers: np.ndarray, codes: list[np.ndarray]) -> np.ndarray:
    standard = ((numbers - encoder["centre"]) * encoder["factor"])[:, encoder["order"]]
    scaled = 3 * np.arcsinh(standard / 3)
    scaled[np.isnan(scaled)] = 0
    flags, start = np.zeros((len(numbers), _n_flags(encoder))), len(encoder["flagged"])
    flags[:, :start] = np.isnan(numbers[:, encoder["flagged"]])
    for n_indicators, found in zip(encoder["n_indicators"], codes, strict=True):
        rows = np.flatnonzero(found < n_indicators)
        flags[rows, start + found[rows]] = 1
        start += n_indicators
    return np.concatenate([scaled, flags], axis=1)


def source_columns(encoder: Encoder) -> np.ndarray:
    """For each encoded column, the position of the table's column that it comes from, or -1."""
    kinds, means = np.array(encoder["kinds"]), encoder["means"]
    counts, categories = np.where(kinds == "date", 4, 1), np.flatnonzero(kinds == "category")
    counts[categories] = [found.shape[-1] for found in means]
    of_numbers = np.repeat(np.arange(len(kinds)), counts)
    scaled, flags = of_numbers[encoder["order"]], np.full(_n_flags(encoder), -1)
    used = [*of_numbers[encoder["flagged"]], *np.repeat(categories, encoder["n_indicators"])]
    flags[: len(used)] = used
    return np.concatenate([scaled[: len(encoder["warps"])], scaled, flags])


def _sample_rows(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random rows, with each column's extremes and a missing value, however rare those are."""
    if len(values) <= _SAMPLE_ROWS:
        return np.arange(len(values))
    rare = []
    for column in map(np.ascontiguousarray, values.T):
        marks = column == np.fmin.reduce(column), column == np.fmax.reduce(column), np.isnan(column)
        rare += [mark.argmax() for mark in marks]
    return np.union1d(rng.choice(len(values), _SAMPLE_ROWS, replace=False), rare)


def _fit_scaling(numbers: np.ndarray, typical: np.ndarray) -> tuple[np.ndarray, ...]:
    """The median, the inverse of a robust spread, and whether a column has over two values."""
    if not numbers.size:
        return np.zeros(0), np.zeros(0), np.zeros(0, bool)
    low, high = np.nan_to_num([np.fmin.reduce(numbers), np.fmax.reduce(numbers)])
    quartiles = pd.DataFrame(numbers[typical]).quantile([0.25, 0.5, 0.75]).to_numpy()
    lower, centre, upper = np.where(np.isnan(quartiles), low, quartiles)
    # Under a crowd of nearly equal values, the others would all be clipped.
    spread = np.where(upper - lower > 1e-6 * (high - low), upper - lower, (high - low) / 2)
    factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-200)
    return centre, factor, ((numbers > low) & (numbers < high)).any(0)


def fit_encoder(
    values: np.ndarray,
    columns: list[Column],
    targets: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    rng: np.random.Generator,
) -> tuple[Encoder, np.ndarray]:
    """The encoder, and the training rows encoded so that none sees its group's target in a mean.

    `places` are from `shuffled_places`, and `weights` have a mean of 1.
    """
    encoder = Encoder(kinds=[column["kind"] for column in columns], n_indicators=[], means=[])
    folds = (places * N_FOLDS).astype(np.int8)
    for column, cells in zip(columns, values.T, strict=True):
        if column["kind"] == "category":
            found, n_levels = cells.astype(int), len(column["levels"])
            is_common = np.bincount(found)[:n_levels] >= _MIN_ROWS_FOR_INDICATOR
            encoder["means"].append(means := level_means(found, n_levels, targets, weights, folds))
            count = min(int(is_common.sum()), _MAX_INDICATORS) if means.size else n_levels
            encoder["n_indicators"].append(count)
    sample = _sample_rows(values, rng)
    numbers, codes = _expand(encoder, values[sample], folds[sample])
    # Each row of the sample, as often as its weight says.
    totals = weights[sample].cumsum() / weights[sample].mean()
    typical = np.searchsorted(totals, np.arange(len(sample)) + 0.5)
    encoder["centre"], encoder["factor"], is_rich = _fit_scaling(numbers, typical)
    is_seen, encoder["order"] = ~np.isnan(numbers), np.arange(len(is_rich))
    encoder["flagged"] = np.flatnonzero(~is_seen.all(0) & is_seen.any(0))
    inputs = _unwarped(encoder, numbers, codes)
    rows_per_group = len(sample) / len(np.unique(places[sample]))
    splits = find_splits(inputs, targets[sample], weights[sample], rows_per_group, rng)
    gains = np.bincount(splits[0].astype(int), splits[2], inputs.shape[1])
    is_rich = is_rich & is_seen[typical].any(0)
    encoder["order"] = order = np.lexsort((-gains[: len(is_rich)], ~is_rich))
    encoder["warps"] = [
        fit_warp(inputs[typical[is_seen[typical, i]], i], splits[:, splits[0] == i], gains.max())
        for i in order[: is_rich.sum()]
    ]
    encoded = encode(encoder, values, folds)
    encoder["means"] = [means[-1:].copy() for means in encoder["means"]]
    return encoder, encoded
