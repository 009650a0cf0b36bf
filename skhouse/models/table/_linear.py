"""The linear skip: what the network has left of a plain linear effect.

Minibatches, weight decay and the sparsity penalty lose an effect that is very weak, or that shows
in a handful of rows. A test on all rows at once still finds it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from skhouse.models._losses import LOG_LIMIT
from skhouse.models.table._fixed_point import UNIT, in_blocks

_MOST_SELECTED = 16
_ROWS_FOR_EACH = 20


def select_forward(
    inputs: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    rows_per_group: float = 1.0,
    start: Sequence[int] = (),
) -> tuple[list[int], np.ndarray]:
    """`start`, the columns that explain more of y than the best would by chance, and all slopes."""
    weights, blocks = weights / weights.sum(), list(in_blocks(*inputs.shape))

    def total(factors: np.ndarray, power: int = 1) -> Any:
        return sum(factors[rows] @ inputs[rows].astype(float) ** power for rows in blocks)

    means, n_groups = total(weights), len(y) / rows_per_group
    spreads = np.sqrt(np.maximum(total(weights, 2) - means**2, 1e-6))
    chance = math.sqrt(2 * math.log(2 * len(means)) / n_groups)
    chosen, y = list(start), y - weights @ y

    def chosen_columns() -> Iterator[tuple[slice, np.ndarray]]:
        return ((rows, (inputs[rows, chosen] - means[chosen]) / spreads[chosen]) for rows in blocks)

    while True:
        products: Any = sum(
            (columns.T * weights[rows]) @ np.column_stack([columns, y[rows]])
            for rows, columns in chosen_columns()
        )
        slopes = np.linalg.lstsq(products[:, :-1], products[:, -1], rcond=1e-6)[0]
        left = y - np.concatenate([columns @ slopes for _, columns in chosen_columns()])
        fits = np.abs(total(weights * left)) / spreads
        is_full = len(chosen) >= min(_MOST_SELECTED, n_groups // _ROWS_FOR_EACH)
        if is_full or fits.max() <= chance * math.sqrt(weights @ left**2):
            return chosen, slopes / spreads[chosen]
        chosen.append(int(fits.argmax()))


def _newton_step(targets: np.ndarray, outputs: np.ndarray, loss: dict[str, Any]) -> tuple[Any, Any]:
    """For each output: how far each row asks it to move, and the loss's curvature there."""
    if loss["kind"] == "squared_error":
        return targets - outputs, np.ones(outputs.shape)
    if loss["kind"] == "deviance":
        means = np.exp(outputs.clip(-LOG_LIMIT, LOG_LIMIT))
        return targets / means - 1, means ** (2 - loss["power"])
    steps, curvatures = [], []
    parts = np.split(outputs, np.cumsum(loss["n_classes"])[:-1], axis=1)
    for labels, logits in zip(targets.T, parts, strict=True):
        shares, n_classes = softmax(logits, axis=1), logits.shape[1]
        curvatures.append(np.maximum(shares * (1 - shares), 1e-3))
        errors = (labels[:, None] == np.arange(n_classes)) - shares
        steps.append(errors / curvatures[-1] * (1 - 1 / n_classes))
    return np.hstack(steps), np.hstack(curvatures)


def fit_skip(
    encoded: np.ndarray,
    targets: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray,
    rows_per_group: float,
    loss: dict[str, Any],
) -> tuple[np.ndarray, np.ndarray]:
    """The kernel and the bias to add to the network's `outputs`, if its loss asks for a mean."""
    steps, curvatures = _newton_step(targets, outputs, loss)
    kernel, bias = np.zeros((encoded.shape[1], outputs.shape[1])), np.zeros(outputs.shape[1])
    for i, (step, trust) in enumerate(zip(steps.T, curvatures.T * weights, strict=True)):
        chosen, slopes = select_forward(encoded, step, trust, rows_per_group)
        if loss["kind"] != "squared_error":
            # Through a log link, one step overshoots a large effect.
            spans = np.ptp(encoded[:, chosen].astype(float), axis=0)
            slopes = np.sign(slopes) * np.log1p(np.abs(slopes) * spans) / spans
        kernel[chosen, i] = slopes / UNIT
        means = np.array([np.average(encoded[:, place], weights=trust) for place in chosen])
        bias[i] = np.average(step, weights=trust) - means @ slopes
    return kernel, bias
