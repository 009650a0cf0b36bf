"""Forecaster around other regressors, which is quick, and its refusals."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import ExtraTreeRegressor

from skhouse import Forecaster, LagWindower, backtest, forecast, load, save

DAYS = pd.date_range("2024-01-01", periods=210)
WEEK = np.resize([0, 1, 2, 1, 0, -2, -2], len(DAYS))


def shops(levels=(5, 20_000, 50_000), noise=0.05):
    random = np.random.default_rng(0)
    shape = 1 + 0.2 * WEEK[:, None] + noise * random.normal(size=(len(DAYS), len(levels)))
    wide = pd.DataFrame(shape * levels, DAYS.rename("day"), [f"s{i}" for i in range(len(levels))])
    return wide.rename_axis(columns="shop").stack().rename("sales").reset_index()


def ridge(n_lags=14, steps=7, **windower):
    return Forecaster(
        LagWindower(n_lags, time="day", group="shop", **windower), Ridge(), steps=steps
    )


def fitted(model, X):
    return model.fit(X, X["sales"])


def one(values):
    return pd.DataFrame({"day": DAYS[: len(values)], "shop": "a", "sales": values})


X = shops()
PAST, NEXT = X[:-42], X[-42:]


def test_each_series_is_forecast_on_its_own_scale():
    found = backtest(ridge(), X, X["sales"], cv=2)
    errors = found[["predicted", "seasonal_naive"]].sub(found["actual"], axis=0).abs()
    by_shop = errors.groupby("shop").mean()
    assert (by_shop["predicted"] < by_shop["seasonal_naive"]).all()


def test_a_history_in_another_unit_gives_the_forecast_in_that_unit():
    model = fitted(ridge(), X)
    in_cents = forecast(model, X.assign(sales=100 * X["sales"]), level=0.8)
    assert_allclose(in_cents, 100 * forecast(model, X, level=0.8), rtol=1e-5)


@pytest.mark.parametrize("values", [2.0 * np.arange(120), np.full(120, 7.0), np.zeros(120)])
def test_a_line_goes_on(values):
    history = one(values[:113])
    assert_allclose(
        forecast(fitted(ridge(), history), history)["predicted"], values[113:], atol=0.1
    )


def test_predict_gives_the_forecasts_from_origins_steps_apart():
    model = fitted(ridge(), PAST)
    weeks = [forecast(model, X[:end])["predicted"].unstack("shop") for end in (-42, -21)]
    assert_allclose(model.predict(NEXT), pd.concat(weeks).to_numpy().ravel())
    assert np.isfinite(model.predict(PAST)).all()


def test_score_is_skill_over_the_seasonal_naive_forecast():
    X = shops([50])
    model, y = fitted(ridge(), X[:-14]), X["sales"][-14:]
    errors = np.linalg.norm(model.predict(X[-14:]) - y), np.linalg.norm(X["sales"].diff(7)[-14:])
    assert model.score(X[-14:], y) == pytest.approx(1 - errors[0] / errors[1])


def test_every_series_counts_equally_in_the_score():
    scores = [
        fitted(ridge(), X[:-42]).score(X[-42:], X["sales"][-42:])
        for X in (shops((1, 1, 1)), shops((1, 1, 1e6)))
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_a_stock_search_finds_the_season_though_a_series_starts_late(scoring):
    ragged = X[(X["shop"] != "s0") | (X["day"] > DAYS[180])]
    options = {"cv": TimeSeriesSplit(2), "scoring": scoring, "error_score": "raise"}
    search = fitted(GridSearchCV(ridge(), {"windower__n_lags": [1, 14]}, **options), ragged)
    assert search.best_params_ == {"windower__n_lags": 14}
    assert len(forecast(search, ragged)) == 21


def test_a_step_uses_known_values_up_to_itself_so_fewer_steps_are_a_slice():
    promo = np.random.default_rng(1).random(len(X)) < 0.15
    data = X.assign(promo=np.where(promo, "on", "off"), sales=X["sales"] * (1 + promo))
    model, plan = fitted(ridge(28, known="promo"), data[:-21]), data[-21:].drop(columns="sales")
    week = forecast(model, data[:-21], future=plan, level=0.8)
    actual = data[-21:].set_index(["shop", "day"])["sales"]
    assert (week["predicted"] / actual - 1).abs().mean() < 0.15
    start = forecast(model, data[:-21], steps=2, future=plan[:6], level=0.8)
    assert_allclose(start, week.groupby("shop").head(2))


def test_lags_rolling_static_and_other_observed_columns_reach_the_regressor():
    data = X.assign(visits=np.cos(np.arange(len(X))), size=X["shop"].str[1].astype(int))
    model = fitted(ridge(lags=[1, 7], rolling={"mean": [7]}, static="size"), data)
    # Two lags and a mean of each observed column, the size, and the window's relative spread.
    assert model.regressors_[0].n_features_in_ == 8
    assert forecast(model, data)["predicted"].notna().all()


def test_a_series_with_one_value_gets_a_forecast_near_it():
    new = pd.concat([X, pd.DataFrame({"day": DAYS[-1:], "shop": "new", "sales": 300.0})])
    found = forecast(fitted(ridge(), new), new, level=0.8).loc["new"]
    assert_allclose(found["predicted"], 300, rtol=0.25)
    assert (found["lower"] < found["upper"]).all()


def test_bands_hold_their_level_on_series_that_grow():
    X = shops(np.geomspace(1, 1e4, 30))
    X["sales"] *= 1.015 ** (X["day"] - DAYS[0]).dt.days
    found = backtest(ridge(), X, X["sales"], cv=2, level=[0.5, 0.9])
    for level in (50, 90):
        holds = found["actual"].between(found[f"lower_{level}"], found[f"upper_{level}"])
        assert holds.mean() == pytest.approx(level / 100, abs=0.05)


def test_only_a_target_that_was_negative_gets_a_negative_bound():
    counts = np.random.default_rng(0).poisson(np.where(DAYS.day_of_week < 5, 60, 1))
    for history, is_negative in [(one(counts), False), (one(counts - 1), True)]:
        found = forecast(fitted(ridge(), history), history, level=0.99)
        assert (found["lower"].min() < 0) == is_negative


def test_rows_of_weight_zero_are_not_learned():
    is_spike = np.arange(205) % 10 == 9
    history = one(10 + 50.0 * is_spike)
    model = Forecaster(LagWindower(3, time="day", group="shop"), DummyRegressor(), steps=1)
    assert forecast(fitted(model, history), history)["predicted"].item() > 10.2
    model.fit(history, history["sales"], sample_weight=np.arange(205) % 10 == 5)
    assert forecast(model, history)["predicted"].item() == pytest.approx(10)


def test_gaps_need_no_imputer_and_a_seed_reaches_the_regressor():
    holed = X.assign(sales=X["sales"].mask((X.index % 11 == 0) & (X.index < 620)))
    for regressor in (KNeighborsRegressor(), ExtraTreeRegressor()):
        model = ridge().set_params(regressor=regressor, random_state=0)
        first, second = (forecast(fitted(clone(model), holed), holed) for _ in range(2))
        assert first.notna().all(axis=None)
        assert_array_equal(first, second)


def test_pandas_polars_an_array_and_a_saved_copy_agree(tmp_path):
    model = fitted(ridge().set_params(random_state=0), X)
    expected = forecast(model, X, level=0.8)
    save(model, tmp_path / "model")
    assert_array_equal(forecast(load(tmp_path / "model"), X, level=0.8), expected)
    frame = pl.DataFrame({name: X[name].tolist() for name in X})
    assert_allclose(forecast(fitted(model, frame), frame)["predicted"], expected["predicted"])
    array = X[["sales"]][::3].to_numpy()
    found = forecast(Forecaster(LagWindower(14), Ridge(), steps=7).fit(array, array[:, 0]), array)
    assert_allclose(found["predicted"], expected["predicted"]["s0"], rtol=0.1)


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"steps": 0}, X["sales"], "steps must be"),
        ({"steps": 300}, X["sales"], "the longest has 210 values"),
        ({"windower": 7}, X["sales"], "windower must be a LagWindower"),
        ({"regressor": LogisticRegression()}, X["sales"], "must be a scikit-learn regressor"),
        ({}, None, "y must be one column of numbers"),
        ({}, X[["sales", "sales"]].to_numpy(), "y must be one column of numbers"),
        ({}, X["sales"].map("${}".format), r"but holds '\$.*Convert it"),
        ({}, np.cos(X.index), "matches none"),
        ({}, np.log(X["sales"]), "y must be a column of X as it is"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_no_model(options, y, message):
    model = fitted(ridge(), X).set_params(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)
