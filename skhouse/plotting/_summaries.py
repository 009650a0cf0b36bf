"""Plots that sum up a table, a training run or a model's errors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import unique_labels

from skhouse._data import as_pandas, numeric_columns
from skhouse.plotting._axes import BASELINE_COLOR, axes_or_new, finish, require_columns

# Beyond these counts, numbers and markers would overlap.
_MOST_ANNOTATED_COLUMNS = 30
_MOST_ANNOTATED_CLASSES = 10
_MOST_MARKERS = 30


def plot_correlation(X: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a heat map of the Pearson correlation between the numeric columns.

    Each pair uses the rows where both have a value. A constant column is grey.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_samples, n_features)
        A pandas or polars frame, or an array.
    ax : Axes, optional
        Where to draw. The default is a new figure, sized for the number of columns.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> from skhouse.datasets import make_wine_quality
    >>> from skhouse.plotting import plot_correlation
    >>> plot_correlation(make_wine_quality(200, random_state=0)).get_title()
    'Correlation'
    """
    correlations = numeric_columns(X).corr()
    names = [str(name) for name in correlations.columns]
    side = min(3 + 0.38 * len(names), 16)
    ax = axes_or_new(ax, (side + 1, side))
    colors = colormaps["RdBu_r"].with_extremes(bad="0.85")
    image = ax.imshow(correlations.to_numpy(), cmap=colors, vmin=-1, vmax=1, aspect="auto")
    ax.figure.colorbar(image, ax=ax, shrink=0.75, label="Pearson correlation")
    ticks = range(len(names))
    ax.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor", parse_math=False)
    ax.set_yticks(ticks, names, parse_math=False)
    ax.grid(visible=False)
    ax.spines[:].set_visible(False)
    ax.set_title("Correlation")
    if len(names) <= _MOST_ANNOTATED_COLUMNS:
        _write_cells(ax, correlations.to_numpy())
    return ax


def plot_loss(history: Mapping[str, Sequence[float]], *, ax: Axes | None = None) -> Axes:
    """Draw the training loss, and the validation loss if there is one, by epoch.

    The scale is logarithmic if the losses are positive and span more than a factor of ten.

    Parameters
    ----------
    history : mapping
        A fitted network's ``history_``, with ``"loss"`` and maybe ``"val_loss"``.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> from skhouse.plotting import plot_loss
    >>> ax = plot_loss({"loss": [0.9, 0.5, 0.4], "val_loss": [1.0, 0.7, 0.6]})
    >>> [line.get_label() for line in ax.lines]
    ['training', 'validation']
    """
    keys = list(history.keys()) if hasattr(history, "keys") else []
    if "loss" not in keys or not len(history["loss"]):
        raise ValueError(
            f"history must map 'loss' to one value an epoch, got a {type(history).__name__} with "
            f"the keys {keys}. Pass a fitted network's history_."
        )
    curves = {
        label: np.asarray(history[key], dtype=float)
        for key, label in (("loss", "training"), ("val_loss", "validation"))
        if key in keys and len(history[key])
    }
    ax = axes_or_new(ax)
    lines = [_count_line(ax, np.arange(len(y)) + 1, y, label=label) for label, y in curves.items()]
    losses = np.concatenate(list(curves.values()))
    if 0 < 10 * losses.min() < losses.max():
        ax.set_yscale("log")
    return finish(ax, lines, title="Loss by epoch", x="epoch", y="loss")


def plot_class_counts(y_true: ArrayLike, y_pred: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw how often each class is true and how often it is predicted, with the accuracy.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        The true and the predicted classes.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> from skhouse.plotting import plot_class_counts
    >>> plot_class_counts([5, 6, 6, 7], [5, 6, 6, 6]).get_title()
    'True and predicted classes: accuracy 0.750'
    """
    accuracy = accuracy_score(y_true, y_pred)
    classes = unique_labels(y_true, y_pred)
    places = np.arange(len(classes))
    ax = axes_or_new(ax)
    bars = []
    for label, y, shift in (("true", y_true, -0.2), ("predicted", y_pred, 0.2)):
        counts = as_pandas(y).iloc[:, 0].value_counts().to_dict()
        heights = [counts.get(name, 0) for name in classes]
        bars.append(ax.bar(places + shift, heights, width=0.4, label=label))
        if len(classes) <= _MOST_ANNOTATED_CLASSES:
            ax.bar_label(bars[-1], fmt="{:,.0f}", fontsize="x-small", padding=2)
    ax.set_xticks(places, [str(name) for name in classes], parse_math=False)
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.margins(y=0.1)
    title = f"True and predicted classes: accuracy {accuracy:.3f}"
    return finish(ax, bars, title=title, x=str(getattr(y_true, "name", "") or "class"), y="rows")


def plot_error_by_step(backtest: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a backtest's RMSE at each step ahead, beside those of the naive forecasts.

    They repeat the last value and, if that is another one, the last season. All are taken on the
    same rows: those that have each forecast that any row has.

    Parameters
    ----------
    backtest : DataFrame
        The result of :func:`skhouse.backtest`, usually with ``steps``.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    ax : Axes

    Examples
    --------
    >>> import pandas as pd
    >>> from skhouse.plotting import plot_error_by_step
    >>> result = pd.DataFrame(
    ...     {"actual": [3, 5], "predicted": [2, 3], "persistence": [1, 1], "step": [1, 2]}
    ... )
    >>> [line.get_ydata().tolist() for line in plot_error_by_step(result).lines]
    [[1.0, 2.0], [2.0, 4.0]]
    """
    frame = as_pandas(backtest)
    require_columns(frame, ["actual", "predicted", "persistence", "step"], "backtest")
    styles: dict[str, dict[str, Any]] = {
        "predicted": {"label": "model"},
        "persistence": {"label": "persistence", "color": BASELINE_COLOR},
    }
    seasonal = frame.get("seasonal_naive", frame["persistence"])
    if seasonal.notna().any() and not seasonal.equals(frame["persistence"]):
        styles["seasonal_naive"] = {"label": "seasonal naive", "color": BASELINE_COLOR, "ls": "--"}
    rows = frame[["actual", "step", *styles]].reset_index(drop=True).astype(float)
    rows = rows.dropna(subset=rows.columns[rows.notna().any()])
    errors = rows[list(styles)].sub(rows["actual"], axis=0)
    rmse = (errors**2).groupby(rows["step"]).mean() ** 0.5
    ax = axes_or_new(ax)
    lines = [_count_line(ax, rmse.index, rmse[name], **style) for name, style in styles.items()]
    ax.update_datalim([(0, 0)], updatex=False)
    ax.autoscale_view()
    ax.set_ylim(bottom=0, auto=None)
    return finish(ax, lines, title="Error by step ahead", x="steps ahead", y="RMSE")


def _count_line(ax: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> Any:
    """Draw a line over whole numbers, with markers while they can be told apart."""
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
    )
    marker = "o" if np.size(x) <= _MOST_MARKERS else None
    return ax.plot(np.asarray(x), np.asarray(y), marker=marker, markersize=4, **style)[0]


def _write_cells(ax: Axes, values: np.ndarray) -> None:
    # "-0.00" takes about three times the font's size, and must fit a cell of any given axes.
    width, height = np.asarray(ax.bbox.size) / ax.figure.dpi * 72 / len(values)
    size = min(width / 3.2, height / 1.8, 9)
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            color = "white" if abs(value) > 0.6 else "black"
            ax.text(column, row, f"{value:z.2f}", ha="center", va="center", size=size, color=color)
