"""Settle a windower's arguments on its training table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from skhouse._data import (
    Column,
    as_list,
    find_column,
    is_leak,
    match_target,
    numeric_targets,
    target_evidence,
    with_column,
)
from skhouse._limits import require_memory
from skhouse.series._calendar import supported_cycles
from skhouse.series._checks import are_counts, check_count, check_gaps_are_no_zeros
from skhouse.series._history import last_rows, note_training
from skhouse.series._inference import fit_axis
from skhouse.series._labels import Labels, find_labels, read_label, read_series, settle_times
from skhouse.series._layout import Layout
from skhouse.series._panel import TOO_LARGE, Panel, make_batch
from skhouse.series._rolling import STATISTICS
from skhouse.series._time_axis import TimeAxis
from skhouse.series._values import read_values, series_values, settle_reading

_MIN_AUTO_LAGS = 8
_MAX_AUTO_LAGS = 336


def fit_panel(arguments: Mapping[str, Any], X: Any, y: Any, names: list[str], steps: int) -> Panel:
    """The training table as a panel, whose `layout` is the fitted state.

    `arguments` are the windower's, `names` those of X's columns, and `steps` the number of steps
    that will be predicted at once, or 0.
    """
    _check_switches(arguments)
    horizon, lags = _read_lags(arguments)
    labels = find_labels(X, arguments["time"], arguments["group"])
    series, series_names = read_series(X, labels)
    labels, times = settle_times(X, labels, series)
    axis = fit_axis(times, series, arguments["freq"])
    n_lags = len(lags) if lags else arguments["n_lags"]
    layout = Layout(
        labels,
        axis,
        *_choose_columns(arguments, X, labels, series),
        cycles=supported_cycles(axis, times) if arguments["calendar"] else [],
        n_lags=_auto_lags(axis, series, steps) if n_lags == "auto" else int(n_lags),
        horizon=horizon,
        chosen_lags=lags,
        rolling=_read_rolling(arguments["rolling"]),
        gaps="zero" if arguments["gaps"] == "zero" else "missing" if y is None else "bridged",
        series=series_names,
        target_evidence={},
    )
    require_memory(8 * layout.reach, "One window", TOO_LARGE)
    _check_names(layout, names)
    layout = _note_target(layout, X, y, names)
    panel = Panel(layout, make_batch(layout, X, labels, times, series, series_names), steps)
    channel = 0 if y is None and len(layout.lagged) == 1 else panel.layout.target
    if arguments["gaps"] is None and channel is not None:
        check_gaps_are_no_zeros(panel, channel, names[layout.lagged[channel]])
    panel.layout = _remember(panel, arguments["fill"])
    return panel


def _check_switches(arguments: Mapping[str, Any]) -> None:
    for name in ("calendar", "fill", "allow_earlier"):
        if not isinstance(arguments[name], bool | np.bool_):
            raise ValueError(f"{name} must be True or False, but got {arguments[name]!r}.")
    if not isinstance(gaps := arguments["gaps"], str | None) or gaps not in (
        None,
        "missing",
        "zero",
    ):
        raise ValueError(f"gaps must be 'missing' or 'zero', but got {gaps!r}.")


def _read_lags(arguments: Mapping[str, Any]) -> tuple[int, list[int] | None]:
    """The newest lag, and the lags that were listed, oldest first."""
    n_lags, horizon = arguments["n_lags"], arguments["horizon"]
    lag_zero = "For lag 0, list the column in known=."
    if not (isinstance(n_lags, str) and n_lags == "auto"):
        check_count(n_lags, "n_lags", "It can also be 'auto'.")
    check_count(horizon, "horizon", lag_zero)
    if arguments["lags"] is None:
        return int(horizon), None
    for lag in (lags := as_list(arguments["lags"])):
        check_count(lag, "Each of lags", lag_zero)
    if not lags or min(lags) < horizon:
        raise ValueError(
            f"lags must list lags of at least horizon={horizon}, but got {lags}. Leave out the "
            "newer ones, or lower horizon."
        )
    return int(min(lags)), sorted(set(map(int, lags)), reverse=True)


def _read_rolling(rolling: Any) -> list[tuple[str, int]]:
    if rolling is None:
        return []
    if not isinstance(rolling, Mapping) or not set(rolling) <= set(STATISTICS):
        raise ValueError(
            f"rolling must map some of {list(STATISTICS)} to window lengths, but got {rolling!r}. "
            "Write it as {'mean': [24, 168]}."
        )
    pairs = [(name, size) for name, sizes in rolling.items() for size in as_list(sizes)]
    for name, size in pairs:
        check_count(size, f"Each length in rolling[{name!r}]")
    if ("std", 1) in pairs:
        raise ValueError("A rolling 'std' takes at least 2 steps, but got 1. Lengthen it.")
    return [(name, int(size)) for name, size in dict.fromkeys(pairs)]


def _auto_lags(axis: TimeAxis, series: np.ndarray, steps: int) -> int:
    """Three seasons and four horizons, as far as the series' lengths leave rows to learn from."""
    season, days = next(iter(axis.seasons), 1), axis.step_in_days
    wanted = max(3 * season, _MIN_AUTO_LAGS)
    if axis.seasons and days < 0.9 and axis.seasons[-1] <= _MAX_AUTO_LAGS:
        wanted = max(wanted, axis.seasons[-1])  # A week.
    elif axis.seasons and 0.9 <= days < 3:
        wanted = max(wanted, (13 if steps else 4) * season)  # A quarter, or a month.
    lengths = np.bincount(series)
    # Only a direct model learns well from windows that reach before a series' start.
    room = lengths.max() * 2 // 3 if steps else np.median(lengths) // 2
    return max(int(min(max(min(wanted, _MAX_AUTO_LAGS), 4 * steps), room)), 1)


