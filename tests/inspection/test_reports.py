import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from skhouse import adjusted_r2_score, collinearity_report, regression_report
from skhouse.datasets import load_house_sales, load_wine_quality

TRUE = [1.0, 4.0, 2.0, 8.0, 5.0]
PREDICTED = [2.0, 3.0, 2.0, 6.0, 5.5]


@pytest.fixture
def table():
    part, rest, other = np.random.default_rng(0).uniform(size=(3, 200))
    return pd.DataFrame({"part": part, "other": other, "whole": part + rest / 2})


def summary(X, **arguments):
    return collinearity_report(X, **arguments).drop(columns="suggestion")


def test_published_adjusted_r2():
    y = np.random.default_rng(0).normal(size=4323)
    predicted = y - np.sqrt(1 - 0.8656443648) * (y - y.mean())
    assert metrics.r2_score(y, predicted) == pytest.approx(0.8656443648, abs=1e-12)
    assert adjusted_r2_score(y, predicted, n_features=7) == pytest.approx(0.8654264066, abs=1e-10)


@pytest.mark.parametrize(
    "kind", [list, pd.Series, pl.Series, pd.DataFrame, pl.DataFrame, lambda y: np.c_[y]]
)
def test_scores_are_scikit_learns(kind):
    assert regression_report(kind(TRUE), PREDICTED).to_dict() == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(TRUE, PREDICTED),
            "mse": metrics.mean_squared_error(TRUE, PREDICTED),
            "mae": metrics.mean_absolute_error(TRUE, PREDICTED),
            "r2": metrics.r2_score(TRUE, PREDICTED),
        }
    )


def test_optional_scores_with_several_targets():
    true, predicted = np.c_[TRUE, PREDICTED], np.c_[PREDICTED, TRUE]
    report = regression_report(true, predicted, n_features=2, baseline=2 * predicted - true)
    assert report.index.tolist() == ["rmse", "mse", "mae", "r2", "adjusted_r2", "skill"]
    assert report["adjusted_r2"] == pytest.approx(1 - 2 * (1 - metrics.r2_score(true, predicted)))
    assert report["skill"] == pytest.approx(0.5)


@pytest.mark.parametrize("kind", [list, pl.Series, lambda y: pd.Series(y, dtype="Int64")])
def test_skill_uses_only_rows_with_a_baseline(kind):
    report = regression_report([0, 1, 2], [50, 2, 3], baseline=kind([None, 5, 6]))
    assert report["skill"] == 0.75


@pytest.mark.parametrize(
    ("predicted", "baseline", "skill"),
    [([2, 2], 2, 0), ([2, 2], [1, 3], -np.inf), ([1, 3], [1, 3], 0)],
)
def test_skill_of_constant_and_perfect_baselines(predicted, baseline, skill):
    assert regression_report([1, 3], predicted, baseline=baseline)["skill"] == skill


@pytest.mark.parametrize(
    ("predicted", "arguments", "message"),
    [
        ([1, 2], {}, r"y_pred must have.*\(5, 1\), got \(2, 1\)"),
        ([1, 2, np.nan, 4, 5], {}, r"y_pred.*NaN.*position 2"),
        ([1, 2, np.inf, 4, 5], {}, "y_pred contains infinity"),
        (PREDICTED, {"baseline": [1]}, "baseline must have the rows"),
        (PREDICTED, {"baseline": [np.nan] * 5}, "all NaN"),
        (PREDICTED, {"n_features": 4}, "6 rows, got 5"),
        (PREDICTED, {"n_features": -1}, "n_features"),
    ],
)
def test_score_refusals(predicted, arguments, message):
    with pytest.raises(ValueError, match=message):
        regression_report(TRUE, predicted, **arguments)


def test_published_sulfur_dioxide_counts(public_data):
    X, _ = load_wine_quality(public_data / "case-studies" / "dacon_wine_train.csv", True)
    (pair,) = collinearity_report(X).itertuples()
    assert (pair.first, pair.second) == ("total sulfur dioxide", "free sulfur dioxide")
    assert (pair.n_greater, pair.n_equal, pair.n_less) == (5497, 0, 0)
    assert pair.suggestion is not None


def test_living_area_is_exactly_the_sum_of_two_columns():
    report = collinearity_report(load_house_sales(return_X_y=True)[0])
    assert report.loc[0, ["first", "second"]].tolist() == ["sqft_living", "sqft_above"]
    assert report.loc[0, "vif_first"] == report.loc[0, "vif_second"] == np.inf
    assert np.isfinite(report.loc[report["second"] == "bathrooms", "vif_second"].item())
    assert report["correlation"].abs().is_monotonic_decreasing


@given(seed=st.integers(0, 1000), n_columns=st.integers(2, 5), offset=st.sampled_from([0, 1e9]))
def test_vif_is_that_of_a_regression_on_the_other_columns(seed, n_columns, offset):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, n_columns)).cumsum(axis=1)
    for pair in collinearity_report(X + offset, threshold=0).itertuples():
        others, y = np.delete(X, pair.first, axis=1), X[:, pair.first]
        r2 = LinearRegression().fit(others, y).score(others, y)
        assert pair.vif_first == pytest.approx(1 / (1 - r2), rel=1e-4)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pd.DataFrame.to_numpy])
