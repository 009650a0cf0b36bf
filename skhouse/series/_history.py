"""What a windower remembers of its training rows: the last ones, and when all of them were."""

from typing import TypedDict

import numpy as np
import pandas as pd

from skhouse.series._rows import Line, Rows, extreme_by_series, ranges

_LONG_GAP = 100
_EARLIEST = np.iinfo(np.int64).min


class Trained(TypedDict):
    """The unbroken runs of steps in the training rows, by series and time, and the last step."""

    series: np.ndarray
    first: np.ndarray
    last: np.ndarray
    end: int


def last_rows(rows: Rows, order: np.ndarray, reach: int) -> Rows:
    """What later windows can need: the end of each series. `order` is by series and time."""
    # Counting rows and not steps keeps the real end of a series that has a stray late time.
    counts = np.bincount(rows.series[rows.open], minlength=rows.series.max() + 1)
    ends, counts = counts.cumsum(), counts.clip(max=reach + 1)
    if rows.phase.min() != rows.phase.max():
        series, steps = rows.series[order], rows.steps[order]
        recent = steps >= (steps[ends - 1] - reach)[series]
        counts = np.maximum(counts, np.bincount(series[recent], minlength=len(counts)))
    return rows.take(order[ranges(ends - counts, counts)])


def earlier_rows(rows: Rows, history: Rows, fitted_series: np.ndarray) -> Rows:
    """The rows of `history` that are earlier than all `rows` of their series.

    `fitted_series` gives the history's number for each series of `rows`, or -1.
    """
    starts = np.searchsorted(history.series, fitted_series)
    counts = np.searchsorted(history.series, fitted_series, side="right") - starts
    series = np.repeat(np.arange(len(counts), dtype=rows.series.dtype), counts)
    past = history.take(ranges(starts, counts))._replace(series=series)
    first = extreme_by_series(rows.steps, rows.series, np.minimum)
    earlier = past.steps < first[series]
    if (level := past.steps == first[series]).any():
        leading = rows.take(rows.steps == first[rows.series])
        phase = extreme_by_series(leading.phase, leading.series, np.minimum)
        earlier |= level & (past.phase < phase[series])
    return past.take(earlier)


def note_runs(rows: Rows, line: Line) -> Trained:
    """Note when the rows were."""
    breaks = np.flatnonzero(np.diff(line.sorted_slots) > 1)
    begins, ends = line.order[np.append(0, breaks + 1)], line.order[np.append(breaks, -1)]
    order = np.lexsort((rows.steps[begins], rows.series[begins]))
    series, first, last = (
        rows.series[begins[order]],
        rows.steps[begins[order]],
        rows.steps[ends[order]],
    )
    end = int(last[~(lone_steps(first, last) & (first == last))].max())
    if len(line.lane_starts) > series[-1] + 1:  # A run off the grid may lie inside another.
        last = pd.Series(last).groupby(series).cummax().to_numpy()
    return {"series": series, "first": first, "last": last, "end": end}


def complete_from(
    rows: Rows, history: Rows, fitted_series: np.ndarray, trained: Trained
) -> np.ndarray:
    """For each series of a batch, the step before which it may have rows that are not at hand."""
    start = rows.steps.min()
    kept_from, kept_to, trained_from = (
        extreme_by_series(steps, series, pick).take(fitted_series, mode="clip")
        for steps, series, pick in (
            (history.steps, history.series, np.minimum),
            (history.steps, history.series, np.maximum),
            (trained["first"], trained["series"], np.minimum),
        )
    )
    joins = np.maximum(kept_to, trained["end"]) >= start - 1
    found = np.where(joins, np.minimum(kept_from, start), start)
    return np.where((fitted_series >= 0) & (trained_from < found), found, _EARLIEST)


def lone_steps(first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Which runs of steps follow a long gap that outlasts all the data before it."""
    order = np.argsort(first, kind="stable")
    starts, ends = first[order].astype(float), np.maximum.accumulate(last[order]).astype(float)
    late = starts[1:] - ends[:-1] > np.maximum(ends[:-1] - starts[0], _LONG_GAP)
    return np.isin(first, first[order[1:][late]])


def count_unseen_past(rows: Rows, fitted_series: np.ndarray, trained: Trained) -> int:
    """How many rows lie before the end of training and were no part of it."""
    earlier = rows.steps < trained["end"]
    if not earlier.any():
        return 0
    series, steps = fitted_series[rows.series[earlier]], rows.steps[earlier]
    # Ranks in place of steps, which could overflow in one key with the series.
    edges = np.unique(trained["first"])
    runs, asked = (
        which.astype(np.int64) * (len(edges) + 1) + np.searchsorted(edges, when, side="right")
        for which, when in ((trained["series"], trained["first"]), (series, steps))
    )
    run = np.searchsorted(runs, asked, side="right") - 1
    seen = (run >= 0) & (trained["series"][run] == series) & (steps <= trained["last"][run])
    return int(np.count_nonzero(~seen))
