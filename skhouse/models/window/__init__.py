"""The ready-made network for lag windows, and the estimator that predicts one step with it."""

from skhouse.models.window._lstm import LSTMRegressor, predict_rows
from skhouse.models.window._network import (
    initial_network,
    mean_outputs,
    network,
    pack_targets,
    window_loss,
)

__all__ = [
    "LSTMRegressor",
    "initial_network",
    "mean_outputs",
    "network",
    "pack_targets",
    "predict_rows",
    "window_loss",
]
