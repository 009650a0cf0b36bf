"""The networks' inputs are 16-bit multiples of `UNIT`, so two views of X take the room of one."""

from collections.abc import Iterator

import numpy as np

UNIT = 1 / 2048
_BLOCK_VALUES = 2**18
_LIMIT = np.iinfo(np.int16).max


def in_units(values: np.ndarray) -> np.ndarray:
    return np.rint(values / UNIT).clip(-_LIMIT, _LIMIT).astype(np.int16)


def in_blocks(n_rows: int, width: int, least: int = 256) -> Iterator[slice]:
    """Parts of the rows that are cheap to hold as float64."""
    size = max(_BLOCK_VALUES // max(width, 1), least)
    return (slice(start, start + size) for start in range(0, n_rows, size))
