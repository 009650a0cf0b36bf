import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from skhouse import DifferenceFeature, LagWindower, TargetMinMaxScaler, backtest, forecast
from tests.forecasting.series import autoregressive, panel, ridge, row_by_row, with_weather


def scaled_target(regressor):
    return TransformedTargetRegressor(regressor, transformer=TargetMinMaxScaler(log=True))


def as_frames(step):
    return step.set_output(transform="pandas")


KNOWN = ["heat", "holiday"]
MODELS = {
    "known": ridge(known=KNOWN),
    "no feedback": ridge(columns=[], known=KNOWN),
    "calendar alone": ridge(columns=[], calendar=True),
    "trees": make_pipeline(LagWindower(3, known=KNOWN), DecisionTreeRegressor(random_state=0)),
    "horizon": ridge(known=KNOWN, horizon=3, calendar=True),
    "target around": scaled_target(ridge(known=KNOWN)),
    "target last": make_pipeline(
        LagWindower(3, known=KNOWN), SimpleImputer(), scaled_target(Ridge())
    ),
    "two targets": TransformedTargetRegressor(
        scaled_target(ridge(known=KNOWN)), func=np.reciprocal, inverse_func=np.reciprocal
    ),
    "scaler": make_pipeline(as_frames(StandardScaler()), "passthrough", ridge(known=KNOWN)),
    "difference": make_pipeline(
        DifferenceFeature("load", "heat", drop=None), scaled_target(ridge(known=KNOWN))
    ),
    "renamed": make_pipeline(
        as_frames(
            make_column_transformer(
                (OneHotEncoder(sparse_output=False), ["holiday"]), (StandardScaler(), ["load"])
            )
        ),
        ridge(columns="standardscaler__load", known="onehotencoder__holiday_1"),
    ),
    "search": GridSearchCV(
        scaled_target(ridge(known=KNOWN)),
        {"regressor__lagwindower__n_lags": [2, 5]},
        cv=TimeSeriesSplit(2),
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_forecast_and_backtest_equal_predicting_row_by_row(name):
    X = with_weather()
    history, future = X[:-6], X[-6:]
    model = clone(MODELS[name]).fit(history, history["load"])
    expected = row_by_row(model, history, future)
    result = forecast(model, history, 6, future=future[KNOWN][::-1])
    assert result.index.equals(future.index)
    assert result.columns.tolist() == ["predicted"]
    assert_allclose(result["predicted"], expected, rtol=1e-9)
    tested = backtest(model, X, X["load"], cv=[(range(194), range(194, 200))], steps=6)
    assert_allclose(tested["predicted"], expected, rtol=1e-9)


def test_other_observed_columns_are_needed_only_beyond_the_horizon():
    X = with_weather()
    history, future = X[:-5], X[-5:]
    model = ridge(horizon=2).fit(history, history["load"])
    expected = row_by_row(model, history, future)
    assert_allclose(forecast(model, history, 2)["predicted"], expected[:2])
    assert_allclose(forecast(model, history, 5, future=future[:3])["predicted"], expected)


@pytest.mark.parametrize("freq", ["h", "D", "B", "W", "ME", "MS", "BME", "QS"])
@pytest.mark.parametrize("tz", [None, "Europe/Berlin"])
def test_times_go_on_as_date_range_does(freq, tz):
    X = autoregressive(60 if freq != "h" else 210, freq=freq, tz=tz)
    history = X[:-30]
    result = forecast(ridge(calendar=True).fit(history, history["load"]), history, 30)
    assert result.index.equals(X.index[-30:])
    assert result.index.dtype == X.index.dtype


@pytest.mark.parametrize(
    "index",
    [pd.period_range("2020", periods=60, freq="M"), pd.Index(range(0, 300, 5), name="year")],
)
def test_periods_and_integers_go_on(index):
    X = autoregressive(60).set_axis(index)
    result = forecast(ridge().fit(X[:50], X["load"][:50]), X[:50], 10)
    assert result.index.equals(index[50:])


def test_arrays_go_by_row_order():
    X = with_weather()
    expected = forecast(ridge(known=KNOWN).fit(X[:-3], X["load"][:-3]), X[:-3], 3, future=X[-3:])
    values = X.to_numpy()
    model = ridge(known=[1, 2]).fit(values[:-3], values[:-3, 0])
    result = forecast(model, values[:-3], 3, future=values[-3:])
    assert result.index.tolist() == [197, 198, 199]
    assert_allclose(result, expected)


def test_each_series_of_a_panel_goes_on_from_its_own_end():
    X = panel()
    model = ridge(group="shop").fit(X, X["load"])
    result = forecast(model, X.sample(frac=1, random_state=0), 3)
    assert result.index.names == ["shop", "time"]
    for shop, history in X.groupby("shop"):
        times = pd.date_range(history["time"].max(), periods=4, freq="h")[1:]
        expected = row_by_row(model, history, pd.DataFrame({"time": times, "shop": shop}))
        assert result.loc[shop].index.equals(times)
        assert_allclose(result.loc[shop, "predicted"], expected)
    indexed = X.set_index(["shop", "time"])
    assert_frame_equal(forecast(ridge(group="shop").fit(indexed, X["load"]), indexed, 3), result)


@pytest.mark.parametrize("time", [pl.Date, pl.Datetime("ms", "Europe/Berlin")])
def test_polars_gives_polars(time):
    X = panel()
    X["time"] = pd.Timestamp("2024") + (X["time"] - X["time"][0]) * 24
    X["weekend"] = X["time"].dt.day_of_week > 4
    future = pd.DataFrame({"time": pd.date_range("2024-04-01", "2024-06-01")})
    future["weekend"] = future["time"].dt.day_of_week > 4

    def convert(frame):
        times = pl.col("time")
        zoned = times if time == pl.Date else times.dt.replace_time_zone("Europe/Berlin")
        return pl.from_pandas(frame).with_columns(zoned.cast(time))

    def run(X, future):
        model = ridge(group="shop", known="weekend")
        errors = backtest(model, X, X["load"], steps=3)
        return errors, forecast(model.fit(X, X["load"]), X, 3, future=future, calibration=errors)

    for result, expected in zip(run(convert(X), convert(future)), run(X, future), strict=True):
        expected = convert(expected.reset_index())
        assert result.select("shop", "time").equals(expected.select("shop", "time"))
        assert result.columns == expected.columns
        numbers = pl.selectors.numeric()
        assert_allclose(result.select(numbers), expected.select(numbers))


def test_a_month_later_and_from_the_rows_kept_at_fit():
    X = autoregressive(1000)
    model = ridge().fit(X[:200], X["load"][:200])
    assert_allclose(forecast(model, X[-7:-3], 3)["predicted"], row_by_row(model, X[:-3], X[-3:]))
    assert_frame_equal(forecast(model, X[200:201], 3), forecast(model, X[:201], 3))


class NewestLag(RegressorMixin, BaseEstimator):
    """Reads its input by name and predicts a column, as a network may."""

    def fit(self, X, y):
        self.calls_ = []
        return self

    def predict(self, X):
        self.calls_.append(len(X))
        return X[["load_lag1"]].to_numpy() + 1


def test_one_call_for_each_step_with_named_columns():
    X = panel()
    model = make_pipeline(LagWindower(group="shop"), NewestLag()).fit(X, X["load"])
    result = forecast(model, X, 4)["predicted"].to_numpy().reshape(3, 4)
    assert model[-1].calls_ == [3] * 4
    assert_allclose(result, X.groupby("shop")["load"].last().to_numpy()[:, None] + [1, 2, 3, 4])


@pytest.mark.parametrize("container", ["pandas", "polars"])
@pytest.mark.parametrize("regressor", [Ridge(), DecisionTreeRegressor(random_state=0)])
def test_set_output_is_honoured_and_the_model_is_left_alone(container, regressor):
    X = autoregressive().to_numpy()
    model = ridge().set_params(ridge=regressor)
    expected = forecast(model.fit(X, X[:, 0]), X, 3)
    model.set_output(transform=container).fit(X, X[:, 0])
    assert_frame_equal(forecast(model, X, 3), expected)
    assert model[-1].feature_names_in_[-1] == "x0_lag1"
