"""`LagWindower` of formats 1 and 2, which keeps its grid and its NaN in long gaps."""

from typing import Any

import numpy as np

_ARGUMENTS = {
    "static": None,
    "lags": None,
    "rolling": None,
    "gaps": None,
    "fill": False,
    "allow_earlier": False,
}
_FIRST_DAY = np.datetime64("0001-01-01")
_FIRST_MONDAY = np.datetime64("1969-12-29")


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    state = _ARGUMENTS | state
    if "axis_" not in state:
        return state
    axis, history = dict(state["axis_"]), state["history_"]
    weekmask, holidays = axis.pop("weekmask"), np.array(axis.pop("holidays"), "M8[D]")
    if history is not None:
        history = history | {"closed": np.zeros(len(history["steps"]), dtype=bool)}
    if axis["clock"] == "business":
        axis, history = _business_days(axis, history, np.busdaycalendar(weekmask, holidays))
    return state | {
        "axis_": axis,
        "history_": history,
        "static_": [],
        "readings_": {},
        "n_lags_": int(state["n_lags"]),
        "horizon_": int(state["horizon"]),
        "chosen_lags_": None,
        "rolling_": [],
        "gaps_": "missing",
        "n_targets_": 1,
        "is_count_": False,
        "means_": None,
        "row_share_": None,
        "trained_": history and _trained(history),
    }


def _trained(history: dict[str, np.ndarray]) -> dict[str, Any]:
    """When the training rows were is not known, so no batch counts as earlier than their end."""
    series = np.unique(history["series"])
    first = np.full(len(series), np.iinfo(np.int64).min)
    none = {"last": first, "start": np.zeros_like(first), "bits": np.zeros(1, np.uint8)}
    return {"series": series, "first": first, **none, "end": int(first[0])}


def _business_days(
    axis: dict[str, Any], history: dict[str, np.ndarray], calendar: np.busdaycalendar
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Business days were counted from the year 1, and are now the open slots of weeks."""
    day = 86_400 * (10**9 if axis["resolution"] == "ns" else 10**6)
    holidays = np.busday_count(_FIRST_MONDAY, calendar.holidays, calendar.weekmask)
    start = np.busday_count(_FIRST_DAY, _FIRST_MONDAY, busdaycal=calendar)
    start += np.count_nonzero(calendar.holidays < _FIRST_MONDAY)
    # A row on a closed day had a negative phase, and was no lag of any other.
    history = {name: field[history["phase"] >= 0] for name, field in history.items()}
    rest, time_of_day = np.divmod(history["phase"], day)
    steps, rest = np.divmod(history["steps"] * axis["step"] + rest - start, axis["step"])
    slots = np.flatnonzero(calendar.weekmask)
    return (
        axis | {"clock": "open", "width": day, "slots": slots, "holidays": holidays},
        history | {"steps": steps, "phase": rest * day + time_of_day},
    )
