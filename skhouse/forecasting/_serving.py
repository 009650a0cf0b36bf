"""Which origins a forecast can start from. `forecast` and `backtest` go by the same rules."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from skhouse.forecasting._observed import Observed
from skhouse.forecasting._parts import Parts
from skhouse.series import (
    Panel,
    Rows,
    complete_from,
    extreme_by_series,
    lone_steps,
    of_series,
    without_runs,
)

_NAMES_SHOWN = 20


class Problem(NamedTuple):
    """The origins that have a problem, and what tells of it for the one at a given position."""

    origins: np.ndarray
    explain: Callable[[int], str]


def find_problems(
    parts: Parts, observed: Observed, origins: np.ndarray, reach: int
) -> list[Problem]:
    """Check origins that are rows, for windows that read `reach` steps up to them."""
    panel = observed.panel
    rows, steps = panel.rows_at(origins), panel.steps_at(origins)
    series, batch = panel.rows.series[rows], panel.batch.rows

    def where(origin: int) -> str:
        return of_series(observed.name_at(origins[[origin]]))

    def last_time(origin: int) -> str:
        # With gaps="zero", a stray time in one series is the last time of them all.
        is_own = (batch.series == series[origin]) | (panel.layout.gaps == "zero")
        time = panel.batch.times[is_own].max()
        return f"its last time{where(origin)} is {time}"

    def late(origin: int) -> str:
        return (
            f"history must end near its other times, but {last_time(origin)}, after a gap longer "
            "than all the rows before it. Drop that row, or mend its time."
        )

    def off_grid(origin: int) -> str:
        return (
            f"history must end on the grid of its other times, but {last_time(origin)}. Drop that "
            "row, or round its time."
        )

    def empty(origin: int) -> str:
        return (
            f"history must end with a value of {parts.windower.target_!r}, but its last row"
            f"{where(origin)} has none. Cut history after the last value, and pass later rows as "
            "future=."
        )

    def short(origin: int) -> str:
        covered = steps[origin] - batch.steps[batch.series == series[origin]].min() + 1
        return (
            f"history must cover the last {reach} steps, but it is too short{where(origin)}: it "
            f"covers {covered}. Pass more rows, refit with fewer n_lags, or use a Forecaster."
        )

    distinct = pd.unique(batch.steps[without_runs(batch.steps)])
    starts = panel.line.order[panel.line.lane_starts]
    first = extreme_by_series(panel.rows.steps[starts], panel.rows.series[starts], np.minimum)[
        series
    ]
    return [
        Problem(np.isin(steps, distinct[lone_steps(distinct, distinct)]), late),
        Problem(panel.rows.closed[rows] | np.isin(rows, starts) & (steps > first), off_grid),
        Problem(~panel.has_value[rows], empty),
        Problem(steps - reach + 1 < _oldest_allowed(parts, panel, series, first), short),
    ]


def _oldest_allowed(
    parts: Parts, panel: Panel, series: np.ndarray, first: np.ndarray
) -> np.ndarray:
    """The step before which a window would not show what the series was."""
    layout, oldest = panel.layout, np.full(len(series), np.iinfo(np.int64).min)
    if parts.forecaster is not None or not layout.lagged:
        return oldest
    if layout.history and layout.trained and panel.batch.labels.time is not None:
        history = Rows(**layout.history)
        oldest = complete_from(panel.batch.rows, history, panel.fitted_series, layout.trained)[
            series
        ]
    return oldest if parts.takes_short_windows else np.maximum(oldest, first)


def unaffected(problems: list[Problem]) -> np.ndarray:
    """Which origins have none of the problems."""
    return ~np.any([problem.origins for problem in problems], axis=0)


def require_some(problems: list[Problem]) -> np.ndarray:
    """Which origins have none of the problems; if there is no such origin, refuse."""
    if not (served := unaffected(problems)).any():
        problem = max(problems, key=lambda problem: problem.origins.sum())
        raise ValueError(problem.explain(int(problem.origins.argmax())))
    return served


def warn_once(problems: list[Problem], observed: Observed, origins: np.ndarray) -> None:
    """Name the series that are left with NaN, each under its first problem."""
    lines, left = [], np.ones(len(origins), dtype=bool)
    for problem in problems:
        if len(found := np.flatnonzero(problem.origins & left)):
            names = [observed.name_at(origins[[origin]]) for origin in found[:_NAMES_SHOWN]]
            more = f" and {len(found) - len(names)} more" if len(found) > len(names) else ""
            lines.append(f"NaN for series {str(names)[1:-1]}{more}: {problem.explain(found[0])}")
        left &= ~problem.origins
    if lines:
        warnings.warn("\n".join(lines), stacklevel=3)
