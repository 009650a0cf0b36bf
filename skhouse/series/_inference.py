"""Choose the time axis of training data."""

import math
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries import offsets

from skhouse.series._closed import open_slots
from skhouse.series._offsets import from_freq, listed, local_days, monthly
from skhouse.series._rows import without_runs
from skhouse.series._time_axis import TimeAxis, commonest, day_in_month

_PAIRS_ENOUGH = 20_000
_SERIES_ENOUGH = 30
_FEW_STRAYS = 0.05
# What follows the year in a number such as 202312: the range of each field, and how to read it.
_DATES_AS_NUMBERS = [
    ([(1, 4)], "(times // 10 * 100 + times % 10 * 3 - 2).astype(str), format='%Y%m'"),
    ([(1, 12)], "times.astype(str), format='%Y%m'"),
    ([(1, 53)], "times.astype(str) + '1', format='%G%V%u'"),
    ([(1, 366)], "times.astype(str), format='%Y%j'"),
    ([(1, 12), (1, 31)], "times.astype(str), format='%Y%m%d'"),
    ([(1, 12), (1, 31), (0, 24)], "times.astype(str), format='%Y%m%d%H'"),
    ([(1, 12), (1, 31), (0, 24), (0, 59)], "times.astype(str), format='%Y%m%d%H%M'"),
]
# Local times are often stored in UTC, where they jump at a clock change. These zones stand for the
# usual dates of one.
_CLOCK_CHANGES = ["America/New_York", "Europe/Berlin", "Australia/Sydney"]


class _Fit(NamedTuple):
    """How many pairs of rows are one step of an axis apart, and how many no whole number."""

    axis: TimeAxis
    score: float
    uneven: int


