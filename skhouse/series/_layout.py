"""A fitted windower as plain data: what it reads, and what its windows hold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skhouse._data import Column
from skhouse.series._calendar import calendar_channels, calendar_names
from skhouse.series._history import Trained
from skhouse.series._labels import Labels
from skhouse.series._lag_names import make_lag_names
from skhouse.series._rolling import rolling_statistic
from skhouse.series._time_axis import TimeAxis
from skhouse.series._values import expand, expanded_names, levels_of


class Layout(NamedTuple):
    """Each field is the `LagWindower` attribute of that name, with an underscore."""

    labels: Labels
    axis: TimeAxis
    # Positions in X, and how those that held text or categories are read.
    lagged: list[int]
    known: list[int]
    static: list[int]
    readings: dict[int, Column]
    cycles: list[str]
    n_lags: int
    horizon: int
    chosen_lags: list[int] | None
    rolling: list[tuple[str, int]]
    # "missing", "zero", or "bridged": missing, but a gap as long as the window has the last value.
    gaps: str
    series: np.ndarray
    target_evidence: dict[int, np.ndarray]
    n_targets: int = 0
    is_count: bool = False
    # With fill=True, what stands for each of the columns above where a series has no value yet.
    means: np.ndarray | None = None
    # With gaps="zero", the share of each series' steps that had a row.
    row_share: np.ndarray | None = None
    history: dict[str, np.ndarray] | None = None
    trained: Trained | None = None

    @property
    def lags(self) -> Sequence[int]:
        """The lags of the observed channels, oldest first."""
        oldest = self.horizon + self.n_lags - 1
        return tuple(self.chosen_lags or ()) or range(oldest, self.horizon - 1, -1)

    @property
    def known_lags(self) -> Sequence[int]:
        """The lags of the known and calendar channels, oldest first."""
        return (*self.chosen_lags, 0) if self.chosen_lags else range(self.n_lags - 1, -1, -1)

    @property
    def reach(self) -> int:
        """The oldest lag that a window reads."""
        return max([self.lags[0], *(self.horizon + size - 1 for _, size in self.rolling)])

    @property
    def n_observed(self) -> int:
        """The number of observed channels, which come first."""
        return len(self.lagged)

    @property
    def n_channels(self) -> int:
        """The number of observed, known and calendar channels."""
        n_known = sum(len(levels_of(position, self.readings)) or 1 for position in self.known)
        return len(self.lagged) + n_known + 2 * len(self.cycles)

    @property
    def target(self) -> int | None:
        """The observed channel that y was."""
        return next((self.lagged.index(p) for p in self.target_evidence if p in self.lagged), None)

    @property
    def seasons(self) -> list[int]:
        """The usual season lengths of the step, shortest first."""
        return self.axis.seasons

    def channel_names(self, names: list[str]) -> tuple[list[str], list[str]]:
        """The observed channels, and the known and calendar ones, given X's column names."""
        known = expanded_names(self.known, self.readings, names) + calendar_names(self.cycles)
        return [names[position] for position in self.lagged], known

    def feature_names(self, names: list[str]) -> list[str]:
        """The columns of a table of windows, given X's column names."""
        observed, known = self.channel_names(names)
        channels = [(name, self.lags) for name in observed]
        channels += [(name, self.known_lags) for name in known]
        rolling = [f"{c}_rolling_{name}{size}" for name, size in self.rolling for c in observed]
        static = expanded_names(self.static, self.readings, names)
        return [*make_lag_names(tuple(channels)), *rolling, *static]

    def statistics(self, past: np.ndarray) -> np.ndarray:
        """The `rolling` columns, from observed values (n, n_steps, n_observed) up to lag 1."""
        end = past.shape[1] - self.horizon + 1
        found = [rolling_statistic(past[:, end - size : end], name) for name, size in self.rolling]
        return np.concatenate([np.empty((len(past), 0)), *found], axis=1)

    def known_channels(
        self, values: np.ndarray, steps: np.ndarray, phase: np.ndarray, zone: Any
    ) -> np.ndarray:
        """Known columns, along the last axis, as channels with the calendar at their steps."""
        channels = expand(values, self.known, self.readings)
        if not self.cycles:
            return channels
        first = int(steps.min())
        n_steps = int(steps.max()) - first + 1
        if 2 * n_steps < steps.size and phase.min() == phase.max():  # Series share their times.
            local = self.axis.local_times(first + np.arange(n_steps), phase.flat[0], zone)
            calendar = calendar_channels(local, self.cycles).take(steps - first, axis=0)
        else:
            local = self.axis.local_times(steps.ravel(), (0 * steps + phase).ravel(), zone)
            calendar = calendar_channels(local, self.cycles).reshape(*steps.shape, -1)
        return np.concatenate([channels, calendar], axis=-1) if self.known else calendar
