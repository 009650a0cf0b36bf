"""Target encoding: describe each level of a category by its rows' mean target.

scikit-learn's `TargetEncoder` takes no sample weights.
"""

import numpy as np

N_FOLDS = 10
_MAX_LEVELS_WITHOUT_MEANS = 8
_PRIOR_ROWS = 5
# The mean of fewer rows would give their targets away to anyone who has the saved model.
_MIN_ROWS_FOR_MEAN = 5


def level_means(
    codes: np.ndarray, n_levels: int, targets: np.ndarray, weights: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Shrunken means of shape (folds + 1, levels + 1, targets); 0 for a rare or unknown level.

    Each fold's means leave its own rows out. The last are from all rows, and are for new ones.
    """
    shape = N_FOLDS + 1, n_levels + 1
    if n_levels <= _MAX_LEVELS_WITHOUT_MEANS:
        return np.zeros((*shape, 0))
    cells = np.ravel_multi_index((folds, codes), shape)
    columns = [weights, *(weights * (targets - np.average(targets, 0, weights)).T)]
    totals = np.stack([np.bincount(cells, c, np.prod(shape)).reshape(shape) for c in columns], -1)
    totals[:, np.bincount(codes, minlength=shape[1]) < _MIN_ROWS_FOR_MEAN] = totals[:, -1] = 0
    others = totals.sum(0) - totals
    return others[..., 1:] / (others[..., :1] + _PRIOR_ROWS)
