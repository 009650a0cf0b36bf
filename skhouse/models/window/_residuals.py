"""What the linear skip leaves for the network, and how much of the network's answer to use."""

from typing import Any, NamedTuple

import numpy as np

from skhouse.models.window._linear import PENALTY_FOR_ANY
from skhouse.models.window._network import pack_targets, pinball

_SHARES = np.linspace(0, 1, 21)[:, None]
# A trained network overstates its corrections. This is the prior on the share that is right.
_PRIOR_MEAN, _PRIOR_DEVIATION = 0.4, 0.2


class Residuals(NamedTuple):
    """`values` and `weights` have shape (rows, targets). A `quantile` of None is the mean."""

    inputs: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    quantile: float | None

    def centre_and_size(self) -> tuple[np.ndarray, np.ndarray]:
        _, values, weights, quantile = self
        centre = np.zeros(values.shape[1])
        if quantile is not None:
            centre = np.quantile(values, quantile, 0, weights=weights, method="inverted_cdf")
        return centre, np.sqrt(np.average((values - centre) ** 2, 0, weights))

    def for_keras(self, centre: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        targets = (self.values - centre) / np.where(size > 0, size, 1)
        return self.inputs, pack_targets(targets, self.weights / self.weights.mean(0))

    def best_share(self, centre: np.ndarray, correction: np.ndarray, is_walk: Any) -> np.ndarray:
        """Each target's likeliest share of `correction`. On a random walk it must be proven."""
        errors = (self.values - centre - share * correction for share in _SHARES)
        losses = (e**2 if self.quantile is None else pinball(np, e, self.quantile) for e in errors)
        deviance = len(correction) * np.log([(self.weights * e).sum(0) + 1e-300 for e in losses])
        prior = ((_SHARES - _PRIOR_MEAN) / _PRIOR_DEVIATION) ** 2
        prior = np.where(is_walk, PENALTY_FOR_ANY * (_SHARES > 0), prior)
        return _SHARES[np.argmin(deviance + prior, axis=0), 0]