def fit_axis(times: pd.Index, series: np.ndarray, freq: Any) -> TimeAxis:
    """The axis that `freq` gives, else the index's own, else the one that fits the rows best."""
    if not isinstance(times, pd.DatetimeIndex):
        if freq is None:
            _refuse_dates_as_numbers(times)
            return _infer(TimeAxis("integer"), times, series)
        if not isinstance(freq, Integral) or isinstance(freq, bool) or int(freq) < 1:
            raise ValueError(
                f"With integer times or row order, freq must be a positive integer, but got "
                f"{freq!r}. Leave it out, or give X a datetime index."
            )
        return TimeAxis("integer", int(freq))
    finer_than_us = times.unit == "ns" and bool((times.asi8 // 1000 * 1000 != times.asi8).any())
    axis = TimeAxis("elapsed", 1, "ns" if finer_than_us else "us", _zone_name(times))
    if freq is not None:
        return from_freq(axis, freq, times)
    if times.freq is not None and not series.any():
        own = from_freq(axis, times.freq if times.freq.n > 0 else -times.freq, times)
        # pandas 2 keeps an index's freq through tz_convert, though it may then no longer hold.
        if times.tz is None or not np.ptp(own.locate(times)[1]):
            return own
    return _infer(axis, times, series)


def _zone_name(times: pd.DatetimeIndex) -> str | None:
    if times.tz is None:
        return None
    try:
        same = times[:1].tz_convert(str(times.tz)).tz_localize(None) == times[:1].tz_localize(None)
    except (KeyError, ValueError):
        return ""
    return str(times.tz) if same.all() else ""


def _refuse_dates_as_numbers(times: pd.Index) -> None:
    first, last = times.min(), times.max()
    for fields, arguments in _DATES_AS_NUMBERS:
        sizes = [10 ** len(str(high)) for _, high in fields]
        if first >= 1800 * (base := math.prod(sizes)) and last < 2200 * base:
            parts = zip(np.unravel_index(times.to_numpy() % base, sizes), fields, strict=True)
            if all(low <= part.min() and part.max() <= high for part, (low, high) in parts):
                raise ValueError(
                    f"Integer times must count steps, but {first} to {last} look like dates, which "
                    f"would skip at each year's end. Convert them with pd.to_datetime({arguments}),"
                    " or pass freq=1 if they do count steps."
                )


def _infer(axis: TimeAxis, times: pd.Index, series: np.ndarray) -> TimeAxis:
    """Choose the clock and step under which most neighbouring rows are one step apart."""
    earlier, later = _neighbours(
        times.to_numpy() if axis.clock == "integer" else times.asi8, series
    )
    if not len(earlier):
        if axis.clock == "integer" or len(times) > series.max() + 1:
            return axis  # Every time is repeated, which is refused with its cause later.
        raise ValueError(
            f"Inferring the step takes two times in one series, but X has {len(times)} sample(s), "
            "each in a series of its own. Pass more rows, or give the step with freq=."
        )
    before, after = times[earlier], times[later]
    best = _best_fit(axis, times, before, after)
    may_jump = best.axis.clock == "open" or best.axis.step_in_days > 1 / 24
    if axis.zone == "UTC" and may_jump and best.score < len(earlier):
        local = [_best_fit(axis._replace(zone=z), times, before, after) for z in _CLOCK_CHANGES]
        best = max([best, *local], key=lambda fit: int(fit.score))
    axis, _, uneven = best
    if uneven > max(2, len(earlier) / 3):
        raise ValueError(
            f"Times must lie on a regular grid, but {uneven / len(earlier):.0%} of the intervals "
            f"are no multiple of the commonest, {axis.describe()}. Round or resample the times, "
            "give the step with freq=, or pass time=False to go by row order."
        )
    return axis


def _best_fit(axis: TimeAxis, times: pd.Index, before: pd.Index, after: pd.Index) -> _Fit:
    scored = []
    for candidate, wins_ties in _candidates(axis, times, before, after):
        (start, start_phase, _), (end, end_phase, _) = map(candidate.locate, (before, after))
        gaps = end - start
        if (usable := (gaps > 0) & (start_phase == end_phase)).any():
            step, count = commonest(gaps[usable])
            # Where most rows are absent, chance may make a multiple of the step the commonest.
            if np.count_nonzero(gaps == (unit := np.gcd.reduce(gaps[usable]))) > count / 4 + 1:
                step = int(unit)
            uneven = int(np.count_nonzero((gaps % step != 0) | (start_phase != end_phase)))
            scored.append(_Fit(candidate._replace(step=step), count + wins_ties, uneven))
    return max(scored, key=lambda fit: fit.score)


def _neighbours(ticks: np.ndarray, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A sample of the pairs of rows that follow each other in a series, at different times."""
    n_series = series.max() + 1
    # At random, here and below: a stride could fall in step with weekends.
    random = np.random.default_rng(0)
    share = max(_SERIES_ENOUGH / n_series, _PAIRS_ENOUGH / len(series))
    order = np.flatnonzero((random.random(n_series) < share)[series])
    if n_series > 1 or (ticks[1:] < ticks[:-1]).any():
        order = order[np.lexsort((ticks[order], series[order]))]
    pairs = np.arange(len(order) - 1)
    if len(pairs) > _PAIRS_ENOUGH:
        pairs = random.integers(len(pairs), size=_PAIRS_ENOUGH)
    earlier, later = order[pairs], order[pairs + 1]
    apart = (series[earlier] == series[later]) & (ticks[earlier] != ticks[later])
    return earlier[apart], later[apart]


def _candidates(
    axis: TimeAxis, times: pd.Index, before: pd.Index, after: pd.Index
) -> list[tuple[TimeAxis, float]]:
    """The clocks worth trying, each with a fraction that settles a tie in its favour."""
    if axis.clock == "integer":
        return [(axis, 0)]
    wall = axis._replace(clock="wall")
    ticks = wall.ticks(after)
    gaps = ticks - wall.ticks(before)
    usual = commonest(gaps)[0]
    days = usual / axis.day
    found = [(axis, 0.1)]
    if days >= 1:
        at_utc_midnight = not (axis.ticks(after) % axis.day).any() and (ticks % axis.day).any()
        found.append((wall, 0 if at_utc_midnight else 0.2))
    elif axis.zone is not None and days > 1 / 24:
        found.append((wall, 0))
    if days >= 28:
        found.append(_by_month(axis, before.append(after)))
    elif 7 <= days <= 20:
        found += _days_of_month(axis, before.append(after), round(30 / days))
    elif 0 < days < 7:
        even = np.mean(gaps % usual != 0) < _FEW_STRAYS
        width = np.gcd(axis.day, usual if even else np.gcd.reduce(gaps))
        if opening := open_slots(axis, times[without_runs(times.asi8)], int(width)):
            found.append((opening, 0.3))
    return found


def _by_month(axis: TimeAxis, times: pd.Index) -> tuple[TimeAxis, float]:
    by_month, on_anchor = monthly(axis, times)
    if on_anchor:
        return by_month, 0.3
    if times.day_of_week.nunique() == 1:
        weekday = int(times.day_of_week[0])
        if ((weeks := (times.day - 1) // 7) == weeks[0]).all() and weeks[0] < 4:
            return listed(axis, times, offsets.WeekOfMonth(1, week=weeks[0], weekday=weekday)), 0
        if (times.days_in_month - times.day < 7).all():
            return listed(axis, times, offsets.LastWeekOfMonth(weekday=weekday)), 0
    return by_month, 0


def _days_of_month(axis: TimeAxis, times: pd.Index, n_days: int) -> list[tuple[TimeAxis, float]]:
    dates = local_days(axis, times)[0]
    months = dates.astype("M8[M]")
    of_month = (dates - months).astype(np.int64) + 1
    counts = np.bincount(np.where(dates == day_in_month(months, 31), 31, of_month))
    days = np.argsort(counts)[-n_days:]
    if counts[days].sum() < 0.9 * len(dates) or not counts[days].all():
        return []
    return [(listed(axis, times, days.tolist()), 0)]
