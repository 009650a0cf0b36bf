"""Neural networks and lag windows for stock scikit-learn pipelines."""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skhouse.forecasting import Forecaster, backtest, forecast
    from skhouse.inspection import (
        adjusted_r2_score,
        collinearity_report,
        explain,
        predict_interval,
        regression_report,
    )
    from skhouse.models import ANNClassifier, ANNRegressor, LSTMRegressor
    from skhouse.neural import KerasClassifier, KerasRegressor, build_ann, build_lstm
    from skhouse.persistence import load, save
    from skhouse.transformers import DifferenceFeature, LagWindower, TargetMinMaxScaler

__version__ = version("skhouse")

__all__ = [
    "ANNClassifier",
    "ANNRegressor",
    "DifferenceFeature",
    "Forecaster",
    "KerasClassifier",
    "KerasRegressor",
    "LSTMRegressor",
    "LagWindower",
    "TargetMinMaxScaler",
    "adjusted_r2_score",
    "backtest",
    "build_ann",
    "build_lstm",
    "collinearity_report",
    "explain",
    "forecast",
    "load",
    "predict_interval",
    "regression_report",
    "save",
]

# Names load on first use, because importing TensorFlow takes seconds.
_EXPORTS = {
    "datasets": (),
    "models": ("ANNClassifier", "ANNRegressor", "LSTMRegressor"),
    "forecasting": ("Forecaster", "backtest", "forecast"),
    "neural": ("KerasClassifier", "KerasRegressor", "build_ann", "build_lstm"),
    "persistence": ("load", "save"),
    "plotting": (),
    "inspection": (
        "adjusted_r2_score",
        "collinearity_report",
        "explain",
        "predict_interval",
        "regression_report",
    ),
    "transformers": ("DifferenceFeature", "LagWindower", "TargetMinMaxScaler"),
}


def __getattr__(name: str) -> Any:
    if name in _EXPORTS:
        return import_module(f"skhouse.{name}")
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"skhouse.{module}"), name)
    raise AttributeError(f"module 'skhouse' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "datasets", "plotting"]
