"""The multi-step benchmark: ``python -m tests.benchmarks.multi_step [--development] [PART ...]``.

It prints a Markdown table for each part. No model is tuned. Each timed contender gets a new
process, so its time includes compilation; run those parts on an idle machine.
"""

import argparse
import resource
from functools import partial
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import skhouse
from skhouse import Forecaster, LagWindower, backtest, forecast
from tests.benchmarks import panels
from tests.benchmarks.harness import in_new_process, seconds

KNOWN = ["Temperature", "WorkDay"]
AS_NIXTLA = {"id": "unique_id", "time": "ds"}


def show(rows):
    frame = pd.DataFrame(rows).T
    print(f"\n| | {' | '.join(frame)} |\n{'|---' * (frame.shape[1] + 1)}|")
    for name, row in frame.iterrows():
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |", flush=True)


def forecaster(steps, regressor=None, seed=0, **windower):
    windower = LagWindower("auto", time="time", **windower)
    return Forecaster(windower, regressor, steps=steps, random_state=seed)


def by_forecaster(data, **options):
    model = forecaster(data.actual.shape[1], group="id", **options)
    return forecast(model.fit(data.history, data.history["y"]), data.history, level=0.8)


def by_pipeline(data, n_lags=18):
    windower = LagWindower(n_lags, time="time", group="id")
    model = make_pipeline(windower, skhouse.LSTMRegressor(random_state=0))
    return forecast(model.fit(data.history, data.history["y"]), data.history, data.actual.shape[1])


def by_auto_ets(data):
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS, Naive

    model = StatsForecast(
        [AutoETS(data.season, alias="predicted")], data.freq, n_jobs=2, fallback_model=Naive()
    )
    return model.forecast(df=data.history.rename(columns=AS_NIXTLA), h=data.actual.shape[1])


def on_competitions(method, development):
    rows = {}
    for title in panels.COMPETITIONS:
        data = panels.competition(title, development)
        time, found = seconds(partial(method, data))
        error, actual = data.mase(found["predicted"]), data.actual.ravel()
        rows[title] = {"MASE": error, "Over seasonal naive": error / data.mase(data.seasonal_naive)}
        if "lower" in found:
            holds = (found["lower"] <= actual) & (actual <= found["upper"])
            rows[title]["80% band holds"] = holds.mean()
        rows[title]["Seconds"] = time
    frame = pd.DataFrame(rows).T
    overall = np.exp(np.log(frame).mean())
    overall.update(frame.filter(like="band").mean())
    overall["Seconds"] = frame["Seconds"].sum()
    return rows | {"**All six**": overall}


def competitions(development, peers):
    for method in (by_forecaster, by_auto_ets)[: 1 + peers]:
        print(f"\n{method.__name__}")
        show(in_new_process(partial(on_competitions, method, development)))


def load_by_forecaster(development, calendar=True, **options):
    X, cut = panels.hourly_load(development)
    model = forecaster(24, known=KNOWN, calendar=calendar, **options)
    cv = [(np.arange(cut), np.arange(cut, len(X)))]
    time, found = seconds(lambda: backtest(model, X, X["y"], cv=cv, steps=24, level=0.8))
    holds = found["actual"].between(found["lower"], found["upper"]).groupby(found["step"]).mean()
    return {
        "MAE": (found["predicted"] - found["actual"]).abs().mean(),
        "Seconds": time,
        "80% band holds": holds.mean(),
        "At its worst step": holds.min(),
    }


def load_by_lightgbm(development):
    """One model for all hours, on what is known at the midnight before."""
    from lightgbm import LGBMRegressor

    X, cut = panels.hourly_load(development)
    start, y, day = perf_counter(), X["y"], X.index.normalize()
    table = X[KNOWN].assign(hour=X.index.hour, weekday=X.index.day_of_week)
    for lag in (24, 48, 168):
        table[f"y{lag}"] = y.shift(lag)
    table[["heat24", "work24"]] = X[KNOWN].shift(24)
    for name in ("last", "mean"):
        table[name] = y.groupby(day).transform(name).shift(24)
    model = LGBMRegressor(n_estimators=500, learning_rate=0.05, verbose=-1)
    predicted = model.fit(table[168:cut], y[168:cut]).predict(table[cut:])
    return {"MAE": (predicted - y[cut:]).abs().mean(), "Seconds": perf_counter() - start}


def load(development, peers):
    methods = {"Forecaster": load_by_forecaster, "Direct LightGBM": load_by_lightgbm}
    show(
        {n: in_new_process(partial(f, development)) for n, f in list(methods.items())[: 1 + peers]}
    )


