import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.metrics import r2_score
from sklearn.model_selection import TimeSeriesSplit

from skhouse import backtest, forecast
from tests.forecasting.series import autoregressive, panel, ridge, with_weather


@pytest.mark.parametrize(
    ("horizon", "kind"), [(1, "one-step backtest"), (3, "one-step backtest at horizon 3")]
)
def test_one_step_equals_a_loop_over_folds(horizon, kind):
    X = with_weather()
    result = backtest(ridge(horizon=horizon), X, X["load"], cv=3)
    assert " ".join(result) == "actual predicted persistence fold step origin seasonal_naive"
    assert result.attrs["kind"] == kind
    assert kind in repr(result)
    for fold, (train, test) in enumerate(TimeSeriesSplit(3).split(X)):
        model = ridge(horizon=horizon).fit(X.iloc[train], X["load"].iloc[train])
        found = result[result["fold"] == fold]
        assert found.index.equals(X.index[test])
        assert_allclose(found["predicted"], model.predict(X.iloc[test]))
        assert_array_equal(found["actual"], X["load"].iloc[test])
        assert_array_equal(found["persistence"], X["load"].shift(horizon).iloc[test])
    assert (result["step"] == horizon).all()


@pytest.mark.parametrize("stride", [None, 1, 3, 7])
def test_multi_step_equals_forecasts_from_each_origin(stride):
    X = with_weather(100).drop(columns="heat")
    model = ridge(known="holiday", calendar=True)
    result = backtest(model, X, X["load"], cv=[(range(78), range(82, 100))], steps=5, stride=stride)
    model.fit(X[:78], X["load"][:78])
    expected = []
    for start in range(82, 100, stride or 5):
        made = forecast(model, X[:start], min(5, 100 - start), future=X[start:])
        expected.append(made.assign(persistence=X["load"].iloc[start - 1]))
        expected[-1]["step"] = np.arange(len(made)) + 1
    expected = pd.concat(expected).sort_values(["time", "step"])
    assert result.attrs["kind"] == "multi-step backtest"
    assert result.index.equals(expected.index)
    assert_allclose(result[expected.columns], expected)


@pytest.mark.parametrize("steps", [None, 4])
def test_a_row_without_y_is_like_a_gap(steps):
    X = autoregressive()
    X.iloc[[20, 21, 119, 120, 150, 151, 152, 153, 154, 155, 156, 157, 158, 170]] = np.nan
    gaps = X.dropna()
    result = backtest(ridge(), X, X["load"], steps=steps)
    assert result[["actual", "predicted"]].notna().all(axis=None)
    assert_frame_equal(result, backtest(ridge(), gaps, gaps["load"], steps=steps))


def test_a_panel_is_sorted_and_split_between_times():
    X = panel()
    shuffled = X.sample(frac=1, random_state=0)
    result = backtest(ridge(group="shop"), shuffled, shuffled["load"], steps=3, n_jobs=1)
    assert (result.groupby("time")["fold"].nunique() == 1).all()
    assert_array_equal(result["actual"], X.set_index(["shop", "time"])["load"][result.index])
    assert_frame_equal(result, backtest(ridge(group="shop"), X, X["load"], steps=3))


def test_folds_run_in_parallel():
    X = autoregressive()
    assert_frame_equal(
        backtest(ridge(), X, X["load"], steps=3, n_jobs=2), backtest(ridge(), X, X["load"], steps=3)
    )


def test_one_step_needs_no_target_column():
    X = with_weather()
    result = backtest(ridge(), X[["heat"]], X["load"])
    assert_array_equal(result["persistence"], X["load"].shift()[result.index])


@given(st.integers(120, 199), st.sampled_from([None, 1, 6]))
@settings(max_examples=15)
def test_a_value_changes_no_prediction_up_to_its_own_time(row, steps):
    X = autoregressive()
    changed = X.copy()
    changed.iloc[row:] += 100
    before, after = (backtest(ridge(), t, t["load"], cv=2, steps=steps) for t in (X, changed))
    origins = before.index - pd.to_timedelta(before["step"].to_numpy(), unit="h")
    earlier = origins < X.index[row]
    assert_array_equal(before["predicted"][earlier], after["predicted"][earlier])


@given(
    st.fixed_dictionaries(
        {
            "n_lags": st.integers(1, 12),
            "horizon": st.integers(1, 5),
            "calendar": st.booleans(),
            "known": st.sampled_from([None, "other"]),
            "group": st.sampled_from([None, "shop"]),
        }
    ),
    st.sampled_from([None, 1, 7]),
    st.integers(0, 1000),
)
def test_white_noise_shows_no_skill(arguments, steps, seed):
    shops = ["a", "b"] if arguments["group"] else ["a"]
    X = pd.concat([autoregressive(600).assign(shop=shop) for shop in shops])
    random = np.random.default_rng(seed)
    X["load"], X["other"] = random.normal(size=(2, len(X)))
    X = X[random.random(len(X)) > 0.05]
    result = backtest(ridge(columns="load", **arguments), X, X["load"], cv=2, steps=steps)
    assert r2_score(result["actual"], result["predicted"]) < 0.03


def test_chosen_origins_each_get_a_fit_and_their_naive_forecasts():
    X = autoregressive(tz="Europe/Berlin")
    result = backtest(ridge(), X, X["load"], steps=30, origins=["2024-03-27 23:00", "2024-03-26"])
    assert result["origin"].dt.hour.tolist() == [0] * 30 + [23] * 30
    for origin, rows in result.groupby("origin"):
        past = X[:origin]
        expected = forecast(ridge().fit(past, past["load"]), past, 30)
        assert_frame_equal(rows[["predicted"]], expected, check_names=False)
        assert_array_equal(rows["seasonal_naive"], np.resize(past["load"][-24:], 30))


def test_fit_parameters_follow_their_rows():
    X, weights = autoregressive(), np.arange(200.0) ** 4
    cv, params = [(range(150), range(150, 200))], {"ridge__sample_weight": weights[::-1]}
    result = backtest(ridge(), X[::-1], X["load"][::-1], cv=cv, params=params)
    model = ridge().fit(X[:150], X["load"][:150], ridge__sample_weight=weights[:150])
    assert_allclose(result["predicted"], model.predict(X[150:]))


def test_origins_a_day_apart_fall_where_the_data_ends():
    X = autoregressive(24 * 17)
    result = backtest(ridge(), X, X["load"], steps=24)
    assert result.index.equals(X.index[-len(result) :])
    assert len(result) == len(backtest(ridge(), X, X["load"]))
    assert (result["origin"].drop_duplicates()[1:].dt.hour == 23).all()


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_a_group_may_be_called_origin(convert):
    X, model = convert(panel().rename(columns={"shop": "origin"})), ridge(group="origin")
    errors = backtest(model, X, X["load"], steps=2)
    assert "origin_time" in errors.columns
    assert len(forecast(model.fit(X, X["load"]), X, 2, calibration=errors)) == 6


def test_a_panel_in_row_order_may_come_series_by_series():
    X = panel().drop(columns="time")
    by_shop = X.sort_values("shop", kind="stable", ignore_index=True)
    found, expected = (backtest(ridge(group="shop"), t, t["load"], steps=2) for t in (by_shop, X))
    assert_frame_equal(found, expected)
