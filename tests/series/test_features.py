"""Chosen lags, rolling statistics, static and text columns, and what stands in gaps."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from skhouse import LagWindower, backtest, forecast
from tests.forecasting.series import ridge
from tests.series.test_leaks import shops

NAN = np.nan


def daily(values):
    return pd.DataFrame({"load": values}, index=pd.date_range("2024", periods=len(values)))


def test_chosen_lags():
    X = shops().assign(promo=np.arange(120))
    out = LagWindower(lags=[7, 1, 30], group="shop", known="promo").fit_transform(X)
    assert " ".join(out.columns[-3:]) == "load_lag1 promo_lag1 promo_lag0"
    assert len(out.columns) == 7
    for name in out:
        column, lag = name.split("_lag")
        assert_array_equal(out[name], X.groupby("shop")[column].shift(int(lag)))


@pytest.mark.parametrize("name", ["mean", "sum", "std", "median", "min", "max"])
@pytest.mark.parametrize("arguments", [{"n_lags": 2, "horizon": 3}, {"lags": [3, 5]}])
def test_rolling_statistics_end_at_the_newest_lag(name, arguments):
    X = shops().assign(load=lambda X: X["load"].mask(X.index % 9 == 0))
    windower = LagWindower(group="shop", rolling={name: [2, 10]}, **arguments)
    early = X["time"] < "2024-01-30"
    for out in (windower.fit_transform(X), windower.fit(X[early]).transform(X[~early])):
        for size in (2, 10):
            past = X.groupby("shop")["load"].shift(3).groupby(X["shop"])
            expected = past.rolling(size, min_periods=1).agg(name).droplevel(0)
            assert_allclose(out[f"load_rolling_{name}{size}"], expected[out.index], atol=1e-9)


@pytest.mark.parametrize("fill", [False, True])
def test_a_large_table_gets_the_rolling_statistics_of_its_parts(fill):
    X = shops(700).assign(load=lambda X: X["load"].mask(X.index % 100 > 90))
    rolling = {name: [3, 50] for name in ("mean", "sum", "std", "median", "min", "max")}
    windower = LagWindower(4, group="shop", rolling=rolling, fill=fill).fit(X, X["load"])
    parts = [windower.transform(rows) for _, rows in X.groupby("shop")]
    assert_allclose(windower.transform(X), pd.concat(parts), atol=1e-5)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_static_and_text_columns_are_used_in_forecasts(convert):
    random = np.random.default_rng(0)
    X = shops(100).assign(sky=pd.Categorical(random.choice(["sun", "rain"], 300)))
    X["region"], X["size"] = np.where(X["shop"] == "a", "north", "south"), 1 + (X["shop"] == "c")
    X["load"] = 5.0 * (X["sky"] == "sun") + 10 * (X["region"] == "north") + 3 * X["size"]
    past, coming = X[X["time"] < "2024-04-07"], X[X["time"] >= "2024-04-07"]
    model = ridge(1, group="shop", known="sky", static="size").set_params(ridge__alpha=1e-6)
    model.fit(convert(past), past["load"])
    assert set(model[0].get_feature_names_out()) == {
        *("load_lag1", "sky_sun_lag0", "sky_rain_lag0", "size", "region_north", "region_south")
    }
    result = forecast(model, convert(past), 3, future=convert(coming[["shop", "time", "sky"]]))
    assert_allclose(result["predicted"], coming["load"], atol=1e-3)


def test_a_static_value_may_be_missing_in_some_rows_or_series():
    X = shops().assign(region=["north", None] * 20 + ["south"] * 40 + [None] * 40)
    out = LagWindower(1, group="shop").fit_transform(X)
    assert_array_equal(
        out[["region_north", "region_south", "region_missing"]], np.eye(3).repeat(40, 0)
    )


@pytest.mark.parametrize("argument", ["static", "known"])
def test_the_group_can_be_a_feature(argument):
    X = shops().assign(shop=np.repeat([7, 8, 9], 40))
    windower = LagWindower(1, group="shop", **{argument: "shop"}).fit(X)
    assert_array_equal(windower.transform(X).iloc[:, 1:], pd.get_dummies(X["shop"]))
    new = X[:40].assign(shop=1, time=X["time"] + pd.Timedelta(days=50))
    assert (windower.transform(new).iloc[:, 1:] == 0).all(axis=None)


@pytest.mark.parametrize(
    ("freq", "n_rows", "steps", "expected"),
    [
        ("h", 2000, 0, 168),
        ("D", 700, 28, 112),
        ("D", 700, 0, 28),
        ("MS", 200, 6, 36),
        ("YS", 12, 0, 6),
    ],
)
def test_automatic_lags(freq, n_rows, steps, expected):
    X = daily(np.ones(n_rows)).set_axis(pd.date_range("2000", periods=n_rows, freq=freq))
    assert LagWindower("auto").fit_panel(X, steps=steps).layout.n_lags == expected


def test_a_series_that_returns_goes_on_from_its_own_last_value():
    X = shops(120).query("shop != 'c'")
    X["load"] = np.where(X["shop"] == "a", 20, 500) + np.sin(X.index**2)
    X = X.drop(range(85, 115))
    model = ridge(7, group="shop", fill=False)
    train, test = X[X["time"] < "2024-04-20"], X[X["time"] >= "2024-04-20"]
    assert_allclose(model.fit(train, train["load"]).predict(test), test["load"], atol=10)
    result = forecast(model, X[X["time"] <= X["time"][115]], 3)
    assert_allclose(result.loc["a", "predicted"], 20, atol=12)


def test_only_a_gap_as_long_as_the_window_is_bridged():
    X = daily([1, NAN, NAN, 2, NAN, NAN, NAN, 3, 4, 5, 6, 7.0])
    out = LagWindower(3).fit_transform(X, X["load"])[:9]
    assert_array_equal(
        out[3:], [[1, NAN, NAN], [NAN, NAN, 2], [NAN, 2, NAN], [2, NAN, NAN], [2, 2, 2], [2, 2, 3]]
    )


def test_fill_suits_a_trend_and_prices_with_holidays():
    model = make_pipeline(LagWindower(fill=True), Ridge())
    X = daily(100 + 2.0 * np.arange(134))
    result = forecast(model.fit(X[:120], X["load"][:120]), X[:120], 14)
    assert np.abs(result["predicted"] - X["load"]).mean() < 0.5
    prices = daily(100 + np.random.default_rng(0).normal(0.3, 1, 900).cumsum())
    prices = prices[(prices.index.day_of_week < 5) & (np.arange(900) % 23 > 0)]
    errors = backtest(model, prices, prices["load"])
    mae = errors[["predicted", "persistence"]].sub(errors["actual"], axis=0).abs().mean()
    assert mae["predicted"] < 1.05 * mae["persistence"]


def sales():
    random = np.random.default_rng(0)
    return daily(random.integers(5, 15, 600) * (random.random(600) > 0.3))


def test_counts_with_absent_rows_must_say_what_those_mean():
    X = sales().query("load > 0")
    with pytest.raises(ValueError, match=r"What does a gap mean\? 'load'.*gaps='zero'"):
        LagWindower().fit(X, X["load"])
    assert LagWindower(gaps="missing").fit_transform(X, X["load"])[30:].isna().any(axis=None)
    assert LagWindower().fit(X / 7, X["load"] / 7).target_ == "load"


def test_absent_rows_as_zeros():
    whole = sales().query("load.cumsum() > 0")
    X, model = whole.query("load > 0"), ridge(7, gaps="zero")
    assert_array_equal(
        LagWindower(7, gaps="zero").fit_transform(X),
        LagWindower(7).fit_transform(whole).loc[X.index],
    )
    result = forecast(model.fit(X, X["load"]), X, 28)
    assert_allclose(result["predicted"].mean(), whole["load"].mean(), rtol=0.03)
    errors = backtest(model, X, X["load"], steps=7)
    assert_array_equal(errors["actual"], whole["load"][errors.index])
    assert (errors["actual"] == 0).mean() > 0.25


def test_known_columns_do_not_give_added_rows_away():
    X = shops().assign(
        load=1, holiday=lambda X: X["time"].dt.day % 3, price=lambda X: X.index // 40
    )
    arguments = {"group": "shop", "known": ["holiday", "price"], "gaps": "zero"}
    panels = [
        LagWindower(2, **arguments).fit_panel(t, t["load"], 2) for t in (X, X.drop([5, 6, 39]))
    ]
    whole, sparse = (panel.windows(panel.origins()) for panel in panels)
    assert_array_equal(sparse.ahead, whole.ahead)
    assert np.flatnonzero(sparse.past[:, -1, 0] == 0).tolist() == [5, 6, 39]


def test_the_windows_of_a_direct_model():
    X = shops().assign(promo=np.arange(120.0))
    panel = LagWindower(3, group="shop", known="promo").fit_panel(X, X["load"], steps=9)
    windows, by_shop = panel.windows(panel.origins()), X.groupby("shop")
    following = list(range(-1, -10, -1))
    assert_array_equal(windows.past.reshape(120, -1), by_shop[["load", "promo"]].shift([2, 1, 0]))
    assert_array_equal(windows.target, by_shop["load"].shift(following))
    assert_array_equal(windows.ahead[:, :, 0], by_shop["promo"].shift(following))
    assert_array_equal(panel.seasonal_naive(panel.ends())[0], np.resize(X["load"][33:40], 9))
    origins, which, step = panel.cover()
    assert_array_equal(panel.windows(origins).target[which, step - 1], X["load"])


@pytest.mark.parametrize("gaps", [None, "zero"])
def test_the_compact_form_of_large_tables_changes_nothing(monkeypatch, gaps):
    X, model = shops().drop([5, 6, 50]), ridge(group="shop", calendar=True, gaps=gaps)
    expected = backtest(model, X, X["load"], steps=3)
    monkeypatch.setattr("skhouse.series._rows._MANY_ROWS", 1)
    assert backtest(model, X, X["load"], steps=3).equals(expected)
