"""Forecasts and backtests beside mlforecast's and skforecast's, and the coverage of intervals."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from tests.benchmarks.harness import Case, seconds
from tests.benchmarks.sources import public_file

N_LAGS = STEPS = 24
N_TRAIN, N_ORIGINS = 5_000, 1_000


class RidgeOnWholeWindows(Ridge):
    """Leaves out the first rows of each series, as the peers do, so that all fit one model."""

    def fit(self, X, y):
        whole = ~np.isnan(np.asarray(X)[:, 0])
        return super().fit(X[whole], np.asarray(y)[whole])


def series(n_rows, n_series=1, memory=0.8):
    from scipy.signal import lfilter

    noise = np.random.default_rng(0).normal(size=(n_rows, n_series))
    return pd.DataFrame(
        {
            "unique_id": np.tile([f"s{i:04}" for i in range(n_series)], n_rows),
            "ds": pd.date_range("2020", periods=n_rows, freq="h").repeat(n_series),
            "y": lfilter([1], [1, -memory], noise, axis=0).ravel(),
        }
    )


def our_model(**arguments):
    from skhouse import LagWindower

    return make_pipeline(LagWindower(N_LAGS, **arguments), RidgeOnWholeWindows())


def our_forecast(n_recent=200):
    from skhouse import forecast

    X = series(200, 1_000)
    model = our_model(group="unique_id").fit(X, X["y"])
    history = X[-1_000 * n_recent :]
    return lambda: forecast(model, history, STEPS)["predicted"]


def mlforecast_forecast():
    from mlforecast import MLForecast

    model = MLForecast([Ridge()], freq="h", lags=range(1, N_LAGS + 1))
    model.fit(series(200, 1_000), as_numpy=True)
    return lambda: model.predict(STEPS)["Ridge"]


def skforecast_forecast():
    from skforecast.recursive import ForecasterRecursiveMultiSeries

    wide = series(200, 1_000).pivot(index="ds", columns="unique_id", values="y").asfreq("h")
    model = ForecasterRecursiveMultiSeries(Ridge(), lags=N_LAGS, encoding=None)
    model.fit({name: wide[name] for name in wide})
    return lambda: model.predict(STEPS)["pred"].to_numpy().reshape(STEPS, -1).T.ravel()


def our_backtest():
    from skhouse import backtest

    X = series(N_TRAIN + N_ORIGINS * STEPS).drop(columns="unique_id")
    model, cv = our_model(), [(np.arange(N_TRAIN), np.arange(N_TRAIN, len(X)))]
    return lambda: backtest(model, X, X["y"], cv=cv, steps=STEPS)["predicted"]


def mlforecast_backtest():
    from mlforecast import MLForecast

    X = series(N_TRAIN + N_ORIGINS * STEPS)
    model = MLForecast([Ridge()], freq="h", lags=range(1, N_LAGS + 1))
    return lambda: model.cross_validation(X, N_ORIGINS, STEPS, refit=False, as_numpy=True)["Ridge"]


def skforecast_backtest():
    from skforecast.model_selection import TimeSeriesFold, backtesting_forecaster
    from skforecast.recursive import ForecasterRecursive

    y = series(N_TRAIN + N_ORIGINS * STEPS).set_index("ds")["y"].asfreq("h")
    model = ForecasterRecursive(Ridge(), lags=N_LAGS)
    cv = TimeSeriesFold(steps=STEPS, initial_train_size=N_TRAIN, refit=False)
    options = {"metric": "mean_squared_error", "show_progress": False, "n_jobs": 1}
    return lambda: backtesting_forecaster(model, y, cv, **options)[1]["pred"]


def compared(prepare, ours, repeats):
    """Time what `prepare` returns, and require the predictions that we make."""
    with warnings.catch_warnings(action="ignore"):
        time, result = seconds(prepare(), repeats)
    distance = np.abs(np.asarray(result) - np.asarray(ours()())).max()
    assert distance < 1e-6, distance
    return time, f"{len(result):,} predictions, at most {distance:.1g} from ours"


def coverage(model, X, target, n_origins):
    """Calibrate and fit on the first 70%, then count hits from origins spread over the rest."""
    from skhouse import backtest, forecast

    X = X[X[target].notna()]
    dated = X.select_dtypes(["datetime", "datetimetz"])
    times = pd.Index(dated.iloc[:, 0]) if dated.shape[1] else X.index
    distinct = times.unique()
    first = int(0.7 * len(distinct))
    train = X[times < distinct[first]]
    time, errors = seconds(lambda: backtest(model, train, train[target], steps=STEPS, stride=5))
    model.fit(train, train[target])
    group = model[0].group
    actual = X[target].set_axis(pd.MultiIndex.from_arrays([X[group], times]) if group else times)
    hits = []
    origins = np.random.default_rng(0).integers(first, len(distinct) - STEPS, n_origins)
    for origin in origins:
        band = forecast(model, X[times < distinct[origin]], STEPS, calibration=errors)
        found = actual.reindex(band.index)
        inside = found.between(band["lower"], band["upper"]).astype(float).where(found.notna())
        hits.append(inside.to_numpy().reshape(-1, STEPS))
    shares = np.nanmean(np.concatenate(hits), axis=0)
    return time, f"covers {shares[0]:.1%} at step 1 and {shares[-1]:.1%} at step {STEPS}"


def generated_coverage(memory):
    return coverage(our_model(group="unique_id"), series(3_000, 50, memory), "y", n_origins=60)


def public_coverage(name):
    from tests.forecasting import test_public_series

    folder = public_file("other")
    if not folder.is_dir():
        return float("nan"), "needs the public data files: set SKHOUSE_TEST_DATA to their folder"
    X, target, model = getattr(test_public_series, name)(folder)
    return coverage(model, X, target, n_origins=400)


def contenders(repeats, work):
    ours = next(iter(work.values()))
    return {name: partial(compared, prepare, ours, repeats) for name, prepare in work.items()}


CASES = {
    "forecast": Case(
        "A 24-step forecast of 1,000 series",
        contenders(
            5,
            {
                "skhouse, from the whole history": our_forecast,
                "skhouse, from the last 24 rows, which the peers keep": partial(our_forecast, 24),
                "mlforecast": mlforecast_forecast,
                "skforecast": skforecast_forecast,
            },
        ),
    ),
    "backtest": Case(
        "A 24-step backtest over 1,000 origins",
        contenders(
            1,
            {
                "skhouse": our_backtest,
                "mlforecast": mlforecast_backtest,
                "skforecast": skforecast_backtest,
            },
        ),
    ),
    "coverage": Case(
        "90% intervals (the time is the calibration's)",
        {
            "autoregressive": partial(generated_coverage, 0.8),
            "random walk": partial(generated_coverage, 1.0),
            **{
                name: partial(public_coverage, name)
                for name in ("etth1", "beijing", "temperatures", "pjm", "nyc")
            },
        },
    ),
}
