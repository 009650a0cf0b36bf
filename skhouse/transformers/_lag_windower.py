"""Turn each row of a time series into a window on its past."""

from operator import itemgetter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skhouse import series
from skhouse._base import PlainEstimator, all_or_nothing, check_columns
from skhouse._data import as_table, input_names, like_input
from skhouse.series import Labels, Layout, Panel, ReadyWindows, TimeAxis

_STATE = [f"{name}_" for name in Layout._fields]


class LagWindower(TransformerMixin, PlainEstimator):
    """Give each row the values that came before it.

    The series is a column of X. Each row in gives one row out, which holds no observed value of
    its own, so the defaults cannot leak the target. Lags are looked up by time: a gap gives NaN.
    Fitted with a `y`, it fills a gap as long as the window with the series' last value, so that no
    prediction comes from an empty window.

    Parameters
    ----------
    n_lags : int or "auto", default=18
        The length of the window, in steps. "auto" goes by the step, its season, the lengths of the
        series and, in a `Forecaster`, its steps.
    columns : str, int or list, optional
        The observed columns, whose window ends `horizon` steps before the row. By default all
        but `time`, `group`, `known` and `static`.
    known : str, int or list, optional
        Columns that are known in advance, such as holidays. Their window ends at the row itself.
        Text and categories become one-hot channels.
    static : str, int or list, optional
        Columns of numbers or text with one value for each series, which may include the group.
        Unless `columns` is given, any text that is constant in each series is static.
    lags : list of int, optional
        Just these lags, in place of `n_lags`. Known channels get lag 0 as well.
    rolling : dict, optional
        Statistics of the observed columns that end at the newest lag, such as
        ``{"mean": [24, 168]}``. The others are "sum", "std", "median", "min" and "max".
    calendar : bool, default=False
        Add known sine and cosine channels, in local time, for each of the day, week and year that
        the training data goes through twice, with at least two steps in a turn.
    horizon : int, default=1
        The newest lag of `columns`.
    time : str, int or False, optional
        The column or index level that holds times. By default a datetime or period index, else
        the only column of dates, else an integer index, else row order. False forces row order.
    group : str, int or list, optional
        The columns or index levels that tell the series of a panel apart.
    freq : str, offset, timedelta or int, optional
        The step, such as ``"10min"``, ``"bh"`` or ``"MS"``. By default it is the index's own, or
        is inferred, and hours and weekdays that never have a row are no steps.
    gaps : {"missing", "zero"}, optional
        What an absent row means. By default "missing", but counts with many absent rows and no
        zero are refused until you say which.
    fill : bool, default=False
        Leave no NaN, for a regressor that takes none: carry each series' last value through its
        gaps, and its first value back before its start.
    allow_earlier : bool, default=False
        Let `transform` take a batch that mostly lies before the end of training and was no part
        of it. A score on such rows is too good, since the model has seen their future.

    Attributes
    ----------
    lagged_, known_, static_ : list of int
        The positions of `columns`, `known` and `static`.
    n_lags_ : int
        The number of lags in use.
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
        n_lags: int | str = 18,
        *,
        columns: Any = None,
        known: Any = None,
        static: Any = None,
        lags: Any = None,
        rolling: Any = None,
        calendar: bool = False,
        horizon: int = 1,
        time: Any = None,
        group: Any = None,
        freq: Any = None,
        gaps: str | None = None,
        fill: bool = False,
        allow_earlier: bool = False,
    ) -> None:
        self.n_lags = n_lags
        self.columns = columns
        self.known = known
        self.static = static
        self.lags = lags
        self.rolling = rolling
        self.calendar = calendar
        self.horizon = horizon
        self.time = time
        self.group = group
        self.freq = freq
        self.gaps = gaps
        self.fill = fill
        self.allow_earlier = allow_earlier

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the time axis of X, of shape (n_samples, n_features), and keep its last rows.

        Timed rows may be in any order. No value comes from `y`; it only shows which column is the
        target.
        """
        self.fit_panel(X, y)
        return self

    @all_or_nothing
    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit` and `transform` in one reading of X."""
        X = as_table(X)
        return self._windows(self.fit_panel(X, y), X, training=True)

    def transform(self, X: Any) -> Any:
        """Return X's kind of table, with a row of float64 for each of its rows."""
        if isinstance(X, ReadyWindows):
            return self._like_input(X.table, X.X)
        X = as_table(X, self)
        return self._windows(self.read(X, check=True), X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """``<column>_lag<k>``, oldest step first; then the rolling and the static columns."""
        return np.array(self.layout().feature_names(input_names(self, input_features)), object)

    @all_or_nothing
    def fit_panel(self, X: Any, y: Any = None, steps: int = 0) -> Panel:
        """Fit, and return X as `read` would. It is for models that predict `steps` at once."""
        X = as_table(X)
        check_columns(self, X, reset=True)
        names = input_names(self)
        panel = series.fit_panel(vars(self), X, y, names, steps)
        layout = panel.layout
        labels, axis, *rest = layout
        self.__dict__.update(zip(_STATE, [labels._asdict(), axis._asdict(), *rest], strict=True))
        self.target_ = next((names[position] for position in layout.target_evidence), None)
        return panel

    def read(self, X: Any, steps: int = 0, *, check: bool = False) -> Panel:
        """Put X on the time axis, behind the rows kept from `fit`, to cut windows from.

        `check` refuses rows whose future the model has seen, as `transform` does.
        """
        layout, X = self.layout(), as_table(X, self)
        check_columns(self, X, reset=False)
        batch = series.read_batch(layout, X)
        counts_steps = layout.axis.clock == "integer" and self.freq is None
        if counts_steps and series.numbers_rows(X, batch.labels.time):
            series.check_row_numbers(batch.times, layout.axis.step)
        panel = Panel(layout, batch, steps)
        if check and not self.allow_earlier:
            series.check_not_earlier(panel)
        return panel

    def layout(self) -> Layout:
        """The fitted attributes, with what follows from them."""
        if "axis_" not in (fitted := vars(self)):
            check_is_fitted(self, "axis_")
        labels, axis, *rest = itemgetter(*_STATE)(fitted)
        return Layout(Labels(**labels), TimeAxis(**axis), *rest)

    def _windows(self, panel: Panel, X: Any, *, training: bool = False) -> Any:
        series.check_recent_past(panel)
        by_column = not isinstance(X, np.ndarray | pd.DataFrame)  # Or polars would copy it.
        table = series.window_table(panel, by_column=by_column, training=training)
        table = self._like_input(table, X)
        series.note_rows(table, X, panel.batch.rows)
        return table

    def _like_input(self, table: np.ndarray, X: Any) -> Any:
        if isinstance(X, np.ndarray):
            return table
        return like_input(table, self.get_feature_names_out(), X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
