"""Take a model apart at its windower, so that each side can run without the other."""

import re
from copy import copy, deepcopy
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, LinearRegression, QuantileRegressor, Ridge
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from skhouse._composite import flatten, unscale
from skhouse._data import take_rows
from skhouse.series import ReadyWindows, check_count
from skhouse.transformers import LagWindower

_BLIND_TO_NAMES = (SimpleImputer, MinMaxScaler, RobustScaler, StandardScaler)
_PLAIN_PREDICTS = [kind.predict for kind in (ElasticNet, LinearRegression, Ridge)]


class Parts(NamedTuple):
    """A fitted model as the steps before its windower, the windower, and the steps after it."""

    before: list[Any]
    windower: LagWindower
    after: list[Any]
    # Of the target regressors around the windower, innermost first.
    target_transformers: list[Any]
    # The Forecaster that holds the windower, in which case nothing comes `after`.
    forecaster: Any = None
    takes_arrays: bool = False
    # The coefficients, if nothing but a plain linear model comes `after`.
    weights: np.ndarray | None = None

    @property
    def takes_short_windows(self) -> bool:
        """Whether a series may be shorter than the window, with no mean standing for the rest."""
        if self.forecaster is not None or self.windower.fill:
            return True
        *steps, last = (step for part in self.after for step in flatten(part)[0])
        if any(hasattr(step, "add_indicator") for step in steps):  # Any of scikit-learn's imputers.
            return False
        return isinstance(last, BaseEstimator) and get_tags(last).input_tags.allow_nan

    def prepare(self, X: Any) -> Any:
        """Rows as the windower sees them."""
        for step in self.before:
            X = step.transform(X)
        return X

    def predict(self, windows: np.ndarray, prepared: Any, rows: Any) -> np.ndarray:
        """Predictions of shape (n_rows,), in y's units, from the windows of some prepared rows."""
        if self.weights is not None:
            predicted = windows @ self.weights + self.after[-1].intercept_
            if np.isfinite(predicted).all():  # Or the regressor says what is wrong.
                return unscale(predicted, self.target_transformers)
        table = windows
        if not self.takes_arrays:
            table = self.windower.transform(ReadyWindows(windows, take_rows(prepared, rows)))
        for step in self.after[:-1]:
            table = step.transform(table)
        predicted = np.asarray(self.after[-1].predict(table), dtype=np.float64)
        if predicted.size != len(windows):
            raise ValueError(
                f"The model must predict one value for each row, but gave shape {predicted.shape} "
                f"for {len(windows)} rows. Fit a model for each target."
            )
        return unscale(predicted.ravel(), self.target_transformers)


def _windowers(model: Any) -> list[LagWindower]:
    inside = model.get_params(deep=True).values() if hasattr(model, "get_params") else ()
    return [part for part in (model, *inside) if isinstance(part, LagWindower)]


def split_model(model: Any, *, fitted: bool = True) -> Parts:
    """Find the windower inside pipelines, target regressors, searches and a Forecaster."""
    steps, target_transformers = flatten(model, _windowers, fitted=fitted)
    if steps and hasattr(last := steps[-1], "predict_windows"):
        if fitted:
            check_is_fitted(last)
        windower = last.windower_ if fitted else last.windower
        return Parts(steps[:-1], windower, [], target_transformers, last)
    places = [place for place, step in enumerate(steps) if isinstance(step, LagWindower)]
    if hidden := [s for s in steps if not isinstance(s, LagWindower) and _windowers(s)]:
        raise ValueError(
            f"The LagWindower must be a step of a pipeline, but it is inside a "
            f"{type(hidden[0]).__name__}. Make it a step of its own: it chooses its inputs with "
            "columns= and known=, and an ensemble can follow it."
        )
    if len(places) != 1 or places[0] == len(steps) - 1 or not hasattr(steps[-1], "predict"):
        raise ValueError(
            "The model needs one LagWindower with a regressor after it, but its steps are "
            f"{[type(step).__name__ for step in steps]}. Use "
            "make_pipeline(LagWindower(), regressor), or a Forecaster."
        )
    (place,) = places
    parts = Parts(steps[:place], steps[place], steps[place + 1 :], target_transformers)
    if not fitted:
        return parts
    check_is_fitted(parts.windower)
    return _for_arrays(parts)


def _for_arrays(parts: Parts) -> Parts:
    """Spare a linear model the frames, which take it ten times longer to check than to predict."""
    *transformers, regressor = parts.after
    predict = getattr(type(regressor), "predict", None)
    is_linear = getattr(predict, "__module__", "").startswith("sklearn.linear_model.")
    if not (is_linear and all(type(step) in _BLIND_TO_NAMES for step in transformers)):
        return parts
    copies = [*map(deepcopy, transformers), copy(regressor)]
    for step in copies:
        vars(step).pop("feature_names_in_", None)
    for step in copies[:-1]:
        step.set_output(transform="default")
    is_plain = not transformers and predict in _PLAIN_PREDICTS and np.ndim(regressor.coef_) == 1
    return parts._replace(
        after=copies, takes_arrays=True, weights=regressor.coef_ if is_plain else None
    )


def check_steps(parts: Parts, steps: Any, fix: str = "") -> int:
    """The number of steps to predict, which a Forecaster sets and limits."""
    most = None if parts.forecaster is None else parts.forecaster.steps
    steps = most if steps is None else steps
    check_count(steps, "steps", fix)
    if most is not None and steps > most:
        raise ValueError(
            f"This Forecaster predicts at most {most} steps, but got steps={steps}. Fit one with "
            f"steps={steps}."
        )
    return int(steps)


def quantile_of(parts: Parts) -> float:
    """The quantile that the regressor, or one inside it, was told to learn; else 0.5."""
    last = parts.after[-1]
    for model in (last, *(last.get_params().values() if hasattr(last, "get_params") else ())):
        if isinstance(model, type) or not hasattr(model, "get_params"):
            continue
        settings = model.get_params(deep=False)
        loss = " ".join(str(settings.get(name)) for name in ("loss", "objective", "loss_function"))
        if isinstance(model, QuantileRegressor) or "quantile" in loss.lower():
            # The spellings of CatBoost, scikit-learn, XGBoost and LightGBM.
            given = re.findall(r"alpha=([\d.]+)", loss)
            given += [settings.get(name) for name in ("quantile", "quantile_alpha", "alpha")]
            return next((float(np.asarray(q, float).max()) for q in given if q is not None), 0.5)
    return 0.5
