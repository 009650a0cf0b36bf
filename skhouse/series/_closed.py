"""Find the weekdays and the times of day at which a series is closed."""

import numpy as np
import pandas as pd

from skhouse.series._time_axis import DAYS_AFTER_MONDAY, TimeAxis

_MIN_TURNS = 3
# A slot with rows in under this share of its turns has only stray ones.
_STRAY = 0.1
# How likely random gaps may be to pass for a closure.
_CHANCE = 0.01
_MAX_SLOTS = 50_000_000


def open_slots(axis: TimeAxis, times: pd.Index, width: int) -> TimeAxis | None:
    """An axis of the slots, `width` ticks long, that are open in a week; None if all are."""
    axis, per_day = axis._replace(clock="open", width=width), axis.day // width
    slots = (axis.ticks(times) + DAYS_AFTER_MONDAY * axis.day) // width
    slots = slots if (slots[1:] > slots[:-1]).all() else np.sort(pd.unique(slots))
    first, last = slots[0], slots[-1]
    if last - first < len(slots):
        return None
    # Weeks without rows show nothing, and may be many.
    week, weeks = pd.factorize(slots // (7 * per_day))
    if len(weeks) * 7 * per_day > _MAX_SLOTS:
        return None
    seen = np.zeros((len(weeks), 7, per_day), dtype=bool)
    seen.reshape(len(weeks), -1)[week, slots % (7 * per_day)] = True
    spanned = np.zeros_like(seen)
    spanned.ravel()[first % (7 * per_day) : seen.size - (-last - 1) % (7 * per_day)] = True

    days_seen, days_spanned = seen.max(axis=2), spanned.max(axis=2)
    closed_days = _closed(days_seen, days_spanned)
    if days_spanned[:, 5:].any() and not days_seen[:, 5:].any():
        closed_days[5:] = True  # The usual weekend need show itself only once.
    spanned &= days_seen[:, :, None]
    closed = closed_days[:, None] | _closed(seen.reshape(-1, per_day), spanned.reshape(-1, per_day))
    closed |= _closed(seen, spanned & ~closed)
    return axis._replace(slots=np.flatnonzero(~closed)) if 0 < closed.sum() < closed.size else None


def _closed(seen: np.ndarray, spanned: np.ndarray) -> np.ndarray:
    """Which slots are empty too often for chance; the first axis is the turns of a cycle."""
    hits, turns = (seen & spanned).sum(axis=0), spanned.sum(axis=0)
    rare = hits < _STRAY * turns * (hits / turns.clip(1)).max()
    missed = 1 - hits[~rare].sum() / max(turns[~rare].sum(), 1)
    return rare & (turns >= _MIN_TURNS) & (missed ** (turns - hits) * hits.size < _CHANCE)
