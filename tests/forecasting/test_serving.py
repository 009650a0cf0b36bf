"""Which series get a forecast, and that a backtest scores just those."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import QuantileRegressor
from sklearn.pipeline import make_pipeline

from skhouse import Forecaster, LagWindower, backtest, forecast
from tests.forecasting.series import autoregressive, ridge
from tests.series.test_calendars import INFERRED
from tests.series.test_features import daily
from tests.series.test_leaks import shops

CALENDARS = [
    *(times[:200] for times in INFERRED.values()),
    *(
        pd.date_range("2024-03-25", periods=90, freq=f, tz="Europe/Berlin")
        for f in ("h", "B", "ME")
    ),
    pd.Index(range(0, 450, 5)),
]
ARGUMENTS = st.fixed_dictionaries(
    {"n_lags": st.integers(1, 6), "fill": st.booleans(), "gaps": st.sampled_from([None, "zero"])},
    optional={
        "horizon": st.just(2),
        "known": st.just("sky"),
        "rolling": st.just({"mean": 8}),
        "lags": st.just([2, 5]),
    },
)


@pytest.mark.parametrize("direct", [False, True], ids=["pipeline", "Forecaster"])
@given(st.sampled_from(CALENDARS), ARGUMENTS, st.sampled_from([None, 2]), st.integers(0, 1000))
@settings(max_examples=15)
def test_a_backtests_row_is_the_forecast_from_its_origin(direct, times, arguments, stride, seed):
    random = np.random.default_rng(seed)
    whole = pd.DataFrame(
        {"shop": np.repeat(["a", "b", "new"], len(times)), "time": np.tile(times, 3)}
    )
    whole["sky"], whole["load"] = (
        np.tile(random.normal(size=len(times)), 3),
        random.normal(size=len(whole)),
    )
    n, place = len(times), np.tile(np.arange(len(times)), 3)
    away = (whole["shop"] == "b") & (abs(place - (n - 22)) < 5)
    X = whole[
        (random.random(len(whole)) > 0.05) & ~away & ((whole["shop"] != "new") | (place > n - 15))
    ]
    if arguments["gaps"] and "known" in arguments:  # Added rows take known values from others.
        X = whole[whole.index.isin(X.index) | (whole["shop"] == "a")]
    model = ridge(columns="load", group="shop", time="time", **arguments)
    model = Forecaster(model[0], model[-1], steps=4, random_state=0) if direct else model
    train = X[X["time"] < times[-24]]
    n_train = train["time"].nunique()
    cv = [(range(n_train), range(n_train, X["time"].nunique()))]
    errors = backtest(model, X, X["load"], cv=cv, steps=4, stride=stride)
    model.fit(train, train["load"])
    assert len(errors) > 20
    by_origin = list(errors.groupby(["shop", "origin"]))
    for (shop, origin), rows in by_origin[:: len(by_origin) // 5]:
        history = X[X["time"] <= origin]
        if origin not in history["time"].array:
            continue  # With gaps="zero", no table ends at a time that all series lack.
        with warnings.catch_warnings(action="ignore"):  # About the other series.
            result = forecast(model, history, rows["step"].max(), future=whole)
        assert_allclose(result["predicted"][rows.index], rows["predicted"], rtol=1e-9)
        assert result.loc[shop].index[rows["step"] - 1].equals(rows.loc[shop].index)


def test_history_must_join_the_training_rows_or_fill_the_window():
    X = daily(np.resize(np.arange(10.0, 80, 10), 80))
    model = ridge(7).fit(X[:70], X["load"][:70])
    with pytest.raises(ValueError, match="too short: it covers 1"):
        forecast(model, X[73:74], 1)
    assert_allclose(forecast(model, X[70:74], 1)["predicted"], 50, atol=1)


def test_series_that_cannot_be_served_get_nan_and_one_warning():
    X = shops(200).assign(promo=0.5)
    young, closed = X[197:200].assign(shop="young"), X[:20].assign(shop="closed")
    X = pd.concat([X, young, closed])
    model = ridge(7, group="shop", known="promo", fill=False)
    errors = backtest(model, X, X["load"], steps=3)
    assert set(errors.index.get_level_values("shop")) == {"a", "b", "c"}
    future = pd.DataFrame({"time": pd.date_range("2024-07-19", periods=3), "promo": 0.5})
    history = X.assign(load=X["load"].mask((X["shop"] == "b") & (X["time"] > "2024-07-15")))
    with pytest.warns(
        UserWarning, match="(?s)'b'.*end with a value.*'young'.*too short.*'closed'"
    ) as seen:
        result = forecast(model.fit(X, X["load"]), history, 3, future=future, calibration=errors)
    assert len(seen) == 1
    assert result.loc[["b", "young", "closed"]].isna().all(axis=None)
    expected = forecast(model, X[:600], 3, future=future, calibration=errors)
    assert result.loc[["a", "c"]].equals(expected.loc[["a", "c"]])


def test_a_regressor_that_takes_nan_serves_a_young_series():
    X = pd.concat([shops(), shops()[37:40].assign(shop="young")])
    model = make_pipeline(LagWindower(7, group="shop"), HistGradientBoostingRegressor(max_iter=2))
    assert forecast(model.fit(X, X["load"]), X, 2).notna().all(axis=None)


@pytest.mark.parametrize("steps", [None, 5])
def test_a_series_launched_in_a_test_fold_is_scored_once_it_fills_a_window(steps):
    X = shops(90).query("shop != 'c' or time >= '2024-03-10'")
    errors = backtest(ridge(7, group="shop", fill=False), X, X["load"], cv=2, steps=steps)
    assert errors.loc["c", "origin"].min() >= pd.Timestamp("2024-03-16")


@pytest.mark.parametrize("gaps", [None, "zero"])
def test_a_stray_late_time_is_named(gaps):
    X = autoregressive(5000, freq="s")
    X = pd.concat([X, X[:1].set_axis(pd.DatetimeIndex(["2200-01-01"]))])
    with pytest.raises(ValueError, match="2200-01-01"):
        forecast(ridge(gaps=gaps).fit(X, X["load"]), X, 3)


@pytest.mark.parametrize(
    "regressor",
    [
        HistGradientBoostingRegressor(loss="quantile", quantile=0.9, max_iter=2),
        GradientBoostingRegressor(loss="quantile", n_estimators=2),
        QuantileRegressor(quantile=0.9),
    ],
)
def test_a_quantile_is_not_fed_back(regressor):
    X = autoregressive(50)
    model = ridge(horizon=2).set_params(ridge=regressor).fit(X, X["load"])
    assert len(forecast(model, X, 2)) == 2
    with pytest.raises(ValueError, match=r"0\.9 quantile.*Forecaster"):
        forecast(model, X, 3)


def test_two_targets():
    X = autoregressive().assign(heat=np.sin(np.arange(200)))
    with pytest.raises(ValueError, match="fitted on 2 targets"):
        forecast(ridge().fit(X, X), X, 1)


def test_a_row_in_a_closed_slot_is_no_origin():
    X = pd.DataFrame({"time": INFERRED["shop"], "shop": "a", "load": np.sin(np.arange(504))})
    stray = X[494:495].assign(time=X["time"][494] + pd.Timedelta(hours=1))
    model, both = ridge(group="shop"), pd.concat([X, stray])
    errors = backtest(model, both, both["load"], steps=1)
    assert errors["origin"][-20:].tolist() == X["time"][-21:-1].tolist()
    with pytest.warns(UserWarning, match="'new'.*on the grid.*18:00"):
        result = forecast(model.fit(X, X["load"]), pd.concat([X, stray.assign(shop="new")]), 1)
    assert result["predicted"].isna().tolist() == [False, True]
