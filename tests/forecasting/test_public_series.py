"""From `read_csv` to a backtest and a forecast, on other people's files."""

import numpy as np
import pandas as pd
import pytest

from skhouse import backtest, forecast
from tests.forecasting.series import ridge


def etth1(folder):
    X = pd.read_csv(folder / "ts_etth1.csv", parse_dates=["date"])
    return X, "OT", ridge(24, columns="OT", calendar=True)


def beijing(folder):
    X = pd.read_csv(folder / "ts_beijing_pm25.csv")
    X.index = pd.to_datetime(X[["year", "month", "day", "hour"]])
    return X, "pm2.5", ridge(24, columns="pm2.5", calendar=True)


def temperatures(folder):
    X = pd.read_csv(folder / "ts_daily_min_temperatures.csv", parse_dates=["Date"])
    return X, "Temp", ridge(24, calendar=True)


def pjm(folder):
    X = pd.read_csv(folder / "ts_pjm_deok_hourly_dst.csv", parse_dates=["Datetime"])
    return X.groupby("Datetime").mean(), "DEOK_MW", ridge(24, calendar=True)


def nyc(folder):
    X = pd.read_csv(folder / "ts_nyc_weather_panel.csv", parse_dates=["time_hour"])
    return X.sort_values("time_hour"), "temp", ridge(24, columns="temp", group="origin")


READERS = [etth1, beijing, temperatures, pjm, nyc]


@pytest.mark.parametrize("read", READERS)
def test_a_backtest_and_a_forecast(public_data, read):
    X, target, model = read(public_data / "other")
    errors = backtest(model, X, X[target], steps=24)
    band = forecast(model.fit(X[X[target].notna()], X[target].dropna()), X, 24, calibration=errors)

    errors = errors.dropna()
    ours, naive = (
        np.mean((errors["actual"] - errors[c]) ** 2) for c in ("predicted", "persistence")
    )
    assert ours < 1.1 * naive
    assert len(band) == 24 * (3 if read is nyc else 1)
    assert band["predicted"].between(X[target].min(), X[target].max()).all()
    width = band["upper"] - band["lower"]
    assert 0 < width.iloc[0] < width.iloc[23]
