"""The ready-made models for tables."""

from skhouse.models.table._classifier import ANNClassifier
from skhouse.models.table._network import network
from skhouse.models.table._regressor import ANNRegressor

__all__ = ["ANNClassifier", "ANNRegressor", "network"]
