"""Explanations of a model, and reports on data and on predictions."""

from skhouse.inspection._collinearity import collinearity_report
from skhouse.inspection._explain import explain
from skhouse.inspection._intervals import predict_interval
from skhouse.inspection._reports import adjusted_r2_score, regression_report

__all__ = [
    "adjusted_r2_score",
    "collinearity_report",
    "explain",
    "predict_interval",
    "regression_report",
]
