import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import calibration_curve
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import log_loss

from skhouse import ANNClassifier, ANNRegressor, TargetMinMaxScaler
from skhouse._data import read_columns, settle_columns
from skhouse.models.table import _encoder

QUICK = {"hidden_units": 8, "n_members": 2, "epochs": 3, "random_state": 0}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 9))
Y = 500_000 + 40_000 * (X[:, 0] + X[:, 1] * X[:, 2])


def fit_encoder(table, targets, rng):
    columns, n_rows = settle_columns(table), len(table)
    values, places = read_columns(table, columns), rng.permutation(n_rows) / n_rows
    return _encoder.fit_encoder(values, columns, targets, np.ones(n_rows), places, rng)


def mixed_table(n_rows=600):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "größe": pd.array(rng.integers(0, 50, n_rows), "Int64"),
            "stamp": 1e12 + rng.uniform(0, 100, n_rows),
            "open": pd.array(rng.random(n_rows) < 0.5, "boolean"),
            "town": rng.choice(["Köln", "東京", "York", None], n_rows),
            "shop": pd.Categorical(rng.integers(0, 40, n_rows)),
            "day": pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(np.arange(n_rows), "D"),
            "constant": 7,
            "empty": np.nan,
            "id": [f"row {i}" for i in range(n_rows)],
        }
    )
    parts = [
        table["größe"] > 25,
        (table["stamp"] - 1e12) / 50,
        table["open"],
        table["town"] == "東京",
        table["shop"].astype(int) % 2,
        table["day"].dt.day_of_week >= 5,
    ]
    table.loc[::20, "größe"] = pd.NA
    return table, sum(part.to_numpy(float) for part in parts) + table["größe"].isna().to_numpy()


def test_learns_from_every_kind_of_column():
    table, y = mixed_table()
    train, test = np.split(np.random.default_rng(0).permutation(len(y)), [500])
    model = ANNRegressor(random_state=0).fit(table.iloc[train], y[train])
    assert model.trainer_ == "compiled"
    assert model.score(table.iloc[test], y[test]) > 0.9  # Any one column is worth over 0.11.
    unseen = table.iloc[:3].assign(town="Atlantis", shop=99, stamp=np.nan, empty=5.0)
    assert np.isfinite(model.predict(unseen)).all()


def test_polars_and_text_dates_give_the_result_of_pandas():
    table, y = mixed_table(100)
    table = table.assign(shop=table["shop"].astype(str).astype("category"))
    expected = ANNRegressor(**QUICK).fit(table, y).predict(table)
    frame = pl.from_pandas(table)
    model = ANNRegressor(**QUICK).fit(frame, y)
    assert_array_equal(model.predict(frame), expected)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[frame.columns[::-1]])
    as_text = table.assign(day=table["day"].dt.strftime("%Y-%m-%d"))
    assert_array_equal(ANNRegressor(**QUICK).fit(as_text, y).predict(as_text), expected)


def test_the_kind_of_each_column_is_shown_and_can_be_chosen():
    table = pd.DataFrame({"children": ["0", "1", "3+"] * 100, "zip": np.arange(300) % 4})
    table = table.assign(day=pd.date_range("2024-01-01", periods=300), size=X[:, 0].astype(str))
    model = ANNRegressor(**QUICK, categorical_features=["zip"]).fit(table, Y)
    kinds = {"children": "category", "zip": "category", "day": "date", "size": "number"}
    assert model.column_kinds_ == kinds


def test_distinct_strings_cost_little_memory():
    n_rows = 100_000
    table = pd.DataFrame({"id": np.arange(n_rows).astype(str)}).radd("row ")
    tracemalloc.start()
    _, encoded = fit_encoder(table, RNG.normal(size=(n_rows, 1)), np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400 * n_rows
    assert not encoded.any()


def test_a_category_mean_does_not_leak_its_own_row():
    pairs = pd.DataFrame({"pair": np.repeat(np.arange(200), 5)}).astype("category")
    noise = np.random.default_rng(0).normal(size=(1000, 1))
    _, encoded = fit_encoder(pairs, noise, np.random.default_rng(0))
    assert abs(np.corrcoef(encoded[:, 0], noise[:, 0])[0, 1]) < 0.15


@pytest.mark.parametrize("y", [Y, Y[:, None], np.column_stack([Y, -Y / 1e9])])
def test_predictions_have_the_units_and_shape_of_y(y):
    model = ANNRegressor(16, n_members=2, random_state=0).fit(X, y)
    predicted = model.predict(X)
    assert (predicted.shape, predicted.dtype) == (y.shape, np.float64)
    assert model.score(X, y) > 0.8


def test_a_constant_target_comes_back_exactly():
    assert_array_equal(ANNRegressor(**QUICK).fit(X, np.full(300, 0.1)).predict(X), 0.1)


@pytest.mark.parametrize(
    ("options", "share"),
    [
        ({}, 1 - np.exp(-1)),
        ({"loss": "absolute_error"}, 0.5),
        ({"loss": "quantile", "quantile": 0.9}, 0.9),
    ],
)
def test_each_loss_predicts_its_own_statistic(options, share):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 3, size=(2000, 1))
    y = x[:, 0] * rng.exponential(size=2000)
    model = ANNRegressor(**QUICK | {"epochs": 12} | options).fit(x, y)
    assert np.mean(y < model.predict(x)) == pytest.approx(share, abs=0.04)


