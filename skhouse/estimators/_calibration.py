"""Temperature scaling, which makes a classifier's probabilities match how often it is right."""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax


def fit_sharpness(logits: np.ndarray, labels: np.ndarray, weights: Any) -> float:
    """The factor on held-out logits that gives the lowest log loss."""
    n_rows, n_classes = logits.shape
    # A few rows without a mistake are no proof that none will come.
    doubt = 1 / (n_rows + 2)

    def loss(log_factor: float) -> float:
        logs = log_softmax(logits * np.exp(log_factor), axis=1)
        by_row = (1 - doubt) * logs[np.arange(n_rows), labels] + doubt * logs.sum(1) / n_classes
        return -float(np.average(by_row, weights=weights))

    return float(np.exp(minimize_scalar(loss, bounds=(-2, 1), method="bounded").x))
