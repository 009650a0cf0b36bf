import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhouse import backtest, forecast
from tests.forecasting.series import autoregressive, panel, ridge


def test_the_band_is_the_conformal_rank_of_each_step_and_series():
    X = panel()
    model = ridge(group="shop")
    errors = backtest(model, X, X["load"], steps=4)
    band = forecast(model.fit(X, X["load"]), X, 3, calibration=errors, level=0.8)
    band["step"] = band.groupby("shop").cumcount() + 1
    for (shop, _), row in band.iterrows():
        own = errors.loc[shop].query(f"step == {row['step']}")
        sizes = np.sort(np.abs(own["actual"] - own["predicted"]))
        width = sizes[-(-(len(sizes) + 1) * 4 // 5) - 1]
        assert_allclose(row[["lower", "upper"]], row["predicted"] + np.array([-width, width]))


def test_an_array_panel_gets_the_band_of_its_frame():
    def band(X, y, **labels):
        model = ridge(**labels)
        errors = backtest(model, X, y, steps=2)
        return forecast(model.fit(X, y), X, 2, calibration=errors)

    X = panel()
    assert_allclose(
        band(X.to_numpy(), X["load"], time=0, group=2), band(X, X["load"], group="shop")
    )


@pytest.mark.parametrize("memory", [0.8, 1.0], ids=["autoregressive", "random walk"])
def test_coverage_at_the_first_and_the_last_step(memory):
    series = [autoregressive(612, memory, seed).assign(shop=seed) for seed in range(500)]
    X = pd.concat(series).sort_index(kind="stable")
    history, future = X[: -12 * 500], X[-12 * 500 :]
    model = ridge(2, group="shop")
    errors = backtest(model, history, history["load"], cv=3, steps=12)
    band = forecast(model.fit(history, history["load"]), history, 12, calibration=errors)
    actual = future.reset_index().set_index(["shop", "time"])["load"][band.index]
    coverage = actual.between(band["lower"], band["upper"]).groupby("time").mean()
    assert coverage.iloc[[0, -1]].between(0.85, 0.95).all()
