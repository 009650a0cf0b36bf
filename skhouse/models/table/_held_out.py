"""The rows that each member has not seen, and which columns matter on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from skhouse.models._losses import row_losses
from skhouse.models._network import NUMPY, Network, run_network
from skhouse.models.table._fixed_point import in_blocks

_MOST_ROWS_TO_SHUFFLE = 1000
_FEWEST_ROWS_TO_SHUFFLE = 64
# Shuffling may cost this many passes of one member over the held-out rows.
_SHUFFLE_PASSES = 50


@dataclass
class HeldOut:
    """Rows in random order, each with the member that has not seen it. Past the last: none has."""

    encoded: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    members: np.ndarray

    def take(self, rows: Any) -> "HeldOut":
        return HeldOut(*(field[rows] for field in vars(self).values()))

    def outputs(self, network: Network) -> np.ndarray:
        """Each row's outputs from the members that have not seen it."""
        weights, parts = network["weights"], []
        for member in np.unique(self.members):
            own = slice(member, member + 1) if member < len(weights["scale"]) else slice(None)
            part: Network = {**network, "weights": {name: weights[name][own] for name in weights}}
            parts.append(run_network(part, self.encoded[self.members == member]).mean(1, float))
        return np.concatenate(parts)[self.members.argsort(kind="stable").argsort()]


def permutation_importances(
    network: Network, held_out: HeldOut, sources: np.ndarray, n_columns: int, loss: dict[str, Any]
) -> np.ndarray:
    """Each column's share of the rise in loss when rows get another row's value in it.

    `sources` gives the column that each encoded one comes from.
    """
    n_rows = _SHUFFLE_PASSES * len(held_out.members) // n_columns
    rows = held_out.take(slice(min(max(n_rows, _FEWEST_ROWS_TO_SHUFFLE), _MOST_ROWS_TO_SHUFFLE)))
    n_rows, others, losses = len(rows.members), np.roll(rows.encoded, 1, axis=0), []
    # The last, which no encoded column comes from, gives the loss without shuffling.
    for block in in_blocks(n_columns + 1, rows.encoded.size // 16, least=1):
        columns = np.arange(n_columns + 1)[block, None, None]
        copies = rows.take(np.tile(np.arange(n_rows), len(columns)))
        copies.encoded = np.concatenate(np.where(sources == columns, others, rows.encoded))
        by_row = row_losses(NUMPY, copies.targets, copies.outputs(network), **loss)
        losses += list(by_row.reshape(-1, n_rows) @ rows.weights)
    rises = np.maximum(np.array(losses[:-1]) - losses[-1], 0)
    return rises / (rises.sum() or 1)
