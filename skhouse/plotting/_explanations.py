"""Plots of what `explain` returns."""

from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from sklearn.utils import check_scalar

from skhouse._data import as_pandas, as_table, read_columns, settle_columns
from skhouse.plotting._axes import ACTUAL_COLOR, BASELINE_COLOR, axes_or_new, require_columns

_COLORS = colormaps["coolwarm"].with_extremes(bad=BASELINE_COLOR)
_LONGEST_VALUE = 24
_SWARM_BINS = 80


def plot_waterfall(
    explanation: Any, X: Any = None, *, row: int = 0, max_columns: int = 12, ax: Axes | None = None
) -> Axes:
    """Draw how the columns take one row from the baseline to its prediction.

    Parameters
    ----------
    explanation : DataFrame or Series
        The result of :func:`skhouse.explain`, or one row of it.
    X : frame, array or list of records, optional
        The rows that were explained. Their values are written beside the names.
    row : int, default=0
        The position of the row to draw.
    max_columns : int, default=12
        The most bars to draw. The last one sums the columns that add least.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> import pandas as pd
    >>> from skhouse.plotting import plot_waterfall
    >>> found = pd.DataFrame({"rooms": [-100], "garden": [20], "baseline": [210]})
    >>> plot_waterfall(found).get_title()
    'From the baseline 210 to the prediction 130'
    """
    frame, table = _read(explanation, X)
    check_scalar(row, "row", Integral, min_val=-len(frame), max_val=len(frame) - 1)
    baseline = frame["baseline"].iloc[row]
    parts, names = _largest(frame.iloc[[row]], max_columns)
    labels = [
        f"{name} = {_write(table[name].iloc[row])}" if name in table else str(name)
        for name in names
    ]
    moves, places = parts[0], np.arange(len(names))
    ends = baseline + moves.cumsum()
    ax = axes_or_new(ax, (8, 1.5 + 0.35 * len(names)))
    bars = ax.barh(places, moves, 0.6, ends - moves, color=_COLORS((moves > 0).astype(float)))
    ax.bar_label(bars, [_number(move, "+") for move in moves], padding=3, fontsize="small")
    ax.vlines(ends[:-1], places[:-1], places[1:], color=BASELINE_COLOR, linewidth=0.8, zorder=0)
    ax.axvline(baseline, color=BASELINE_COLOR, linestyle="--", linewidth=0.8, zorder=0)
    ax.use_sticky_edges = False
    ax.margins(x=0.15)
    title = f"From the baseline {_number(baseline)} to the prediction {_number(ends[-1])}"
    return _finish(ax, labels, title, frame.attrs.get("explained", "prediction"))


def plot_beeswarm(
    explanation: Any, X: Any = None, *, max_columns: int = 12, ax: Axes | None = None
) -> Axes:
    """Draw what each column adds as one dot for each row, the weightiest column first.

    Parameters
    ----------
    explanation : DataFrame
        The result of :func:`skhouse.explain`.
    X : frame, array or list of records, optional
        The rows that were explained. The rank of each number or date colors its dot, also where
        it is written as text. Categories and missing values are grey.
    max_columns : int, default=12
        The most lines of dots to draw. The last one sums the columns that add least.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> import pandas as pd
    >>> from skhouse.plotting import plot_beeswarm
    >>> found = pd.DataFrame({"garden": [-10, 10], "rooms": [-90, 90], "baseline": 210})
    >>> [label.get_text() for label in plot_beeswarm(found).get_yticklabels()]
    ['rooms', 'garden']
    """
    frame, table = _read(explanation, X)
    parts, names = _largest(frame, max_columns)
    ordered = pd.DataFrame({name: _magnitudes(table[[name]]) for name in names if name in table})
    ranks = ordered.rank(method="dense") - 1
    ranks /= ranks.max()
    shades = ranks.reindex(index=range(len(frame)), columns=names).to_numpy(float, na_value=np.nan)
    heights = np.arange(len(names)) + np.column_stack([_swarm(part, parts) for part in parts.T])
    ax = axes_or_new(ax, (8, 1.5 + 0.4 * len(names)))
    style: dict[str, Any] = {"cmap": _COLORS, "vmin": 0, "vmax": 1, "plotnonfinite": True}
    dots = ax.scatter(parts, heights, s=12, c=shades.ravel(), linewidths=0, **style)
    ax.axvline(0, color=ACTUAL_COLOR, linewidth=0.8, zorder=0)
    if not np.isnan(shades).all():
        bar = ax.figure.colorbar(dots, ax=ax, shrink=0.75, aspect=40, label="column's value")
        bar.set_ticks([0, 1], labels=["low", "high"])
    x = f"added to the {frame.attrs.get('explained', 'prediction')}"
    return _finish(ax, [str(name) for name in names], "What each column adds", x)


def _read(explanation: Any, X: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The explanation, and the rows that it is of, which are none without X."""
    is_row = isinstance(explanation, pd.Series)
    frame = explanation.to_frame().T if is_row else as_pandas(explanation)
    require_columns(frame, ["baseline"], "explain")
    if X is None:
        return frame, pd.DataFrame()
    table = X.to_frame().T if isinstance(X, pd.Series) else as_pandas(as_table(X))
    if len(table) != len(frame) or not set(frame.columns) - {"baseline"} <= set(table.columns):
        raise ValueError(
            f"X must be the {len(frame):,} row(s) that were explained, with their columns, but has "
            f"{len(table):,} of {list(table.columns[:30])}. Pass what explain was given."
        )
    return frame, table.reset_index(drop=True)


def _largest(frame: pd.DataFrame, count: int) -> tuple[np.ndarray, list[Any]]:
    """The contributions and the names of the weightiest columns, and then of all the others."""
    check_scalar(count, "max_columns", Integral, min_val=1)
    parts = frame.drop(columns="baseline").astype(float)
    parts = parts.iloc[:, np.argsort(-parts.abs().mean().to_numpy(), kind="stable")]
    if parts.shape[1] <= count:
        return parts.to_numpy(), parts.columns.tolist()
    shown, others = parts.iloc[:, : count - 1], parts.iloc[:, count - 1 :]
    names = [*shown.columns, f"{others.shape[1]} other columns"]
    return np.column_stack([shown, others.sum(axis=1)]), names


def _magnitudes(column: pd.DataFrame) -> np.ndarray:
    """A column's numbers or dates, however they are written. Anything else is NaN."""
    with suppress(TypeError, ValueError):  # What cannot be read only goes without a color.
        settled = settle_columns(column)
        if settled[0]["kind"] != "category":
            return read_columns(column, settled)[:, 0]
    return np.full(len(column), np.nan)


def _swarm(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Offsets that pile dots up on both sides of their line where they would overlap."""
    bins = np.digitize(values, np.linspace(among.min(), among.max(), _SWARM_BINS))
    layer = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    offsets = (layer + 1) // 2 * (-1) ** layer
    return offsets * min(0.1, 0.38 / max(offsets.max(), 1))


def _number(value: float, sign: str = "") -> str:
    return format(value, f"{sign}z,.0f" if 100 <= abs(value) < 1e15 else f"{sign}z.3g")


def _write(cell: Any) -> str:
    text = f"{cell:.7g}" if isinstance(cell, float) else str(cell).removesuffix(" 00:00:00")
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def _finish(ax: Axes, labels: Sequence[str], title: str, x: str) -> Axes:
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.set_title(title)
    ax.set_xlabel(x, parse_math=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
