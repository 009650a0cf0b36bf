import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline

from skhouse import LagWindower

NAN = np.nan


def hourly(n=100, **more):
    s = np.arange(float(n))
    return pd.DataFrame({"s": s, **more}, index=pd.date_range("2024-01-01", periods=n, freq="h"))


def lag_model(**arguments):
    return make_pipeline(LagWindower(3, **arguments), SimpleImputer(), Ridge())


def test_layout_is_oldest_first_with_channels_side_by_side():
    out = LagWindower(3).fit_transform(hourly(기온=1000 + np.arange(100)))
    assert out.iloc[3].tolist() == [0, 1000, 1, 1001, 2, 1002]
    assert out.columns[:3].tolist() == ["s_lag3", "기온_lag3", "s_lag2"]


def test_a_test_fold_starts_with_its_true_past():
    X = hourly()
    assert LagWindower(3).fit(X[:80]).transform(X[80:]).iloc[0].tolist() == [77, 78, 79]


def test_a_horizon_is_the_newest_lag_and_nothing_is_back_filled():
    X = hourly()
    out = LagWindower(2, horizon=16).fit_transform(X)
    assert out.columns.tolist() == ["s_lag17", "s_lag16"]
    assert_array_equal(out["s_lag16"], X["s"].shift(16))


def test_known_columns_end_at_the_row():
    out = LagWindower(2, known="k", horizon=3).fit_transform(hourly(k=-np.arange(100)))
    assert out.iloc[10].to_dict() == {"s_lag4": 6, "k_lag1": -9, "s_lag3": 7, "k_lag0": -10}


def test_a_gap_is_nan():
    X = hourly(4).set_axis(pd.Timestamp("2024") + pd.to_timedelta([0, 10, 20, 50], unit="min"))
    assert_array_equal(LagWindower(3).fit_transform(X).iloc[3], [2, NAN, NAN])


@pytest.mark.parametrize("time", ["time", None])
def test_a_short_series_takes_nothing_from_its_neighbour(time):
    X = pd.DataFrame({"id": list("ababaaa"), "s": [0, 100, 1, 101, 2, 3, 4]})
    if time:
        X["time"] = [0, 0, 1, 1, 2, 3, 4]
    out = LagWindower(3, group="id", time=time).fit_transform(X)
    assert_array_equal(out, X.groupby("id")["s"].shift([3, 2, 1]))


@pytest.mark.parametrize(
    ("arrange", "group"),
    [
        (lambda X: X.astype({"shop": "category"}), ["shop", "item"]),
        (lambda X: X.set_index(["shop", "item", "time"]), ["shop", "item"]),
        (lambda X: X.set_index("time"), ("item", "shop")),
        (lambda X: pl.from_pandas(X).cast({"shop": pl.Categorical, "time": pl.Date}), [1, 2]),
        (lambda X: X.to_numpy(), [1, 2]),
    ],
)
def test_ways_to_label_a_panel(arrange, group):
    keys = [pd.date_range("2024", periods=9), ["x", "y"], [1, 2]]
    X = pd.MultiIndex.from_product(keys, names=["time", "shop", "item"]).to_frame(index=False)
    X["s"] = np.arange(36.0)
    time = 0 if isinstance(arrange(X), np.ndarray) else None
    out = LagWindower(2, group=group, time=time).fit(arrange(X[:22])).transform(arrange(X[22:]))
    assert_array_equal(out, X.groupby(["shop", "item"])["s"].shift([2, 1])[22:])


def test_polars_with_a_text_column_and_then_reordered():
    X = pl.from_pandas(hourly(note="n").rename_axis("time").reset_index())
    X = X.with_columns(nested=pl.struct("s", twice=2 * pl.col("s")))
    windower = LagWindower(2, columns="s")
    out = windower.fit_transform(X)
    assert out.schema == {"s_lag2": pl.Float64, "s_lag1": pl.Float64}
    assert out.row(5) == (3, 4)
    with pytest.raises(ValueError, match="same order"):
        windower.transform(X.select(X.columns[::-1]))


def test_untimed_batches_and_a_restarted_index_stand_alone():
    X = hourly().reset_index(drop=True)
    alone = X[80:].reset_index(drop=True)
    assert_array_equal(LagWindower(1).fit(X[:80]).transform(X[80:])[:2], [[79], [80]])
    for out in (
        LagWindower(1).fit(X[:80]).transform(alone),
        LagWindower(1, time=False).fit(X[:80]).transform(X[80:]),
        LagWindower(1).fit(X.to_numpy()[:80]).transform(X.to_numpy()[80:]),
    ):
        assert_array_equal(out[:2], [[NAN], [80]])


def test_nullable_types_and_large_offsets():
    X = pd.DataFrame(
        {
            "n": pd.array([10**12 + 1, None, 3], dtype="Int64"),
            "flag": pd.array([True, False, None], dtype="boolean"),
        }
    )
    assert_array_equal(LagWindower(1).fit_transform(X)[1:], [[10**12 + 1, 1], [NAN, 0]])


def test_the_target_is_known_by_its_ranks():
    noise = np.random.default_rng(0).normal(size=100)
    X = hourly(load=noise)
    assert LagWindower().fit(X, np.exp(noise)).target_ == "load"
    assert LagWindower().fit(X, noise[::-1]).target_ is None
    rising = X.assign(load=X["s"] ** 2)
    assert LagWindower(known="s").fit(rising, rising["load"]).target_ == "load"


def test_every_candidate_is_scored_on_the_same_rows():
    X = hourly()
    search = GridSearchCV(
        lag_model(),
        {"lagwindower__n_lags": [2, 20], "ridge__alpha": [1, 2]},
        cv=TimeSeriesSplit(3),
        scoring=lambda model, X, y: len(model.predict(X)),
        error_score="raise",
    )
    assert search.fit(X, X["s"]).cv_results_["mean_test_score"].tolist() == [25] * 4


def test_cross_validation_with_sample_weights():
    X, weights = hourly(), {"ridge__sample_weight": (np.arange(100) >= 3).astype(float)}
    scores = cross_val_score(lag_model(), X, X["s"], cv=TimeSeriesSplit(3), params=weights)
    assert (scores > 0.99).all()


def test_the_state_is_plain_and_transform_leaves_it_alone():
    X = hourly(id="a").tz_localize("Asia/Seoul")
    windower = LagWindower(group="id", calendar=True).fit(X[:80], X["s"][:80])
    state = pickle.dumps(windower)
    out = windower.transform(X[80:])
    assert pickle.dumps(windower) == state
    loaded = skops.io.loads(skops.io.dumps(windower), trusted=[LagWindower])
    assert_frame_equal(loaded.transform(X[80:]), out)


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_stays_near_the_output_despite_a_stray_time():
    X = hourly(20_000, a=1.0, b=2.0)
    X.index = X.index.as_unit("s")[:-1].append(pd.DatetimeIndex(np.array(["2900"], "M8[s]")))
    assert peak_bytes(lambda: LagWindower(24).fit_transform(X)) < 1.3 * len(X) * 72 * 8


def test_a_stray_late_time_does_not_push_out_the_history():
    X = hourly()
    stray = hourly(1).set_axis(pd.DatetimeIndex(["2200-01-01"]))
    windower = LagWindower(3).fit(pd.concat([X[:80], stray]))
    assert_allclose(windower.transform(X[80:81]), [[77, 78, 79]])
