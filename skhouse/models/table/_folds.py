"""Keep rows that belong together, by their group or as copies, on one side of every split."""

from typing import Any

import numpy as np
import pandas as pd

from skhouse._data import as_pandas

# Rows that repeat by chance fill much of the grid that their columns' values span.
_SPARSE_GRID = 10
# Copies share their y. Rows that repeat by chance differ in it nearly as often as any two rows.
_COPIES_DISAGREE = 0.2
# A row this many times as common as others, such as one of all zeros, will recur in new data.
_CROWD = 20


def read_groups(groups: Any, n_rows: int) -> np.ndarray:
    """A code for each row's group. A row without one is a group of its own."""
    labels = as_pandas(groups) if np.ndim(groups) == 1 else pd.DataFrame()
    if labels.shape != (n_rows, 1):
        raise ValueError(
            f"groups must have one label for each row, shape ({n_rows},); got {np.shape(groups)}."
        )
    codes = pd.factorize(labels.iloc[:, 0])[0]
    return np.where(codes < 0, n_rows + np.arange(n_rows), codes)


def find_copies(values: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """A code for each row, which its copies share."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(values, copy=False), index=False)
    codes = pd.factorize(hashes)[0]
    if codes.max() + 1 < len(codes):
        codes = pd.factorize(np.where(_in_crowd(codes, targets), ~np.arange(len(codes)), codes))[0]
    is_first = ~pd.Index(codes).duplicated()
    firsts, repeats = np.flatnonzero(is_first), np.flatnonzero(~is_first)
    if len(repeats):
        by_chance = 1 - (pd.DataFrame(targets).value_counts(normalize=True) ** 2).sum()
        disagree = (targets[repeats] != targets[firsts[codes[repeats]]]).any(1).mean()
        log_grid = sum(np.log(len(pd.unique(column[firsts]))) for column in values.T)
        if disagree < _COPIES_DISAGREE * by_chance and log_grid > np.log(
            _SPARSE_GRID * len(firsts)
        ):
            return codes
    return np.arange(len(values))


def _in_crowd(codes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Rows are compared within their class, all of which oversampling repeats about equally."""
    sizes = pd.Series(np.bincount(codes))
    alike = sizes.groupby(list(targets[np.unique(codes, return_index=True)[1]].T))
    usual = alike.transform("median").where(alike.transform("size") > 2, sizes.median())
    return (sizes > _CROWD * usual).to_numpy()[codes]


def shuffled_places(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row, the share of all rows that come before its group in a random order."""
    codes = pd.factorize(groups)[0]
    codes = rng.permutation(codes.max() + 1)[codes]
    sizes = np.bincount(codes)
    return (sizes.cumsum() - sizes)[codes] / len(codes)
