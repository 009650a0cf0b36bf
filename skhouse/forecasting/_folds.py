"""Cut timed rows into folds, between distinct times."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit, check_cv


class Fold(NamedTuple):
    """Positions among rows in time order. Every row before `end` is context."""

    train: np.ndarray
    test: np.ndarray
    end: int


def make_folds(times: pd.Index, has_y: np.ndarray, cv: Any) -> list[Fold]:
    """Apply `cv` to the distinct times that have a target; `times` is sorted."""
    if cv is None or isinstance(cv, Integral):
        if cv is not None and int(cv) < 2:
            raise ValueError(
                f"cv must be at least 2 folds, but got {cv!r}. For one split, pass "
                "cv=[(train, test)] with positions among the distinct times."
            )
        cv = TimeSeriesSplit(5 if cv is None else int(cv))
    rows = np.flatnonzero(has_y)
    moments, distinct = times[rows].factorize()
    if isinstance(cv, TimeSeriesSplit) and len(distinct) <= cv.n_splits + 1:
        raise ValueError(
            f"{cv.n_splits} folds need more than {cv.n_splits + 1} distinct times with a target, "
            f"but X has {len(distinct)}. Pass more rows, or fewer folds with cv=."
        )
    folds = []
    for split in check_cv(cv).split(np.arange(len(distinct))[:, None]):
        train, test = (rows[_mask(part, len(distinct))[moments]] for part in split)
        if train[-1] >= test[0]:
            raise ValueError(
                f"A fold must train on earlier times than it tests, but one trains up to "
                f"{times[train[-1]]} and tests from {times[test[0]]}. Use TimeSeriesSplit."
            )
        folds.append(Fold(train, test, int(times.searchsorted(times[test[-1]], side="right"))))
    if not folds:
        raise ValueError(f"cv must give at least one fold, but {cv!r} gave none. Use an integer.")
    return folds


def _mask(part: Any, n_times: int) -> np.ndarray:
    mask = np.zeros(n_times, dtype=bool)
    try:
        mask[np.asarray(part)] = True
    except IndexError:
        mask[:] = False
    if not mask.any():
        raise ValueError(
            f"cv must give positions among the {n_times} distinct times, but a fold has none, or "
            "some beyond them. Count times and not rows, or use TimeSeriesSplit."
        )
    return mask
