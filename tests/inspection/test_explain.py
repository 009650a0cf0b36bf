from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skhouse import ANNRegressor, DifferenceFeature, LagWindower, TargetMinMaxScaler, explain

X = np.random.default_rng(0).normal(size=(600, 18))
LINEAR = LinearRegression().fit(X, X @ np.arange(18))


class Formula(RegressorMixin, BaseEstimator):
    def __init__(self, function):
        self.function = function

    def predict(self, X):
        return self.function(np.asarray(X).T)


TANGLED = Formula(lambda x: np.exp(x[0] / 2) * x[1] * np.tanh(x[2]) + np.maximum(x[0], x[3]))


def by_definition(model, row, background):
    """The mean gain of each column over every order in which the columns can join."""
    orders, values = list(permutations(range(len(row)))), np.zeros(len(row))
    for order in orders:
        mixed = background.copy()
        for column in order:
            before = model.predict(mixed).mean()
            mixed[:, column] = row[column]
            values[column] += model.predict(mixed).mean() - before
    return values / len(orders)


def test_a_small_table_gets_exact_values():
    rows, background = X[:3, :5].round(), X[3:60, :5].round()
    found = explain(TANGLED, rows, background=background)
    expected = [by_definition(TANGLED, row, background) for row in rows]
    assert_allclose(found.iloc[:, :5], expected, atol=1e-12)
    assert_allclose(found["baseline"], TANGLED.predict(background).mean())


@pytest.mark.parametrize(("n_background", "tolerance"), [(5, 0.06), (100, 0.2), (590, 0.25)])
def test_estimates_are_near_the_exact_values_and_add_up(n_background, tolerance):
    rows, background = X[:10], X[10 : 10 + n_background]
    found = explain(TANGLED, rows, background=background).to_numpy()
    exact = np.array([by_definition(TANGLED, row[:4], background[:, :4]) for row in rows])
    assert np.linalg.norm(found[:, :4] - exact) < tolerance * np.linalg.norm(exact)
    assert_array_equal(found[:, 4:-1], 0)
    assert_allclose(found.sum(1), TANGLED.predict(rows), atol=1e-12)
    assert_allclose(explain(TANGLED, rows[4:5], background=background), found[4:5], atol=1e-12)


def test_pairs_of_columns_are_shared_out_exactly_if_the_background_is_small():
    model = Formula(lambda x: x[0] * x[1] - x[1] * x[2])
    found = explain(model, X[:1], background=X[1:40]).iloc[0, :3]
    assert_allclose(found, by_definition(model, X[0, :3], X[1:40, :3]))


def test_a_large_background_is_represented_by_rows_with_its_means():
    found = explain(LINEAR, X[:5], background=X).iloc[:, :-1]
    # A random draw of as many rows would be off by 0.09 deviations in a typical column.
    assert (
        np.abs((found - (X[:5] - X.mean(0)) * LINEAR.coef_).iloc[0, 1:] / np.arange(1, 18)).mean()
        < 0.03
    )


def test_text_and_dates_through_a_search_a_target_scaler_and_a_pipeline():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "total": X[:300, 0],
            "part": X[:300, 1],
            "town": rng.choice(["York", "Leeds", None], 300),
            "day": pd.date_range("2020", periods=300, tz="Asia/Tokyo"),
            "cost": [f"${n:,}" for n in rng.integers(1000, 9000, 300)],
            "shop": pd.Categorical(rng.choice(["a", "b"], 300)),
        },
        index=np.arange(300)[::-1],
    )
    y = 5000 + 1000 * (table["town"] == "York") + 3 * np.arange(300) + 20 * X[:300, 2]
    network = ANNRegressor(8, n_members=2, epochs=30, random_state=0)
    pipeline = make_pipeline(DifferenceFeature("total", "part"), network)
    scaled = TransformedTargetRegressor(pipeline, transformer=TargetMinMaxScaler(log=True))
    model = GridSearchCV(scaled, {}, cv=[(np.arange(280), np.arange(280, 300))]).fit(table, y)
    found = explain(model, rows := table[::20])
    assert list(found) == [*table, "baseline"]
    assert found.index.equals(rows.index)
    assert_allclose(found.sum(axis=1), model.predict(rows), rtol=1e-5)
    assert list(found.abs().mean().nlargest(3).index) == ["baseline", "town", "day"]
    frame = pl.from_pandas(rows)
    of_polars = explain(model, frame, background=frame)
    assert isinstance(of_polars, pl.DataFrame)
    assert_allclose(of_polars, found, atol=0.01)
    records = rows.to_dict("records")
    assert_allclose(explain(model, records, background=frame[:, ::-1]), found, atol=0.01)


@pytest.mark.parametrize(("target", "place"), [(None, 2), ("setosa", 0)])
def test_a_row_sums_to_the_probability_of_the_chosen_class(target, place):
    iris = load_iris()
    model = LogisticRegression(max_iter=500).fit(iris.data, iris.target_names[iris.target])
    found = explain(model, iris.data[::10], target=target)
    assert_allclose(found.sum(axis=1), model.predict_proba(iris.data[::10])[:, place], atol=1e-12)


def test_one_of_several_targets_is_chosen_by_position():
    model = LinearRegression().fit(X[:, :2], X[:, :2])
    assert_allclose(explain(model, X[:9, :2], target=1)[1], X[:9, 1] - X[:9, 1].mean())
    with pytest.raises(ValueError, match="one of the model's 2 targets"):
        explain(model, X[:9, :2])


def test_one_row_needs_a_background():
    with pytest.warns(UserWarning, match="background="):
        explain(LINEAR, X[:1])


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (LINEAR, {"background": X[:, :3]}, "background must have X's columns"),
        (LINEAR, {"X": pd.DataFrame({"baseline": [1, 2]})}, "Rename"),
        (LogisticRegression().fit(X, X[:, 0] > 0), {"target": "up"}, r"\[False, True\]"),
        (RidgeClassifier().fit(X, X[:, 0] > 0), {}, "predict_proba"),
        (make_pipeline(LagWindower(2), LINEAR), {}, "LagWindower"),
    ],
)
def test_refusals(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        explain(model, **{"X": X[:3], **arguments})


@pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression()])
def test_an_unfitted_model_is_refused(model):
    with pytest.raises(NotFittedError):
        explain(model, X[:3])
