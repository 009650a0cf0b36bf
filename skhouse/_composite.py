"""Look through pipelines, target regressors and searches."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted


def flatten(
    model: Any, holds: Callable[[Any], Any] = lambda _: True, *, fitted: bool = True
) -> tuple[list[Any], list[Any]]:
    """The steps that a row goes through, and the target transformers, innermost first.

    A search or a target regressor for which `holds` is false stays one step.
    """
    if isinstance(model, FrozenEstimator) and fitted:
        return flatten(model.estimator, holds)
    if isinstance(model, Pipeline):
        used = [step for _, step in model.steps if step not in (None, "passthrough")]
        parts = [flatten(step, holds, fitted=fitted) for step in used]
        return [s for steps, _ in parts for s in steps], [t for _, found in parts for t in found]
    is_search = any(hasattr(model, name) for name in ("param_grid", "param_distributions"))
    if not ((is_search or isinstance(model, TransformedTargetRegressor)) and holds(model)):
        return [model], []
    if not fitted:
        return flatten(model.estimator if is_search else model.regressor, holds, fitted=False)
    check_is_fitted(model)
    if not is_search:
        steps, transformers = flatten(model.regressor_, holds)
        return steps, [*transformers, model.transformer_]
    if not hasattr(model, "best_estimator_"):
        raise ValueError(
            "A search must keep its best model, but this one has refit=False. Use refit=True."
        )
    return flatten(model.best_estimator_, holds)


def unscale(y: np.ndarray, target_transformers: list[Any]) -> np.ndarray:
    """Values of one target as the last step sees them, in the units that the user gave."""
    for transformer in target_transformers:
        y = np.asarray(transformer.inverse_transform(y.reshape(-1, 1)), float).reshape(y.shape)
    return y
