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
_CHANCE_GAIN = 16


def find_splits(
    inputs: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    rows_per_group: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The column, the threshold and the gain of each split, as three rows."""
    inputs, state = inputs.astype(np.float32), np.random.RandomState(0)
    residuals, splits = targets - np.average(targets, 0, weights), []
    for _ in range(_N_TREES):
        rows = rng.choice(len(inputs), min(len(inputs) // 2, _ROWS_PER_TREE), replace=False)
        model = DecisionTreeRegressor(
            max_leaf_nodes=16, min_samples_leaf=10, max_features=0.5, random_state=state
        ).fit(inputs[rows], residuals[rows], weights[rows], check_input=False)
        tree = model.tree_
        residuals -= 0.25 * tree.predict(inputs).reshape(residuals.shape)
        errors = tree.impurity * tree.weighted_n_node_samples
        inner = np.flatnonzero(tree.feature >= 0)
        gain = (
            errors[inner] - errors[tree.children_left[inner]] - errors[tree.children_right[inner]]
        )
        gain = np.maximum(gain - _CHANCE_GAIN * rows_per_group * tree.impurity[inner], 0)
        splits.append(np.array([tree.feature[inner], tree.threshold[inner], gain])[:, gain > 0])
    return np.concatenate(splits, axis=1)


def fit_warp(values: np.ndarray, splits: np.ndarray, best_gain: float) -> np.ndarray:
    """Knots and values for ``np.interp``, from a column's `splits` and the best column's gain."""
    values, (_, thresholds, gains) = np.sort(values), splits
    heights = gains / gains.sum() * (gains.sum() / best_gain) ** 0.25 if len(gains) else gains
    quantiles = np.unique(np.quantile(values, np.linspace(0, 1, _N_QUANTILES)))
    twice_ranks = sum(np.searchsorted(values, quantiles, side) for side in ("left", "right"))
    knots = np.unique([*quantiles, *thresholds, *(thresholds + 1e-9)])
    ranks = np.interp(knots, quantiles, twice_ranks / len(values) - 1)
    shares_above = 1 - np.searchsorted(values, thresholds) / len(values)
    steps = ((knots[:, None] > thresholds) - shares_above) @ heights
    return np.array([knots, 0.5 * np.arcsinh(3 * np.sinh(knots / 3)) + 0.75 * ranks + steps])
