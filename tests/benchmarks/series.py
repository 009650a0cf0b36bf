"""The series of the accuracy benchmark, as ``(frame, target column)``.

Defaults are chosen on DEVELOPMENT alone. HELD_OUT only gives the published figures.
"""

from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.sources import public_file, r_data_set


def dated(values, freq):
    index = pd.date_range("1950-01-01", periods=len(values), freq=freq)
    return pd.DataFrame({"value": np.asarray(values, float)}, index), "value"


def from_r(package, name, freq, column="value"):
    return lambda: dated(r_data_set(package, name)[column].iloc[:20_000], freq)


def from_file(name, time, target, columns=None):
    def load():
        frame = pd.read_csv(public_file(f"other/{name}"))
        frame = frame.groupby(pd.to_datetime(frame[time]))[columns or [target]].mean()
        return frame.iloc[-20_000:], target

    return load


def generated(shape, n_points, seed):
    noise, t = np.random.default_rng(seed).normal(size=n_points), np.arange(n_points)
    if shape == "walk":
        return dated(100 + noise.cumsum(), "D")
    return dated(0.05 * t + 4 * np.sin(2 * np.pi * t / 7) + noise, "D")


DEVELOPMENT = {
    "pharmaceuticals": from_r("fpp2", "a10", "MS"),
    "beer": from_r("fpp2", "ausbeer", "QS"),
    "gas": from_r("forecast", "gas", "MS"),
    "nottingham": from_r("datasets", "nottem", "MS"),
    "debit cards": from_r("fpp2", "debitcards", "MS"),
    "blog views": from_r("fpp2", "hyndsight", "D"),
    "gold": from_r("forecast", "gold", "B"),
    "sunspots": from_r("datasets", "sunspot.month", "MS"),
    "taylor demand": from_r("forecast", "taylor", "30min", "x"),
    "min temperature": from_file("ts_daily_min_temperatures.csv", "Date", "Temp"),
    "oil temperature": from_file("ts_etth1.csv", "date", "OT", ["HUFL", "MUFL", "LUFL", "OT"]),
    "generated walk": partial(generated, "walk", 140, 0),
    "generated trend": partial(generated, "trend", 400, 1),
}
HELD_OUT = {
    "air passengers": from_r("datasets", "AirPassengers", "MS"),
    "driver deaths": from_r("datasets", "UKDriverDeaths", "MS"),
    "wine sales": from_r("forecast", "wineind", "MS"),
    "cement": from_r("fpp2", "qcement", "QS"),
    "cafes": from_r("fpp2", "auscafe", "MS"),
    "us electricity": from_r("fpp2", "usmelec", "MS"),
    "unemployment": from_r("ggplot2", "economics", "MS", "unemploy"),
    "google shares": from_r("fpp2", "goog", "B"),
    "dax": from_r("datasets", "EuStockMarkets", "B", "DAX"),
    "gasoline": from_r("fpp2", "gasoline", "W"),
    "tree rings": from_r("datasets", "treering", "D"),
    "victoria demand": from_r("fpp2", "elecdemand", "30min", "Demand"),
    "pjm load": from_file("ts_pjm_deok_hourly_dst.csv", "Datetime", "DEOK_MW"),
    "new york temperature": from_file("ts_nyc_weather_panel.csv", "time_hour", "temp"),
    "generated walk, short": partial(generated, "walk", 140, 10),
    "generated walk, long": partial(generated, "walk", 5000, 11),
    "generated trend, long": partial(generated, "trend", 3000, 12),
}
