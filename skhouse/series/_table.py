"""Lay windows out as the table that a regressor reads."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skhouse._limits import require_memory
from skhouse.series._gaps import Grid
from skhouse.series._layout import Layout
from skhouse.series._panel import TOO_LARGE, Panel

_CELLS_IN_CACHE = 2**16


class ReadyWindows(NamedTuple):
    """Windows that a forecast has made, and their rows.

    Passing them through `LagWindower.transform` gives them the container that `set_output` chose.
    """

    table: np.ndarray
    X: Any


def window_rows(
    layout: Layout, observed: Grid, known: np.ndarray, slots: np.ndarray, static: np.ndarray
) -> np.ndarray:
    """One row of features for each slot. `known` holds the channels of every slot."""
    return _beside_lags(layout, observed, known, slots, [_rolling(layout, observed, slots), static])


def _beside_lags(
    layout: Layout, observed: Grid, known: np.ndarray, slots: np.ndarray, last: list[np.ndarray]
) -> np.ndarray:
    lags = observed.at(slots, layout.lags, layout.horizon)
    if known.shape[1]:
        channels = Grid(known).at(slots, layout.known_lags)
        last = [channels[:, -1], *last] if layout.chosen_lags else last
        lags = np.concatenate([lags, channels[:, : len(layout.lags)]], axis=2)
    lags = lags.reshape(len(slots), -1)
    return np.concatenate([lags, *last], axis=1) if any(part.size for part in last) else lags


def _rolling(layout: Layout, observed: Grid, slots: np.ndarray) -> np.ndarray:
    """The rolling columns: in one pass along the line, where windows overlap much."""
    if not (layout.rolling and layout.lagged and len(slots)):
        return np.empty((len(slots), len(layout.rolling) * layout.n_observed))
    lags = range(layout.horizon + max(size for _, size in layout.rolling) - 1, 0, -1)

    def one_by_one(some: np.ndarray) -> np.ndarray:
        return _in_parts(
            lambda part: layout.statistics(observed.at(some[part], lags, layout.horizon)),
            len(some),
            _CELLS_IN_CACHE // len(lags) + 1,
        )

    if len(slots) * len(lags) < max(4 * len(observed.values), _CELLS_IN_CACHE):
        return one_by_one(slots)
    line, newest = pd.DataFrame(observed.complete()), slots - layout.horizon
    rolled = [line.rolling(size, min_periods=1).agg(name) for name, size in layout.rolling]
    found = np.concatenate([columns.to_numpy()[newest] for columns in rolled], axis=1)
    if len(early := np.flatnonzero(observed.is_waiting(newest))):
        found[early] = one_by_one(slots[early])
    return found


def window_table(
    panel: Panel, rows: Any = slice(None), *, by_column: bool = False, training: bool = False
) -> np.ndarray:
    """The windows of the rows of the batch."""
    layout, slots, series = panel.layout, panel.batch_slots[rows], panel.batch.rows.series[rows]
    n_values = layout.n_channels * (len(slots) * len(layout.lags) + 2 * panel.line.size)
    n_values += len(slots) * panel.static.shape[1]
    require_memory(8 * n_values, "The table of windows", TOO_LARGE)
    observed, known = panel.observed, _known_channels(panel)
    if training and observed.fallback is not None:
        # A series' first row has no past. Any value but its own would be an outlier to the fit.
        observed = Grid(observed.complete())
    rolling = _rolling(layout, observed, slots)

    def cut(part: slice) -> np.ndarray:
        last = [rolling[part], panel.static.take(series[part], axis=0)]
        return _beside_lags(layout, observed, known, slots[part], last)

    has_more = layout.rolling or layout.static or layout.chosen_lags
    if has_more or by_column or observed.carried is not None or observed.fallback is not None:
        # In parts, so that no temporary array is as large as the table.
        size = _CELLS_IN_CACHE // (len(layout.lags) * layout.n_channels) + 1
        table = _in_parts(cut, len(slots), size, by_column=by_column)
    else:
        # With the known channels level with the newest lag, each window is one run of memory.
        level = observed.values
        if known.shape[1]:
            level = np.concatenate([level[: -layout.horizon], known[layout.horizon :]], axis=1)
        table = Grid(level).at(slots, layout.lags).reshape(len(slots), -1)
    if (closed := panel.batch.rows.closed[rows]).any() and known.shape[1]:
        _give_own_known_values(table, panel, np.flatnonzero(closed), rows)
    return table


def _in_parts(
    cut: Callable[[slice], np.ndarray], n: int, size: int, *, by_column: bool = False
) -> np.ndarray:
    first = cut(slice(size))
    if n <= size and not by_column:
        return first
    table = np.empty((n, first.shape[1]), order="F" if by_column else "C")
    table[:size] = first
    for start in range(size, n, size):
        table[start : start + size] = cut(slice(start, start + size))
    return table


def _known_channels(panel: Panel) -> np.ndarray:
    """The known and calendar channels of every slot. Its time counts back from the next row."""
    layout, line, rows = panel.layout, panel.line, panel.rows
    steps = phase = np.zeros(0, dtype=np.int64)
    if layout.cycles:
        counts = line.sorted_slots + 1
        counts[1:] -= counts[:-1]
        counts[-1] += panel.steps
        steps = (rows.steps - line.slots)[line.order].repeat(counts) + np.arange(line.size)
        phase = rows.phase[line.order].repeat(counts)
    return layout.known_channels(panel.known, steps, phase, panel.zone)


def _give_own_known_values(table: np.ndarray, panel: Panel, closed: np.ndarray, rows: Any) -> None:
    """A closed row shares its slot with the next open one, whose values are not its own."""
    layout, batch = panel.layout, panel.batch
    values = batch.rows.values[rows][closed, layout.n_observed :]
    wall = layout.axis._replace(clock="wall", step=1)
    ticks = wall.ticks(batch.times[rows][closed])
    own = layout._replace(axis=wall).known_channels(values, ticks, 0 * ticks, panel.zone)
    end = len(layout.lags) * layout.n_channels + own.shape[1] * bool(layout.chosen_lags)
    table[closed, end - own.shape[1] : end] = own
