"""Turn each row of a time series into a window on its past."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skhouse._base import PlainEstimator, all_or_nothing, check_columns
from skhouse._data import (
    as_list,
    as_table,
    find_column,
    input_names,
    is_leak,
    like_input,
    match_target,
    numeric_targets,
    read_numbers,
    target_evidence,
)
from skhouse._limits import require_memory
from skhouse.series import _window_checks as checks
from skhouse.series import _windows as windows
from skhouse.series._calendar import calendar_channels, calendar_names, supported_cycles
from skhouse.series._labels import (
    Labels,
    find_labels,
    match_series,
    numbers_rows,
    read_series,
    read_times,
)
from skhouse.series._lag_names import make_lag_names
from skhouse.series._time_axis import TimeAxis, fit_axis
from skhouse.series._windows import Line, Rows

_NOT_NUMBERS = (
    "Leave it out with columns=, name it as group= or time=, or encode it before the windower."
)
_TOO_LARGE = "Lower n_lags or horizon, choose fewer columns, or pass fewer rows at a time."


class Batch(NamedTuple):
    """A table as read: its rows on the time axis, their times, and the names of its series."""

    rows: Rows
    times: pd.Index
    names: np.ndarray


class ReadyWindows(NamedTuple):
    """Windows that a forecast has made, and their rows.

    Passing them through `transform` gives them the container that `set_output` chose.
    """

    table: np.ndarray
    X: Any


class LagWindower(TransformerMixin, PlainEstimator):
    """Give each row the values that came before it.

    The series is a column of X. Each row in gives one row out, which holds nothing but windows,
    so the defaults cannot leak the target. Lags are looked up by time: a gap gives NaN.

    Parameters
    ----------
    n_lags : int, default=18
        The length of the window, in steps.
    columns : str, int or list, optional
        The observed columns, whose window ends `horizon` steps before the row. By default all
        but `time`, `group` and `known`.
    known : str, int or list, optional
        Columns that are known in advance, such as holidays. Their window ends at the row itself.
    calendar : bool, default=False
        Add known sine and cosine channels, in local time, for each of the day, week and year that
        the training data goes through twice, with at least two steps in a turn.
    horizon : int, default=1
        The newest lag of `columns`.
    time : str, int or False, optional
        The column or index level that holds times. By default a datetime or period index, else
        the only datetime column, else an integer index, else row order. False forces row order.
    group : str, int or list, optional
        The columns or index levels that tell the series of a panel apart.
    freq : str, offset, timedelta or int, optional
        The step, such as ``"10min"``, ``"B"`` or ``"MS"``. By default it is inferred.

    Attributes
    ----------
    lagged_, known_ : list of int
        The positions of `columns` and of `known`.
    cycles_ : list of str
        The calendar cycles in use.
    target_ : str or None
        The name of the column that `y` was, judged by ranks.
    target_evidence_ : dict
        For the position of each column with the ranks of `y`, a few pairs of their values.
    labels_, axis_ : dict
        Where times and series are read from, and how steps are counted.
    series_ : ndarray of str
        The names of the training series.
    history_ : dict of ndarray or None
        The last training rows of each series, which supply the past of later batches.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if X had column names.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"load": [5, 6, 7, 8]}, index=pd.date_range("2024-01-01", periods=4))
    >>> LagWindower(2).fit(X[:2]).transform(X[2:])
                load_lag2  load_lag1
    2024-01-03        5.0        6.0
    2024-01-04        6.0        7.0
    """

    def __init__(
        self,
        n_lags: int = 18,
        *,
        columns: Any = None,
        known: Any = None,
        calendar: bool = False,
        horizon: int = 1,
        time: Any = None,
        group: Any = None,
        freq: Any = None,
    ) -> None:
        self.n_lags = n_lags
        self.columns = columns
        self.known = known
        self.calendar = calendar
        self.horizon = horizon
        self.time = time
        self.group = group
        self.freq = freq

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the time axis of X, of shape (n_samples, n_features), and keep its last rows.

        No value comes from `y`; it only shows which column is the target.
        """
        self._fit(as_table(X), y)
        return self

    @all_or_nothing
    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit` and `transform` in one reading of X."""
        X = as_table(X)
        batch, line = self._fit(X, y)
        return self._windows(X, batch, batch.rows, line)

    def transform(self, X: Any) -> Any:
        """Return X's kind of table, of shape (n_samples, n_lags * n_channels), in float64."""
        check_is_fitted(self)
        if isinstance(X, ReadyWindows):
            return self._like_input(X.table, X.X)
        X = as_table(X)
        batch = self._read(X)
        rows = self._add_history(X, batch)
        return self._windows(X, batch, rows, self._place(rows, batch, self._reach))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """``<column>_lag<k>``, oldest step first, with the channels side by side in each step."""
        channels = self._channels(input_names(self, input_features))
        return np.array(make_lag_names(channels, self.n_lags), dtype=object)

    @property
    def _reach(self) -> int:
        """The oldest lag."""
        return int(self.horizon) + int(self.n_lags) - 1

    def _channels(self, names: list[str]) -> list[tuple[str, int]]:
        known = [names[position] for position in self.known_] + calendar_names(self.cycles_)
        lagged = [(names[position], self.horizon) for position in self.lagged_]
        return lagged + [(name, 0) for name in known]

    def _fit(self, X: Any, y: Any) -> tuple[Batch, Line]:
        checks.check_count(self.n_lags, "n_lags")
        checks.check_count(self.horizon, "horizon", "For lag 0, list the column in known=.")
        if not isinstance(self.calendar, bool | np.bool_):
            raise ValueError(f"calendar must be True or False, but got {self.calendar!r}.")
        require_memory(8 * self._reach, "One window", _TOO_LARGE)
        check_columns(self, X, reset=True)
        labels = find_labels(X, self.time, self.group)
        series, self.series_ = read_series(X, labels)
        times = read_times(X, labels, series)
        if labels.time is not None:
            checks.check_time_order(times)
        axis = fit_axis(times, series, self.freq)
        self.labels_, self.axis_ = labels._asdict(), axis._asdict()
        self.cycles_ = supported_cycles(axis, times) if self.calendar else []
        self._choose_columns(X, labels.columns())
        batch = Batch(Rows(series, *axis.locate(times), self._values(X)), times, self.series_)
        line = self._place(batch.rows, batch, self._reach)
        self._note_target(X, y, labels.columns())
        timed = labels.time is not None
        self.history_ = (
            windows.last_rows(batch.rows, line, self._reach)._asdict() if timed else None
        )
        return batch, line

    def _choose_columns(self, X: Any, labels: list[int]) -> None:
        self.known_ = [find_column(X, name, "known") for name in as_list(self.known)]
        self.lagged_ = [find_column(X, name, "columns") for name in as_list(self.columns)]
        if self.columns is None:
            taken = {*labels, *self.known_}
            self.lagged_ = [position for position in range(X.shape[1]) if position not in taken]
        channels = pd.Index([name for name, _ in self._channels(input_names(self))])
        if channels.empty:
            raise ValueError(
                "There must be a column to make windows of, but X has none besides its time and "
                "group. Add the observed series to X, and to columns= if you pass that."
            )
        if channels.has_duplicates:
            raise ValueError(
                f"A channel can appear once, but {channels[channels.duplicated()][0]!r} is "
                "repeated among columns, known and the calendar. List it once, or rename it."
            )

    def _note_target(self, X: Any, y: Any, labels: list[int]) -> None:
        self.target_, self.target_evidence_ = None, {}
        unused = sorted(set(range(X.shape[1])) - {*labels, *self.lagged_, *self.known_})
        targets, names = numeric_targets(y, len(X)), input_names(self)
        for target in targets:
            matches = match_target(X, self.lagged_ + unused, target)
            for position, likeness in match_target(X, self.known_, target).items():
                if is_leak(likeness, max(matches.values(), default=-1), target):
                    raise ValueError(
                        f"known is for what is known in advance, but {names[position]!r} is the "
                        "target, so each row would hold its own answer. Move it to columns=."
                    )
            if matches and len(targets) == 1:
                self.target_ = names[next(iter(matches))]
                self.target_evidence_ = {p: target_evidence(X, p, target) for p in matches}

    def _values(self, X: Any) -> np.ndarray:
        return read_numbers(X, self.lagged_ + self.known_, _NOT_NUMBERS)

    def _labels_of(self, X: Any) -> Labels:
        labels = Labels(**self.labels_)
        counts_rows = self.axis_["clock"] == "integer" and self.axis_["step"] == 1
        if counts_rows and labels.time == ("index", 0) and not isinstance(X, pd.DataFrame):
            return labels._replace(time=None)
        return labels

    def _read(self, X: Any) -> Batch:
        check_columns(self, X, reset=False)
        labels, axis = self._labels_of(X), TimeAxis(**self.axis_)
        series, names = read_series(X, labels)
        times = read_times(X, labels, series)
        if axis.clock == "integer" and self.freq is None and numbers_rows(X, labels.time):
            checks.check_row_numbers(times, axis.step)
        return Batch(Rows(series, *axis.locate(times), self._values(X)), times, names)

    def _add_history(self, X: Any, batch: Batch) -> Rows:
        if self.history_ is None or self._labels_of(X).time is None:
            return batch.rows
        fitted_series = match_series(batch.names, self.series_)
        return windows.add_history(batch.rows, Rows(**self.history_), fitted_series)

    def _place(self, rows: Rows, batch: Batch, reach: int) -> Line:
        try:
            return windows.place(rows, reach)
        except windows.RepeatedTime as repeat:
            axis, row = TimeAxis(**self.axis_), rows.take(np.array([repeat.row]))
            time = axis.times(row.steps, row.phase, getattr(batch.times, "tz", None))[0]
            series = str(batch.names[row.series[0]])
            raise checks.repeated_time(time, series, axis.describe()) from None

    def _calendar(self, steps: np.ndarray, phase: np.ndarray, batch: Batch) -> np.ndarray:
        local = TimeAxis(**self.axis_).local_times(steps, phase, batch.times.tz)
        return calendar_channels(local, self.cycles_)

    def _grid(self, rows: Rows, line: Line, batch: Batch, n_window_slots: int) -> np.ndarray:
        """Fill the slots, if there is also room for the slots that will be gathered from them."""
        n_channels = rows.values.shape[1] + 2 * len(self.cycles_)
        n_bytes = 8 * n_channels * (n_window_slots + 2 * line.size)
        require_memory(n_bytes, "The table of windows", _TOO_LARGE)
        calendar = self._calendar(*windows.slot_times(rows, line), batch) if self.cycles_ else None
        return windows.fill_grid(rows.values, line, len(self.lagged_), self.horizon, calendar)

    def _windows(self, X: Any, batch: Batch, rows: Rows, line: Line) -> Any:
        grid = self._grid(rows, line, batch, len(X) * int(self.n_lags))
        slots = line.slots[-len(X) :]
        if self.lagged_:
            target = next(iter(self.target_evidence_), None)
            place = self.lagged_.index(target) if target in self.lagged_ else None
            watched = grid[:, : len(self.lagged_)] if place is None else grid[:, place : place + 1]
            has_value = ~np.isnan(watched.T, order="C").all(axis=0)[slots - self.horizon]
            step = TimeAxis(**self.axis_).describe()
            checks.check_recent_past(batch.rows, line, has_value, self.horizon, step)
        by_column = not isinstance(X, np.ndarray | pd.DataFrame)  # Or polars would copy it.
        table = windows.gather(grid, slots - self._reach, self.n_lags, by_column)
        return self._like_input(table, X)

    def _like_input(self, table: np.ndarray, X: Any) -> Any:
        return (
            table
            if isinstance(X, np.ndarray)
            else like_input(table, self.get_feature_names_out(), X)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
