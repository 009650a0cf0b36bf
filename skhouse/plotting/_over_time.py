"""Plots of a series over time."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D

from skhouse._data import as_pandas, is_date_text, read_date_text
from skhouse.plotting._axes import (
    ACTUAL_COLOR,
    BASELINE_COLOR,
    axes_or_new,
    finish,
    require_columns,
)
from skhouse.plotting._series import after, alongside, as_series, by_series, by_time

_WIDE = (10, 4)
_MOST_SERIES = 10


def plot_split(train: Any, test: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the training and the test part of a series.

    Parameters
    ----------
    train, test : Series, DataFrame or array-like
        One series each. Time is the index or the only date column. Without either, `test`
        follows `train`.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> from skhouse.plotting import plot_split
    >>> plot_split([3, 1, 4], [1, 5]).lines[1].get_xdata().tolist()
    [3, 4]
    """
    first = as_series(train, "train")
    parts = {"train": first, "test": after(first, as_series(test, "test"))}
    ax = axes_or_new(ax, _WIDE)
    lines = [_line(ax, part, label=f"{name} ({len(part):,} rows)") for name, part in parts.items()]
    return _finish(ax, lines, first, "Training and test data")


def plot_predictions(
    actual: Any, predicted: Any, baseline: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Draw predictions over the actual series.

    One-step predictions of a smooth series always look close. Pass a `baseline`, and a few
    hundred rows at most, to show whether they are better than repeating the last value.

    Parameters
    ----------
    actual : Series, DataFrame or array-like
        One series. Time is the index or the only date column, or else the row number.
    predicted : Series, array-like or mapping
        One series, or a mapping of label to series. One without times of its own takes those of
        `actual`, row by row.
    baseline : Series or array-like, optional
        The predictions to beat.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> from skhouse.plotting import plot_predictions
    >>> ax = plot_predictions([1, 2, 4], {"LSTM": [1, 2, 3]}, baseline=[None, 1, 2])
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['actual', 'baseline', 'LSTM']
    """
    truth = as_series(actual, "actual")
    models = predicted if isinstance(predicted, Mapping) else {"predicted": predicted}
    curves = [(truth, {"label": "actual", "color": ACTUAL_COLOR})]
    if baseline is not None:
        style = {"label": "baseline", "color": BASELINE_COLOR, "linestyle": "--"}
        curves.append((alongside(truth, baseline, "baseline"), style))
    for label, values in models.items():
        curves.append((alongside(truth, values, str(label)), {"label": str(label)}))
    ax = axes_or_new(ax, _WIDE)
    lines = [_line(ax, series, **style) for series, style in curves]
    return _finish(ax, lines, truth, "Actual and predicted values")


def plot_forecast(
    history: Any, forecast: Any, *, column: Hashable | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a series, its forecast, and the band of each level that it has.

    Parameters
    ----------
    history : Series, DataFrame or array-like
        The past. All of it is drawn, so pass only the last rows of a long one.
    forecast : DataFrame
        The result of :func:`skhouse.forecast`. A panel's series, at most ten, get a color each;
        select the rows of those that you want to see. One whose forecast is NaN shows its history.
    column : str or int, optional
        The column of `history` that was forecast. Needed if it has several numeric ones.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> import pandas as pd
    >>> from skhouse.plotting import plot_forecast
    >>> ahead = pd.DataFrame({"predicted": [4, 5], "lower": [3, 3], "upper": [5, 7]}, index=[3, 4])
    >>> ax = plot_forecast([1, 2, 3], ahead)
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['history', 'forecast', 'interval']
    """
    frame = as_pandas(forecast)
    require_columns(frame, ["predicted"], "forecast")
    keys = list(frame.columns[: frame.columns.get_loc("predicted")])
    frame = frame.set_index(keys) if keys else frame
    futures = by_series(frame)
    if len(futures) > _MOST_SERIES:
        raise ValueError(
            f"forecast must hold at most {_MOST_SERIES} series, got {len(futures):,}. "
            "Select the rows of a few."
        )
    pasts = _pasts(history, frame.index.names, futures, column)
    ax = axes_or_new(ax, _WIDE)
    handles = []
    for name, past in pasts.items():
        handles += _draw_forecast(ax, past, after(past, by_time(futures[name])), name)
    return _finish(ax, handles, past, "Forecast")


def _pasts(
    history: Any, keys: Sequence[Hashable], futures: Mapping[Any, Any], column: Hashable | None
) -> dict[Any, pd.Series]:
    """Find the history of each forecast series. `keys` name the forecast's group and time."""
    frame = as_pandas(history)
    if (time := keys[-1]) in frame.columns and is_date_text(frame[time][:100].tolist()):
        frame = frame.copy(deep=False)
        frame[time] = read_date_text(frame[time], time)[0]
    if any(key in frame.columns for key in keys):
        frame = frame.set_index([key if key in frame.columns else frame.index for key in keys])
    pasts = by_series(frame)
    if unknown := [name for name in futures if name not in pasts]:
        raise ValueError(
            f"history must hold every series of the forecast, but lacks {unknown}. "
            "Pass the table that the forecast was made from."
        )
    return {name: as_series(pasts[name], "history", column) for name in futures}


def _draw_forecast(ax: Axes, past: pd.Series, future: pd.DataFrame, name: Any) -> list[Any]:
    """Draw one series, and return its legend entries: in a panel, only its name."""
    alone = name is None
    known = _line(ax, past, label="history", color=ACTUAL_COLOR if alone else None)
    look = {"linewidth": 2} if alone else {"color": known.get_color(), "linestyle": "--"}
    ahead = _line(ax, future["predicted"], label="forecast", **look)
    drawn: list[Any] = [known, ahead]
    bands = _bands(future)
    for place, (label, (lower, upper)) in enumerate(bands.items()):
        bounds = future.index, lower, upper
        # Each band is darker than the wider ones, in the legend too.
        alpha = 0.2 * (place + 2) / (len(bands) + 1)
        style: dict[str, Any] = {"color": ahead.get_color(), "alpha": alpha, "label": label}
        if len(future) > 1:
            drawn.append(ax.fill_between(*bounds, linewidth=0, **style))
        else:
            drawn.append(ax.vlines(*bounds, linewidth=8, **style))
    if alone:
        return drawn
    for artist in drawn[1:]:
        artist.set_label("_nolegend_")
    known.set_label(str(name))
    return [known]


def _bands(future: pd.DataFrame) -> dict[str, tuple[pd.Series, pd.Series]]:
    """The bounds of each level under its label, the widest first."""
    found = (re.fullmatch(r"lower(_[\d.]+)?", str(name)) for name in future.columns)
    ends = [match[1] or "" for match in found if match and f"upper{match[1] or ''}" in future]
    return {
        f"{end[1:]}% interval" if end else "interval": (
            future[f"lower{end}"],
            future[f"upper{end}"],
        )
        for end in sorted(ends, key=lambda end: -float(end[1:] or 0))
    }


def _line(ax: Axes, series: pd.Series, **style: Any) -> Line2D:
    series = series.sort_index(kind="stable")
    # A line through one point is invisible.
    marker = "o" if len(series) == 1 else None
    style.setdefault("linewidth", 1.3 if len(series) < 1000 else 0.6)
    return ax.plot(series.index, series.to_numpy(), marker=marker, **style)[0]


def _finish(ax: Axes, handles: Sequence[Any], series: pd.Series, title: str) -> Axes:
    dated = isinstance(series.index, pd.DatetimeIndex)
    if dated:
        locator = AutoDateLocator(tz=series.index.tz)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=series.index.tz))
    ax.margins(x=0.01)
    x = series.index.name or ("time" if dated else "row")
    return finish(ax, handles, title=title, x=str(x), y=str(series.name or "value"))
