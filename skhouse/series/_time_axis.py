"""The time axis: what one step is, and the way between times and counts of steps.

A time becomes an *index*, the whole steps since a fixed start, and a *phase*, what is left over.
Lag k of a row is the row with the same phase and an index lower by k, so a time off the usual grid
never stands in for one on it.
"""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries import offsets
from pandas.tseries.frequencies import to_offset

_WEEKDAYS = "1111100"
_FIRST_DAY = np.datetime64("0001-01-01")
_PAIRS_ENOUGH_TO_INFER = 20_000
_MONTHS_IN = {
    1: (offsets.MonthBegin, offsets.MonthEnd, offsets.BMonthBegin, offsets.BMonthEnd),
    3: (offsets.QuarterBegin, offsets.QuarterEnd, offsets.BQuarterBegin, offsets.BQuarterEnd),
    12: (offsets.YearBegin, offsets.YearEnd, offsets.BYearBegin, offsets.BYearEnd),
}


class TimeAxis(NamedTuple):
    """A way to count steps. Its fields are plain values, so that it can be saved as a dict."""

    # "integer"; "elapsed" time; time on the local "wall" clock; "business" days; or "month"s.
    clock: str
    step: int = 1
    resolution: str = "us"
    # None for naive times, and "" for a zone that has no name.
    zone: str | None = None
    weekmask: str = _WEEKDAYS
    holidays: tuple[str, ...] = ()
    # Where monthly times fall: a day, or the "first" or "last" weekday; and the time of day.
    day_of_month: int | str = 1
    time_of_day: int = 0

    @property
    def day(self) -> int:
        """The number of ticks in a day."""
        return 86_400 * (10**9 if self.resolution == "ns" else 10**6)

    @property
    def step_in_days(self) -> float:
        """Roughly how long a step is."""
        return self.step * {"month": 365.25 / 12, "business": 1}.get(self.clock, 1 / self.day)

    def locate(self, times: pd.Index) -> tuple[np.ndarray, np.ndarray]:
        """The index and the phase of each time."""
        self._check_kind(times)
        ticks = self.ticks(times)
        if self.clock != "business":
            index = ticks // self.step
            return index, ticks - index * self.step
        days, time_of_day = np.divmod(ticks, self.day)
        dates, calendar = days.view("M8[D]"), self._business_calendar()
        index, rest = np.divmod(np.busday_count(_FIRST_DAY, dates, busdaycal=calendar), self.step)
        closed = ~np.is_busday(dates, busdaycal=calendar)
        # A closed day shares its count with the next open one, and is set apart by its phase.
        return index, np.where(closed, days % 7 - 7, rest) * self.day + time_of_day

    def ticks(self, times: pd.Index) -> np.ndarray:
        """Times as int64 on this axis's clock."""
        if self.clock == "integer":
            return times.to_numpy()
        if times.tz is not None:
            zone = None if self.clock == "elapsed" else self.zone or times.tz
            times = times.tz_convert(zone).tz_localize(None)
        unit = "M" if self.clock == "month" else self.resolution
        return times.to_numpy().astype(f"M8[{unit}]", copy=False).view(np.int64)

    def local_times(self, index: np.ndarray, phase: np.ndarray, zone: Any) -> np.ndarray:
        """What the wall clock shows at each step, as datetime64; `zone` is that of the batch."""
        moments = self._moments(index, phase)
        if self.clock != "elapsed" or self.zone is None:
            return moments
        utc = pd.DatetimeIndex(moments, tz="UTC")
        return utc.tz_convert(self.zone or zone).tz_localize(None).to_numpy()

    def times(self, index: np.ndarray, phase: np.ndarray, zone: Any) -> pd.Index:
        """The inverse of `locate`, in the given zone."""
        if self.clock == "integer":
            return pd.Index(index * self.step + phase)
        moments = pd.DatetimeIndex(self._moments(index, phase))
        if self.zone is None:
            return moments
        return moments.tz_localize(
            "UTC" if self.clock == "elapsed" else self.zone or zone,
            ambiguous=np.ones(len(moments), dtype=bool),
            nonexistent="shift_forward",
        ).tz_convert(zone)

    def describe(self) -> str:
        """The step, in words."""
        if self.clock in ("elapsed", "wall"):
            return str(pd.Timedelta(self.step, self.resolution))
        return f"{self.step}" + {"month": " month(s)", "business": " business day(s)"}.get(
            self.clock, ""
        )

    def _moments(self, index: np.ndarray, phase: np.ndarray) -> np.ndarray:
        unit = f"M8[{self.resolution}]"
        if self.clock == "month":
            days = _day_in_month((index * self.step + phase).view("M8[M]"), self.day_of_month)
            return (days.view(np.int64) * self.day + self.time_of_day).view(unit)
        if self.clock == "business":
            rest, time_of_day = np.divmod(phase, self.day)
            count = index * self.step + rest.clip(0)
            days = np.busday_offset(
                _FIRST_DAY, count, roll="forward", busdaycal=self._business_calendar()
            )
            return (days.view(np.int64) * self.day + time_of_day).view(unit)
        return (index * self.step + phase).view(unit)

    def _business_calendar(self) -> np.busdaycalendar:
        return np.busdaycalendar(self.weekmask, np.array(self.holidays, dtype="M8[D]"))

    def _check_kind(self, times: pd.Index) -> None:
        kinds = ("integers", "dates without a zone", "dates with a zone")
        fitted = 0 if self.clock == "integer" else 1 + (self.zone is not None)
        given = 1 + (times.tz is not None) if isinstance(times, pd.DatetimeIndex) else 0
        if given != fitted:
            raise ValueError(
                f"Times must be {kinds[fitted]}, as at fit, but these are {kinds[given]}. "
                "Label the rows as in training (set_index, pd.to_datetime, tz_localize)."
            )


