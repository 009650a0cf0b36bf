"""`forecast` and `backtest` around a model that predicts all its steps at once."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, clone

from skhouse import LagWindower, backtest, forecast
from tests.series.test_leaks import shops


class LastValuePlusKnown(BaseEstimator):
    def __init__(self, windower, steps):
        self.windower, self.steps = windower, steps

    def fit(self, X, y):
        self.windower_ = clone(self.windower)
        self.windower_.fit_panel(X, y, self.steps)
        return self

    def predict_windows(self, windows, levels=()):
        assert np.isnan(windows.target).all()
        predicted = windows.past[:, -1, :1] + windows.ahead[:, :, 0]
        widths = np.reshape(levels, (-1, 1, 1))
        return predicted, predicted - widths, predicted + widths


X = shops().assign(promo=lambda X: X["time"].dt.day * 100.0, other=1.0)
MODEL = LastValuePlusKnown(LagWindower(7, group="shop", known="promo"), steps=4)


def test_fewer_steps_need_less_future_and_one_value_is_enough():
    history = pd.concat([X, X[-1:].assign(shop="new")])
    future = pd.DataFrame({"time": pd.date_range("2024-02-10", periods=2), "promo": [1, 2]})
    model = clone(MODEL).fit(X, X["load"])
    result = forecast(model, history, 2, future=future, level=[0.5, 0.8])
    expected = np.add.outer(history.groupby("shop")["load"].last().to_numpy(), [1, 2]).ravel()
    assert_allclose(result, np.add.outer(expected, [0, -0.5, 0.5, -0.8, 0.8]))
    with pytest.raises(ValueError, match="at most 4 steps"):
        forecast(model, history, 5, future=future)


def test_a_backtest_has_all_its_steps_and_its_band():
    result = backtest(MODEL, X, X["load"], cv=2, level=0.8)
    assert result["step"].max() == 4
    promo = result.index.get_level_values("time").day * 100
    assert_allclose(result["predicted"], result["persistence"] + promo)
    assert_allclose(result["upper"] - result["lower"], 1.6)
