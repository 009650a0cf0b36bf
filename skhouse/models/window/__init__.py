"""The ready-made network for lag windows, and the estimator that predicts one step with it."""

from skhouse.models.window._lstm import LSTMRegressor, predict_rows
from skhouse.models.window._network import network

__all__ = ["LSTMRegressor", "network", "predict_rows"]
