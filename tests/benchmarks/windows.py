"""The transformers beside their equivalents in pandas, scikit-learn, feature-engine, mlforecast."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Case, seconds

COLUMNS = ["a", "b", "c"]
LAGS = list(range(24, 0, -1))


def table(n_rows=1_000_000, n_series=1, missing=0.0):
    """Rows in time order, with a datetime index and, for a panel, an ``id`` column."""
    random = np.random.default_rng(0)
    times = pd.date_range("2020", periods=n_rows // n_series, freq="min", name="time")
    X = pd.DataFrame(random.normal(size=(n_rows, 3)), times.repeat(n_series), COLUMNS)
    if n_series > 1:
        X["id"] = np.resize(np.arange(n_series), n_rows)
    return X[random.random(n_rows) >= missing] if missing else X


def timed(work):
    """Time work that gives a table, and measure its peak memory in a second run."""
    time, result = seconds(lambda: np.asarray(work()))
    shape, size, total = result.shape, result.nbytes, np.nansum(result)
    del result
    tracemalloc.start()  # It sees NumPy's memory, and not that of polars.
    np.asarray(work())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return time, f"shape {shape}, sum {total:.6g}, peak memory {peak / size:.2f}x the output"


def windower(kind="pandas", **shape):
    import polars as pl

    from skhouse import LagWindower

    X = table(**shape)
    transformer = LagWindower(24, group="id" if "id" in X else None)
    if kind != "pandas":
        X = X.to_numpy() if kind == "array" else pl.from_pandas(X.reset_index())
    return timed(lambda: transformer.fit_transform(X))


def shift(**shape):
    X = table(**shape)
    if "id" in X:
        return timed(lambda: X.reset_index(drop=True).groupby("id")[COLUMNS].shift(LAGS))
    if shape.get("missing"):
        return timed(lambda: X.asfreq("min").shift(LAGS).loc[X.index])
    return timed(lambda: X.shift(LAGS))


def feature_engine_lags(**shape):
    from feature_engine.timeseries.forecasting import LagFeatures

    X = table(**shape)
    lags = {"freq": [f"{k}min" for k in LAGS]} if shape.get("missing") else {"periods": LAGS}
    return timed(lambda: LagFeatures(COLUMNS, drop_original=True, **lags).fit_transform(X))


def mlforecast_lags(**shape):
    """It makes lags of one column, by position, so it runs once for each and takes no gaps."""
    from mlforecast import MLForecast

    X = table(**shape).reset_index()
    X["id"] = X.get("id", 0)

    def lags_of(column):
        return MLForecast([], freq="min", lags=LAGS).preprocess(
            X[["id", "time", column]],
            *("id", "time", column),
            dropna=False,
            return_X_y=True,
            as_numpy=True,
        )[0]

    return timed(lambda: np.hstack([lags_of(column) for column in COLUMNS]))


def rolling(ours):
    from skhouse import LagWindower

    X, lags, size = table(n_series=100), [168, 24, 1], 168
    if ours:
        transformer = LagWindower(lags=lags, rolling={"mean": size, "max": size}, group="id")
        return timed(lambda: transformer.fit_transform(X))

    def by_hand():
        by_series = X.reset_index(drop=True).groupby("id")[COLUMNS]
        past = by_series.shift().groupby(X["id"].to_numpy()).rolling(size, min_periods=1)
        rolled = [part.droplevel(0).sort_index() for part in (past.mean(), past.max())]
        return pd.concat([by_series.shift(lags), *rolled], axis=1)

    return timed(by_hand)


def one_row():
    from skhouse import LagWindower

    X = table(20_000)[["a"]]
    transformer, row = LagWindower(18, calendar=True).fit(X[:-1]), X[-1:]
    time, result = seconds(lambda: transformer.transform(row), repeats=1000)
    return time, f"shape {result.shape}"


def difference(ours):
    from feature_engine.creation import RelativeFeatures

    from skhouse import DifferenceFeature

    X = table()
    transformer = (
        DifferenceFeature("a", "b", drop=None) if ours else RelativeFeatures(["a"], ["b"], ["sub"])
    )
    time, result = seconds(lambda: transformer.fit_transform(X), repeats=9)
    return time, f"sum {result.iloc[:, -1].sum():.6g}"


def scaler(ours, one_value=False):
    from sklearn.preprocessing import MinMaxScaler

    from skhouse import TargetMinMaxScaler

    y = table()[["a"]].to_numpy()
    fitted = (TargetMinMaxScaler() if ours else MinMaxScaler()).fit(y)
    if one_value:
        time, result = seconds(lambda: fitted.inverse_transform(y[:1]), repeats=1000)
    else:
        time, result = seconds(lambda: fitted.inverse_transform(fitted.fit_transform(y)), repeats=9)
    return time, f"sum {result.sum():.6g}"


CASES = {
    "windows": Case(
        "Windows, 1,000,000 rows x 3 columns x 24 lags",
        {
            "LagWindower, pandas": windower,
            "LagWindower, array": partial(windower, "array"),
            "LagWindower, polars": partial(windower, "polars"),
            "DataFrame.shift": shift,
            "feature-engine": feature_engine_lags,
            "mlforecast": mlforecast_lags,
        },
    ),
    "windows-gaps": Case(
        "The same with 5% of the rows missing",
        {
            "LagWindower": partial(windower, missing=0.05),
            "asfreq and shift": partial(shift, missing=0.05),
            "feature-engine": partial(feature_engine_lags, missing=0.05),
        },
    ),
    "windows-panel": Case(
        "The same in 10,000 series",
        {
            "LagWindower": partial(windower, n_series=10_000),
            "groupby and shift": partial(shift, n_series=10_000),
            "mlforecast": partial(mlforecast_lags, n_series=10_000),
        },
    ),
    "windows-rolling": Case(
        "Three lags and two rolling statistics, 1,000,000 rows x 3 columns in 100 series",
        {"LagWindower": partial(rolling, True), "groupby": partial(rolling, False)},
    ),
    "windows-scaling": Case(
        "Windows on ten times the rows",
        {f"{n:,} rows": partial(windower, n_rows=n) for n in (200_000, 2_000_000)},
    ),
    "windows-one-row": Case("One row's window, with the calendar", {"LagWindower": one_row}),
    "difference": Case(
        "A difference, 1,000,000 rows",
        {
            "DifferenceFeature": partial(difference, True),
            "feature-engine": partial(difference, False),
        },
    ),
    "scaler": Case(
        "Scaling a target and back, 1,000,000 rows",
        {"TargetMinMaxScaler": partial(scaler, True), "MinMaxScaler": partial(scaler, False)},
    ),
    "scaler-one-value": Case(
        "Scaling one value back",
        {
            "TargetMinMaxScaler": partial(scaler, True, one_value=True),
            "MinMaxScaler": partial(scaler, False, one_value=True),
        },
    ),
}
