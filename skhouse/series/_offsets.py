"""The time axis that a pandas offset stands for."""

import math
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

from skhouse.series._time_axis import TimeAxis, commonest, day_in_month

_MONTHS_IN = {
    1: (offsets.MonthBegin, offsets.MonthEnd, offsets.BMonthBegin, offsets.BMonthEnd),
    3: (offsets.QuarterBegin, offsets.QuarterEnd, offsets.BQuarterBegin, offsets.BQuarterEnd),
    12: (offsets.YearBegin, offsets.YearEnd, offsets.BYearBegin, offsets.BYearEnd),
}
# The aliases of periods, which pandas no longer takes for dates.
_PERIODS = {"M": "MS", "Q": "QS", "Y": "YS"}
_YEARS_LISTED = 50


def from_freq(axis: TimeAxis, freq: Any, times: pd.DatetimeIndex) -> TimeAxis:
    """Give `axis`, which has the resolution and the zone of `times`, the step `freq`."""
    offset = _as_offset(freq)
    for months, kinds in _MONTHS_IN.items():
        if isinstance(offset, kinds):
            return monthly(axis, times, months * offset.n)[0]
    if type(offset) is offsets.DateOffset:
        return _from_relative(axis, offset, times)
    if isinstance(offset, offsets.BusinessDay | offsets.BusinessHour):
        return _from_business(axis, offset)
    if isinstance(offset, offsets.Day | offsets.Week):
        days = offset.n * (7 if isinstance(offset, offsets.Week) else 1)
        return axis._replace(clock="wall", step=days * axis.day)
    if not isinstance(offset, offsets.Tick):
        return listed(axis, times, offset.base)._replace(step=offset.n)
    if offset.nanos % 1000 or axis.resolution == "ns":
        return axis._replace(resolution="ns", step=offset.nanos)
    return axis._replace(step=offset.nanos // 1000)


def _as_offset(freq: Any) -> Any:
    alias = _PERIODS.get(freq, freq) if isinstance(freq, str) else freq
    try:
        offset = to_offset(pd.Timedelta(alias) if isinstance(alias, np.timedelta64) else alias)
    except (TypeError, ValueError):
        offset = None
    if offset is None or offset.n < 1:
        raise _no_step(freq)
    return offset


def _no_step(freq: Any) -> ValueError:
    return ValueError(
        f"With dates, freq must be a pandas offset that steps forward, but got {freq!r}. Use one "
        "such as '10min', 'D', 'B', 'bh' or 'MS'."
    )


def _from_relative(axis: TimeAxis, offset: Any, times: pd.DatetimeIndex) -> TimeAxis:
    parts = dict(offset.kwds)
    months = offset.n * (12 * parts.pop("years", 0) + parts.pop("months", 0))
    if months > 0 and not any(name.endswith("s") for name in parts):
        return monthly(axis, times, months)[0]
    start = pd.Timestamp("2001")
    length = start + offset - start
    if months or length <= pd.Timedelta(0) or start + offset + offset != start + 2 * length:
        raise _no_step(offset)
    whole_days = length == pd.Timedelta(days=length.days)
    return from_freq(axis, offsets.Day(length.days) if whole_days else length, times)


def _from_business(axis: TimeAxis, offset: Any) -> TimeAxis:
    calendar = offset.calendar or np.busdaycalendar()
    width, step, of_day = axis.day, offset.n, np.zeros(1, dtype=np.int64)
    if isinstance(offset, offsets.BusinessHour):
        starts, ends = (
            [60 * time.hour + time.minute for time in side] for side in (offset.start, offset.end)
        )
        minutes = math.gcd(60, *starts, *ends)
        spans = zip(starts, ends, strict=True)
        opening = [np.arange(start, end + 1440 * (end <= start), minutes) for start, end in spans]
        of_day = np.concatenate(opening) // minutes
        width, step = axis.day // 1440 * minutes, offset.n * 60 // minutes
    per_day = axis.day // width
    slots = (np.flatnonzero(calendar.weekmask)[:, None] * per_day + of_day) % (7 * per_day)
    axis = axis._replace(clock="open", step=step, width=width, slots=np.unique(slots))
    holidays = calendar.holidays.view(np.int64)[:, None] * axis.day + of_day * width
    return axis._replace(holidays=np.unique(axis.count_slots(holidays)[0]))


def local_days(axis: TimeAxis, times: pd.Index) -> tuple[np.ndarray, int]:
    """The local date of each time, and the commonest time of day."""
    days, time_of_day = np.divmod(axis._replace(clock="wall").ticks(times), axis.day)
    return days.view("M8[D]"), commonest(time_of_day)[0]


def monthly(axis: TimeAxis, times: pd.Index, step: int = 1) -> tuple[TimeAxis, bool]:
    """An axis of months that knows where in them times fall, and whether they all fall there."""
    dates, time_of_day = local_days(axis, times[np.argsort(times.asi8)[-1000:]])
    months = dates.astype("M8[M]")
    usual = commonest((dates - months).astype(np.int64))[0] + 1
    anchors: list[int | str] = [31, usual, "last", "first"]
    hits = [np.mean(day_in_month(months, anchor) == dates) for anchor in anchors]
    best = anchors[int(np.argmax(hits))]
    axis = axis._replace(clock="month", step=step, day_of_month=best, time_of_day=time_of_day)
    return axis, max(hits) == 1


def listed(axis: TimeAxis, times: pd.Index, rule: Any) -> TimeAxis:
    """An axis that lists its days: those of an offset, or a list of days of each month."""
    dates, time_of_day = local_days(axis, times)
    margin = np.timedelta64(12 * _YEARS_LISTED, "M")
    months = np.arange(dates.min().astype("M8[M]") - margin, dates.max().astype("M8[M]") + margin)
    if isinstance(rule, list):
        days = np.concatenate([day_in_month(months, day) for day in rule])
    else:
        days = pd.date_range(*months[[0, -1]].astype("M8[s]"), freq=rule, unit="s").to_numpy()
    slots = np.unique(days.astype("M8[D]")).view(np.int64)
    return axis._replace(clock="listed", width=axis.day, slots=slots, time_of_day=time_of_day)
