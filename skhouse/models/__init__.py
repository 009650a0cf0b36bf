"""Ready-made models: they prepare the input, choose the settings, and train through a wrapper."""

from skhouse.models.table._ann import ANNClassifier, ANNRegressor
from skhouse.models.window._lstm import LSTMRegressor

__all__ = ["ANNClassifier", "ANNRegressor", "LSTMRegressor"]
