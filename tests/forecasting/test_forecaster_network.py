"""Forecaster's ready-made network. Few shapes are used, since each costs a compilation."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhouse import Forecaster, LagWindower, forecast, save
from skhouse.forecasting._theta import theta
from skhouse.models import run_network
from skhouse.neural import to_keras

WITHOUT_TENSORFLOW = """
import sys
sys.modules["tensorflow"] = sys.modules["keras"] = None
import pandas as pd, skhouse
history, plan = pd.read_pickle("tables")
skhouse.forecast(skhouse.load("model"), history, future=plan, level=0.8).to_pickle("found")
"""


def sales(rates):
    """Counts for 140 days that double under a promotion, and their true mean."""
    random = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=140)
    X = pd.MultiIndex.from_product([days, range(len(rates))], names=["day", "shop"]).to_frame(False)
    X["promo"] = random.random(len(X)) < 0.15
    mean = np.tile(rates, 140) * np.where(X["day"].dt.day_of_week < 5, 1, 0.5) * (1 + X["promo"])
    return X.assign(sales=random.poisson(mean)), mean


def fit_and_forecast(rates):
    X, mean = sales(rates)
    cut = -7 * len(rates)
    windower = LagWindower(28, time="day", group="shop", known="promo")
    model = Forecaster(windower, steps=7, random_state=0).fit(X[:cut], X["sales"][:cut])
    tables = X[:cut], X[cut:].drop(columns="sales")
    found = forecast(model, tables[0], future=tables[1], level=0.8)
    truth = X.assign(mean=mean)[cut:].set_index(["shop", "day"])
    return model, tables, found.join(truth)


@pytest.fixture(scope="module")
def busy():
    return fit_and_forecast(np.geomspace(50, 5000, 40))


def test_learns_the_week_and_a_promotion_for_series_of_any_size(busy):
    errors = (busy[2]["predicted"] / busy[2]["mean"] - 1).abs()
    assert errors.mean() < 0.06
    assert errors[busy[2]["promo"]].mean() < 0.08


def test_theta_is_left_out_where_it_cannot_see_the_cause(busy):
    assert busy[0].theta_share_ <= 0.1


def test_theta_steadies_a_network_that_has_little_to_learn_from():
    walk = 100 + np.random.default_rng(0).normal(size=40).cumsum()
    X = pd.DataFrame({"y": walk})
    model = Forecaster(LagWindower(12), steps=4, random_state=0).fit(X, X["y"])
    share, mixed = model.theta_share_, forecast(model, X)["predicted"]
    model.theta_share_ = 0
    alone = forecast(model, X)["predicted"]
    assert share == 0.35
    assert_allclose(mixed, 0.65 * alone + 0.35 * theta(walk[None, -12:], 1, 4)[0])


def test_bands_hold_their_level(busy):
    found = busy[2]
    assert 0.72 < found["sales"].between(found["lower"], found["upper"]).mean() < 0.88


def test_fewer_steps_are_a_slice(busy):
    model, (history, plan), found = busy
    start = forecast(model, history, steps=2, future=plan[:80])
    assert_allclose(start["predicted"], found["predicted"].groupby("shop").head(2))


def test_sparse_demand_adds_up():
    found = fit_and_forecast(np.geomspace(0.03, 0.4, 100))[2]
    assert found["predicted"].sum() == pytest.approx(found["mean"].sum(), rel=0.1)
    assert found["lower"].min() == 0


def test_numpy_and_keras_agree(busy):
    network = busy[0].network_
    inputs = np.random.default_rng(0).normal(size=(5, network["width"])).astype(np.float32)
    assert_allclose(run_network(network, inputs), to_keras(network)(inputs), atol=1e-5)


def test_a_saved_file_forecasts_without_tensorflow(busy, tmp_path):
    model, tables, found = busy
    save(model, tmp_path / "model")
    pd.to_pickle(tables, tmp_path / "tables")
    subprocess.run([sys.executable, "-c", WITHOUT_TENSORFLOW], cwd=tmp_path, check=True)
    assert_allclose(pd.read_pickle(tmp_path / "found"), found[["predicted", "lower", "upper"]])
