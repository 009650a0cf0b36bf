"""What the linear skip leaves for the network, and how much of the network's answer to use."""

from typing import NamedTuple

import numpy as np

from skhouse.models.window._encoder import Encoder, encode, in_blocks
from skhouse.models.window._network import pack_targets, pinball

# A trained network overstates its corrections: on most long series about this share is best.
USUAL_SHARE = 0.8
_SHARES = np.linspace(0, 1, 21)
_OLDEST_ROW_WEIGHT = 0.35
# The standard errors by which a share must win, with and without a linear pattern in the target.
_MARGIN, _RANDOM_WALK_MARGIN = 0.5, 3.0


class Residuals(NamedTuple):
    """Rows in time order. `values` and `weights` have shape (rows, targets)."""

    inputs: np.ndarray
    values: np.ndarray
    weights: np.ndarray

    def centre_and_size(self, quantile: float | None) -> tuple[np.ndarray, np.ndarray]:
        centre = np.zeros(self.values.shape[1])
        if quantile is not None:
            centre = np.quantile(
                self.values, quantile, 0, weights=self.weights, method="inverted_cdf"
            )
        return centre, np.sqrt(np.average((self.values - centre) ** 2, 0, self.weights))

    def by_recency(self) -> "Residuals":
        recency = np.geomspace(_OLDEST_ROW_WEIGHT, 1, len(self.values))
        return self._replace(weights=self.weights * recency[:, None])

    def for_keras(self, centre: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        targets = (self.values - centre) / np.where(size > 0, size, 1)
        return self.inputs, pack_targets(targets, self.weights / self.weights.mean(0))

    def best_share(
        self,
        centre: np.ndarray,
        correction: np.ndarray,
        quantile: float | None,
        has_pattern: np.ndarray,
    ) -> np.ndarray:
        """For each target, the share of `correction` whose gain less a margin for luck is most."""

        def losses(share: float) -> np.ndarray:
            errors = self.values - centre - share * correction
            return self.weights * (errors**2 if quantile is None else pinball(np, errors, quantile))

        margin = np.where(has_pattern, _MARGIN, _RANDOM_WALK_MARGIN) / np.sqrt(len(correction))
        changes = (losses(share) - losses(0) for share in _SHARES)
        return _SHARES[np.argmin([c.mean(0) + margin * c.std(0) for c in changes], axis=0)]


def find_residuals(
    encoder: Encoder,
    coefficients: list[np.ndarray],
    flat: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    quantile: float | None,
) -> Residuals:
    values, row_weights = np.empty((2, len(rows), y.shape[1]))
    for part, block in in_blocks(flat, rows):
        encoded = encode(encoder, coefficients, block)
        if part.start == 0:
            inputs = np.empty((len(rows), encoded.inputs.shape[1]), np.float32)
        inputs[part] = encoded.inputs
        values[part] = (y[rows[part]] - encoded.linear) / encoded.scale
        row_weights[part] = encoded.weights ** (1 if quantile is None else 0.5)
    return Residuals(inputs, values, row_weights * weights[rows, None])
