"""The ready-made models for tables."""

from skhouse.models.table._ann import ANNClassifier, ANNRegressor
from skhouse.models.table._network import network

__all__ = ["ANNClassifier", "ANNRegressor", "network"]
