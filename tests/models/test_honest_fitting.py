"""Weights, weak and rare signals, copies and groups."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import GroupKFold, cross_validate

from skhouse import ANNClassifier, ANNRegressor, save
from skhouse.models.table._folds import find_copies

QUICK = {"hidden_units": 8, "n_members": 2, "epochs": 2, "random_state": 0}
SMALL = {"hidden_units": 32, "n_members": 4, "random_state": 0}


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_a_weak_signal_under_exposure_weights_survives(loss):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(6, size=45_000), rng.normal(size=(45_000, 3))])
    exposure, rate = rng.uniform(0.003, 1, len(X)), 0.15 * 1.05 ** (X[:, 0] - 2.5)
    y = rng.poisson(rate * exposure) / exposure
    model = ANNRegressor(**QUICK, loss=loss).fit(X, y, sample_weight=exposure)
    ridge = Ridge().fit(X, y, sample_weight=exposure)
    assert r2_score(rate, model.predict(X)) > r2_score(rate, ridge.predict(X)) - 0.1 > 0.4


def test_a_flag_or_a_gap_in_a_handful_of_rows_counts():
    X = np.random.default_rng(0).normal(size=(200_000, 3))
    X[:, 1] = 0
    X[1000:1005, 1], X[2000:2005, 2] = 1, np.nan
    y = X[:, 0] + 100 * X[:, 1] - 50 * np.isnan(X[:, 2])
    model = ANNRegressor(**QUICK | {"epochs": 1}).fit(X, y)
    assert_allclose(model.predict([[0, 0, 0], [0, 1, 0], [0, 0, np.nan]]), [0, 100, -50], atol=5)


def test_rows_of_negligible_weight_move_no_statistic():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.normal(size=600), "shop": pd.Categorical(np.arange(600) % 12)})
    y, weights = X["size"] + X["shop"].cat.codes, np.repeat([1, 1e-12], 300)
    X.loc[300:, "size"] += 50
    y[300:] = 1000 * rng.normal(size=300)
    model = ANNRegressor(**SMALL).fit(X, y, sample_weight=weights)
    assert_allclose(model.target_centre_, y[:300].mean())
    assert model.encoder_["centre"][0] == pytest.approx(X["size"][:300].median(), abs=0.02)
    assert model.score(X[:300], y[:300]) > 0.97


@pytest.fixture(scope="module")
def customers():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2300, 8))
    return X, rng.random(2300) < 1 / (1 + np.exp(-X[:, 0]))


def test_copies_of_a_row_are_held_out_together(customers):
    X, y = customers
    model = ANNClassifier(**SMALL).fit(X[:300].repeat(12, 0), y[:300].repeat(12))
    assert log_loss(y[300:], model.predict_proba(X[300:])) < 0.66


def test_rows_that_repeat_by_chance_are_no_copies():
    rng = np.random.default_rng(0)
    town = rng.integers(50, size=(3000, 1)).astype(float)
    for values, y in [(town, town % 2), (town * [1, 2, 3], rng.random((3000, 1)) < 0.02)]:
        assert_array_equal(find_copies(values, y), np.arange(3000))


def test_a_crowd_of_equal_rows_is_no_group_but_an_oversampled_class_is(customers):
    rows = np.r_[np.zeros(500, int), 1:1000, np.arange(1000, 1005).repeat(100)]
    groups = find_copies(customers[0][rows], (rows >= 1000)[:, None])
    assert len(set(groups[:500])) == 500
    assert len(set(groups[-500:])) == 5


def test_routed_groups_are_held_out_together_also_in_target_encoding(customers):
    ids = np.arange(3600) // 12
    visits = pd.DataFrame(customers[0][ids]).add_prefix("x").assign(day=np.arange(3600) % 12)
    visits, y = visits.assign(customer=[f"no. {n}" for n in ids]), customers[1][ids]
    with sklearn.config_context(enable_metadata_routing=True):
        model = ANNClassifier(**SMALL).set_fit_request(groups=True)
        options = {"cv": GroupKFold(2), "scoring": "neg_log_loss", "params": {"groups": ids}}
        assert -cross_validate(model, visits, y, **options)["test_score"].mean() < 0.7


@pytest.mark.parametrize(("groups", "message"), [([1, 2], "one label"), ([1] * 50, "2 groups")])
def test_unusable_groups_are_refused(groups, message, customers):
    with pytest.raises(ValueError, match=message):
        ANNClassifier(**QUICK).fit(customers[0][:50], customers[1][:50], groups=groups)


def test_a_level_of_under_five_rows_leaves_no_mean_in_the_file(tmp_path):
    people = np.arange(60) // 2
    X = pd.DataFrame({"email": [f"person{n}@example.com" for n in people]})
    salaries = np.random.default_rng(0).uniform(3e4, 9e4, 30)
    save(ANNRegressor(**QUICK).fit(X, salaries[people]), tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = [np.load(io.BytesIO(archive.read(name))).ravel() for name in names]
    for values in (array[:30] for array in arrays if array.dtype.kind == "f" and len(array) >= 30):
        assert not values.std() or abs(np.corrcoef(values, salaries)[0, 1]) < 0.9
