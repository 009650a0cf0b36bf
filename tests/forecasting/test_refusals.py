import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skhouse import DifferenceFeature, backtest, forecast
from tests.forecasting.series import autoregressive, panel, ridge, with_weather

X = autoregressive()
WEATHER = with_weather()
PAST, FUTURE = WEATHER[:-4], WEATHER[-4:]
SCALER = StandardScaler().set_output(transform="pandas")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"steps": 0}, "steps must be an integer of at least 1, but got 0"),
        ({"steps": 10**12}, "GB of memory.*fewer steps"),
        ({"level": 90}, "between 0 and 1, but got 90"),
        ({"level": 0.8}, "calibration is None"),
        ({"history": X[:0]}, "at least one row"),
        ({"history": X[150:152]}, "last 4 steps, but it is too short: it covers 2"),
        ({"history": X.assign(load=X["load"][:-2])}, "must end with a value of 'load'"),
        ({"history": X.rename(columns={"load": "power"})}, "power"),
        (
            {"history": X.rename({X.index[-1]: X.index[-1] + pd.Timedelta(minutes=5)})},
            "must end on the grid",
        ),
        ({"calibration": [1, 2]}, "result of backtest"),
        ({"calibration": backtest(ridge(), X, X["load"])}, r"too few steps.*steps=3\)"),
        ({"calibration": backtest(ridge(), X, X["load"], steps=3)[:9]}, "needs 9 errors.*has 3"),
    ],
)
def test_bad_arguments_of_forecast(arguments, message):
    model = ridge().fit(X[:100], X["load"][:100])
    with pytest.raises(ValueError, match=message):
        forecast(model, **{"history": X, "steps": 3} | arguments)


@pytest.mark.parametrize("before", ["passthrough", SCALER])
@pytest.mark.parametrize(
    ("future", "message"),
    [
        (None, r"future values of \['heat', 'holiday'\]"),
        (FUTURE[["heat"]], r"future values of \['holiday'\]"),
        (FUTURE[:3], f"'holiday' for 4 step.*no value at {FUTURE.index[3]}"),
        (FUTURE.assign(heat=np.nan), "'heat' for 3 step"),
        (FUTURE.reset_index(drop=True), "needs times like those of history"),
        (pd.concat([FUTURE, FUTURE]), "is repeated"),
    ],
)
def test_a_future_that_lacks_something(before, future, message):
    model = make_pipeline(before, ridge(known="holiday")).fit(PAST, PAST["load"])
    with pytest.raises(ValueError, match=message):
        forecast(model, PAST, 4, future=future)


def test_a_column_that_is_constant_in_the_history_is_still_needed():
    model = make_pipeline(
        DifferenceFeature("heat", "holiday", name="net", drop="both"), ridge(known="net")
    ).fit(PAST, PAST["load"])
    with pytest.raises(ValueError, match=r"future values of \['holiday'\]"):
        forecast(model, PAST.assign(holiday=0), 4, future=FUTURE[["heat"]])


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (Ridge(), PAST["load"], "needs one LagWindower"),
        (VotingRegressor([("a", ridge())]), PAST["load"], "inside a VotingRegressor"),
        (ridge(), PAST["load"] * PAST["heat"], "y was no column of X"),
        (ridge(), np.log(PAST["load"]), "units of 'load'.*TransformedTargetRegressor"),
        (make_pipeline(SCALER, ridge()), PAST["load"] / 1000, "units of 'load'"),
        (make_pipeline(StandardScaler(), ridge()), PAST["load"], "set_output"),
        (make_pipeline(DifferenceFeature("load", "heat"), ridge()), PAST["load"], "drop=None"),
        (
            make_pipeline(DifferenceFeature(0, 1, name="net", drop=None), ridge(known="net")),
            PAST["load"],
            "must not depend on the target",
        ),
        (
            make_pipeline(FunctionTransformer(lambda X: X.assign(d=X["load"].diff())), ridge()),
            PAST["load"],
            "each row on its own",
        ),
    ],
)
def test_models_that_cannot_be_fed_back(model, y, message):
    with pytest.raises(ValueError, match=message):
        forecast(model.fit(PAST, y), PAST, 4, future=FUTURE)


def test_dates_beyond_the_calendar():
    yearly = autoregressive(30, freq="YS")
    with pytest.raises(ValueError, match="5,000 years"):
        forecast(ridge().fit(yearly, yearly["load"]), yearly, 6_000)


def test_an_unfitted_model():
    with pytest.raises(NotFittedError):
        forecast(ridge(), X, 3)


def test_unknown_series():
    shops = panel().assign(open=1.0)
    model = ridge(group="shop", known="open").fit(shops, shops["load"])
    others = shops[shops["shop"] == "north"]
    future = pd.DataFrame({"time": pd.date_range("2024-03-27", periods=48, freq="h"), "open": 1})
    with pytest.raises(ValueError, match="'west' is an unknown series"):
        forecast(model, shops, 2, future=future.assign(shop="west"))
    errors = backtest(model, others, others["load"], steps=2)
    with pytest.raises(ValueError, match="'east' is an unknown series"):
        forecast(model, shops, 2, future=future, calibration=errors)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cv": KFold(3)}, "Use TimeSeriesSplit"),
        ({"cv": 1}, "at least 2 folds"),
        ({"cv": [(range(100), range(100, 300))]}, "among the 200 distinct times"),
        ({"stride": 2}, "needs steps"),
        ({"origins": ["2024-03-25"]}, "origins needs steps"),
        ({"origins": ["2030"], "steps": 2}, "origins must be times like X's"),
        ({"origins": ["2024-03-25"], "steps": 2, "stride": 1}, "Pass one"),
        ({"level": 0.8}, "is for a Forecaster"),
        ({"steps": 1.5}, "got 1.5"),
        ({"X": X[:1], "y": [1.0]}, "but X has 1"),
        ({"y": X["load"][1:]}, "200 rows"),
        ({"y": X["load"][::-1]}, "different orders"),
        ({"y": X["load"].astype(str)}, "one column of numbers"),
        ({"y": X["load"] * np.inf}, "infinity"),
        ({"X": X.to_numpy(), "y": X["load"].mask(np.arange(200) == 9)}, "gaps would close"),
        ({"X": WEATHER, "y": WEATHER["load"], "steps": 2}, r"later values of \['heat', 'holi"),
    ],
)
def test_bad_arguments_of_backtest(arguments, message):
    with pytest.raises(ValueError, match=message):
        backtest(ridge(), **{"X": X, "y": X["load"]} | arguments)
