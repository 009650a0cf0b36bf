"""The levels of intervals, and the names of their columns."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd


def read_levels(level: Any) -> dict[float, str]:
    """Each level, with the suffix of its columns."""
    is_list = pd.api.types.is_list_like(level)
    levels = list(level) if is_list else [] if level is None else [level]
    if not all(isinstance(each, Real) and 0 < float(each) < 1 for each in levels):
        raise ValueError(f"level must be between 0 and 1, but got {level!r}. For 90%, pass 0.9.")
    return {float(each): f"_{100 * each:g}" if is_list else "" for each in levels}


def band_columns(values: np.ndarray, levels: dict[float, str]) -> dict[str, np.ndarray]:
    """Name the predictions and the bounds, which lie along the first axis, lower ones first."""
    columns = {"predicted": values[0]}
    for place, suffix in enumerate(levels.values(), start=1):
        columns |= {f"lower{suffix}": values[place], f"upper{suffix}": values[place + len(levels)]}
    return columns


def errors_needed(level: float) -> int:
    """The fewest errors from which a conformal interval of this level can be made."""
    return int(np.ceil(level / (1 - level) - 1e-9))
