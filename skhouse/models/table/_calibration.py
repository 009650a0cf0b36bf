"""Temperature scaling, which makes a classifier's probabilities match how often it is right."""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def fit_temperature(
    outputs: np.ndarray, members: np.ndarray, labels: np.ndarray, weights: Any
) -> float:
    """The divisor of the members' mean logits that gives the lowest log loss.

    `outputs` has shape (rows, members, classes). Each row was held out from one of `members`, or
    from all if that is past the last.
    """
    n_rows, _, n_classes = outputs.shape
    centred = outputs - outputs.mean(2, float, keepdims=True)
    mean = centred.mean(1, keepdims=True)
    logits = np.concatenate([centred, mean], axis=1)[np.arange(n_rows), members]
    # The mean varies less than the single members that the factor is fitted on.
    shrinkage = logits.var(0).sum() / variance if (variance := mean.var(0).sum()) else 1.0
    # Label smoothing: a few rows without a mistake are no proof that none will come.
    smoothing = 0.5 / (n_rows + 1)

    def loss(log_factor: float) -> float:
        logs = log_softmax(logits * np.exp(log_factor), axis=1)
        by_row = (1 - smoothing) * logs[np.arange(n_rows), labels] + smoothing * logs.sum(
            1
        ) / n_classes
        return -float(np.average(by_row, weights=weights))

    factor = np.exp(minimize_scalar(loss, bounds=(-2, 1), method="bounded").x)
    return float(1 / factor / np.sqrt(np.clip(shrinkage, 1, 2)))
