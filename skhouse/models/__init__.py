"""Ready-made models. They train through a Keras wrapper, and predict through NumPy."""

from skhouse.models._network import Network, run_network
from skhouse.models.table import ANNClassifier, ANNRegressor
from skhouse.models.window import (
    LSTMRegressor,
    initial_network,
    mean_outputs,
    pack_targets,
    window_loss,
)

__all__ = [
    "ANNClassifier",
    "ANNRegressor",
    "LSTMRegressor",
    "Network",
    "initial_network",
    "mean_outputs",
    "pack_targets",
    "run_network",
    "window_loss",
]
