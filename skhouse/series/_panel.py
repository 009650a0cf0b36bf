"""A table on the time axis, from which windows are cut."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skhouse._limits import require_memory
from skhouse.series._gaps import Grid, absent_rows, bridge
from skhouse.series._history import earlier_rows
from skhouse.series._labels import Labels, match_series, of_series, read_series, read_times
from skhouse.series._layout import Layout
from skhouse.series._rows import Line, RepeatedTime, Rows, extreme_by_series, place, time_order
from skhouse.series._values import expand, read_static, read_values

TOO_LARGE = "Lower n_lags or horizon, choose fewer columns, or pass fewer rows at a time."


class Batch(NamedTuple):
    """A table as read: its rows, their times, and the name and static values of each series."""

    labels: Labels
    rows: Rows
    times: pd.Index
    names: np.ndarray
    static: np.ndarray


class Windows(NamedTuple):
    """What is known at some origins, and what followed. NaN stands where there is no value.

    The channels are the observed columns, the known ones with text one-hot, and the calendar.
    """

    past: np.ndarray  # (n_origins, reach, n_channels), oldest first, up to the origin itself.
    ahead: np.ndarray  # (n_origins, steps, n_known_channels)
    target: np.ndarray  # (n_origins, steps)
    static: np.ndarray  # (n_origins, n_static_columns)
    series: np.ndarray  # (n_origins,)


def read_batch(layout: Layout, X: Any) -> Batch:
    """Read a table that has the columns of training."""
    labels, axis = layout.labels, layout.axis
    counts_rows = axis.clock == "integer" and axis.step == 1
    if counts_rows and labels.time == ("index", 0) and not isinstance(X, pd.DataFrame):
        labels = labels._replace(time=None)
    series, names = read_series(X, labels)
    return make_batch(layout, X, labels, read_times(X, labels, series), series, names)


def make_batch(
    layout: Layout, X: Any, labels: Labels, times: pd.Index, series: np.ndarray, names: np.ndarray
) -> Batch:
    """Read the values of a table whose times and series are at hand."""
    values = read_values(X, layout.lagged + layout.known, layout.readings)
    static = read_static(X, layout.static, layout.readings, series, names)
    rows = Rows(series, *layout.axis.locate(times), values).compact()
    return Batch(labels, rows, times, names, static)


class Panel:
    """The rows of a batch, behind those kept from training, ready to look `steps` ahead.

    An *origin* is a step from which a forecast starts. It is given as a slot of `line`.
    """

    def __init__(self, layout: Layout, batch: Batch, steps: int = 0) -> None:
        self.layout, self.batch, self.steps, self.names = layout, batch, steps, batch.names
        self.zone = getattr(batch.times, "tz", None)
        rows = batch.rows
        if layout.history is not None and batch.labels.time is not None:
            rows = rows.after(earlier_rows(rows, Rows(**layout.history), self.fitted_series))
        if layout.gaps == "zero":
            rows = rows.after(absent_rows(rows, layout.n_observed, batch.times.max()))
        self.rows = rows
        if rows is not batch.rows:  # A view, so that the copy can be freed.
            self.batch = batch._replace(rows=rows.take(slice(-len(batch.times), None)))

    @cached_property
    def line(self) -> Line:
        """Where the rows lie."""
        return self._place(self.layout.reach)

    @cached_property
    def fitted_series(self) -> np.ndarray:
        """The position of each series among those of training, or -1."""
        return match_series(self.names, self.layout.series)

    @property
    def batch_slots(self) -> np.ndarray:
        """The slot of each row of the batch."""
        return self.line.slots[-len(self.batch.times) :]

    @cached_property
    def last_rows(self) -> np.ndarray:
        """The position in the batch of each series' last row."""
        series = self.batch.rows.series
        return extreme_by_series(np.arange(len(series)), series, np.maximum)

    @cached_property
    def time_order(self) -> np.ndarray:
        """The rows that are steps, sorted by series and time."""
        return time_order(self.rows, self.line)

    @cached_property
    def static(self) -> np.ndarray:
        """The static columns of each series."""
        layout, values = self.layout, self.batch.static
        if layout.means is not None:
            values = np.where(np.isnan(values), layout.means[self.rows.values.shape[1] :], values)
        return expand(values, layout.static, layout.readings)

    def on_line(
        self, values: np.ndarray, empty: float = np.nan, line: Line | None = None
    ) -> np.ndarray:
        """One value for each of `rows` as one for each slot."""
        line, shape = line or self.line, values.shape[1:]
        require_memory(8 * line.size * math.prod(shape), "The table of windows", TOO_LARGE)
        spread = np.full((line.size, *shape), empty, dtype=values.dtype)
        first, is_open = line.sorted_slots[0], self.rows.open
        if not spread.size:
            return spread
        unbroken = line.sorted_slots[-1] - first == len(values) - 1
        if unbroken and isinstance(is_open, slice) and line.slots is line.sorted_slots:
            spread[first : first + len(values)] = values
        else:
            spread[line.slots[is_open]] = values[is_open]
        return spread

    @cached_property
    def is_complete(self) -> bool:
        """Whether each series has all observed values at every step from its first to its last."""
        rows = self.rows
        is_unbroken = self.line.n_empty == 0 and not rows.closed.any()
        return is_unbroken and not np.isnan(rows.values[:, : self.layout.n_observed]).any()

    @cached_property
    def observed(self) -> Grid:
        """The observed columns, in which a gap as long as the window may show the last value."""
        layout = self.layout
        values = self.on_line(self.rows.values[:, : layout.n_observed])
        if layout.means is not None:
            means = layout.means[: layout.n_observed]
            return bridge(values, self.line, 1, layout.reach)._replace(fallback=means)
        if layout.gaps == "missing" or self.is_complete:
            return Grid(values)
        return bridge(values, self.line, layout.lags[0] - layout.horizon + 1)

    @cached_property
    def known(self) -> np.ndarray:
        """The known columns, with text as codes, for each slot."""
        layout, n_observed = self.layout, self.layout.n_observed
        values = self.on_line(self.rows.values[:, n_observed:])
        if layout.means is None or not layout.known:
            return values
        grid = bridge(values, self.line, 1, layout.reach)
        grid = grid._replace(fallback=layout.means[n_observed : n_observed + len(layout.known)])
        return grid.complete()

    def origins(self) -> np.ndarray:
        """Every step that has a value of the target, by series and then by time."""
        rows = self.time_order
        return self.line.slots[rows[self.has_value[rows]]]

    @cached_property
    def has_value(self) -> np.ndarray:
        """For each of `rows`, whether it holds the target, or else any observed value."""
        layout, values = self.layout, self.rows.values
        if layout.target is not None:
            return ~np.isnan(values[:, layout.target])
        found = np.full(len(values), not layout.n_observed)
        for column in values.T[: layout.n_observed]:
            found |= ~np.isnan(column)
        return found

    def ends(self) -> np.ndarray:
        """The last step of each series; of one that has only closed rows, one of those."""
        counts = np.bincount(self.rows.series[self.rows.open], minlength=len(self.names))
        ends = self.batch_slots[self.last_rows]
        ends[counts > 0] = self.line.slots[self.time_order[counts.cumsum()[counts > 0] - 1]]
        return ends

    def cover(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Origins `steps` apart; and for each row of the batch, its origin and its step from it."""
        rows = self.batch.rows
        first = extreme_by_series(rows.steps, rows.series, np.minimum)
        step = (rows.steps - first[rows.series]) % self.steps + 1
        origins, which = np.unique(self.batch_slots - step, return_inverse=True)
        return origins, which, step

    def rows_at(self, slots: np.ndarray) -> np.ndarray:
        """The position among `rows` of the row in each slot, or else of the next one."""
        filled = self.line.sorted_slots
        found = filled.searchsorted(slots.astype(filled.dtype))
        if self.rows.closed.any():  # They come first in the slot that they share.
            found = filled.searchsorted(filled.take(found, mode="clip"), side="right") - 1
        return self.line.order.take(found, mode="clip")

    def series_at(self, origins: np.ndarray) -> np.ndarray:
        """The position in `names` of each origin's series."""
        return self.rows.series[self.rows_at(origins)]

    def steps_at(self, origins: np.ndarray) -> np.ndarray:
        """Each origin's step on the time axis, which all series share."""
        rows = self.rows_at(origins)
        return self.rows.steps[rows] - (self.line.slots[rows] - origins)

    def times_at(self, origins: np.ndarray, ahead: Any = 0) -> pd.Index:
        """The time `ahead` steps after each origin; with several offsets, origin by origin."""
        steps = np.add.outer(self.steps_at(origins), ahead).ravel()
        phase = self.rows.phase[self.rows_at(origins)].repeat(np.size(ahead))
        return self.layout.axis.times(steps, phase, self.zone)

    def windows(self, origins: np.ndarray, known_ahead: np.ndarray | None = None) -> Windows:
        """The windows at some origins. `known_ahead` replaces the known columns' next values."""
        layout, reach = self.layout, self.layout.reach
        n_values = len(origins) * (reach + self.steps) * (layout.n_channels + 1)
        require_memory(16 * n_values, "The table of windows", TOO_LARGE)
        past = self.observed.at(origins, range(reach - 1, -1, -1))
        offsets = np.arange(1 - reach, self.steps + 1)
        known = Grid(self.known).at(origins + self.steps, range(len(offsets) - 1, -1, -1))
        if known_ahead is not None:
            known[:, reach:] = known_ahead
        rows = self.rows_at(origins)
        steps, phase = self.steps_at(origins)[:, None] + offsets, self.rows.phase[rows, None]
        known = layout.known_channels(known, steps, phase, self.zone)
        if known.shape[2]:
            past = np.concatenate([past, known[:, :reach]], axis=2)
        target = np.full((len(origins), self.steps), np.nan)
        if layout.target is not None:
            target = self.observed.values[origins[:, None] + offsets[reach:], layout.target]
        series = self.rows.series[rows]
        return Windows(past, known[:, reach:], target, self.static[series], series)

    def seasonal_naive(self, origins: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """The last season repeated, as shape (n_origins, steps); where it has gaps, the last value.

        `values` has one for each of `rows`, and is the target by default.
        """
        season = next(iter(self.layout.seasons), 1)
        values = self.rows.values[:, self.layout.target] if values is None else values
        line, rows = self._place(season), self.rows_at(origins)
        slots = line.slots[rows] - (self.line.slots[rows] - origins)
        grid = bridge(self.on_line(values[:, None], line=line), line, 1)
        found = grid.values[slots[:, None] + np.arange(self.steps) % season + 1 - season, 0]
        return np.where(np.isnan(found), grid.at(slots, [0])[:, 0], found)

    def _place(self, reach: int) -> Line:
        try:
            return place(self.rows, reach, self.steps)
        except RepeatedTime as repeat:
            axis, row = self.layout.axis, self.rows.take(np.array([repeat.row]))
            raise ValueError(
                f"A series can have one row for each time, but "
                f"{axis.times(row.steps, row.phase, self.zone)[0]} is repeated"
                f"{of_series(self.names[row.series[0]])} (the step is {axis.describe()}). If X "
                "holds several series, name their column with group=; otherwise merge the repeats "
                "with X.groupby(time).mean(), which also mends local times at a clock change."
            ) from None
