"""Lag lookup on arrays.

Rows are laid along one line of slots, a slot for each step, series after series. A gap takes only
as many empty slots as a window can see, so distant times cost no more than near ones. Every window
is then one contiguous run of slots, and a table of windows is a single gather.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

_ROWS_IN_CACHE = 1024


class Rows(NamedTuple):
    """Rows on a time axis. `values` has shape (n_rows, n_columns), and the others (n_rows,)."""

    series: np.ndarray
    steps: np.ndarray
    phase: np.ndarray
    values: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        """The rows at the given positions, or under a mask."""
        return Rows(*(field[rows] for field in self))


class RepeatedTime(ValueError):
    """Two rows of one series fall on the same step."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row


class Line(NamedTuple):
    """The slot of each row, the rows in the order of their slots, and the slots up to each."""

    slots: np.ndarray
    order: np.ndarray | slice
    gaps: np.ndarray

    @property
    def size(self) -> int:
        """The number of slots."""
        return int(self.slots.max()) + 1

    def spread(self, values: np.ndarray, empty: float) -> np.ndarray:
        """One value for each row as one for each slot."""
        spread = np.full(self.size, empty, dtype=values.dtype)
        spread[self.slots] = values
        return spread


def place(rows: Rows, reach: int) -> Line:
    """Give rows their slots, so that looking back up to `reach` slots is looking back in time."""
    lanes = [rows.phase] if rows.phase.min() != rows.phase.max() else []
    if n_series := rows.series.max():
        lanes.append(rows.series.astype(np.min_scalar_type(n_series)))  # Narrow keys sort faster.
    keys = lanes if (rows.steps[1:] >= rows.steps[:-1]).all() else [rows.steps, *lanes]
    order = np.lexsort(keys) if keys else slice(None)
    steps = rows.steps[order]
    gaps = np.full(len(steps), reach + 1)
    # Unsigned, because the two ends of int64 are further apart than it can hold.
    gaps[1:] = np.minimum((steps[1:] - steps[:-1]).view(np.uint64), reach + 1)
    for lane in lanes:
        in_order = lane[order]
        gaps[1:][in_order[1:] != in_order[:-1]] = reach + 1
    if not gaps.all():
        raise RepeatedTime(int(np.arange(len(gaps))[order][gaps.argmin()]))
    slots = np.empty_like(gaps)
    slots[order] = gaps.cumsum() - 1
    return Line(slots, order, gaps)


def slot_times(rows: Rows, line: Line) -> tuple[np.ndarray, np.ndarray]:
    """The step and phase of every slot, counted back from the next row."""
    start = np.repeat((rows.steps - line.slots)[line.order], line.gaps)
    return start + np.arange(len(start)), np.repeat(rows.phase[line.order], line.gaps)


def fill_grid(
    values: np.ndarray, line: Line, n_lagged: int, horizon: int, calendar: np.ndarray | None
) -> np.ndarray:
    """An array of shape (n_slots, n_channels), NaN where there is no row.

    Known channels are moved `horizon` slots back, level with the newest value that may be seen.
    """
    size, n_columns = line.size, values.shape[1]
    grid = np.full((size, n_columns + (0 if calendar is None else calendar.shape[1])), np.nan)
    if isinstance(line.order, slice) and size - line.slots[0] == len(values):
        grid[-len(values) :, :n_columns] = values
    else:
        grid[line.slots, :n_columns] = values
    if calendar is not None:
        grid[:, n_columns:] = calendar
    grid[:-horizon, n_lagged:] = grid[horizon:, n_lagged:]
    return grid


def gather(grid: np.ndarray, starts: np.ndarray, length: int, by_column: bool) -> np.ndarray:
    """The runs of `length` slots from `starts`, as shape (n_starts, length * n_channels)."""
    shape = (len(grid) - length + 1, length * grid.shape[1])
    runs = as_strided(grid, shape, (grid.shape[1] * grid.itemsize, grid.itemsize), writeable=False)
    if not by_column:
        return runs[starts]
    table = np.empty((len(starts), shape[1]), order="F")
    for first in range(0, len(starts), _ROWS_IN_CACHE):
        table[first : first + _ROWS_IN_CACHE] = runs[starts[first : first + _ROWS_IN_CACHE]]
    return table


def extreme_by_series(values: np.ndarray, series: np.ndarray, pick: np.ufunc) -> np.ndarray:
    """The ``np.minimum`` or ``np.maximum`` of the values in each series."""
    limits = np.iinfo(np.int64)
    found = np.full(series.max() + 1, limits.max if pick is np.minimum else limits.min)
    if len(found) == 1:
        return pick.reduce(values, keepdims=True)
    pick.at(found, series, values)
    return found


def last_rows(rows: Rows, line: Line, reach: int) -> Rows:
    """What later windows can need: the end of each series, sorted by series."""
    order = np.arange(len(rows.series))[line.order]
    # Counting rows and not steps keeps the real end of a series that has a stray late time.
    counts = np.bincount(rows.series)
    ends = counts.cumsum()
    if rows.phase.min() != rows.phase.max():
        order = np.lexsort((rows.steps, rows.series))
        latest = rows.steps[order[ends - 1]]
        recent = rows.steps >= (latest - reach)[rows.series]
        counts = np.maximum(counts.clip(max=reach + 1), np.bincount(rows.series[recent]))
    else:
        counts = counts.clip(max=reach + 1)
    return rows.take(order[ranges(ends - counts, counts)])


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Several ``arange(start, start + count)``, joined."""
    return np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)


def add_history(rows: Rows, history: Rows, fitted_series: np.ndarray) -> Rows:
    """Put before the rows those of `history` that are earlier than all rows of their series.

    `fitted_series` gives the history's number for each series of `rows`, or -1.
    """
    starts = np.searchsorted(history.series, fitted_series)
    counts = np.searchsorted(history.series, fitted_series, side="right") - starts
    series = np.repeat(np.arange(len(counts)), counts)
    past = history.take(ranges(starts, counts))._replace(series=series)
    first = extreme_by_series(rows.steps, rows.series, np.minimum)
    earlier = past.steps < first[series]
    if (level := past.steps == first[series]).any():
        leading = rows.take(rows.steps == first[rows.series])
        phase = extreme_by_series(leading.phase, leading.series, np.minimum)
        earlier |= level & (past.phase < phase[series])
    if not earlier.any():
        return rows
    return Rows(*(np.concatenate(pair) for pair in zip(past.take(earlier), rows, strict=True)))
