"""The table network."""

from typing import Any

from skhouse.models._fixed_point import UNIT
from skhouse.models._members import members
from skhouse.models._network import Weights


def network(xp: Any, weights: Weights, x: Any) -> Any:
    """Each member's outputs for the encoder's rows."""
    x = x * UNIT
    outputs = members(xp, weights, x)
    if "skip" in weights:
        outputs = outputs + xp.transpose(xp.matmul(x[None], weights["skip"]), (1, 0, 2))
    return outputs
