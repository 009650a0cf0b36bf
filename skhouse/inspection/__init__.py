"""Reports on data and on predictions."""

from skhouse.inspection._reports import adjusted_r2_score, collinearity_report, regression_report

__all__ = ["adjusted_r2_score", "collinearity_report", "regression_report"]
