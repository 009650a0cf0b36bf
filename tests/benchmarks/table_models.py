"""The ready-made table models beside CatBoost: fitting, predicting and serving."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Case, seconds


def houses():
    from skhouse.datasets import load_house_sales

    X, y = load_house_sales(return_X_y=True)
    return X, np.log(y.to_numpy())


def regressor(library, **options):
    if library == "CatBoost":
        from catboost import CatBoostRegressor

        return CatBoostRegressor(verbose=0, allow_writing_files=False)
    import skhouse.neural

    return skhouse.ANNRegressor(random_state=0, **options)


def fit(library, n_rows, n_earlier_fits):
    (X, y), model = houses(), regressor(library)
    for _ in range(n_earlier_fits):
        model.fit(X[:n_rows], y[:n_rows])
    time, _ = seconds(lambda: model.fit(X[:n_rows], y[:n_rows]))
    return time, f"R² {model.score(X[-2000:], y[-2000:]):.3f} on the last rows"


def predict(library, n_rows):
    X, y = houses()
    model = regressor(library, epochs=1).fit(X, y)
    time, predicted = seconds(partial(model.predict, X[:n_rows]), 501 if n_rows == 1 else 7)
    return time, f"predicts {predicted[0]:.2f}"


def through(kind, work, n_rows):
    """Prediction on sales with text, as an array, a pandas frame or a polars frame."""
    import polars as pl

    from skhouse import predict_interval

    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, 8))).add_prefix("x")
    y = X["x0"] + np.abs(X["x1"]) * rng.normal(size=n_rows)
    if work == "text":
        days = pd.date_range("2020-01-01", periods=900).strftime("%m/%d/%Y")
        X["town"], X["day"] = (rng.choice(c, n_rows) for c in ([f"t{n}" for n in range(300)], days))
        X["price"] = [f"${n:,}" for n in rng.integers(1, 50_000, n_rows)]
    X = {"array": X.to_numpy, "pandas": lambda: X, "polars": lambda: pl.from_pandas(X)}[kind]()
    model = regressor("skhouse", epochs=1).fit(X[:20_000], y[:20_000])
    time, found = seconds(partial(predict_interval, model, X), 3)
    return time, f"{len(found):,} intervals"


_START = {
    "imports": "import pandas, sklearn, skops.io",
    "skhouse": "import sys, pandas, skhouse; X = pandas.read_csv(sys.argv[1] + '/row.csv');"
    "skhouse.load(sys.argv[1] + '/model').predict(X)",
}
_PEAK = ";print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"


def start(name):
    from sklearn.compose import TransformedTargetRegressor

    from skhouse import TargetMinMaxScaler, save

    X, y = houses()
    model = TransformedTargetRegressor(
        regressor("skhouse", epochs=1), transformer=TargetMinMaxScaler()
    )
    with tempfile.TemporaryDirectory() as folder:
        save(model.fit(X[:2000], y[:2000]), Path(folder, "model"))
        X[:1].to_csv(Path(folder, "row.csv"), index=False)
        code = _START[name] + _PEAK
        time, peak = seconds(
            partial(subprocess.check_output, [sys.executable, "-c", code, folder]), 5
        )
    return time, f"{int(peak) // 1000} MB"


def beside_catboost(title, work, *arguments):
    return Case(title, {name: partial(work, name, *arguments) for name in ("skhouse", "CatBoost")})


CASES = {
    "table-first-fit": beside_catboost("First fit, 500 houses", fit, 500, 0),
    **{
        f"table-fit-{n}": beside_catboost(f"Second fit, {n:,} houses", fit, n, 1)
        for n in (500, 5000, 21_613)
    },
    **{f"table-predict-{n}": beside_catboost(f"{n:,} houses", predict, n) for n in (1, 21_613)},
    **{
        f"intervals-{work}": Case(
            f"predict_interval, {work}",
            {
                f"{kind}, {n:,} rows": partial(through, kind, work, n)
                for n in (20_000, 200_000)
                for kind in ("pandas", "polars", "array")
            },
        )
        for work in ("numbers", "text")
    },
    "serving": Case("Start, load, predict", {name: partial(start, name) for name in _START}),
}
