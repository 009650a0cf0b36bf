"""What a windower remembers of its training rows: the last ones, and when all of them were."""

from typing import TypedDict

import numpy as np

from skhouse.series._rows import Line, Rows, extreme_by_series, place, ranges

_LONG_GAP = 100
_EARLIEST = np.iinfo(np.int64).min


class Trained(TypedDict):
    """When the training rows were: stretches of steps, by series and time, and a bit for each."""

    series: np.ndarray
    first: np.ndarray
    last: np.ndarray
    start: np.ndarray  # Of each stretch, among the bits.
    bits: np.ndarray  # Packed, since a sparse panel has millions of gaps.
    end: int  # The last step, a stray late one aside.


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
    starts = history.series.searchsorted(fitted_series)
    counts = history.series.searchsorted(fitted_series, side="right") - starts
    kept = ranges(starts, counts)
    series = np.arange(len(counts), dtype=rows.series.dtype).repeat(counts)
    first = extreme_by_series(rows.steps, rows.series, np.minimum)
    steps = history.steps[kept]
    earlier = steps < first[series]
    if (level := steps == first[series]).any():
        leading = rows.take(rows.steps == first[rows.series])
        phase = extreme_by_series(leading.phase, leading.series, np.minimum)
        earlier |= level & (history.phase[kept] < phase[series])
    return Rows(series[earlier], *history.take(kept[earlier])[1:])


def note_training(rows: Rows, line: Line) -> Trained:
    """Note when the rows were. Their `line` is used if it holds just them, a lane to a series."""
    if len(line.slots) > len(rows.steps) or len(line.lane_starts) > rows.series.max() + 1:
        is_uneven = rows.phase.min() != rows.phase.max()
        # As closed rows, those of different phases may share a step.
        level = rows._replace(phase=np.zeros_like(rows.closed), closed=rows.closed | is_uneven)
        line = place(level, _LONG_GAP, 0)
    slots = line.sorted_slots
    breaks = np.flatnonzero(np.diff(slots) >= slots[0])
    begins, ends = np.append(0, breaks + 1), np.append(breaks, -1)
    first, last = rows.steps[line.order[begins]], rows.steps[line.order[ends]]
    has_row = np.zeros(line.size, dtype=bool)
    has_row[slots] = True
    return {
        "series": rows.series[line.order[begins]],
        "first": first,
        "last": last,
        "start": slots[begins],
        "bits": np.packbits(has_row, bitorder="little"),
        "end": int(last[~(lone_steps(first, last) & (first == last))].max()),
    }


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
    byte, bit = np.divmod((steps - trained["first"][run] + trained["start"][run])[seen], 8)
    return len(steps) - int(np.count_nonzero(trained["bits"][byte] >> bit & 1))
