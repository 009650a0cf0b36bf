import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhouse import (
    LagWindower,
    LSTMRegressor,
    TargetMinMaxScaler,
    backtest,
    forecast,
    regression_report,
)
from skhouse.models.window._layout import find_layout
from skhouse.series import fill_gaps, series_changes

QUICK = {"units": 4, "n_members": 2, "epochs": 2, "random_state": 0}
NOISE = np.random.default_rng(0).normal(size=600)
T = np.arange(600)


def series(values):
    frame = pd.DataFrame({"s": values}, pd.date_range("2024-01-01", periods=len(values), freq="h"))
    return frame, frame["s"]


def last_fifth(model, values):
    X, y = series(values)
    predicted = model.fit(X[:480], y[:480]).predict(X[480:])
    return regression_report(y[480:], predicted, baseline=y.shift()[480:])


def test_a_random_walk_shows_no_skill():
    model = make_pipeline(LagWindower(18), LSTMRegressor(random_state=0))
    assert abs(last_fifth(model, NOISE.cumsum())["skill"]) < 0.03
    assert model[-1].trainer_ == "compiled"


def test_short_random_walks_lose_nothing_to_a_lucky_network():
    model = make_pipeline(LagWindower(18), LSTMRegressor(random_state=0))
    for walk in np.random.default_rng(0).normal(size=(8, 140)).cumsum(1):
        X, y = series(walk)
        predicted = model.fit(X[:112], y[:112]).predict(X[112:])
        assert regression_report(y[112:], predicted, baseline=y.shift()[112:])["skill"] > -0.05


@pytest.mark.parametrize("offset", [0, 1e12])
def test_follows_a_trend_and_a_season_beyond_the_training_range(offset):
    values = offset + 2 * T + 20 * np.sin(2 * np.pi * T / 12) + NOISE
    assert last_fifth(make_pipeline(LagWindower(18), LSTMRegressor(**QUICK)), values)["rmse"] < 1.4


def test_follows_growth_under_a_logarithmic_target():
    model = TransformedTargetRegressor(
        make_pipeline(LagWindower(6), LSTMRegressor(**QUICK)),
        transformer=TargetMinMaxScaler(log=True),
    )
    assert last_fifth(model, np.exp(0.01 * T + 0.002 * NOISE.cumsum()))["skill"] > 0.6


def test_learns_what_no_linear_model_can():
    values = [0.3]
    for shock in NOISE[1:]:
        values.append(np.clip(3.9 * values[-1] * (1 - values[-1]) + 0.005 * shock, 0.01, 0.99))
    model = make_pipeline(LagWindower(4), LSTMRegressor(random_state=0))
    assert last_fifth(model, values)["r2"] > 0.95


def test_a_missing_lag_comes_from_its_own_window_and_prefers_the_older():
    nan = np.nan
    windows = np.array([[nan, 1, nan, 3, nan], [nan] * 5])[..., None]
    assert_array_equal(fill_gaps(windows)[..., 0], [[1, 1, 1, 3, 3], [nan] * 5])


def test_the_first_row_of_a_series_gets_the_training_mean():
    X, y = series(50 + NOISE.cumsum())
    model = make_pipeline(LagWindower(6), LSTMRegressor(**QUICK)).fit(X, y)
    assert model.predict(X)[0] == pytest.approx(y.mean(), abs=0.1 * y.std())


