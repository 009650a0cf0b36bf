"""Scores of a regression or a forecast."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score
from sklearn.utils import check_array, check_scalar

from skhouse._data import as_pandas


def regression_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    n_features: int | None = None,
    baseline: ArrayLike | None = None,
    y_train: ArrayLike | None = None,
    season: int = 1,
    groups: Any = None,
    groups_train: Any = None,
) -> pd.Series:
    """Score predictions in the target's own units.

    Rows are matched by position, as in scikit-learn. Several target columns count equally.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The true and the predicted values. Neither may hold NaN.
    n_features : int, optional
        The number of features that the model used. Adds ``adjusted_r2``.
    baseline : float or array-like of the shape of `y_true`, optional
        The predictions to beat, such as the last known value. Adds ``skill``: 1 minus the model's
        RMSE over the baseline's, both on the rows where the baseline is not NaN. It is 0 for a
        model as good as the baseline, and negative for a worse one.
    y_train : array-like of shape (n_train,) or (n_train, n_outputs), optional
        The history, with one row for each step and each series in time order. It may hold NaN.
        Adds ``mase``: the MAE over the history's mean absolute change across one `season`.
    season : int, default=1
        The number of steps in a season, such as 12 for months.
    groups, groups_train : array-like or DataFrame, optional
        The series of each row of `y_true` and of `y_train`. ``mase`` is then the mean over the
        series, each on its own scale. A MultiIndex whose last level is time gives them too.

    Returns
    -------
    scores : Series
        ``rmse``, ``mse``, ``mae`` and ``r2``, then ``adjusted_r2``, ``skill`` and ``mase`` if
        asked for.

    Examples
    --------
    >>> from skhouse import regression_report
    >>> regression_report([2, 4, 6, 8], [3, 3, 7, 7], baseline=[None, 2, 4, 6]).to_dict()
    {'rmse': 1.0, 'mse': 1.0, 'mae': 1.0, 'r2': 0.8, 'skill': 0.5}
    >>> float(regression_report([14, 18], [15, 17], y_train=[2, 6, 10])["mase"])
    0.25
    """
    true = _targets(y_true, "y_true")
    predicted = _targets(y_pred, "y_pred", like=true)
    mse = mean_squared_error(true, predicted)
    scores = {
        "rmse": np.sqrt(mse),
        "mse": mse,
        "mae": mean_absolute_error(true, predicted),
        "r2": r2_score(true, predicted),
    }
    if n_features is not None:
        scores["adjusted_r2"] = adjusted_r2_score(true, predicted, n_features=n_features)
    if baseline is not None:
        scores["skill"] = _skill(true, predicted, baseline)
    if y_train is not None:
        series = _series(y_true, groups, "groups"), _series(y_train, groups_train, "groups_train")
        scores["mase"] = _mase(np.abs(predicted - true), y_train, season, *series)
    elif season != 1 or groups is not None or groups_train is not None:
        raise ValueError("season and groups are for MASE, which needs the history. Pass y_train.")
    return pd.Series(scores, dtype=float)


def adjusted_r2_score(y_true: ArrayLike, y_pred: ArrayLike, *, n_features: int) -> float:
    """Return R² less what that many features would gain by chance.

    That is ``1 - (1 - R²) * (n_samples - 1) / (n_samples - n_features - 1)``.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_outputs)
        The true and the predicted values.
    n_features : int
        The number of features that the model used, at most ``n_samples - 2``.

    Returns
    -------
    score : float

    Examples
    --------
    >>> from skhouse import adjusted_r2_score
    >>> round(adjusted_r2_score([2, 4, 6, 8], [3, 3, 7, 7], n_features=1), 3)
    0.7
    """
    check_scalar(n_features, "n_features", Integral, min_val=0)
    true = _targets(y_true, "y_true")
    if (freedom := len(true) - n_features - 1) < 1:
        raise ValueError(
            f"Adjusted R² needs at least n_features + 2 = {n_features + 2} rows, got {len(true)}. "
            "Score more rows, or use plain R²."
        )
    r2 = r2_score(true, _targets(y_pred, "y_pred", like=true))
    return float(1 - (1 - r2) * (len(true) - 1) / freedom)


def _targets(
    values: Any, name: str, *, like: np.ndarray | None = None, allow_nan: bool = False
) -> np.ndarray:
    """Return the values as a 2-D float array, of the shape of `like` if that is given."""
    array = check_array(
        values, dtype=float, ensure_2d=False, ensure_all_finite="allow-nan", input_name=name
    )
    array = array.reshape(len(array), -1)
    if like is not None and array.shape != like.shape:
        raise ValueError(
            f"{name} must have the rows and columns of y_true, {like.shape}, got {array.shape}. "
            "Pass one value for each true one."
        )
    if not allow_nan and (missing := np.isnan(array).any(axis=1)).any():
        raise ValueError(
            f"{name} must have a value in every row, but has NaN in {missing.sum():,}, first at "
            f"position {missing.argmax()}. Leave those rows out of both y_true and y_pred."
        )
    return array


def _skill(true: np.ndarray, predicted: np.ndarray, baseline: Any) -> float:
    if np.ndim(baseline) == 0:
        baseline = np.full(true.shape, baseline)
    reference = _targets(baseline, "baseline", like=true, allow_nan=True)
    known = ~np.isnan(reference)
    if not known.any():
        raise ValueError("baseline must have a value in some row, but is all NaN. Leave it out.")
    error, baseline_error = (np.linalg.norm((y - true)[known]) for y in (predicted, reference))
    if baseline_error == 0:
        return 0.0 if error == 0 else -np.inf
    return float(1 - error / baseline_error)


def _series(y: Any, groups: Any, name: str) -> pd.Index | None:
    """The series of each row, if y is a panel."""
    if groups is None:
        is_panel = isinstance(getattr(y, "index", None), pd.MultiIndex)
        return y.index.droplevel(-1).to_flat_index() if is_panel else None
    if len(frame := as_pandas(groups)) != len(y):
        raise ValueError(f"{name} must have one value for each of {len(y)} rows, got {len(frame)}.")
    several = frame.shape[1] > 1
    return (
        pd.MultiIndex.from_frame(frame).to_flat_index() if several else pd.Index(frame.iloc[:, 0])
    )


def _mase(errors: np.ndarray, y_train: Any, season: int, series: Any, series_train: Any) -> float:
    check_scalar(season, "season", Integral, min_val=1)
    history = pd.DataFrame(_targets(y_train, "y_train", allow_nan=True))
    if history.shape[1] != errors.shape[1]:
        raise ValueError(
            f"y_train must have y_true's {errors.shape[1]} column(s), got {history.shape[1]}."
        )
    if (series is None) != (series_train is None):
        raise ValueError(
            "A panel needs the series of both y_true and y_train, but only one has them. Pass "
            "groups= and groups_train=."
        )
    if series is None:
        series, series_train = np.zeros(len(errors)), np.zeros(len(history))
    (codes, names), (codes_train, names_train) = pd.factorize(series), pd.factorize(series_train)
    changes = (history - history.groupby(codes_train).shift(season)).abs()
    scales = changes.groupby(codes_train).mean().reindex(range(len(names_train))).to_numpy()
    places = pd.Index(names_train).get_indexer(names)
    scales = np.where((places >= 0)[:, None] & (scales[places] > 0), scales[places], np.nan)
    ratios = pd.DataFrame(errors).groupby(codes).mean().reindex(range(len(names))) / scales
    problem = f"MASE needs a history that changes across {season} step(s), but y_train has none"
    if (unscaled := ratios.isna()).all(axis=None):
        raise ValueError(f"{problem}. Pass a longer one, or check season and the series' names.")
    if left_out := names[unscaled.any(axis=1).to_numpy()].tolist():
        warnings.warn(f"{problem} for {left_out[:10]}, which it leaves out.", stacklevel=3)
    return float(np.nanmean(ratios))
