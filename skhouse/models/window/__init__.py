"""The ready-made model for lag windows."""

from skhouse.models.window._lstm import LSTMRegressor
from skhouse.models.window._network import network

__all__ = ["LSTMRegressor", "network"]
