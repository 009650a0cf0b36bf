"""skhouse inside other people's estimators and tools."""

import subprocess
import sys

import keras
import numpy as np
import pandas as pd
import pytest
import sklearn
from mapie.regression import SplitConformalRegressor
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import loguniform
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingRegressor, VotingRegressor
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import Ridge
from sklearn.model_selection import HalvingGridSearchCV, RandomizedSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_html_repr

from skhouse import (
    ANNClassifier,
    ANNRegressor,
    DifferenceFeature,
    KerasClassifier,
    KerasRegressor,
    LagWindower,
    LSTMRegressor,
    build_ann,
    build_lstm,
)

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(400, 3)), columns=["a", "b", "noise"])
Y = 2 * X["a"] - X["b"] + 0.3 * RNG.normal(size=400)


def ann(kind=ANNRegressor, **options):
    return kind(16, **{"n_members": 2, "epochs": 15, "random_state": 0} | options)


def wrapper(kind=KerasRegressor, build=build_ann, loss="mse"):
    size = {"model__hidden_units" if build is build_ann else "model__units": 16}
    options = {"optimizer": "adam", "optimizer__learning_rate": 0.02, "random_state": 0}
    return kind(build, loss=loss, epochs=10, verbose=0, **size, **options)


def test_the_package_and_its_transformers_load_no_tensorflow():
    code = (
        "import sys; from skhouse import ANNRegressor, Forecaster, datasets, load, plotting;"
        "assert not {'tensorflow', 'keras', 'scikeras'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_names_and_frames_pass_through_a_column_transformer():
    columns = make_column_transformer(
        (DifferenceFeature("a", "b"), ["a", "b"]),
        (LagWindower(2), ["noise"]),
        verbose_feature_names_out=False,
    ).set_output(transform="pandas")
    model = make_pipeline(columns, ann()).fit(X, Y)
    assert list(model[-1].feature_names_in_) == ["b", "a - b", "noise_lag2", "noise_lag1"]
    assert list(columns.get_feature_names_out()) == list(model[-1].feature_names_in_)
    assert model.score(X, Y) > 0.9


def test_weights_and_validation_rows_are_routed():
    weights, scaler = RNG.uniform(1, 2, 300), StandardScaler().fit(X[:300])
    held_out = {"X_val": X[300:], "y_val": Y[300:]}
    scaled = held_out | {"X_val": scaler.transform(X[300:])}
    expected = ann().fit(scaler.transform(X[:300]), Y[:300], weights, **scaled)
    with sklearn.config_context(enable_metadata_routing=True):
        steps = (
            StandardScaler().set_fit_request(sample_weight=False),
            ann().set_fit_request(sample_weight=True, X_val=True, y_val=True),
        )
        model = make_pipeline(*steps, transform_input=["X_val"])
        model.fit(X[:300], Y[:300], sample_weight=weights, **held_out)
    assert model[-1].history_ == expected.history_


def test_weights_are_routed_to_a_wrapper():
    is_good = X.index % 2 == 0
    with sklearn.config_context(enable_metadata_routing=True):
        model = wrapper().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        params = {"sample_weight": is_good.astype(float)}
        found = cross_validate(model, X, Y.where(is_good, 100), cv=2, params=params)
    assert found["test_score"].min() > 0.9


@pytest.mark.parametrize("make", [ann, wrapper])
def test_random_and_halving_searches(make):
    rate = "learning_rate" if make is ann else "optimizer__learning_rate"
    drawn = {rate: loguniform(0.01, 0.03), "epochs": [5]}
    search = RandomizedSearchCV(make(), drawn, n_iter=2, cv=2, random_state=0, error_score="raise")
    assert search.fit(X, Y).best_score_ > 0.7
    options = {"resource": "epochs", "min_resources": 2, "max_resources": 4, "factor": 2, "cv": 2}
    halving = HalvingGridSearchCV(make(), {rate: [1e-6, 0.02]}, error_score="raise", **options)
    assert halving.fit(X, Y).best_params_ == {rate: 0.02, "epochs": 4}


def test_voting_and_stacking():
    members = [("ann", ann()), ("keras", wrapper()), ("ridge", Ridge())]
    assert VotingRegressor(members).fit(X, Y).score(X, Y) > 0.95
    assert StackingRegressor(members, cv=2).fit(X, Y).score(X, Y) > 0.95


@pytest.mark.parametrize(
    "model", [ann(ANNClassifier), wrapper(KerasClassifier, loss="binary_crossentropy")]
)
def test_calibration(model):
    calibrated = CalibratedClassifierCV(model, cv=2).fit(X, Y > 0)
    assert_allclose(calibrated.predict_proba(X).sum(1), 1, rtol=1e-6)
    assert calibrated.score(X, Y > 0) > 0.9


@pytest.mark.parametrize("make", [ann, wrapper])
# MAPIE tries every fitted model on a bare array of zeros.
@pytest.mark.filterwarnings("ignore:X does not have valid feature names:UserWarning")
def test_inspection_and_conformal_intervals(make):
    model = make().fit(X[:200], Y[:200])
    effect = partial_dependence(model, X, ["a"], grid_resolution=5)
    assert np.polyfit(effect["grid_values"][0], effect["average"][0], 1)[0] == pytest.approx(
        2, abs=0.3
    )
    importance = permutation_importance(model, X, Y, n_repeats=2, random_state=0).importances_mean
    assert_array_equal(importance.argsort(), [2, 1, 0])
    conformal = SplitConformalRegressor(model, confidence_level=0.9).conformalize(
        X[200:300], Y[200:300]
    )
    lower, upper = conformal.predict_interval(X[300:])[1][..., 0].T
    assert np.mean((lower <= Y[300:]) & (Y[300:] <= upper)) > 0.75


@pytest.mark.parametrize(
    "model",
    [ann(), ann(ANNClassifier), ann(LSTMRegressor), wrapper(build=build_lstm)],
    ids=lambda m: type(m).__name__,
)
# Keras's own writer calls np.array on its variables in a way that NumPy deprecates.
@pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
def test_html_and_the_keras_file(model, tmp_path):
    name = type(model).__name__
    assert name in estimator_html_repr(make_pipeline(LagWindower(2), model))
    model.set_params(epochs=2).fit(X, (Y > 0).astype(int))
    assert name in model._repr_html_()
    model.model_.save(tmp_path / "network.keras")
    loaded = keras.saving.load_model(tmp_path / "network.keras")
    inputs = RNG.normal(size=(5, *model.model_.input_shape[1:]))
    assert_array_equal(loaded(inputs), model.model_(inputs))