def test_names_three_dimensions_and_n_channels_give_the_same_layout():
    X, y = series(NOISE.cumsum())
    table = LagWindower(5).fit_transform(X.assign(other=np.sin(T)))
    expected = LSTMRegressor(**QUICK).fit(table, y).predict(table)
    by_channel = table[[f"{c}_lag{k}" for c in ("s", "other") for k in range(1, 6)]]
    flat = table.to_numpy()
    for x, options in [
        (by_channel, {}),
        (flat.reshape(-1, 5, 2), {}),
        (flat, {"n_channels": 2}),
        (flat, {}),
    ]:
        assert_allclose(LSTMRegressor(**QUICK, **options).fit(x, y).predict(x), expected)


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["a_lag3", "a_lag2", "a_lag1"], {"n_channels": 3}, "the 1 channels"),
        (["a", "b", "c"], {"n_channels": 2}, "must divide the 3 columns"),
    ],
)
def test_an_unreadable_layout_is_refused(names, options, message):
    with pytest.raises(ValueError, match=message):
        LSTMRegressor(**options).fit(pd.DataFrame(NOISE.reshape(-1, 3), columns=names), NOISE[:200])


def test_held_out_rows_all_come_after_the_training_rows():
    def history(values):
        model = make_pipeline(LagWindower(4), LSTMRegressor(**QUICK, validation_fraction=0.2))
        return model.fit(*series(values))[-1].history_

    before, after = history(NOISE), history(np.where(T >= 480, 2 * NOISE, NOISE))
    assert before["loss"] == after["loss"]
    assert before["val_loss"] != after["val_loss"]


def test_a_quantile_covers_its_share():
    X, y = series(NOISE.cumsum())
    model = make_pipeline(LagWindower(4), LSTMRegressor(**QUICK, loss="quantile", quantile=0.9))
    assert np.mean(y < model.fit(X, y).predict(X)) == pytest.approx(0.9, abs=0.03)


def test_each_target_column_follows_its_own_series():
    X = series(NOISE.cumsum())[0].assign(other=1e4 + 50 * NOISE[::-1].cumsum())
    predicted = make_pipeline(LagWindower(4), LSTMRegressor(**QUICK)).fit(X, X).predict(X)
    assert_allclose(
        np.std(predicted - X.to_numpy(), axis=0, where=T[:, None] > 0), [1, 50], rtol=0.1
    )


def test_a_search_over_lags_and_units_with_a_scaler_between_forecasts():
    X, y = series(10 * np.sin(2 * np.pi * T / 24) + 0.1 * NOISE)
    model = make_pipeline(LagWindower(calendar=True), StandardScaler(), LSTMRegressor(**QUICK))
    grid = {"lagwindower__n_lags": [2, 4], "lstmregressor__units": [4]}
    search = GridSearchCV(
        model.set_output(transform="pandas"), grid, cv=TimeSeriesSplit(2), error_score="raise"
    )
    ahead = forecast(search.fit(X, y), X, steps=6)
    assert_allclose(ahead["predicted"], 10 * np.sin(2 * np.pi * np.arange(6) / 24), atol=0.5)
    scored = backtest(search.best_estimator_, X, y, cv=2, steps=6)
    assert regression_report(scored["actual"], scored["predicted"])["rmse"] < 0.3


def test_warns_when_the_series_itself_is_given():
    with pytest.warns(UserWarning, match="'s' of X is y itself"):
        LSTMRegressor(**QUICK).fit(*series(NOISE))


@pytest.mark.parametrize("scaler", [None, TargetMinMaxScaler(), TargetMinMaxScaler(log=True)])
def test_a_panel_of_walks_far_apart_loses_nothing_to_persistence(scaler):
    walks = (100 + NOISE.reshape(3, -1).cumsum(1)) * np.array([[1], [5], [50]])
    parts = [series(walk)[0].assign(name=name) for name, walk in enumerate(walks)]
    X = pd.concat(parts).sort_index(kind="stable")
    pipeline = make_pipeline(LagWindower(6, group="name"), LSTMRegressor(**QUICK))
    model = TransformedTargetRegressor(pipeline, transformer=scaler).fit(X[:480], X["s"][:480])
    last_value = X.groupby("name")["s"].shift()[480:]
    report = regression_report(X["s"][480:], model.predict(X[480:]), baseline=last_value)
    assert abs(report["skill"]) < 0.02


