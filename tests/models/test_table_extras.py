"""Log-link losses, intervals and importances."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_tweedie_deviance
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhouse import ANNClassifier, ANNRegressor, TargetMinMaxScaler, predict_interval
from skhouse.models._losses import row_losses

QUICK = {"hidden_units": 16, "n_members": 4, "epochs": 10, "random_state": 0}
RNG = np.random.default_rng(0)
X = pd.DataFrame(
    RNG.random((9000, 3)), columns=["size", "risk", "noise"], index=np.arange(9000) * 2
)
Y = 100 + 30 * X["size"] + 10 ** X["risk"] * RNG.normal(size=9000)
TRAIN, TEST = X[:3000], X[3000:]


@pytest.mark.parametrize("power", [1, 1.3, 2])
def test_the_deviance_is_that_of_scikit_learn(power):
    y, means = np.array([[0.0 if power < 2 else 0.1], [1], [7]]), np.array([[0.5], [2], [6]])
    found = row_losses(np, y, np.log(means), "deviance", power=power).mean()
    assert found == pytest.approx(mean_tweedie_deviance(y, means, power=power))


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
def test_a_log_link_gives_positive_predictions_with_the_weighted_mean_of_y(loss):
    rng = np.random.default_rng(0)
    rate, exposure = np.exp(4 * TRAIN["size"] - 2), rng.uniform(0.1, 2, 3000)
    y = rng.gamma(2, rate / 2) if loss == "gamma" else rng.poisson(rate * exposure) / exposure
    model = ANNRegressor(**QUICK, loss=loss).fit(TRAIN, y, sample_weight=exposure)
    predicted = model.predict(TRAIN)
    assert np.average(predicted, weights=exposure) == pytest.approx(np.average(y, weights=exposure))
    assert np.abs(np.log(predicted / rate)).mean() < 0.12
    assert (model.predict(TRAIN - 1e6) > 0).all()
    assert predict_interval(model, TEST)["lower"].min() >= 0


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"loss": "poisson"}, [1, -1, 2], "must be non-negative"),
        ({"loss": "tweedie"}, [0, 0, 0], "not all 0"),
        ({"loss": "gamma"}, [1, 0, 2], "must be positive"),
        ({"loss": "tweedie", "power": 3}, [1, 1, 2], "power must be"),
    ],
)
def test_a_target_outside_the_range_of_the_loss_is_refused(options, y, message):
    with pytest.raises(ValueError, match=message):
        ANNRegressor(**options).fit(X[:3], y)


@pytest.fixture(scope="module")
def model():
    pipeline = make_pipeline(StandardScaler(), ANNRegressor(**QUICK))
    scaled = TransformedTargetRegressor(pipeline, transformer=TargetMinMaxScaler(log=True))
    return scaled.fit(TRAIN, Y[:3000])


def test_intervals_hold_their_level_in_each_third_as_the_noise_grows_tenfold(model):
    bands = predict_interval(model, TEST)
    assert_array_equal(bands["predicted"], model.predict(TEST))
    holds = Y[3000:].between(bands["lower"], bands["upper"])
    assert holds.groupby(pd.qcut(TEST["risk"], 3, labels=False)).mean().between(0.85, 0.95).all()


def test_several_levels_never_cross_and_each_kind_of_frame_comes_back(model):
    bands = predict_interval(model, TEST, level=[0.05, 0.8, 0.99])
    order = ["lower_99", "lower_80", "lower_5", "predicted", "upper_5", "upper_80", "upper_99"]
    assert (np.diff(bands[order], axis=1) >= 0).all()
    found = predict_interval(FrozenEstimator(model), pl.from_pandas(TEST), level=0.8)
    assert found.columns == ["predicted", "lower", "upper"]
    assert_allclose(found["upper"], bands["upper_80"])


def test_an_interval_that_cannot_be_calibrated_is_refused(model):
    with pytest.raises(ValueError, match=r"needs a fit on one target with [0-9]+ rows held out"):
        predict_interval(model, TEST, level=0.9995)
    with pytest.raises(ValueError, match="between 0 and 1"):
        predict_interval(model, TEST, level=90)
    with pytest.raises(ValueError, match="ends in Ridge"):
        predict_interval(Ridge().fit(X, Y), X)


def test_importances_go_by_the_columns_of_x_and_serve_the_selectors():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(3000) % 400, "D")
    table = TRAIN.assign(day=days, town=RNG.choice(list("abcdefghijkl"), 3000))
    y = table["size"] + (table["town"] < "d") + (days.day_of_week > 4)
    importances = ANNRegressor(**QUICK).fit(table, y).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert_array_equal(importances > 0.02, [True, False, False, True, True])
    for selector in (SelectFromModel, lambda model: RFE(model, n_features_to_select=1, step=2)):
        fitted = selector(ANNClassifier(**QUICK)).fit(TRAIN, TRAIN["risk"] > 0.5)
        assert fitted.get_feature_names_out().tolist() == ["risk"]
