"""Scores of a regression, and strongly correlated columns."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score
from sklearn.utils import check_array, check_scalar

from skhouse._data import numeric_columns
from skhouse.transformers import DifferenceFeature

_PAIR_TYPES = {
    "first": object,
    "second": object,
    "correlation": float,
    "vif_first": float,
    "vif_second": float,
    "n_greater": "int64",
    "n_equal": "int64",
    "n_less": "int64",
    "suggestion": object,
}
_USEFUL_DROP = 0.1
# A relative size that rounding can explain, in float32 too.
_ROUNDING = 1e-6


def regression_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    n_features: int | None = None,
    baseline: ArrayLike | None = None,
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

    Returns
    -------
    scores : Series
        ``rmse``, ``mse``, ``mae`` and ``r2``, then ``adjusted_r2`` and ``skill`` if asked for.

    Examples
    --------
    >>> from skhouse import regression_report
    >>> regression_report([2, 4, 6, 8], [3, 3, 7, 7], baseline=[None, 2, 4, 6]).to_dict()
    {'rmse': 1.0, 'mse': 1.0, 'mae': 1.0, 'r2': 0.8, 'skill': 0.5}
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


def collinearity_report(X: Any, *, threshold: float = 0.7) -> pd.DataFrame:
    """List the strongly correlated pairs of columns, and a difference that would separate them.

    Columns that are constant or not numeric are left out. A pair is compared on the rows where
    both have a value. Variance inflation factors (VIF) use the rows where every column has one,
    and are NaN if missing values leave too few.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_samples, n_features)
        A pandas or polars frame, or an array, whose columns are named by position.
    threshold : float, default=0.7
        The least absolute Pearson correlation to list.

    Returns
    -------
    pairs : DataFrame
        A pandas frame with one row for each pair, strongest first.

        - ``first``, ``second``: the columns. ``first`` is the one that is more often greater.
        - ``correlation``.
        - ``vif_first``, ``vif_second``: infinite for a column that others determine exactly.
        - ``n_greater``, ``n_equal``, ``n_less``: rows by how ``first`` compares with ``second``.
        - ``suggestion``: a :class:`~skhouse.DifferenceFeature` that replaces ``first``, if it is
          never less than ``second`` and the difference has an absolute correlation with
          ``second`` that is lower by at least 0.1. Otherwise None.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhouse import collinearity_report
    >>> X = pd.DataFrame({"free": [10, 20, 30, 40], "total": [16, 21, 31, 46]})
    >>> pair = collinearity_report(X).iloc[0]
    >>> pair["first"], int(pair["n_greater"]), list(pair["suggestion"].fit_transform(X))
    ('total', 4, ['free', 'total - free'])
    """
    check_scalar(threshold, "threshold", Real)
    if not 0 <= threshold <= 1:
        raise ValueError(f"threshold must be a correlation from 0 to 1, got {threshold}.")
    numbers = _varying(numeric_columns(X))
    names = numbers.columns.tolist()
    correlations = numbers.corr().to_numpy()
    # Rounding must not hide an exact dependence from threshold=1.
    strong = np.argwhere(np.triu(np.abs(correlations) >= threshold - 1e-12, k=1))
    vifs = _inflation_factors(numbers) if len(strong) else {}
    rows = [_pair(numbers, names[i], names[j], correlations[i, j], vifs) for i, j in strong]
    report = pd.DataFrame(rows, columns=list(_PAIR_TYPES), dtype=object).astype(_PAIR_TYPES)
    return report.sort_values(
        "correlation", key=lambda r: -r.abs(), kind="stable", ignore_index=True
    )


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


def _varying(numbers: pd.DataFrame) -> pd.DataFrame:
    return numbers.loc[:, numbers.max() > numbers.min()]


def _inflation_factors(numbers: pd.DataFrame) -> dict[Any, float]:
    """Give each column's VIF: the diagonal of the inverse correlation matrix, where it exists."""
    factors = dict.fromkeys(numbers.columns, np.nan)
    complete = _varying(numbers.dropna())
    few = len(complete) <= numbers.shape[1] and len(complete) < len(numbers)
    if few or complete.empty:
        return factors
    centred = (complete - complete.mean()).to_numpy()
    # Decomposing the data keeps digits that its correlation matrix has lost.
    triangle = np.linalg.qr(centred / np.linalg.norm(centred, axis=0), mode="r")
    _, spreads, directions = np.linalg.svd(triangle)
    rank = np.count_nonzero(spreads > _ROUNDING)
    finite = ((directions[:rank].T / spreads[:rank]) ** 2).sum(axis=1)
    dependent = np.linalg.norm(directions[rank:], axis=0) > _ROUNDING
    return factors | dict(zip(complete.columns, np.where(dependent, np.inf, finite), strict=True))


def _pair(
    numbers: pd.DataFrame, first: Any, second: Any, correlation: float, vifs: dict[Any, float]
) -> tuple[Any, ...]:
    """Make one row of the report."""
    if (numbers[first] < numbers[second]).sum() > (numbers[first] > numbers[second]).sum():
        first, second = second, first
    difference = numbers[first] - numbers[second]
    greater, equal, less = (difference > 0).sum(), (difference == 0).sum(), (difference < 0).sum()
    useful = less == 0 and _separates(difference, numbers[second], correlation)
    suggestion = DifferenceFeature(first, second) if useful else None
    return first, second, correlation, vifs[first], vifs[second], greater, equal, less, suggestion


def _separates(difference: pd.Series, part: pd.Series, correlation: float) -> bool:
    # A constant difference means a shifted copy, which leaves nothing to learn from.
    if difference.std() <= _ROUNDING * part.std():
        return False
    return bool(abs(correlation) - abs(difference.corr(part)) >= _USEFUL_DROP)
