"""Windows against a dictionary lookup, on generated panels with gaps."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from skhouse import LagWindower

SIZES = st.fixed_dictionaries({"n_lags": st.integers(1, 6), "horizon": st.integers(1, 3)})


@st.composite
def panels(draw):
    """Up to three series in steps of 10, with gaps, times off the grid and their own starts."""
    rows = []
    for name in "abc"[: draw(st.integers(1, 3))]:
        start = draw(st.sampled_from([0, 5, 30]))
        times = {start + 10 * i for i in range(60)}
        times -= {start + 10 * i for i in draw(st.sets(st.integers(0, 59), max_size=5))}
        times |= draw(st.sets(st.integers(0, 600), max_size=2))
        rows += [(time, name) for time in times]
    X = pd.DataFrame(sorted(rows), columns=["time", "id"])
    return X.assign(s=np.arange(len(X)) + 0.5, k=-np.arange(len(X)))


def windower(sizes):
    return LagWindower(**sizes, time="time", group="id", known="k")


@given(SIZES, st.integers(10, 40))
def test_agrees_with_shift(sizes, n_rows):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 2)), columns=["a", "b"])
    lags = list(range(sizes["horizon"], sizes["horizon"] + sizes["n_lags"]))[::-1]
    assert_frame_equal(
        LagWindower(**sizes).fit_transform(X),
        X.shift(lags, suffix="_lag").pipe(
            lambda shifted: shifted.rename(columns=lambda name: name.replace("lag_", "lag"))
        ),
    )


@given(panels(), SIZES)
def test_no_value_crosses_series_or_gaps_and_the_input_is_unchanged(X, sizes):
    untouched = X.copy()
    out = windower(sizes).fit_transform(X)
    for name in out:
        column, lag = name.split("_lag")
        values = dict(zip(zip(X["id"], X["time"], strict=True), X[column], strict=True))
        expected = [values.get((series, time - 10 * int(lag)), np.nan) for series, time in values]
        assert_array_equal(out[name], expected)
    assert_frame_equal(X, untouched)


@given(panels(), SIZES, st.floats(0.3, 0.8), st.randoms(use_true_random=True))
def test_a_prefix_then_the_rest_in_any_order_equals_the_whole(X, sizes, share, random):
    cut = int(share * len(X))
    rest = random.sample(range(cut, len(X)), len(X) - cut)
    out = windower(sizes).fit(X[:cut]).transform(X.iloc[rest])
    assert_frame_equal(out, windower(sizes).fit_transform(X).iloc[rest])


@given(panels(), SIZES, st.integers(0, 50))
def test_a_value_changes_no_window_up_to_its_own_row(X, sizes, row):
    changed = X.assign(s=X["s"].mask(X.index >= row, 1e6), k=X["k"].mask(X.index > row, 10**6))
    before, after = (windower(sizes).fit(table).transform(table) for table in (X, changed))
    assert_frame_equal(before[: row + 1], after[: row + 1])


@given(panels(), SIZES)
def test_rows_kept_from_fit_are_never_the_future_of_an_earlier_batch(X, sizes):
    early = X[: len(X) - 4].assign(s=-1.0)
    out = windower(sizes).fit(X).transform(early)
    assert_frame_equal(out, windower(sizes).fit_transform(early))
