"""What stands in a window where a series has no value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skhouse._limits import require_memory
from skhouse.series._rows import Line, Rows, extreme_by_series, ranges, without_runs
from skhouse.series._values import series_values

_NEVER = np.iinfo(np.int64).max


class Grid(NamedTuple):
    """Values on a line of slots, of shape (n_slots, n_channels), and NaN where there is none.

    An empty cell shows its value in `carried` to the windows that see as far as its slot in
    `ready`. So whether a gap is bridged never depends on what comes after the window. Any other
    empty cell shows its channel's `fallback`.
    """

    values: np.ndarray
    carried: np.ndarray | None = None
    ready: np.ndarray | None = None
    fallback: np.ndarray | None = None

    def at(self, slots: np.ndarray, lags: Sequence[int], horizon: int = 0) -> np.ndarray:
        """The cells `lags` before each slot, as shape (n_slots, n_lags, n_channels)."""
        found = _gather(self.values, slots, lags)
        if self.carried is not None and self.ready is not None:
            rows = np.flatnonzero(np.isnan(found).any(axis=(1, 2)))
            bridged = (
                _gather(self.ready, slots[rows], lags) <= (slots[rows] - horizon)[:, None, None]
            )
            found[rows] = np.where(bridged, _gather(self.carried, slots[rows], lags), found[rows])
        return found if self.fallback is None else np.where(np.isnan(found), self.fallback, found)

    def is_waiting(self, newest: np.ndarray) -> np.ndarray:
        """Whether windows that see up to these slots may show less than `complete` does."""
        if self.ready is None:
            return np.zeros(len(newest), dtype=bool)
        ready = np.where(self.ready == _NEVER, 0, self.ready).max(axis=1)
        return np.maximum.accumulate(ready)[newest] > newest

    def complete(self) -> np.ndarray:
        """The values as a window would see them that reaches every slot."""
        return self.at(np.arange(len(self.values)), [0], -len(self.values))[:, 0]


def _gather(values: np.ndarray, slots: np.ndarray, lags: Sequence[int]) -> np.ndarray:
    n_slots, n_channels = values.shape
    if not n_channels:
        return np.empty((len(slots), len(lags), 0), values.dtype)
    if not isinstance(lags, range):
        return values.take(slots[:, None] - np.asarray(lags), axis=0)
    # Consecutive lags are one run of memory.
    shape = (n_slots - len(lags) + 1, len(lags) * n_channels)
    strides = (n_channels * values.itemsize, values.itemsize)
    runs = np.ndarray(shape, values.dtype, np.ascontiguousarray(values), strides=strides)
    return runs[slots - lags.start].reshape(len(slots), len(lags), n_channels)


def bridge(values: np.ndarray, line: Line, min_gap: int, lead: int = 0) -> Grid:
    """Carry each lane's last value through its gaps of at least `min_gap` slots.

    Its first value is carried `lead` slots back too.
    """
    starts = line.sorted_slots[line.lane_starts]
    stops = np.append(line.sorted_slots[line.lane_starts[1:] - 1], line.sorted_slots[-1]) + 1
    runs = []
    for channel, column in enumerate(values.T):
        # The line starts empty, so the edges take turns: a value begins, and then a gap.
        edges = np.flatnonzero(np.diff(np.isnan(column), append=True)) + 1
        begins, gaps = edges[::2], edges[1::2]
        lanes = np.searchsorted(starts, begins, side="right") - 1
        ends = np.minimum(np.append(begins[1:], line.size)[: len(gaps)], stops[lanes])
        long = ends - gaps >= min_gap
        ready = gaps + min_gap - 1 if min_gap > 1 else np.zeros_like(gaps)
        runs.append((channel, gaps[long], ends[long], gaps[long] - 1, ready[long]))
        if lead:
            first = np.flatnonzero(np.diff(lanes, prepend=-1))
            source = begins[first]
            runs.append((channel, starts[lanes[first]] - lead, source, source, source))
    if not any(len(run[1]) for run in runs):
        return Grid(values)
    carried, ready = np.full_like(values, np.nan), np.full(values.shape, _NEVER)
    for channel, begins, ends, sources, readiness in runs:
        cells = ranges(begins, ends - begins)
        carried[cells, channel] = values[sources, channel].repeat(ends - begins)
        ready[cells, channel] = readiness.repeat(ends - begins)
    return Grid(values, carried, ready)


def absent_rows(rows: Rows, n_observed: int, last_time: object) -> Rows:
    """A row of zeros for each step that a series lacks, from its first to the table's last."""
    first = extreme_by_series(rows.steps, rows.series, np.minimum)
    rows = rows.take(rows.open)
    counts = (rows.steps.max(initial=first.min() - 1) - first + 1).clip(0)
    require_memory(
        8 * (10 + 2 * rows.values.shape[1]) * counts.sum(dtype=float),
        f"Adding the absent rows up to {last_time}",
        "Drop stray times, or pass gaps='missing'.",
    )
    start = first.min()
    offsets = counts.cumsum() - counts
    source = np.full(counts.sum(), -1, np.min_scalar_type(-len(rows.steps) - 1))
    source[(offsets - first)[rows.series] + rows.steps] = np.arange(len(rows.steps))
    absent = np.flatnonzero(source < 0)
    # The row before each run of absent steps.
    previous = np.maximum.accumulate(
        np.where(without_runs(absent - np.arange(len(absent))), absent - 1, 0)
    )
    series = (np.searchsorted(offsets, absent, side="right") - 1).astype(rows.series.dtype)
    added = rows.take(source[previous])._replace(
        series=series, steps=absent - (offsets - first)[series]
    )
    added.values[:, :n_observed] = 0
    # NaN in a known column would tell a model which rows were added, and so that they are zero.
    for column in range(n_observed, rows.values.shape[1]):
        by_step, differs = series_values(rows.values[:, [column]], rows.steps - start, counts.max())
        if not differs.any():
            shared = by_step[added.steps - start, 0]
            np.copyto(added.values[:, column], shared, where=~np.isnan(shared))
    return added
