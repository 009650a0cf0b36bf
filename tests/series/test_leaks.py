"""No split and no argument shows a model the present or the future."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn import model_selection as selection
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhouse import LagWindower
from skhouse.series import times_and_series
from tests.forecasting.series import ridge

SPLITTERS = [
    *(selection.KFold(n, shuffle=True, random_state=0) for n in (2, 5)),
    selection.KFold(),
    selection.RepeatedKFold(n_splits=3, n_repeats=1, random_state=0),
    selection.ShuffleSplit(2, random_state=0),
    selection.StratifiedKFold(3),
    selection.StratifiedShuffleSplit(2, random_state=0),
    selection.StratifiedGroupKFold(2),
    selection.GroupKFold(3),
    selection.GroupShuffleSplit(2, random_state=0),
    selection.LeaveOneGroupOut(),
    selection.LeavePGroupsOut(2),
    selection.LeaveOneOut(),
    selection.LeavePOut(2),
    selection.TimeSeriesSplit(3),
    selection.TimeSeriesSplit(3, gap=4, max_train_size=40),
]


def shops(n_days=40, seed=0):
    keys = [list("abc"), pd.date_range("2024", periods=n_days)]
    X = pd.MultiIndex.from_product(keys, names=["shop", "time"]).to_frame(index=False)
    return X.assign(load=np.random.default_rng(seed).normal(size=len(X)).cumsum())


@pytest.mark.parametrize("splitter", SPLITTERS, ids=lambda splitter: type(splitter).__name__)
@pytest.mark.parametrize("order", ["shop", "time", "load"])
def test_no_splitter_scores_rows_whose_future_was_trained_on(splitter, order):
    X = shops().sort_values(order, kind="stable")
    with warnings.catch_warnings(action="ignore"):  # Most have no use for groups.
        splits = list(
            zip(splitter.split(X, np.arange(len(X)) % 2, X["shop"]), range(5), strict=False)
        )
    for (train, test), _ in splits:
        train, test = X.iloc[train], X.iloc[test]
        if (test["time"] < train["time"].max()).mean() > 0.5:
            with pytest.raises(ValueError, match="TimeSeriesSplit"):
                ridge(group="shop").fit(train, train["load"]).predict(test)
        else:
            assert len(ridge(group="shop").fit(train, train["load"]).predict(test)) == len(test)


def test_rows_read_as_zeros_were_no_part_of_training():
    train, test = selection.train_test_split(shops(), random_state=0)
    windower = LagWindower(group="shop", gaps="zero").fit(train)
    assert len(windower.transform(train)) == len(train)
    with pytest.raises(ValueError, match="TimeSeriesSplit"):
        windower.transform(test)


def test_a_deliberate_user_gets_through():
    X = shops()
    train, test = X[X["shop"] != "a"], X[X["shop"] == "a"]
    out = LagWindower(1, group="shop", allow_earlier=True).fit(train).transform(test)
    assert_array_equal(out["load_lag1"], test["load"].shift())


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pd.DataFrame.to_numpy])
def test_fit_takes_any_order_and_tells_the_next_step_of_it(convert):
    X = shops().sample(frac=1, random_state=0)
    out = LagWindower(2, time=1, group=0).fit_transform(convert(X))
    assert_array_equal(out, X.sort_index().groupby("shop")["load"].shift([2, 1]).loc[X.index])
    times, series = times_and_series(out, len(X))
    assert X["time"].iloc[np.argsort(times)].is_monotonic_increasing
    assert_array_equal(pd.factorize(series)[0], pd.factorize(X["shop"])[0])


def test_the_order_of_a_frame_outlasts_a_scaler():
    X = shops()
    steps = make_pipeline(LagWindower(2, group="shop"), StandardScaler())
    out = steps.set_output(transform="pandas").fit_transform(X)
    assert X["time"].iloc[np.argsort(times_and_series(out, len(X))[0])].is_monotonic_increasing
    assert_array_equal(times_and_series(out[:5], 5), [np.arange(5), np.zeros(5)])


ARGUMENTS = st.fixed_dictionaries(
    {"n_lags": st.integers(1, 6), "horizon": st.integers(1, 3)},
    optional={
        "lags": st.lists(st.integers(3, 9), min_size=1, max_size=3),
        "rolling": st.dictionaries(st.sampled_from(["mean", "std", "max"]), st.integers(2, 12)),
        "static": st.just(["size", "shop"]),
        "calendar": st.just(True),
        "gaps": st.just("zero"),
        "fill": st.just(True),
    },
)


@given(ARGUMENTS, st.integers(0, 1000), st.integers(20, 39))
@settings(max_examples=40)
def test_no_argument_sees_the_present_or_the_future(arguments, seed, day):
    random = np.random.default_rng(seed)
    X = shops(seed=seed).assign(sky=random.choice(["sun", "rain", "fog"], 120), size=2.0)
    X = X[random.random(120) > 0.1].drop(range(60, 70), errors="ignore")
    X["load"] = X["load"].mask(X.index.isin(range(15, 24)))
    windower = LagWindower(group="shop", columns="load", known="sky", **arguments).fit(X, X["load"])
    now = pd.Timestamp("2024") + pd.Timedelta(days=day)
    unseen = X["time"] > now - pd.Timedelta(days=windower.horizon_)
    changed = X.assign(load=X["load"].mask(unseen, 1e6), sky=X["sky"].mask(X["time"] > now, "fog"))
    expected = windower.transform(X)[X["time"] <= now]
    assert_frame_equal(windower.transform(changed)[X["time"] <= now], expected)
    assert_frame_equal(windower.transform(X[X["time"] <= now]), expected)
