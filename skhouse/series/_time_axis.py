"""The time axis: the way between times and counts of steps.

A time becomes a *step*, the whole steps since a fixed start, and a *phase*, what is left over.
Lag k of a row is the row with the same phase and a step lower by k, so a time off the usual grid
never stands in for one on it.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

# Times count from a Thursday, and weeks from a Monday.
DAYS_AFTER_MONDAY = 3
DAYS_IN = {"day": 1.0, "week": 7.0, "year": 365.2425}
_NONE = np.empty(0, dtype=np.int64)


class TimeAxis(NamedTuple):
    """A way to count steps. Its fields are plain values, so that it can be saved as a dict."""

    # "integer"; "elapsed" time; time on the local "wall" clock; the "open" slots of each week;
    # "month"s; or "listed" days.
    clock: str
    step: int = 1
    resolution: str = "us"
    # None for naive times, and "" for a zone that has no name.
    zone: str | None = None
    # Where monthly times fall: a day, or the "first" or "last" weekday; and the time of day.
    day_of_month: int | str = 1
    time_of_day: int = 0
    # A slot is `width` ticks long. `slots` holds the open ones of a week, or all the listed ones.
    width: int = 1
    slots: np.ndarray = _NONE
    # The weekly slots that fall on a holiday, numbered as by `count_slots`.
    holidays: np.ndarray = _NONE

    @property
    def day(self) -> int:
        """The number of ticks in a day."""
        return 86_400 * (10**9 if self.resolution == "ns" else 10**6)

    @property
    def step_in_days(self) -> float:
        """Roughly how long a usual step is."""
        if self.clock == "month":
            return self.step * DAYS_IN["year"] / 12
        usual = np.median(np.diff(self.slots)) if len(self.slots) > 1 else 1
        return float(self.step * usual * self.width / self.day)

    @property
    def seasons(self) -> list[int]:
        """The number of steps in a day, a week and a year, where those are usual seasons."""
        if self.clock == "integer":
            return []
        per_day, per_week = 1 / self.step_in_days, 7 / self.step_in_days
        if self.clock == "open":
            per_week = len(self.slots) / self.step
            per_day = np.bincount(self.slots * self.width // self.day).max() / self.step
        whole = [round(n) for n in (per_day, per_week) if n > 1 and abs(n - round(n)) < 1e-6]
        year = [round(per_week * DAYS_IN["year"] / 7)] if per_day <= 1 else []
        if self.clock == "listed":
            year = [round(DAYS_IN["year"] / np.diff(self.slots).mean() / self.step)]
        return sorted({n for n in whole + year if n > 1})

    def locate(self, times: pd.Index) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The step and the phase of each time, and whether it is closed.

        A closed time shares the step of the next open one.
        """
        self._check_kind(times)
        ticks, closed = self.ticks(times), np.zeros(len(times), dtype=bool)
        if self.clock == "open":
            count, closed = self.count_slots(ticks)
            if len(self.holidays):
                earlier = np.searchsorted(self.holidays, count)
                closed |= self.holidays.take(earlier, mode="clip") == count
                count -= earlier
            if self.zone is not None and self.width < self.day:
                # The hour that a clock change repeats has only one slot.
                closed |= self.ticks(times - pd.Timedelta(hours=1)) == ticks
            steps, rest = np.divmod(count, self.step)
            return steps, rest * self.width + ticks % self.width, closed
        if self.clock == "listed":
            ticks = self._listed(np.searchsorted(self.slots, ticks // self.day, side="right") - 1)
        steps = ticks // self.step
        return steps, ticks - steps * self.step, closed

    def count_slots(self, ticks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many weekly slots come before each tick, and whether it lies in none."""
        slots = (ticks + DAYS_AFTER_MONDAY * self.day) // self.width
        weeks, slots = np.divmod(slots, 7 * self.day // self.width)
        earlier = np.searchsorted(self.slots, slots)
        return weeks * len(self.slots) + earlier, self.slots.take(earlier, mode="clip") != slots

    def ticks(self, times: pd.Index) -> np.ndarray:
        """Times as int64 on this axis's clock."""
        if self.clock == "integer":
            return times.to_numpy()
        if times.tz is not None:
            zone = None if self.clock == "elapsed" else self.zone or times.tz
            times = times.tz_convert(zone).tz_localize(None)
        unit = "M" if self.clock == "month" else self.resolution
        return times.to_numpy().astype(f"M8[{unit}]", copy=False).view(np.int64)

    def local_times(self, steps: np.ndarray, phase: np.ndarray, zone: Any) -> np.ndarray:
        """What the wall clock shows at each step, as datetime64; `zone` is that of the batch."""
        moments = self._moments(steps, phase)
        if self.clock != "elapsed" or self.zone is None:
            return moments
        utc = pd.DatetimeIndex(moments, tz="UTC")
        return utc.tz_convert(self.zone or zone).tz_localize(None).to_numpy()

    def times(self, steps: np.ndarray, phase: np.ndarray, zone: Any) -> pd.Index:
        """The inverse of `locate`, in the given zone."""
        if self.clock == "integer":
            return pd.Index(steps * self.step + phase)
        if self.clock == "listed":
            self._listed(steps * self.step + phase)
        moments = pd.DatetimeIndex(self._moments(steps, phase))
        if self.zone is None:
            return moments
        return moments.tz_localize(
            "UTC" if self.clock == "elapsed" else self.zone or zone,
            ambiguous=np.ones(len(moments), dtype=bool),
            nonexistent="shift_forward",
        ).tz_convert(zone)

    def describe(self) -> str:
        """The step, in words."""
        if self.clock in ("integer", "month"):
            return f"{self.step}" + " month(s)" * (self.clock == "month")
        if self.clock == "listed":
            return f"about {self.step_in_days:.0f} days"
        length = pd.Timedelta(self.step * self.width, self.resolution)
        return f"{length}" + " of open time" * (self.clock == "open")

    def _moments(self, steps: np.ndarray, phase: np.ndarray) -> np.ndarray:
        if self.clock == "open":
            rest, within = np.divmod(phase, self.width)
            count = steps * self.step + rest
            open_before = self.holidays - np.arange(len(self.holidays))
            count += np.searchsorted(open_before, count, side="right")
            weeks, slot = np.divmod(count, len(self.slots))
            start = (7 * weeks - DAYS_AFTER_MONDAY) * self.day
            ticks = start + self.slots[slot] * self.width + within
        else:
            ticks = steps * self.step + phase
        if self.clock == "month":
            days = day_in_month(ticks.view("M8[M]"), self.day_of_month).view(np.int64)
            ticks = days * self.day + self.time_of_day
        elif self.clock == "listed":
            ticks = self.slots.take(ticks, mode="clip") * self.day + self.time_of_day
        return ticks.view(f"M8[{self.resolution}]")

    def _listed(self, positions: np.ndarray) -> np.ndarray:
        if positions.min() < 0 or positions.max() >= len(self.slots) - 1:
            first, last = self.slots[[0, -1]].view("M8[D]")
            raise ValueError(
                f"With this step, times must lie between {first} and {last}, around those of "
                "training, but some lie outside. Refit on data nearer to them."
            )
        return positions

    def _check_kind(self, times: pd.Index) -> None:
        kinds = ("integers", "dates without a zone", "dates with a zone")
        fitted = 0 if self.clock == "integer" else 1 + (self.zone is not None)
        given = 1 + (times.tz is not None) if isinstance(times, pd.DatetimeIndex) else 0
        if given != fitted:
            raise ValueError(
                f"Times must be {kinds[fitted]}, as at fit, but these are {kinds[given]}. "
                "Label the rows as in training (set_index, pd.to_datetime, tz_localize)."
            )


def day_in_month(months: np.ndarray, day: int | str) -> np.ndarray:
    """The date of a day, or of the "first" or "last" weekday, in each month."""
    first, last = months.astype("M8[D]"), (months + np.timedelta64(1, "M")).astype("M8[D]")
    last = last - np.timedelta64(1, "D")
    if day == "first":
        return np.busday_offset(first, 0, roll="forward")
    if day == "last":
        return np.busday_offset(last, 0, roll="backward")
    return np.minimum(first + np.timedelta64(int(day) - 1, "D"), last)


def commonest(values: np.ndarray) -> tuple[int, int]:
    """The commonest integer, and its count."""
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]), int(counts.max())
