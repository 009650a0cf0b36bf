"""Generated series, and a slow forecast to compare with."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from skhouse import LagWindower


def autoregressive(n=200, memory=0.8, seed=0, freq="h", tz=None):
    noise = np.random.default_rng(seed).normal(size=n)
    times = pd.date_range("2024-03-23", periods=n, freq=freq, tz=tz, name="time")
    return pd.DataFrame({"load": 50 + lfilter([1], [1, -memory], noise)}, index=times)


def with_weather(n=200):
    X = autoregressive(n).assign(heat=autoregressive(n, seed=1)["load"] / 5)
    X["holiday"] = (np.arange(n) % 7 == 0).astype(int)
    return X.assign(load=X["load"] + 3 * X["holiday"] + X["heat"].shift(fill_value=10))


def panel(n=120):
    parts = [
        (autoregressive(n - seed, seed=seed) * 10**seed).assign(shop=name)
        for seed, name in enumerate(["north", "east", "서울"])
    ]
    return pd.concat(parts).sort_index(kind="stable").reset_index()


def ridge(n_lags=4, **arguments):
    """The imputer has work only without `fill`."""
    return make_pipeline(LagWindower(n_lags, **arguments), SimpleImputer(), Ridge())


def row_by_row(model, history, future):
    """Forecast one series with nothing but `predict` on a growing table."""
    rows = pd.concat([history, future.assign(load=history["load"].iloc[-1])])
    for row in range(len(history), len(rows)):
        rows.iloc[row, rows.columns.get_loc("load")] = model.predict(rows[: row + 1]).ravel()[-1]
    return rows["load"][len(history) :]