def _choose_columns(
    arguments: Mapping[str, Any], X: Any, labels: Labels, series: np.ndarray
) -> tuple[list[int], list[int], list[int], dict[int, Column]]:
    """The observed, known and static columns, and how to read those that are not plain numbers."""
    lagged, known, static = (
        [find_column(X, name, argument) for name in as_list(arguments[argument])]
        for argument in ("columns", "known", "static")
    )
    groups = [key for where, key in labels.group if where == "column"]
    static += [position for position in known if position in groups]
    known = [position for position in known if position not in groups]
    readings = {
        p: settle_reading(X, p, [0] if p in groups else "from_dtype") for p in known + static
    }
    if arguments["columns"] is None:
        for position in sorted(set(range(X.shape[1])) - {*labels.columns(), *known, *static}):
            reading = settle_reading(X, position)
            is_static = reading is not None and _is_constant(X, position, series)
            (static if is_static else lagged).append(position)
            readings[position] = reading
    for position in lagged:
        reading = settle_reading(X, position, None)
        readings[position] = reading if reading and reading["kind"] == "number" else None
    return lagged, known, static, {p: reading for p, reading in readings.items() if reading}


def _is_constant(X: Any, position: int, series: np.ndarray) -> bool:
    codes = read_label(X, ("column", position)).factorize()[0]
    cells = np.where(codes < 0, np.nan, codes)[:, None]
    return not series_values(cells, series, series.max() + 1)[1].any()


def _check_names(layout: Layout, names: list[str]) -> None:
    observed, known = layout.channel_names(names)
    if not observed + known:
        raise ValueError(
            "There must be a column to make windows of, but X has none besides its time, group "
            "and static columns. Add the observed series to X, and to columns= if you pass that."
        )
    columns = [names[position] for position in layout.lagged + layout.known + layout.static]
    short = layout._replace(n_lags=1, chosen_lags=None)
    for found in map(pd.Index, (columns, observed + known, short.feature_names(names))):
        if found.has_duplicates:
            raise ValueError(
                f"A channel can appear once, but {found[found.duplicated()][0]!r} is repeated "
                "among columns, known, static and the calendar. List it once, or rename it."
            )


def _note_target(layout: Layout, X: Any, y: Any, names: list[str]) -> Layout:
    """Find the column that y is, and refuse it among those known in advance."""
    for position, reading in layout.readings.items():
        if reading["kind"] == "number":
            X = with_column(X, position, read_values(X, [position], layout.readings)[:, 0])
    taken = {*layout.labels.columns(), *layout.lagged, *layout.known, *layout.static}
    unused = sorted(set(range(X.shape[1])) - taken)
    targets = numeric_targets(y, len(X))
    for target in targets:
        matches = match_target(X, layout.lagged + unused, target)
        for position, likeness in match_target(X, layout.known, target).items():
            if is_leak(likeness, max(matches.values(), default=-1), target):
                raise ValueError(
                    f"known is for what is known in advance, but {names[position]!r} is the "
                    "target, so each row would hold its own answer. Move it to columns=."
                )
        if matches and len(targets) == 1:
            layout = layout._replace(
                target_evidence={p: target_evidence(X, p, target) for p in matches}
            )
    return layout._replace(n_targets=len(targets))


def _remember(panel: Panel, fill: bool) -> Layout:
    """Add what later batches need from the training rows."""
    layout, rows, batch = panel.layout, panel.rows, panel.batch
    if layout.target is not None:
        layout = layout._replace(is_count=are_counts(batch.rows.values[:, layout.target]))
    if fill:
        means = [pd.DataFrame(values).mean().fillna(0) for values in (rows.values, batch.static)]
        columns = layout.lagged + layout.known + layout.static
        is_text = ["levels" in layout.readings.get(position, {}) for position in columns]
        layout = layout._replace(means=np.where(is_text, -1, np.concatenate(means)))
    if layout.gaps == "zero":
        layout = layout._replace(
            row_share=np.bincount(batch.rows.series) / np.bincount(rows.series)
        )
    if layout.labels.time is None:
        return layout
    return layout._replace(
        history=last_rows(rows, panel.time_order, layout.reach)._asdict(),
        trained=note_training(batch.rows, panel.line),
    )