def test_a_small_series_beside_large_ones_is_forecast_on_its_own_scale():
    week = np.resize([0, 1, 2, 1, 0, -2, -2], 200)
    parts = [
        series(level * (1 + 0.2 * week + 0.06 * noise))[0].assign(name=level)
        for level, noise in zip([5, 20_000, 50_000], NOISE.reshape(3, -1), strict=True)
    ]
    X = pd.concat(parts).sort_index(kind="stable")
    model = make_pipeline(LagWindower(14, group="name"), LSTMRegressor(**QUICK))
    errors = np.abs(model.fit(X[:480], X["s"][:480]).predict(X[480:]) - X["s"][480:])
    last_week = X.groupby("name")["s"].diff(7).abs()[480:]
    for first in range(3):
        assert errors[first::3].mean() < last_week[first::3].mean()


def test_errors_in_a_panel_count_on_the_scale_of_their_series_changes():
    y, names = np.array([[1.0], [500], [3], [300], [3], [7], [9]]), np.array([0, 1, 0, 1, 0, 0, 2])
    found = series_changes(y, np.array([1, 1, 3, 1, 1, 1, 1]), names, np.arange(7))
    assert_allclose(found[:, 0], np.array([(3 * 2 + 4) / 4, 200, 0])[names])
    assert not series_changes(y, np.ones(7), 0 * names, np.arange(7)).any()


def test_the_latest_times_are_held_out_in_any_row_order():
    X, y = series(10 * np.sin(T) + NOISE)
    shuffled = X.sample(frac=1, random_state=0)
    model = make_pipeline(LagWindower(4), LSTMRegressor(**QUICK))
    expected = model.fit(X, y)[-1].history_["val_loss"]
    assert model.fit(shuffled, shuffled["s"])[-1].history_["val_loss"] == pytest.approx(expected)


def test_columns_off_the_grid_of_steps_are_side_inputs():
    holiday = T % 9 == 0
    X, y = series(NOISE - 8 * holiday)
    table = LagWindower(4).fit_transform(X).assign(holiday=holiday, other_lag1=np.cos(T))
    model = LSTMRegressor(**QUICK).fit(table[:480], y[:480])
    assert regression_report(y[480:], model.predict(table[480:]))["rmse"] < 1.1


@pytest.mark.parametrize(
    ("options", "shape", "n_side"),
    [
        ({}, (18, 1), 0),
        ({"calendar": True}, (18, 5), 0),
        ({"calendar": True, "rolling": {"std": [6]}}, (18, 5), 1),
    ],
)
def test_windows_behind_a_scaler_keep_their_channels(options, shape, n_side):
    X, _ = series((0.3 + NOISE).cumsum())
    flat = make_pipeline(LagWindower(18, **options), StandardScaler()).fit_transform(X)
    layout = find_layout(flat, flat.shape[1:], None, "auto")
    assert (layout["columns"].shape, len(layout["side"])) == (shape, n_side)


def test_a_scaler_that_drops_the_names_costs_nothing():
    steps = [LagWindower(18, calendar=True), StandardScaler(), LSTMRegressor(**QUICK)]
    plain, scaled = (
        last_fifth(make_pipeline(*some), (0.3 + NOISE).cumsum())["rmse"]
        for some in (steps[::2], steps)
    )
    assert scaled == pytest.approx(plain, rel=0.02)


def test_rows_of_tiny_weight_sway_no_statistic():
    X, y = series(10 * np.sin(T) + NOISE)
    table = LagWindower(4).fit_transform(X)[4:].to_numpy()
    is_wild = T[4:] % 3 > 0
    weights = np.where(is_wild, 1e-9, 1)
    model = LSTMRegressor(**QUICK).fit(table, y[4:] + 5 * is_wild, sample_weight=weights)
    assert regression_report(y[4:], model.predict(table))["rmse"] < 1.5
    assert model.encoder_["targets"][0]["mean"] == pytest.approx(y[4:][~is_wild].mean(), abs=0.1)
