"""Ready-made models. They train through a Keras wrapper, and predict through NumPy."""

from skhouse.models._network import Network, run_network
from skhouse.models.table import ANNClassifier, ANNRegressor
from skhouse.models.window import LSTMRegressor

__all__ = ["ANNClassifier", "ANNRegressor", "LSTMRegressor", "Network", "run_network"]
