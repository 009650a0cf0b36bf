"""Predict the test rows of one fold of a backtest, from the origins that a forecast would serve."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skhouse._data import column_labels
from skhouse._levels import band_columns
from skhouse.forecasting._folds import Fold
from skhouse.forecasting._inputs import Inputs, find_inputs
from skhouse.forecasting._observed import Observed, observe
from skhouse.forecasting._parts import Parts
from skhouse.forecasting._prediction import (
    Ahead,
    needs_rows,
    predict_ahead,
    require_room,
    rows_ahead,
)
from skhouse.forecasting._serving import find_problems, unaffected
from skhouse.series import Panel, ranges, window_table


class Plan(NamedTuple):
    """What all folds share."""

    steps: int | None
    stride: int
    levels: dict[float, str]


class Pairs(NamedTuple):
    """Positions among a panel's rows, and how many steps after its origin each is."""

    rows: np.ndarray
    step: np.ndarray

    def take(self, mask: np.ndarray) -> "Pairs":
        return Pairs(self.rows[mask], self.step[mask])

    def origins(self, panel: Panel) -> tuple[np.ndarray, np.ndarray]:
        """The distinct origins, and which of them each pair has."""
        return np.unique(panel.line.slots[self.rows] - self.step, return_inverse=True)


def predict_fold(parts: Parts, X: Any, y: np.ndarray, fold: Fold, plan: Plan) -> dict[str, Any]:
    """The columns of the result, with each one's ``time`` and a ``row`` of its series."""
    observed = _observe(parts, X, fold, plan)
    panel, layout = observed.panel, observed.panel.layout
    n_added = len(panel.rows.steps) - len(y)  # The zeros of absent rows come first.
    y = np.concatenate([np.zeros(n_added), y])
    if plan.steps is None:
        pairs = Pairs(n_added + fold.test, np.full(len(fold.test), layout.horizon))
        pairs = pairs.take(np.isin(panel.batch_slots[fold.test] - pairs.step, panel.origins()))
        pairs = _served(parts, observed, pairs, layout.reach - layout.horizon + 1)
        if not len(test := pairs.rows - n_added):
            return {}
        values = parts.predict(window_table(panel, test), observed.prepared, test)[None]
    else:
        inputs = find_inputs(parts, observed, min(plan.steps, panel.steps))
        _check_no_true_future(observed, inputs, plan.steps)
        pairs = _served(parts, observed, _pair(panel, fold, plan), layout.reach)
        pairs = pairs.take(_has_known_values(panel, pairs))
        if not len(pairs.rows):
            return {}
        values = _from_origins(parts, observed, inputs, pairs, list(plan.levels))
    origins, which = pairs.origins(panel)
    bands = band_columns(values, plan.levels)
    return {
        "row": observed.rows_of(origins)[which],
        "time": _own_times(panel, pairs.rows),
        "actual": y[pairs.rows],
        "predicted": bands.pop("predicted"),
        "persistence": panel.on_line(y)[origins][which],
        "fold": np.zeros(len(which), dtype=int),
        "step": pairs.step,
        "origin": _own_times(panel, panel.rows_at(origins))[which],
        "seasonal_naive": panel.seasonal_naive(origins, y)[which, pairs.step - 1],
        **bands,
    }


def _observe(parts: Parts, X: Any, fold: Fold, plan: Plan) -> Observed:
    """Read the rows, with room for no more steps than the fold can score."""
    steps = plan.steps or parts.windower.horizon_
    observed = observe(parts, X, min(steps, len(X)))
    if steps <= len(X) or parts.forecaster is not None:
        return observed
    panel = observed.panel
    steps = min(steps, int(np.ptp(panel.rows.steps)))
    return observed._replace(panel=Panel(panel.layout, panel.batch, steps))


def _own_times(panel: Panel, rows: np.ndarray) -> pd.Index:
    """The times that rows were given, which for monthly ones may be any day."""
    n_added = len(panel.rows.steps) - len(panel.batch.times)
    return panel.times_at(panel.line.slots[rows]) if n_added else panel.batch.times[rows]


