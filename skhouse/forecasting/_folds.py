"""Cut timed rows into folds, between distinct times."""

from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import TimeSeriesSplit, check_cv

from skhouse._data import as_list
from skhouse.series import TimeAxis, check_count


class Fold(NamedTuple):
    """Positions among rows in time order. Every row before `end` is context."""

    train: np.ndarray
    test: np.ndarray
    end: int
    # The last row at each chosen origin.
    origins: np.ndarray | None = None
    # A time from which the origins are spaced, in place of the fold's start.
    anchor: pd.Index | None = None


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
        folds.append(Fold(train, test, _end(times, test[-1])))
    if not folds:
        raise ValueError(f"cv must give at least one fold, but {cv!r} gave none. Use an integer.")
    return folds


def align_folds(folds: list[Fold], times: pd.Index, axis: TimeAxis, stride: int) -> list[Fold]:
    """Space the origins of expanding folds from the last time, if they are whole seasons apart.

    They then all fall on one hour or weekday, and it should be the one from which the next forecast
    starts. Each fold but the first begins at such an origin, so that few forecasts are cut short.
    """
    if not axis.seasons or stride % axis.seasons[0]:
        return folds
    rows = np.concatenate([folds[-1].train, folds[-1].test])
    steps = axis.locate(times[rows])[0]
    left = steps[-1] + 1 - steps[[len(fold.train) for fold in folds[1:]]]
    starts = np.searchsorted(steps, steps[-1] + 1 - left // stride * stride)
    cuts = np.unique([len(folds[0].train), *starts, len(rows)])
    return [
        Fold(rows[:start], rows[start:stop], _end(times, rows[stop - 1]), anchor=times[rows[-1:]])
        for start, stop in pairwise(cuts)
    ]


def _end(times: pd.Index, last_row: int) -> int:
    return int(times.searchsorted(times[last_row], side="right"))


def folds_at(times: pd.Index, has_y: np.ndarray, origins: Any, cv: Any) -> list[Fold]:
    """Share chosen origins among `cv` folds, each of which trains up to its first one."""
    check_count(5 if cv is None else cv, "With origins, cv", "It is the number of fits.")
    chosen = as_list(origins)
    if isinstance(times, pd.DatetimeIndex):
        starts = [time.start_time if isinstance(time, pd.Period) else time for time in chosen]
        chosen = pd.DatetimeIndex(starts)
        chosen = chosen.tz_localize(times.tz) if chosen.tz is None else chosen
    with_y = np.flatnonzero(has_y)
    try:
        rows = np.unique(times.searchsorted(chosen, side="right") - 1)
    except TypeError:
        rows = np.array([-1])
    if not len(rows) or not len(with_y) or rows[0] < with_y[0] or rows[-1] >= with_y[-1]:
        raise ValueError(
            f"origins must be times like X's, from {times[0]} and before {times[-1]}, but got "
            f"{as_list(origins)[:5]}. An origin is the last time that a forecast may see."
        )
    return [
        Fold(with_y[with_y <= part[0]], with_y[with_y > part[0]], len(times), part)
        for part in np.array_split(rows, min(cv or 5, len(rows)))
    ]


def _mask(part: Any, n_times: int) -> np.ndarray:
    mask = np.zeros(n_times, dtype=bool)
    try:
        mask[np.asarray(part)] = True
    except IndexError:
        mask[:] = False
    if not mask.any():
        raise ValueError(
            f"cv must give positions among the {n_times} distinct times with a target, but a fold "
            "has none, or some beyond them. Count times and not rows, or use TimeSeriesSplit."
        )
    return mask
