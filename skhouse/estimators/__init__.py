"""Ready-made models: they prepare the input, choose the settings, and train through a wrapper."""

from skhouse.estimators._ann import ANNClassifier, ANNRegressor
from skhouse.estimators._lstm import LSTMRegressor

__all__ = ["ANNClassifier", "ANNRegressor", "LSTMRegressor"]
