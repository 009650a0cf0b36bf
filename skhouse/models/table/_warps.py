"""Stretch each numeric column where its rows are dense, and where the target jumps.

A network is slow to learn a sharp threshold or a crowded range. A few boosted trees find the
thresholds, and the column gets a step at each.
"""

import numpy as np
from sklearn.tree import DecisionTreeRegressor

_N_QUANTILES = 65
_N_TREES = 20
_ROWS_PER_TREE = 4000
# A split must explain as much as this many rows' variance, which chance seldom does.
_CHANCE_GAIN = 8


def _find_splits(inputs: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The column, the threshold and the gain of each split, as three rows."""
    inputs = inputs.astype(np.float32)
    residuals, splits = targets - targets.mean(0), []
    for seed in range(_N_TREES):
        rows = rng.choice(len(inputs), min(len(inputs) // 2, _ROWS_PER_TREE), replace=False)
        model = DecisionTreeRegressor(
            max_leaf_nodes=16, min_samples_leaf=10, max_features=0.5, random_state=seed
        ).fit(inputs[rows], residuals[rows])
        residuals -= 0.25 * model.predict(inputs, check_input=False).reshape(residuals.shape)
        tree = model.tree_
        errors, inner = tree.impurity * tree.n_node_samples, np.flatnonzero(tree.feature >= 0)
        gain = (
            errors[inner] - errors[tree.children_left[inner]] - errors[tree.children_right[inner]]
        )
        gain = np.maximum(gain - _CHANCE_GAIN * tree.impurity[inner], 0)
        splits.append(np.array([tree.feature[inner], tree.threshold[inner], gain])[:, gain > 0])
    return np.concatenate(splits, axis=1)


def _warp(values: np.ndarray, thresholds: np.ndarray, heights: np.ndarray) -> np.ndarray:
    values = np.sort(values)
    quantiles = np.unique(np.quantile(values, np.linspace(0, 1, _N_QUANTILES)))
    twice_ranks = sum(np.searchsorted(values, quantiles, side) for side in ("left", "right"))
    knots = np.unique([*quantiles, *thresholds, *(thresholds + 1e-9)])
    ranks = np.interp(knots, quantiles, twice_ranks / len(values) - 1)
    shares_above = 1 - np.searchsorted(values, thresholds) / len(values)
    steps = ((knots[:, None] > thresholds) - shares_above) @ heights
    return np.array([knots, 0.5 * np.arcsinh(3 * np.sinh(knots / 3)) + 0.75 * ranks + steps])


def fit_warps(
    inputs: np.ndarray, is_seen: np.ndarray, targets: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Knots and values for ``np.interp``, for each of the first columns, which `is_seen` covers."""
    if not is_seen.size:
        return []
    columns, thresholds, gains = _find_splits(inputs, targets, rng)
    totals = np.bincount(columns.astype(int), gains, inputs.shape[1])
    warps = []
    for column, seen in enumerate(is_seen.T):
        own, total = columns == column, totals[column]
        heights = gains[own] / total * (total / totals.max()) ** 0.25 if total else gains[own]
        warps.append(_warp(inputs[seen, column], thresholds[own], heights))
    return warps
