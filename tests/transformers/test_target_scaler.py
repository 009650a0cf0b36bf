import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import MinMaxScaler

from skhouse import TargetMinMaxScaler

POSITIVE = arrays(float, (6, 2), elements=st.integers(1, 10**6).map(lambda n: n / 8))


@given(POSITIVE, POSITIVE, st.booleans(), st.sampled_from([(0, 1), (-1, 1), (2, 5)]))
def test_agrees_with_min_max_scaler_and_comes_back(train, test, log, ends):
    test = train * (1 + test / 1e5)
    untouched = test.copy()
    prepare = np.log if log else np.asarray
    scaler = TargetMinMaxScaler(ends, log=log).fit(train)
    scaled = scaler.transform(test)
    expected = MinMaxScaler(ends).fit(prepare(train)).transform(prepare(test))
    assert_allclose(scaled, expected, rtol=1e-6, atol=1e-6)
    assert_allclose(scaler.inverse_transform(scaled), test)
    assert_array_equal(test, untouched)


@given(st.floats(1e-100, 1e100), st.booleans())
def test_a_constant_comes_back_exactly(value, log):
    scaler = TargetMinMaxScaler((0.1, 0.7), log=log)
    assert_array_equal(scaler.inverse_transform(scaler.fit_transform([value] * 3)), [value] * 3)


@pytest.mark.parametrize(
    "y",
    [
        np.array([2, 4, 6], dtype="uint8"),
        np.array([[2.0], [4.0], [6.0]]),
        pd.Series([2, 4, 6], index=list("abc"), name="가격", dtype="Int64"),
        pd.DataFrame({"price": [2, 4, 6]}),
        pl.Series("price", [2, 4, 6]),
        pl.DataFrame({"price": [2, 4, 6]}),
    ],
)
def test_kind_and_shape_are_kept_both_ways(y):
    scaler = TargetMinMaxScaler()
    scaled = scaler.fit_transform(y)
    back = scaler.inverse_transform(scaled)
    assert type(scaled) is type(back) is type(y)
    assert scaled.shape == back.shape == y.shape
    assert np.asarray(scaled).ravel().tolist() == [0, 0.5, 1]
    assert np.asarray(back).ravel().tolist() == [2, 4, 6]


def test_a_large_offset_keeps_its_precision_and_nan_stays():
    y = 1e12 + np.array([0, 1, np.nan, 3])
    scaler = TargetMinMaxScaler()
    assert_allclose(scaler.fit_transform(y), [0, 1 / 3, np.nan, 1], rtol=1e-15)
    assert_array_equal(scaler.inverse_transform(scaler.transform(y)), y)


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_in_a_target_regressor(shape):
    X = np.random.default_rng(0).normal(size=(30, 9))
    y = (500_000 * np.exp(X[:, 0])).reshape(shape)
    model = TransformedTargetRegressor(LinearRegression(), transformer=TargetMinMaxScaler(log=True))
    assert_allclose(model.fit(X, y).predict(X), y, strict=True)


@pytest.mark.parametrize(
    ("arguments", "y", "message"),
    [
        ({"log": True}, [3, 0], "positive target.*minimum is 0"),
        ({"log": "yes"}, [1, 2], "True or False"),
        ({"feature_range": (1, 0)}, [1, 2], r"smaller first.*\(1, 0\)"),
        ({}, [], "0 sample"),
        ({}, [1, np.inf], "infinity in row 1"),
        ({}, [np.nan, np.nan], "at least one value"),
        ({}, [-1.5e308, 1.5e308], "finite range"),
        ({}, ["1", "?"], r"must hold numbers.*'\?'"),
    ],
)
def test_refusals(arguments, y, message):
    with pytest.raises(ValueError, match=message):
        TargetMinMaxScaler(**arguments).fit(y)


def test_the_number_of_targets_is_checked_both_ways():
    scaler = TargetMinMaxScaler().fit(np.eye(2))
    for method in (scaler.transform, scaler.inverse_transform):
        with pytest.raises(ValueError, match="expecting 2 features"):
            method(np.ones((3, 1)))
