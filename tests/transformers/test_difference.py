import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.exceptions import NotFittedError

from skhouse import DifferenceFeature

DROPS = st.sampled_from(["minuend", "subtrahend", None])
DTYPES = st.sampled_from(["uint8", "int8", "uint16", "int32", "uint32", "bool"])


@pytest.fixture
def wines():
    columns = {"총량": [34.0, 67.5], "type": pd.Categorical(["red", "white"]), "free": [11, 25]}
    return pd.DataFrame(columns, index=[7, 7])


@given(DTYPES.flatmap(lambda dtype: arrays(dtype, (5, 3))), DROPS)
def test_integers_do_not_wrap_and_come_back(values, drop):
    X = pd.DataFrame(values, columns=["a", "b", "c"]).assign(text="x")
    untouched = X.copy()
    feature = DifferenceFeature("a", "c", drop=drop)
    out = feature.fit_transform(X)
    assert out["a - c"].tolist() == [int(a) - int(c) for a, _, c in values]
    assert_frame_equal(feature.inverse_transform(out), untouched)
    assert_frame_equal(X, untouched)


@given(arrays(float, (4, 3), elements=st.floats(-1e6, 1e6)), DROPS)
def test_arrays_come_back(X, drop):
    feature = DifferenceFeature(2, 0, drop=drop)
    out = feature.fit_transform(X)
    assert_array_equal(out[:, -1], X[:, 2] - X[:, 0])
    np.testing.assert_allclose(feature.inverse_transform(out), X, atol=1e-9)
    assert not np.shares_memory(out, X)


@pytest.mark.parametrize(
    ("drop", "kept"),
    [
        ("minuend", ["type", "free"]),
        ("subtrahend", ["총량", "type"]),
        ("both", ["type"]),
        (None, ["총량", "type", "free"]),
    ],
)
def test_other_columns_and_the_index_are_kept(wines, drop, kept):
    feature = DifferenceFeature("총량", "free", name="bound", drop=drop)
    assert_frame_equal(feature.fit_transform(wines), wines[kept].assign(bound=[23, 42.5]))
    assert feature.get_feature_names_out().tolist() == [*kept, "bound"]


@pytest.mark.parametrize("name", ["총량", "free"])
def test_the_difference_may_take_a_dropped_name(wines, name):
    drop = "minuend" if name == "총량" else "subtrahend"
    feature = DifferenceFeature("총량", "free", name=name, drop=drop)
    out = feature.fit_transform(wines)
    assert out.iloc[:, -1].tolist() == [23, 42.5]
    assert_frame_equal(feature.inverse_transform(out), wines, check_dtype=False)


def test_polars_keeps_names_and_types_and_refuses_reordering():
    X = pl.DataFrame({"a": [1, None], "text": ["x", "y"], "b": [2, 3]})
    X = X.cast({"a": pl.UInt8, "b": pl.UInt8})
    feature = DifferenceFeature("a", "b")
    out = feature.fit_transform(X)
    assert out.schema == {"text": pl.String, "b": pl.UInt8, "a - b": pl.Int64}
    assert out["a - b"].to_list() == [-1, None]
    assert feature.inverse_transform(out).equals(X)
    with pytest.raises(ValueError, match="same order"):
        feature.transform(X.select("b", "text", "a"))


@pytest.mark.parametrize("dtype", ["UInt8", "Float32", "int64[pyarrow]", object])
def test_nullable_columns(dtype):
    X = pd.DataFrame({"a": [1, pd.NA], "b": [2, 2]}, dtype=dtype)
    out = DifferenceFeature("a", "b").fit_transform(X)["a - b"]
    assert out[0] == -1
    assert pd.isna(out[1])


def test_large_integers_keep_their_precision_or_their_sign():
    def difference(a, b, dtype):
        return DifferenceFeature(0, 1).fit_transform(np.array([[a, b]], dtype=dtype))[0, -1]

    assert difference(10**18 + 1, 10**18, "int64") == 1
    assert difference(0, 2**64 - 1, "uint64") == -(2.0**64)


def test_an_object_array_may_hold_text():
    X = np.array([[5, "red", 2.5]], dtype=object)
    assert DifferenceFeature(0, 2).fit_transform(X).tolist() == [["red", 2.5, 2.5]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"minuend": "total"}, "minuend must be one of.*'total'"),
        ({"minuend": "free"}, "must differ"),
        ({"minuend": "type"}, "'type' must hold numbers.*'red'"),
        ({"drop": "all"}, "drop must be one of.*'all'"),
        ({"name": "type"}, "name of its own"),
        ({"name": 3}, "name must be a string"),
    ],
)
def test_a_refused_fit_leaves_it_unfitted(wines, arguments, message):
    feature = DifferenceFeature("총량", "free").fit(wines).set_params(**arguments)
    with pytest.raises(ValueError, match=message):
        feature.fit(wines)
    with pytest.raises(NotFittedError):
        feature.transform(wines)


def test_bad_tables_are_refused(wines):
    feature = DifferenceFeature("총량", "free").fit(wines)
    for X, message in [
        (wines.iloc[:0], "at least one row"),
        (wines.assign(free=np.inf), "'free' holds infinity"),
        (wines.rename(columns={"free": "frei"}), "frei"),
        (wines.rename(columns={"type": "free"}), r"repeats \['free'\]"),
    ]:
        with pytest.raises(ValueError, match=message):
            feature.transform(X)
    with pytest.raises(ValueError, match="needs the columns"):
        feature.inverse_transform(wines)
    with pytest.raises(ValueError, match="kept neither"):
        feature.set_params(drop="both").fit(wines).inverse_transform(wines)
