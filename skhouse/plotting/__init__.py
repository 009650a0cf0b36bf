"""Plots of data, training, explanations and forecasts.

Each function draws on the matplotlib ``Axes`` given as `ax`, or on a new figure, and returns the
``Axes``. Names from your data are drawn as they are written, and no global setting is changed.
"""

from skhouse.plotting._explanations import plot_beeswarm, plot_waterfall
from skhouse.plotting._over_time import plot_forecast, plot_predictions, plot_split
from skhouse.plotting._summaries import (
    plot_class_counts,
    plot_correlation,
    plot_error_by_step,
    plot_loss,
)

__all__ = [
    "plot_beeswarm",
    "plot_class_counts",
    "plot_correlation",
    "plot_error_by_step",
    "plot_forecast",
    "plot_loss",
    "plot_predictions",
    "plot_split",
    "plot_waterfall",
]