def pizzas_by_forecaster(history, calendar=False, **options):
    model = forecaster(14, group="id", calendar=calendar, **options).fit(history, history["y"])
    return forecast(model, history)["predicted"]


def pizzas_by_mean(history):
    return history.groupby("id")["y"].mean().repeat(14)


def pizzas_by_mlforecast(history):
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import ExpandingMean, RollingMean

    model = MLForecast(
        {"predicted": LGBMRegressor(verbose=-1)},
        freq="D",
        lags=[1, 7, 14, 21, 28],
        lag_transforms={1: [RollingMean(7), RollingMean(28), ExpandingMean()]},
        date_features=["dayofweek"],
    )
    return model.fit(history.rename(columns=AS_NIXTLA)).predict(14)["predicted"]


def on_pizzas(method, development):
    X, starts = panels.pizzas(development)
    predicted = np.concatenate([method(X[X["time"] < start]) for start in starts])
    parts = (X[X["time"].between(start, start + pd.Timedelta(days=13))] for start in starts)
    actual = np.concatenate([part.sort_values(["id", "time"])["y"] for part in parts])
    rmse = np.sqrt(np.mean((predicted - actual) ** 2))
    return {"RMSE": rmse, "Total over actual": predicted.sum() / actual.sum()}


def pizzas(development, peers):
    methods = {
        "Forecaster": pizzas_by_forecaster,
        "Forecaster, calendar=True": partial(pizzas_by_forecaster, calendar=True),
        "Each series' mean": pizzas_by_mean,
    }
    methods |= {"mlforecast": pizzas_by_mlforecast} if peers else {}
    show({name: on_pizzas(method, development) for name, method in methods.items()})


def walk_errors(n_points, n_walks, first_seed):
    """The one-step RMSE on the last fifth of each walk, over that of persistence."""
    found, cut = [], int(0.8 * n_points)
    for seed in range(first_seed, first_seed + n_walks):
        random = np.random.default_rng(seed)
        walk = (
            random.standard_t(3, n_points) if seed % 3 else random.normal(size=n_points)
        ).cumsum()
        X = pd.DataFrame({"y": 100 * np.exp(0.02 * walk) if seed % 2 else 100 + walk})
        model = make_pipeline(LagWindower(18), skhouse.LSTMRegressor(random_state=seed))
        errors = model.fit(X[:cut], X["y"][:cut]).predict(X[cut:]) - X["y"][cut:]
        found.append(np.linalg.norm(errors) / np.linalg.norm(X["y"].diff()[cut:]))
    return {
        "Mean": np.mean(found),
        "Share above 1.05": np.mean(np.array(found) > 1.05),
        "Worst": max(found),
    }


def walks(development, _):
    first_seed = 0 if development else 10_000
    show({f"600 walks of {n} points": walk_errors(n, 600, first_seed) for n in (60, 140, 300)})


def on_many_shops():
    X = panels.many_shops()
    model = forecaster(28, group="id")
    time, found = seconds(lambda: forecast(model.fit(X, X["y"]), X, level=0.8))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    total = found["predicted"].sum() / X["y"][-len(found) :].sum()
    return {"Seconds": time, "Peak GB": peak, "Total over the last 28 days'": total}


def through(kind, n_series):
    """A second fit, so without compilation, and a forecast, on one kind of table."""
    import polars as pl

    X = panels.many_shops(n_series, 365)
    X["time"] = X["time"].factorize()[0]  # An array has no place for dates.
    y = X["y"].to_numpy()
    X = {"pandas": X.copy, "array": X.to_numpy, "polars": partial(pl.from_pandas, X)}[kind]()
    model = Forecaster(LagWindower(56, time=1, group=0), steps=14, random_state=0).fit(X, y)
    fitting = seconds(lambda: model.fit(X, y))[0]
    return {"Fit": fitting, "Forecast": seconds(lambda: forecast(model, X, level=0.8), 5)[0]}


def interfaces(*_):
    kinds = "pandas", "array", "polars"
    show({f"{kind}, {n:,} series": through(kind, n) for n in (200, 2000) for kind in kinds})


PARTS = {
    "competitions": competitions,
    "ridge": lambda dev, _: show(on_competitions(partial(by_forecaster, regressor=Ridge()), dev)),
    "pipeline": lambda dev, _: show(on_competitions(by_pipeline, dev)),
    "load": load,
    "pizzas": pizzas,
    "walks": walks,
    "interfaces": interfaces,
    "large": lambda *_: show({"30,000 series of 730 days": in_new_process(on_many_shops)}),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--development", action="store_true", help="the data to choose defaults on")
    parser.add_argument("--no-peers", action="store_true", help="leave out the other libraries")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.development, not arguments.no_peers)
