"""Conformal bands: by what factor a model's own reach must grow to hold a share of its errors."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from scipy.special import ndtri

_LEVELS = np.append(np.linspace(0, 0.99, 100), [0.995, 0.998, 0.999, 0.9999])


class Calibration(TypedDict):
    """It is part of the file format."""

    by_step: np.ndarray  # The mean error of each step, in units of the model's reach.
    levels: np.ndarray
    factors: np.ndarray  # For each level, the quantile of the errors over their step's mean.


def calibrate(
    outputs: np.ndarray, later: np.ndarray, target: np.ndarray, weights: np.ndarray
) -> Calibration:
    """From a model's outputs at origins that it has not seen, and what followed them.

    `later` are its outputs once it has learned from them too. Bands around those are kept as
    wide, on average, as the errors showed that they must be.
    """
    point, below, above = np.moveaxis(outputs, -1, 0)
    narrowing = np.median(later[..., 1:].sum(-1) / (below + above))
    scores = np.maximum((point - target) / below, (target - point) / above) / narrowing
    seen = ~np.isnan(scores)
    steps, has_scores = np.arange(1, scores.shape[1] + 1), seen.any(0)
    if not seen.any():  # With nothing to go by, take a random walk with normal steps.
        return {"by_step": np.sqrt(steps), "levels": _LEVELS, "factors": ndtri(0.5 + _LEVELS / 2)}
    # Cut, so that one wild error does not widen its step for every series.
    cut = np.minimum(scores, np.quantile(scores[seen], 0.99))
    means = np.average(np.nan_to_num(cut[:, has_scores]), 0, (weights * seen)[:, has_scores])
    by_step = np.maximum(np.interp(steps, steps[has_scores], means), 1e-12)
    # One more than the count: the error to come is ranked among the others too.
    ranks = np.minimum(_LEVELS * (1 + 1 / seen.any(1).sum()), 1)
    factors = np.quantile(
        (scores / by_step)[seen], ranks, weights=weights[seen], method="inverted_cdf"
    )
    return {"by_step": by_step, "levels": _LEVELS, "factors": factors}


def bounds(
    calibration: Calibration, outputs: np.ndarray, levels: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """The lower and the upper bounds, each of shape (levels, windows, steps)."""
    point, below, above = np.moveaxis(outputs, -1, 0)
    factors = np.interp(levels, calibration["levels"], calibration["factors"])
    factors = factors[:, None, None] * calibration["by_step"]
    return point - factors * below, point + factors * above
