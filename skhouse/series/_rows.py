"""Rows on a time axis, and their places on one line of slots.

The line has a slot for each step, series after series. A gap takes only as many empty slots as a
window can see, so distant times cost no more than near ones, and every window is a run of slots.
"""

from typing import NamedTuple

import numpy as np

# From here on, memory matters more than the time that it takes to save some.
_MANY_ROWS = 2**21


class Rows(NamedTuple):
    """Rows on a time axis. `values` has shape (n_rows, n_columns), and the others (n_rows,)."""

    series: np.ndarray
    steps: np.ndarray
    phase: np.ndarray
    closed: np.ndarray
    values: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Rows":
        """The rows at the given positions, or under a mask."""
        return Rows(*(field[rows] for field in self))

    def after(self, earlier: "Rows") -> "Rows":
        """These rows, behind some others."""
        if not len(earlier.steps):
            return self
        return Rows(*(np.concatenate(pair) for pair in zip(earlier, self, strict=True))).compact()

    def compact(self) -> "Rows":
        """The same rows, in which a phase that all share takes no memory."""
        if len(self.phase) < _MANY_ROWS or self.phase.min() != self.phase.max():
            return self
        return self._replace(phase=np.broadcast_to(self.phase[0], self.phase.shape))

    @property
    def open(self) -> np.ndarray | slice:
        """What selects the rows that are steps. Closed rows read the past, but are not in it."""
        return ~self.closed if self.closed.any() else slice(None)


class RepeatedTime(ValueError):
    """Two rows of one series fall on the same step."""

    def __init__(self, row: int) -> None:
        super().__init__(row)
        self.row = row


class Line(NamedTuple):
    """Where rows lie. A lane holds the rows of one series that share a phase."""

    slots: np.ndarray  # Of each row.
    order: np.ndarray  # The rows, sorted by slot.
    sorted_slots: np.ndarray
    lane_starts: np.ndarray  # Positions in `order`.
    size: int

    @property
    def n_empty(self) -> int:
        """How many slots within lanes have no row, if no two rows share one."""
        first, last = self.sorted_slots[0], self.sorted_slots[-1]
        return int(last - len(self.lane_starts) * (first - 1)) - len(self.slots)


def place(rows: Rows, reach: int, steps: int) -> Line:
    """Give rows their slots, so that `reach` slots back and `steps` on are as far in time."""
    lanes = [rows.phase] if rows.phase.min() != rows.phase.max() else []
    if n_series := rows.series.max():
        lanes.append(rows.series.astype(np.min_scalar_type(n_series)))  # Narrow keys sort faster.
    order = _order(rows, lanes)
    in_order = rows.steps[order]
    apart = reach + steps + 1
    gaps = np.empty(len(in_order), dtype=np.int64)
    # Unsigned, because the two ends of int64 are further apart than it can hold.
    unsigned = gaps.view(np.uint64)
    np.subtract(in_order[1:], in_order[:-1], out=gaps[1:])
    np.minimum(unsigned, apart, out=unsigned)
    starts = np.zeros(len(gaps), dtype=bool)
    starts[0] = True
    for lane in lanes:
        in_order = lane[order]
        starts[1:] |= in_order[1:] != in_order[:-1]
    gaps[starts] = apart
    positions = np.arange(len(gaps)) if isinstance(order, slice) else order
    if not gaps.all() and (repeats := (gaps[1:] == 0) & ~rows.closed[order][:-1]).any():
        raise RepeatedTime(int(positions[repeats.argmax()]))
    slots = sorted_slots = gaps.cumsum(out=gaps)
    size = int(slots[-1]) + steps + 1
    if len(slots) >= _MANY_ROWS and size < 2**30:
        positions = positions.astype(np.int32)
        slots = sorted_slots = slots.astype(np.int32)
    if not isinstance(order, slice):
        slots = np.empty_like(slots)
        slots[order] = sorted_slots
    return Line(slots, positions, sorted_slots, starts.nonzero()[0], size)


def _order(rows: Rows, lanes: list[np.ndarray]) -> np.ndarray | slice:
    """Sort by lane and step, a closed row before the open one whose step it shares."""
    if rows.closed.any():
        return np.lexsort([~rows.closed, rows.steps, *lanes])
    order = np.lexsort(lanes) if lanes else slice(None)
    # Most tables have each series in time order already, which spares the costly key.
    falls = rows.steps[1:] < rows.steps[:-1]
    if lanes and falls.any():
        steps, series = rows.steps[order], rows.series[order]
        falls = (steps[1:] < steps[:-1]) & (series[1:] == series[:-1])
    return np.lexsort([rows.steps, *lanes]) if falls.any() else order


def time_order(rows: Rows, line: Line) -> np.ndarray:
    """The open rows, sorted by series and time."""
    one_lane_each = len(line.lane_starts) == rows.series.max() + 1
    order = line.order if one_lane_each else np.lexsort((rows.phase, rows.steps, rows.series))
    return order[~rows.closed[order]] if rows.closed.any() else order


def extreme_by_series(values: np.ndarray, series: np.ndarray, pick: np.ufunc) -> np.ndarray:
    """The ``np.minimum`` or ``np.maximum`` of the values in each series."""
    if not (last := series.max()):
        return pick.reduce(values, keepdims=True)
    limits = np.iinfo(np.int64)
    found = np.full(last + 1, limits.max if pick is np.minimum else limits.min)
    pick.at(found, series, values)
    return found


def ranges(starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Several ``arange(start, start + count)``, joined."""
    return np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)


def without_runs(values: np.ndarray) -> np.ndarray:
    """Which values differ from the one before. In sorted rows this spares `unique` most work."""
    return np.append(True, values[1:] != values[:-1])[: len(values)]
