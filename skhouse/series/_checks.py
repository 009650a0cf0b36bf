"""Refuse rows that would give misleading windows."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from skhouse.series._history import count_unseen_past
from skhouse.series._panel import Panel

# Fewer gaps, or a smaller share of absent rows, are outages and holidays.
_MANY_GAPS = 5
_MANY_ABSENT = 0.1


def check_count(value: Any, name: str, fix: str = "") -> None:
    """Refuse anything but a positive integer."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise ValueError(
            f"{name} must be an integer of at least 1, but got {value!r}. {fix}".strip()
        )


def check_not_earlier(panel: Panel) -> None:
    """Refuse a batch that mostly lies before the end of training and was no part of it."""
    trained, rows = panel.layout.trained, panel.batch.rows
    if trained is None or panel.batch.labels.time is None:
        return
    if 2 * (count := count_unseen_past(rows, panel.fitted_series, trained)) > len(rows.steps):
        end = panel.layout.axis.times(np.array([trained["end"]]), rows.phase[:1], panel.zone)[0]
        raise ValueError(
            f"Rows to predict must not be earlier than the training rows, but {count} of these "
            f"{len(rows.steps)} lie before the end of training ({end}) and were no part of it, so "
            "the model has seen their future. Sort the rows by time, across all series, and split "
            "them with TimeSeriesSplit. If you mean to, set the LagWindower's allow_earlier=True."
        )


def check_recent_past(panel: Panel) -> None:
    """Refuse a batch in which no row has a value at its newest lag, or most have an empty row."""
    layout, n_rows = panel.layout, len(panel.batch.times)
    if not layout.lagged:
        return
    line, slot = panel.line, panel.batch_slots[-1]
    lane_start = line.sorted_slots[line.lane_starts]
    if panel.is_complete and slot - lane_start[lane_start <= slot][-1] >= layout.horizon:
        return  # The usual case, which the last row settles.
    # -1 for no row, 0 for a row without a value.
    found = panel.on_line(panel.has_value.view(np.int8), -1)[panel.batch_slots - layout.horizon]
    n_found = np.count_nonzero(found > 0)
    if n_found == 0 or 2 * np.count_nonzero(found == 0) > n_rows:
        raise ValueError(
            f"Rows need a recent past, but {n_rows - n_found} of these {n_rows} sample(s) have no "
            f"value {layout.horizon} step(s) earlier (the step is {layout.axis.describe()}), in X "
            "or in the rows kept from fit. Split with TimeSeriesSplit, not at random; add the "
            "recent rows to X; or use skhouse.forecast to predict beyond the data."
        )


def check_row_numbers(times: pd.Index, step: int) -> None:
    """Refuse an index that was numbered afresh, when the fitted one went in larger steps."""
    if step > 1 and len(times) > 1 and np.median(np.diff(times)) == 1:
        raise ValueError(
            f"The integer index went in steps of {step} at fit, but this one goes in steps of 1. "
            "Keep the original index, or refit with time=False to go by row order."
        )


def are_counts(values: np.ndarray) -> bool:
    """Whether values are whole and never negative, missing ones aside."""
    return not any(
        (part < 0).any() or (part > np.floor(part)).any() for part in (values[:99], values)
    )


def check_gaps_are_no_zeros(panel: Panel, channel: int, name: str) -> None:
    """Ask what an absent row means, if counts have many of them and no zero."""
    line, values = panel.line, panel.rows.values[:, channel]
    if (values == 0).any() or not are_counts(values):
        return
    absent = np.diff(line.sorted_slots, prepend=0) - 1
    absent[line.lane_starts] = 0
    # One long gap is a closure, however many rows it lacks.
    n_absent = absent.clip(0, 7).sum()
    share = n_absent / (n_absent + len(values))
    rises_only = (np.diff(values[line.order])[absent[1:] > 0] > 0).all()
    if np.count_nonzero(absent > 0) >= _MANY_GAPS and share >= _MANY_ABSENT and not rises_only:
        raise ValueError(
            f"What does a gap mean? {name!r} holds counts and no zero, and about {share:.0%} of "
            "the steps have no row. Pass gaps='zero' if an absent row means 0, as for a day "
            "without a sale, or gaps='missing' if its value is unknown. If the gaps come from a "
            "random split, use TimeSeriesSplit."
        )
