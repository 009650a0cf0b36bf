"""Summaries of a window that a network is slow to find for itself in a noisy series."""

import numpy as np

_LATEST_MOVES = 3
# Keeps the logarithm of a motionless stretch finite, as a share of the typical move.
_LEAST_MOTION = 0.05


def summary_spans(n_steps: int) -> tuple[int, ...]:
    """How many steps each summary covers: the newest third of the window, and all of it."""
    return tuple(span for span in (n_steps // 3, n_steps) if span > 1)


def summarise(levels: np.ndarray, moves: np.ndarray, spans: tuple[int, ...]) -> list[np.ndarray]:
    """The latest moves and, over each span, the lowest level, the highest, and the mean motion.

    `levels` has shape (rows, steps, channels), and `moves` holds each step's change over the one
    before, in units of the typical change.
    """
    parts = [moves[:, -_LATEST_MOVES:]]
    for span in spans:
        motion = np.abs(moves[:, 1 - span :]).mean(1)
        low, high = levels[:, -span:].min(1), levels[:, -span:].max(1)
        parts += [low, high, np.log(_LEAST_MOTION + motion) / 2]
    return parts
