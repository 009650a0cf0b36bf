"""Each part of the table model has a table on which the model is clearly worse without it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, mean_squared_error

from skhouse import ANNClassifier, ANNRegressor
from skhouse.models.table import _categories, _classifier, _encoder, _estimator

X = np.random.default_rng(0).uniform(-2, 2, size=(2400, 2))
NOISE = np.random.default_rng(1).normal(size=2400)
QUICK = {"hidden_units": 16, "n_members": 2, "epochs": 15, "random_state": 0}


@pytest.fixture
def error_over_that_without(monkeypatch):
    def compare(part, model, X, y, n_rows=800):
        def error():
            model.fit(X[:n_rows], y[:n_rows])
            if hasattr(model, "predict_proba"):
                return log_loss(y[n_rows:], model.predict_proba(X[n_rows:]))
            return mean_squared_error(y[n_rows:], model.predict(X[n_rows:]))

        with_part = error()
        monkeypatch.setattr(*part)
        return with_part / error()

    return compare


def test_warps_find_sharp_thresholds(error_over_that_without):
    y = (X[:, 0] > 0.3) * 1.0 - (X[:, 0] > 0.9) + (X[:, 1] > -1) + 0.05 * NOISE
    straight = _encoder, "fit_warp", lambda *_: np.array([[-9.0, 9.0]] * 2)
    assert error_over_that_without(straight, ANNRegressor(**QUICK), X, y) < 0.7


def test_the_periodic_embedding_resolves_fine_detail(error_over_that_without):
    y = np.sin(7 * X[:, 0]) + 0.1 * NOISE
    part = _estimator, "_MOST_EMBEDDED", 0
    assert error_over_that_without(part, ANNRegressor(**QUICK), X, y) < 0.7


def test_the_sparsity_penalty_turns_useless_columns_off(error_over_that_without):
    wide = np.random.default_rng(2).normal(size=(1000, 60))
    y = np.abs(wide[:, 0]) + wide[:, 1] + 0.3 * NOISE[:1000]
    part = _estimator, "_sparsity_penalty", lambda *_: {}
    assert error_over_that_without(part, ANNRegressor(**QUICK | {"epochs": 40}), wide, y, 200) < 0.7


def test_target_encoding_tells_many_levels_apart(error_over_that_without):
    shops = pd.DataFrame({"shop": [f"shop {n % 100}" for n in range(2400)]})
    y = NOISE[np.arange(2400) % 100] + 0.3 * X[:, 0]
    part = _categories, "_MAX_LEVELS_WITHOUT_MEANS", 100
    assert error_over_that_without(part, ANNRegressor(**QUICK | {"epochs": 2}), shops, y) < 0.7


def test_the_temperature_corrects_timid_probabilities(error_over_that_without):
    y = X[:, 0] * X[:, 1] + 0.1 * NOISE > 0
    part = _classifier, "fit_temperature", lambda *_: 1.0
    timid = ANNClassifier(**QUICK, learning_rate=0.001)
    assert error_over_that_without(part, timid, X, y) < 0.9
