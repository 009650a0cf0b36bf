"""Sine and cosine channels for the day, the week and the year."""

import numpy as np
import pandas as pd

from skhouse.series._time_axis import DAYS_IN, TimeAxis

# A Monday and a New Year's Day, so that every cycle starts at angle zero.
_START = np.datetime64("2001-01-01")


def supported_cycles(axis: TimeAxis, times: pd.Index) -> list[str]:
    """The cycles that the times sample at least twice in a turn, and go through twice."""
    if axis.clock == "integer":
        raise ValueError(
            "calendar=True needs dates, but X has integer times or none. Give it a datetime index "
            "or column; after another step, call set_output(transform='pandas') on that step."
        )
    gaps = np.diff(np.sort(axis._replace(clock="elapsed").ticks(times.unique()))) / axis.day
    step = axis.step_in_days
    return [
        cycle
        for cycle, days in DAYS_IN.items()
        # A long gap counts as half a turn, so that one stray time supports nothing.
        if step <= days * 0.501 and gaps.clip(0, days / 2).sum() + step >= days * 1.99
    ]


def calendar_names(cycles: list[str]) -> list[str]:
    """The names of the channels that `calendar_channels` makes."""
    return [f"{cycle}_{wave}" for cycle in cycles for wave in ("sin", "cos")]


def calendar_channels(local_times: np.ndarray, cycles: list[str]) -> np.ndarray:
    """An array of shape (n_times, 2 * n_cycles)."""
    dates = local_times.astype("M8[D]")
    days = (dates - _START).astype(np.float64)
    fraction = (local_times - dates) / np.timedelta64(1, "D")
    channels = np.empty((len(days), 2 * len(cycles)))
    for place, cycle in enumerate(cycles):
        angle = (days % DAYS_IN[cycle] + fraction) * (2 * np.pi / DAYS_IN[cycle])
        channels[:, 2 * place], channels[:, 2 * place + 1] = np.sin(angle), np.cos(angle)
    return channels
