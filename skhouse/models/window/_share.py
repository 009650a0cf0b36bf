"""How much of a network's correction to add to a linear forecast."""

from dataclasses import dataclass
from typing import Any

import numpy as np

# A trained network overstates its corrections: on most long series about this share is best.
USUAL_SHARE = 0.8
_ERRORS_FOR_A_WALK = 3
_SHARES = np.linspace(0, 1, 21)


@dataclass
class Residuals:
    """What the linear forecast leaves for some rows, in units of each row's expected error."""

    inputs: np.ndarray
    values: np.ndarray
    weights: np.ndarray

    def tail(self, start: int) -> "Residuals":
        return Residuals(self.inputs[start:], self.values[start:], self.weights[start:])


@dataclass
class Trial:
    """A network's corrections on rows that it has not seen. `offset` is added at any share."""

    rows: Residuals
    offset: np.ndarray
    correction: np.ndarray
    loss: dict[str, Any]

    def proven_share(self, walks: tuple[int, ...]) -> np.ndarray:
        """For each target, the share whose gain less its standard error is most.

        The best of many epochs often passes that test by luck on a short random walk, so the
        targets in `walks` must clear several standard errors.
        """
        change, error = self._changes_from(0.0)
        error[:, list(walks)] *= _ERRORS_FOR_A_WALK
        return _SHARES[np.argmin(change + error, axis=0)]

    def likely_share(self, walks: tuple[int, ...]) -> np.ndarray:
        """For each target, the share nearest to the usual one that is about as good as the best.

        Half a standard error of the loss is one standard error of the best share. The targets in
        `walks` get no such benefit of the doubt.
        """
        best = _SHARES[np.argmin(self._changes_from(0.0)[0], axis=0)]
        change, error = self._changes_from(best)
        distance = np.where(change <= error / 2, np.abs(_SHARES[:, None] - USUAL_SHARE), np.inf)
        is_walk = np.isin(np.arange(len(best)), walks)
        return np.where(is_walk, self.proven_share(walks), _SHARES[np.argmin(distance, axis=0)])

    def _changes_from(self, share: Any) -> tuple[np.ndarray, np.ndarray]:
        """The mean change in loss on moving to each of `_SHARES`, and its standard error."""
        start = self._losses(share)
        changes = (self._losses(other) - start for other in _SHARES)
        found = np.array([(change.mean(0), change.std(0)) for change in changes])
        return found[:, 0], found[:, 1] / np.sqrt(len(start))

    def _losses(self, share: Any) -> np.ndarray:
        errors, q = self.rows.values - self.offset - share * self.correction, self.loss["quantile"]
        is_squared = self.loss["kind"] == "squared_error"
        by_row = errors**2 if is_squared else np.maximum(q * errors, (q - 1) * errors)
        return self.rows.weights[:, None] * by_row