def _day_in_month(months: np.ndarray, day: int | str) -> np.ndarray:
    first, last = months.astype("M8[D]"), (months + np.timedelta64(1, "M")).astype("M8[D]")
    last = last - np.timedelta64(1, "D")
    if day == "first":
        return np.busday_offset(first, 0, roll="forward")
    if day == "last":
        return np.busday_offset(last, 0, roll="backward")
    return np.minimum(first + np.timedelta64(int(day) - 1, "D"), last)


def fit_axis(times: pd.Index, series: np.ndarray, freq: Any) -> TimeAxis:
    """The axis that `freq` gives, or that fits rows in time order best."""
    if not isinstance(times, pd.DatetimeIndex):
        if freq is None:
            return _infer(TimeAxis("integer"), times, series)
        if not isinstance(freq, Integral) or isinstance(freq, bool) or int(freq) < 1:
            raise ValueError(
                f"With integer times or row order, freq must be a positive integer, but got "
                f"{freq!r}. Leave it out, or give X a datetime index."
            )
        return TimeAxis("integer", int(freq))
    finer_than_us = times.unit == "ns" and bool((times.asi8 % 1000).any())
    axis = TimeAxis("elapsed", 1, "ns" if finer_than_us else "us", _zone_name(times))
    axis = _infer(axis, times, series) if freq is None else _from_freq(axis, freq)
    return _anchor_months(axis, times)[0] if axis.clock == "month" else axis


def _zone_name(times: pd.DatetimeIndex) -> str | None:
    if times.tz is None:
        return None
    try:
        same = times[:1].tz_convert(str(times.tz)).tz_localize(None) == times[:1].tz_localize(None)
    except (KeyError, ValueError):
        return ""
    return str(times.tz) if same.all() else ""


