"""What each part of the table model gains: ``python -m tests.benchmarks.ablation``."""

import warnings
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

from skhouse import ANNClassifier, ANNRegressor
from skhouse.neural._callbacks import KeepBestEpoch
from tests.benchmarks import tables

TABLES = (
    *("auto mpg", "concrete", "process yield", "liver cancer", "chicago riders", "hpc jobs"),
    *("generated short and wide", "generated wide", "mlc churn", "computers", "grants"),
)


def replaced(name, value):
    return partial(patch, f"skhouse.models.table.{name}", value)


WITHOUT = {
    "Warps": replaced("_encoder.fit_warp", lambda *_: np.array([[-99.0, 99.0]] * 2)),
    "Periodic embedding": replaced("_estimator._MOST_EMBEDDED", 0),
    "Sparsity penalty": replaced(
        "_estimator._sparsity_penalty", lambda *_: {"scale": 0.0, "height": 0.0}
    ),
    "Target encoding": replaced("_categories._MIN_ROWS_FOR_MEAN", np.inf),
    "Averaged epochs": partial(
        patch,
        "skhouse.neural._array_model.KeepBestEpoch",
        lambda _, wait: KeepBestEpoch(False, wait),
    ),
    "Temperature": replaced("_classifier.fit_temperature", lambda *_: 1.0),
    "Linear skip": replaced("_estimator.fit_skip", lambda *_: (np.zeros(1), 0)),
}


def error(X, y, classify):
    """On a third of the rows; a short table is split three times."""
    errors = []
    for seed in range(3 if len(y) < 500 else 1):
        options = {"test_size": 1 / 3, "random_state": seed, "stratify": y if classify else None}
        X_train, X_test, y_train, y_test = train_test_split(X, y, **options)
        model = (ANNClassifier if classify else ANNRegressor)(random_state=seed).fit(
            X_train, y_train
        )
        if classify:
            errors.append(log_loss(y_test, model.predict_proba(X_test)))
        else:
            errors.append(root_mean_squared_error(y_test, model.predict(X_test)))
    return np.mean(errors)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn|scipy")
    ratios = {}
    for name in TABLES:
        data = tables.DEVELOPMENT[name]()
        whole, ratios[name] = error(*data), {}
        for part, removed in WITHOUT.items():
            with removed():
                ratios[name][part] = error(*data) / whole
    print("| Without | Geometric mean | Worst |\n|---|---|---|")
    for part, row in pd.DataFrame(ratios).iterrows():
        print(f"| {part} | {np.exp(np.log(row).mean()):.3f} | {row.max():.3f}, {row.idxmax()} |")
