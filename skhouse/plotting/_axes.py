"""The look that the plots share, and labels that keep the user's text as it is."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.axes import Axes

ACTUAL_COLOR = "0.2"
BASELINE_COLOR = "0.6"


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (7, 4)) -> Axes:
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def finish(ax: Axes, handles: Sequence[Any], *, title: str, x: str, y: str) -> Axes:
    """Add the labels, a light grid, and a legend of `handles` and what `ax` already showed."""
    ax.set_title(title)
    # Text between two dollar signs would be set as a formula.
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)
    ax.grid(axis="y", alpha=0.3)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    earlier = [handle for handle in ax.get_legend_handles_labels()[0] if handle not in handles]
    shown = [*earlier, *handles]
    # Labels are filled in afterwards, as a legend may skip those that start with an underscore.
    legend = ax.legend(shown, ["label"] * len(shown), loc="best", framealpha=0.9)
    for text, handle in zip(legend.get_texts(), shown, strict=True):
        text.set(text=handle.get_label(), parse_math=False)
    return ax


def require_columns(frame: pd.DataFrame, names: Sequence[str], function: str) -> None:
    if not set(names) <= set(frame.columns) or frame.empty:
        raise ValueError(
            f"{function} must have rows and the columns {list(names)}, got {len(frame)} rows of "
            f"{list(frame.columns)}. Pass the result of skhouse.{function}."
        )