def _pair(panel: Panel, fold: Fold, plan: Plan) -> Pairs:
    """Each test row, once for every origin that reaches it, nearest first."""
    rows, steps = panel.rows, min(plan.steps or 1, panel.steps)
    n_added = len(rows.steps) - len(panel.batch.times)
    test = n_added + fold.test
    start, stop = rows.steps[test].min() - 1, rows.steps[test].max()
    added = np.flatnonzero((rows.steps[:n_added] > start) & (rows.steps[:n_added] <= stop))
    test = np.concatenate([added, test[~rows.closed[test]]])
    if fold.origins is None:
        anchor = start if fold.anchor is None else panel.layout.axis.locate(fold.anchor)[0][0]
        chosen = _spaced_origins(start, anchor, plan.stride, np.unique(rows.steps[test]), steps)
    else:
        chosen = np.unique((rows.steps - rows.closed)[n_added + fold.origins])
    nearest = np.searchsorted(chosen, rows.steps[test])
    counts = nearest - np.searchsorted(chosen, rows.steps[test] - steps)
    if fold.origins is None and plan.stride >= steps:
        counts = counts.clip(max=1)  # The first two origins may be closer than the others.
    test = test.repeat(counts)
    step = rows.steps[test] - chosen[nearest.repeat(counts) - 1 - ranges(0 * counts, counts)]
    # A forecast starts from a series' last value, so an origin in a gap moves back to that.
    slots, with_value = panel.line.slots[test], np.append(-steps, np.sort(panel.origins()))
    step = slots - with_value[np.searchsorted(with_value, slots - step, side="right") - 1]
    is_new = (np.diff(step, prepend=0) != 0) | (np.diff(test, prepend=-1) != 0)
    return Pairs(test, step).take(is_new & (step <= steps))


def _spaced_origins(
    start: int, anchor: int, stride: int, tested: np.ndarray, steps: int
) -> np.ndarray:
    """The fold's start, and later steps, whole strides from `anchor`, that reach a tested one."""
    latest = np.unique((tested - 1 - anchor) // stride)
    counts = np.diff(latest, prepend=(start - anchor) // stride).clip(0, -(-steps // stride))
    return np.append(start, anchor + stride * ranges(latest - counts + 1, counts))


def _served(parts: Parts, observed: Observed, pairs: Pairs, reach: int) -> Pairs:
    origins, which = pairs.origins(observed.panel)
    return pairs.take(unaffected(find_problems(parts, observed, origins, reach))[which])


def _has_known_values(panel: Panel, pairs: Pairs) -> np.ndarray:
    """Whether the known columns have a value at every step from a pair's origin to its row."""
    known = panel.rows.values[:, panel.layout.n_observed :]
    if not known.shape[1]:
        return np.ones(len(pairs.rows), dtype=bool)
    n_lacking = panel.on_line(np.isnan(known).any(axis=1), True).cumsum()
    slots = panel.line.slots[pairs.rows]
    return n_lacking[slots] == n_lacking[slots - pairs.step]


def _from_origins(
    parts: Parts, observed: Observed, inputs: Inputs, pairs: Pairs, levels: list[float]
) -> np.ndarray:
    panel = observed.panel
    origins, which = pairs.origins(panel)
    require_room(parts, observed.X, len(origins), panel.steps)
    following = origins[:, None] + np.arange(1, panel.steps + 1)
    X = None
    if needs_rows(parts):
        n_added = len(panel.rows.steps) - len(observed.X)
        found = panel.on_line(np.arange(-n_added, len(observed.X)), -1)[following]
        X = rows_ahead(
            observed, origins, np.where(found < 0, observed.rows_of(origins)[:, None], found)
        )
    wanted = np.zeros(len(origins), dtype=int)
    np.maximum.at(wanted, which, pairs.step)
    ahead = Ahead(origins, panel.on_line(panel.rows.values)[following], X, wanted)
    return predict_ahead(parts, observed, inputs, ahead, levels)[:, which, pairs.step - 1]


def _check_no_true_future(observed: Observed, inputs: Inputs, steps: int) -> None:
    names = column_labels(observed.X)
    needed = inputs.steps_needed(min(steps, observed.panel.steps))
    if unknown := [names[column] for column in needed if not inputs.is_known(column)]:
        raise ValueError(
            f"A {steps}-step backtest may use only what is known at its origin, but the windows "
            f"would hold later values of {unknown}. Use columns=[{names[inputs.target]!r}], or "
            f"horizon={steps}, or list them in known= if they are known in advance."
        )