def test_the_suggestion_is_ready_to_use(table, convert):
    (pair,) = collinearity_report(convert(table)).itertuples()
    result = np.asarray(pair.suggestion.fit_transform(convert(table)))
    np.testing.assert_allclose(result[:, -1], table["whole"] - table["part"])
    assert collinearity_report(result).empty


@pytest.mark.parametrize(
    "change",
    [lambda t: t["whole"] - 0.2, lambda t: t["whole"] * 100, lambda t: t["part"] + 0.1],
    ids=["not contained", "no less correlated", "shifted copy"],
)
def test_no_suggestion(table, change):
    assert collinearity_report(table.assign(whole=change))["suggestion"].tolist() == [None]


def test_text_dates_and_constants_are_left_out(table):
    wide = table.assign(text="a", day=pd.Timestamp("2020"), constant=0.1, blank=np.nan)
    assert_frame_equal(summary(wide), summary(table))
    assert_frame_equal(summary(pl.from_pandas(wide)), summary(table))


def test_rows_with_a_missing_value_are_not_counted(table):
    gappy = table.astype("Float64")
    gappy.loc[:9, "part"] = pd.NA
    assert_frame_equal(summary(gappy), summary(table[10:]))


def test_vif_is_unknown_without_complete_rows(table):
    table.loc[2:, "other"] = np.nan
    assert collinearity_report(table)["vif_first"].isna().all()


def test_negative_and_exact_correlations_count(table):
    report = collinearity_report(table.assign(minus=-3 * table["part"]), threshold=1)
    assert report["correlation"].tolist() == pytest.approx([-1])


def test_an_empty_report_has_the_same_columns(table):
    assert_frame_equal(collinearity_report(table, threshold=1), collinearity_report(table)[:0])


@pytest.mark.parametrize(
    ("change", "threshold", "message"),
    [
        (lambda t: t, 70, "from 0 to 1, got 70"),
        (lambda t: t[:0], 0.7, "must have rows"),
        (lambda t: t.astype(str), 0.7, "numeric columns"),
        (lambda t: t.assign(other=np.inf), 0.7, r"\['other'\] hold infinity"),
        (lambda t: t[["part", "part"]], 0.7, r"repeats \['part'\]"),
    ],
)
def test_collinearity_refusals(table, change, threshold, message):
    with pytest.raises(ValueError, match=message):
        collinearity_report(change(table), threshold=threshold)


@pytest.mark.parametrize("missing", [0, 0.3, 0.85])
def test_pairs_agree_with_pandas_whatever_is_missing(missing):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(1e6 + 0.1 * rng.integers(0, 3, (60, 12)))
    X = X.mask(rng.random(X.shape) < missing)
    report, expected = collinearity_report(X, threshold=0), X.corr()
    assert len(report) == np.triu(expected.notna(), k=1).sum()
    for pair in report.itertuples():
        first, second = X[pair.first], X[pair.second]
        assert pair.correlation == pytest.approx(expected.loc[pair.first, pair.second], abs=1e-7)
        counts = (first > second).sum(), (first == second).sum(), (first < second).sum()
        assert (pair.n_greater, pair.n_equal, pair.n_less) == counts


def test_mase_is_on_the_scale_of_the_seasonal_change():
    history = [1, 10, 3, 14, np.nan, 20]
    assert regression_report([7, 9], [5, 15], y_train=history, season=2)["mase"] == 1


def test_each_series_of_a_panel_counts_equally_in_mase():
    train = pd.DataFrame({"shop": list("ababab"), "day": [0, 0, 1, 1, 2, 2]})
    train["y"] = [1, 100, 2, 300, 3, 500]
    test = pd.DataFrame({"shop": list("bba"), "day": [3, 4, 3], "y": [700, 900, 4]})
    predicted = [600, 800, 6]
    for kind in (pd.DataFrame, pl.from_pandas):
        groups = {"groups": kind(test)["shop"], "groups_train": kind(train)["shop"]}
        report = regression_report(kind(test)["y"], predicted, y_train=kind(train)["y"], **groups)
        assert report["mase"] == (0.5 + 2) / 2
    y, y_train = (part.set_index(["shop", "day"])["y"] for part in (test, train))
    assert regression_report(y, predicted, y_train=y_train)["mase"] == 1.25
    with pytest.warns(UserWarning, match=r"for \['a'\], which it leaves out"):
        assert regression_report(y, predicted, y_train=y_train.clip(lower=9))["mase"] == 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"season": 12}, "Pass y_train"),
        ({"y_train": [1, 2], "season": 2}, "changes across 2 step"),
        ({"y_train": [1, 2], "groups": list("aabbb")}, "groups_train="),
        ({"y_train": [1, 2], "groups": ["a"]}, "one value for each"),
    ],
)
def test_mase_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        regression_report(TRUE, PREDICTED, **arguments)
