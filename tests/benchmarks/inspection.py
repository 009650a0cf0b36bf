"""Explanations, the collinearity report, and the reading of text columns."""

from functools import partial

import numpy as np
import pandas as pd

from tests.benchmarks.harness import Case, seconds


def explanation(n_rows=100, kind="pandas"):
    import polars as pl

    from skhouse import ANNRegressor, explain
    from skhouse.datasets import load_house_sales

    X, y = load_house_sales(return_X_y=True)
    X = {"pandas": pd.DataFrame, "polars": pl.from_pandas, "array": np.asarray}[kind](X)
    model, rows = ANNRegressor(random_state=0).fit(X[:10_000], y[:10_000]), X[-n_rows:]
    time, found = seconds(lambda: np.asarray(explain(model, rows))[:10, :-1])
    long_run = np.asarray(explain(model, rows[:10], background=rows, n_evaluations=40_000))[:, :-1]
    error = np.linalg.norm(found - long_run) / np.linalg.norm(long_run)
    return time, f"{error:.1%} from a run with 20 times the evaluations"


def correlated(n_factors, missing=0.0):
    """2,000 rows of 1,000 columns, each of which is close to one of the factors."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(2000, n_factors))[:, np.arange(1000) % n_factors]
    X = factors + 0.4 * random.normal(size=factors.shape)
    return pd.DataFrame(X).mask(random.random(X.shape) < missing)


def collinearity(**shape):
    from skhouse import collinearity_report

    time, report = seconds(partial(collinearity_report, correlated(**shape)), 3)
    return time, f"{len(report):,} pairs"


def correlations(function, **shape):
    time, matrix = seconds(partial(function, correlated(**shape)))
    return time, f"{np.triu(np.abs(matrix) >= 0.7, k=1).sum():,} pairs, and nothing about them"


def text_columns(n_rows, kind="pandas"):
    import polars as pl

    from skhouse._data import read_columns, settle_columns

    numbers = pd.Series(np.random.default_rng(0).integers(0, 100_000, n_rows))
    X = pd.DataFrame(
        {
            "price": numbers.map("${:,}".format),
            "day": pd.to_datetime(numbers % 3650, unit="D").dt.strftime("%m/%d/%Y"),
            "town": (numbers % 500).map("town {}".format),
        }
    )
    X = {"pandas": pd.DataFrame, "polars": pl.from_pandas, "array": np.asarray}[kind](X)
    time, matrix = seconds(lambda: read_columns(X, settle_columns(X)))
    return time, f"prices right: {(matrix[:, 0] == numbers).all()}"


KINDS = "pandas", "polars", "array"
CASES = {
    "explain": Case(
        "Explaining 100 houses",
        {f"explain, {kind}": partial(explanation, kind=kind) for kind in KINDS}
        | {"explain, 1,000 houses": partial(explanation, 1000)},
    ),
    "collinearity": Case(
        "Collinearity of 2,000 rows x 1,000 columns",
        {
            "collinearity_report": partial(collinearity, n_factors=500),
            "with 5% missing": partial(collinearity, n_factors=500, missing=0.05),
            "with a tenth of all pairs strong": partial(collinearity, n_factors=10),
            "with all pairs strong": partial(collinearity, n_factors=1),
            "np.corrcoef": partial(correlations, partial(np.corrcoef, rowvar=False), n_factors=500),
            "DataFrame.corr": partial(correlations, pd.DataFrame.corr, n_factors=500),
        },
    ),
    "text-columns": Case(
        "Reading prices, dates and towns from text",
        {
            f"{n_rows:,} rows, {kind}": partial(text_columns, n_rows, kind)
            for n_rows in (100_000, 1_000_000)
            for kind in KINDS
        },
    ),
}