def test_probabilities_are_calibrated_after_overfitting():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 5))
    truth = 1 / (1 + np.exp(-1.5 * x[:, 0]))
    y = rng.random(5000) < truth
    found = ANNClassifier(random_state=0).fit(x[:1000], y[:1000]).predict_proba(x[1000:])[:, 1]
    assert log_loss(y[1000:], found) < 1.04 * log_loss(y[1000:], truth[1000:])
    observed, stated = calibration_curve(y[1000:], found, n_bins=5, strategy="quantile")
    assert np.abs(observed - stated).mean() < 0.05


def test_class_weight_moves_predictions_to_the_rare_class():
    y = np.where(X[:, 0] + X[:, 3] > 1.8, "rare", "common")
    found = [
        ANNClassifier(**QUICK, class_weight=weight).fit(X[:, :1], y).predict_proba(X[:, :1])[:, 1]
        for weight in (None, "balanced")
    ]
    assert found[1].mean() > found[0].mean() + 0.1


def test_a_class_with_one_row_and_several_targets_work():
    y = pd.DataFrame({"a": X[:, 0] > 0, "b": np.digitize(X[:, 1], [-0.5, 0.5])}).astype("Int64")
    y.loc[0, "b"] = 9
    model = ANNClassifier(16, n_members=2, random_state=0).fit(X, y)
    assert [found.shape for found in model.predict_proba(X[:1])] == [(1, 2), (1, 4)]
    assert (model.predict(X) == y.to_numpy(int)).mean() > 0.9


def test_one_hot_targets_get_one_class_a_row():
    y = np.eye(3, dtype=int)[np.digitize(X[:, 0] + 2 * X[:, 8], [-1, 1])]
    model = ANNClassifier(**QUICK).fit(X[:, :8], y)
    assert_array_equal(model.predict(X[:, :8]).sum(1), 1)
    assert_allclose(sum(shares[:, 1] for shares in model.predict_proba(X[:, :8])), 1)


def test_a_missing_or_unknown_label_is_refused():
    labels = np.where(X[:, 0] > 0, "up", "down").astype(object)
    with pytest.raises(ValueError, match="'flat'"):
        ANNClassifier(**QUICK).fit(X, labels, X_val=X[:2], y_val=["up", "flat"])
    labels[3] = None
    with pytest.raises(ValueError, match="missing label"):
        ANNClassifier(**QUICK).fit(X, labels)


def test_members_differ_and_are_averaged():
    model = ANNRegressor(**QUICK | {"n_members": 3}).fit(X, Y)
    members = np.asarray(model.model_(model._encode_rows(X)), float)[..., 0]
    assert members.shape == (300, 3)
    assert not np.allclose(members[:, 0], members[:, 1])
    assert_allclose(model.predict(X), members.mean(1) * Y.std() + Y.mean(), atol=1e-5 * Y.std())


def test_the_best_epoch_is_kept():
    noise = np.random.default_rng(3).normal(size=300)
    options = {"n_members": 1, "epochs": 40, "random_state": 0}
    model = ANNRegressor(**options).fit(X[:100], noise[:100], X_val=X[100:], y_val=noise[100:])
    losses = model.history_["val_loss"]
    assert len(losses) == 40
    assert losses[-1] > 1.1 * min(losses)
    error = np.mean((model.predict(X[100:]) - noise[100:]) ** 2) / noise[:100].var()
    assert error == pytest.approx(min(losses), rel=1e-4)


def test_held_out_rows_are_unseen_by_the_member_that_is_scored_on_them():
    noise = np.random.default_rng(3).normal(size=300)
    history = ANNRegressor(epochs=40, random_state=0).fit(X, noise).history_
    assert history["loss"][-1] < 0.7 < min(history["val_loss"])


@pytest.mark.parametrize("log", [False, True])
def test_warns_when_a_column_is_the_target(log):
    table = pd.DataFrame({"size": X[:, 0], "price": Y})
    with pytest.warns(UserWarning, match="'price' of X is y itself"):
        ANNRegressor(**QUICK).fit(table, Y)
    scaled = TransformedTargetRegressor(
        ANNRegressor(**QUICK), transformer=TargetMinMaxScaler(log=log)
    )
    with pytest.warns(UserWarning, match="'price' of X is y itself"):
        scaled.fit(table, Y)


def test_warns_when_a_column_is_the_label():
    table = pd.DataFrame({"size": X[:, 0], "way": np.where(X[:, 1] > 0, "up", "down")})
    with pytest.warns(UserWarning, match="'way' of X is y itself"):
        ANNClassifier(**QUICK).fit(table, table["way"])
