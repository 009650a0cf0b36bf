"""Whole pipelines, growth with the number of rows, parallel searches, imports and Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
from functools import partial
from time import perf_counter

import numpy as np

from tests.benchmarks.harness import Case, seconds
from tests.benchmarks.networks import regressor, table, wrappers


def one_row(library, study, kind="pandas"):
    import polars as pl
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler

    import skhouse

    load = {
        "house": skhouse.datasets.load_house_sales,
        "energy": skhouse.datasets.make_appliance_energy,
    }
    X, y = load[study](return_X_y=True)
    if library == "defaults":
        network = [
            skhouse.ANNRegressor(epochs=1) if study == "house" else skhouse.LSTMRegressor(epochs=1)
        ]
    else:
        build = skhouse.build_ann if study == "house" else skhouse.build_lstm
        wrapper = wrappers(library).KerasRegressor(build, loss="mse", batch_size=500, verbose=0)
        network = [SimpleImputer(), MinMaxScaler(), wrapper]
    model = make_pipeline(*[skhouse.LagWindower(18, calendar=True)] * (study == "energy"), *network)
    if study == "house":
        model = TransformedTargetRegressor(model, transformer=skhouse.TargetMinMaxScaler(log=True))
    if kind == "polars":
        X = pl.from_pandas(X, include_index=study == "energy")
    model.fit(X[:-1], y[:-1].to_numpy())
    time, predicted = seconds(partial(model.predict, X[-1:]), 201)
    return time, f"predicts {predicted[0]:,.0f}"


def peak_memory():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))


def growth(name, n_rows):
    import skhouse

    X, y = table(n_rows)
    if name == "LSTMRegressor":  # A series costs it more than a table of the same size.
        X[:] = np.lib.stride_tricks.sliding_window_view(np.r_[X[0], y[:-1]], X.shape[1])
    model = regressor("skhouse", "dense", epochs=3, batch_size=128)
    if name != "KerasRegressor":
        model = getattr(skhouse, name)(epochs=1, batch_size=256)
    model.fit(X[:130_000], y[:130_000])  # Compiling costs the same at any size.
    before = peak_memory()
    time, _ = seconds(lambda: model.fit(X, y))
    return time, f"peak memory rose by {(peak_memory() - before) / X.nbytes:.2f} copies of X"


def search(n_jobs):
    from sklearn.model_selection import GridSearchCV

    from skhouse import ANNRegressor

    grid = {"learning_rate": [0.003, 0.01, 0.03]}
    model = GridSearchCV(ANNRegressor(random_state=0), grid, cv=4, n_jobs=n_jobs, refit=False)
    time, _ = seconds(lambda: model.fit(*table(8000)))
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor().shutdown(kill_workers=True)
    return time, f"R² {model.best_score_:.5f}"


def importing(statement):
    return seconds(lambda: subprocess.run([sys.executable, "-c", statement], check=True))[0], ""


def interrupt(after):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    model, sent = regressor("skhouse", "build_lstm", epochs=1000, batch_size=20), []
    threading.Timer(
        after, lambda: (sent.append(perf_counter()), os.kill(os.getpid(), signal.SIGINT))
    ).start()
    try:
        model.fit(*table(100_000))
    except KeyboardInterrupt:
        return perf_counter() - sent[0], "stopped"
    return np.inf, "not stopped"


CASES = {
    **{
        f"one-row-{study}": Case(
            f"One row, {study} pipeline",
            {
                "skhouse defaults": partial(one_row, "defaults", study),
                "skhouse defaults, polars": partial(one_row, "defaults", study, "polars"),
                "skhouse wrapper": partial(one_row, "skhouse", study),
                "SciKeras": partial(one_row, "SciKeras", study),
            },
        )
        for study in ("house", "energy")
    },
    **{
        f"growth-{name}": Case(
            name, {f"{n:,} rows": partial(growth, name, n) for n in (200_000, 2_000_000)}
        )
        for name in ("KerasRegressor", "ANNRegressor", "LSTMRegressor")
    },
    "parallel": Case("Search, 12 fits", {f"n_jobs={n}": partial(search, n) for n in (2, 1)}),
    "imports": Case(
        "Import",
        {
            name: partial(importing, f"from {module} import {name.split()[-1]}")
            for module, name in [
                ("skhouse", "LagWindower"),
                ("skhouse", "KerasRegressor"),
                ("scikeras.wrappers", "SciKeras's KerasRegressor"),
            ]
        },
    ),
    "interrupt": Case("Ctrl-C", {f"after {s} s": partial(interrupt, s) for s in (8, 2)}),
}