def _from_freq(axis: TimeAxis, freq: Any) -> TimeAxis:
    # The aliases of periods, which pandas no longer takes for dates.
    alias = {"M": "MS", "Q": "QS", "Y": "YS"}.get(freq, freq) if isinstance(freq, str) else freq
    try:
        offset = to_offset(pd.Timedelta(alias) if isinstance(alias, np.timedelta64) else alias)
    except (TypeError, ValueError):
        offset = None
    if offset is not None and offset.n > 0:
        for months, kinds in _MONTHS_IN.items():
            if isinstance(offset, kinds):
                return axis._replace(clock="month", step=months * offset.n)
        if isinstance(offset, offsets.CustomBusinessDay):
            return axis._replace(
                clock="business",
                step=offset.n,
                weekmask="".join(str(int(is_open)) for is_open in offset.calendar.weekmask),
                holidays=tuple(str(day) for day in offset.calendar.holidays),
            )
        if isinstance(offset, offsets.BusinessDay):
            return axis._replace(clock="business", step=offset.n)
        if isinstance(offset, offsets.Day | offsets.Week):
            days = offset.n * (7 if isinstance(offset, offsets.Week) else 1)
            return axis._replace(clock="wall", step=days * axis.day)
        if isinstance(offset, offsets.Tick):
            if offset.nanos % 1000 or axis.resolution == "ns":
                return axis._replace(resolution="ns", step=offset.nanos)
            return axis._replace(step=offset.nanos // 1000)
    raise ValueError(
        "With dates, freq must be a positive fixed step, or days, weeks, business days, months, "
        f"quarters or years, but got {freq!r}. Use one such as '10min', 'D', 'B' or 'MS'."
    )


def _infer(axis: TimeAxis, times: pd.Index, series: np.ndarray) -> TimeAxis:
    """Choose the clock and step under which most neighbouring rows are one step apart."""
    earlier, later = _neighbours(axis.ticks(times), series)
    if not len(earlier):
        if axis.clock == "integer" or len(times) > series.max() + 1:
            return axis  # Every time is repeated, which is refused with its cause later.
        raise ValueError(
            f"Inferring the step takes two times in one series, but X has {len(times)} sample(s), "
            "each in a series of its own. Pass more rows, or give the step with freq=."
        )
    before, after = times[earlier], times[later]
    scored = []
    for candidate, wins_ties in _candidates(axis, before, after):
        if candidate.clock == "business":
            gaps = candidate.locate(after)[0] - candidate.locate(before)[0]
        else:
            gaps = candidate.ticks(after) - candidate.ticks(before)
        if (gaps > 0).any():
            step, count = _commonest(gaps[gaps > 0])
            uneven = int(np.count_nonzero(gaps % step))
            scored.append((count + wins_ties, uneven, candidate._replace(step=step)))
    _, uneven, axis = max(scored, key=lambda entry: entry[0])
    if uneven > max(2, len(earlier) / 3):
        raise ValueError(
            f"Times must lie on a regular grid, but {uneven / len(earlier):.0%} of the intervals "
            f"are no multiple of the commonest, {axis.describe()}. Round or resample the times, "
            "give the step with freq=, or pass time=False to go by row order."
        )
    return axis


def _neighbours(ticks: np.ndarray, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A sample of the pairs of rows that follow each other in a series, at different times."""
    order = np.argsort(series.astype(np.min_scalar_type(series.max())), kind="stable")
    pairs = np.arange(len(order) - 1)
    if len(pairs) > _PAIRS_ENOUGH_TO_INFER:  # At random: a stride could fall in step with weekends.
        pairs = np.random.default_rng(0).integers(len(pairs), size=_PAIRS_ENOUGH_TO_INFER)
    earlier, later = order[pairs], order[pairs + 1]
    apart = (series[earlier] == series[later]) & (ticks[earlier] != ticks[later])
    return earlier[apart], later[apart]


def _commonest(values: np.ndarray) -> tuple[int, int]:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]), int(counts.max())


def _candidates(axis: TimeAxis, before: pd.Index, after: pd.Index) -> list[tuple[TimeAxis, float]]:
    """The clocks worth trying, each with a fraction that settles a tie in its favour."""
    if axis.clock == "integer":
        return [(axis, 0)]
    wall = axis._replace(clock="wall")
    ticks = wall.ticks(after)
    days = _commonest(ticks - wall.ticks(before))[0] / axis.day
    if days < 1:
        return [(axis, 0.1)] if axis.zone is None or days <= 1 / 24 else [(axis, 0.1), (wall, 0)]
    at_utc_midnight = not (axis.ticks(after) % axis.day).any() and (ticks % axis.day).any()
    found = [(axis, 0.1), (wall, 0 if at_utc_midnight else 0.2)]
    if days >= 28:
        monthly, on_anchor = _anchor_months(axis._replace(clock="month"), before.append(after))
        found.append((monthly, 0.3 if on_anchor else 0))
    elif days <= 3:
        weekdays = (np.concatenate([wall.ticks(before), ticks]) // axis.day + 3) % 7
        counts = np.bincount(weekdays, minlength=7)
        weekmask = "".join(str(int(count > counts.max() / 10)) for count in counts)
        # Any working week but the usual one must show itself several times.
        if len(after) < 25:
            weekmask = "1111111" if counts[5:].any() else _WEEKDAYS
        found.append((axis._replace(clock="business", weekmask=weekmask), 0))
    return found


def _anchor_months(axis: TimeAxis, times: pd.Index) -> tuple[TimeAxis, bool]:
    """Note where in the month times fall, and say whether they all fall there."""
    days, time_of_day = np.divmod(axis._replace(clock="wall").ticks(times[-1000:]), axis.day)
    dates = days.view("M8[D]")
    months = dates.astype("M8[M]")
    usual = _commonest((dates - months).astype(np.int64))[0] + 1
    anchors: list[int | str] = [31, usual, "last", "first"]
    hits = [np.mean(_day_in_month(months, anchor) == dates) for anchor in anchors]
    best = anchors[int(np.argmax(hits))]
    return axis._replace(day_of_month=best, time_of_day=_commonest(time_of_day)[0]), max(hits) == 1
