"""The networks' inputs are 16-bit multiples of `UNIT`, so two views of X take the room of one."""

import numpy as np

UNIT = 1 / 2048
_LIMIT = np.iinfo(np.int16).max


def in_units(values: np.ndarray) -> np.ndarray:
    return np.rint(values / UNIT).clip(-_LIMIT, _LIMIT).astype(np.int16)
