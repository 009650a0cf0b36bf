"""What every estimator and transformer in the package shares."""

from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

Fit = TypeVar("Fit", bound=Callable[..., Any])

FORMAT_VERSION = 3


class PlainEstimator(BaseEstimator):
    """An estimator whose state is a versioned dict of named arrays, strings and numbers.

    Its fitted attributes hold no class of skhouse's, so code can move without changing any file.
    """

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({name: state[name] for name in state if name != "format_version"})


def forget_fit(estimator: Any) -> None:
    """Delete the fitted attributes, so that the estimator counts as unfitted."""
    for name in [name for name in vars(estimator) if name.endswith("_") and name[0] != "_"]:
        delattr(estimator, name)


def all_or_nothing(fit: Fit) -> Fit:
    """Make a `fit` that fails or is interrupted leave an unfitted estimator."""

    @wraps(fit)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            forget_fit(self)
            raise

    return cast(Fit, guarded)


def check_columns(estimator: Any, X: Any, *, reset: bool) -> None:
    """Record (`reset`) or check ``feature_names_in_`` and ``n_features_in_``, leaving X alone."""
    columns = getattr(X, "columns", None)
    if columns is not None:
        names = columns.tolist() if hasattr(columns, "tolist") else list(columns)
        fitted = getattr(estimator, "feature_names_in_", None)
        # The usual case, which scikit-learn's check makes a large part of a one-row prediction.
        if not reset and isinstance(fitted, np.ndarray) and fitted.tolist() == names:
            return
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(
                f"Column names must be unique, but X repeats {repeated}. Rename or drop the copies."
            )
    validate_data(estimator, X, reset=reset, skip_check_array=True)
