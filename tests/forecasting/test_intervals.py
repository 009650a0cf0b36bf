import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhouse import backtest, forecast
from tests.forecasting.series import autoregressive, panel, ridge
from tests.series.test_features import daily
from tests.series.test_leaks import shops


def test_the_band_is_the_conformal_rank_of_each_step_and_series():
    X = panel()
    model = ridge(group="shop")
    errors = backtest(model, X, X["load"], steps=4)
    band = forecast(model.fit(X, X["load"]), X, 3, calibration=errors, level=0.8)
    band["step"] = band.groupby("shop").cumcount() + 1
    for (shop, _), row in band.iterrows():
        own = errors.loc[shop].query(f"step == {row['step']}")
        sizes = np.sort(np.abs(own["actual"] - own["predicted"]))
        width = sizes[-(-(len(sizes) + 1) * 4 // 5) - 1]
        assert_allclose(row[["lower", "upper"]], row["predicted"] + np.array([-width, width]))


def test_an_array_panel_gets_the_band_of_its_frame():
    def band(X, y, **labels):
        model = ridge(**labels)
        errors = backtest(model, X, y, steps=2)
        return forecast(model.fit(X, y), X, 2, calibration=errors)

    X = panel()
    assert_allclose(
        band(X.to_numpy(), X["load"], time=0, group=2), band(X, X["load"], group="shop")
    )


@pytest.mark.parametrize("memory", [0.8, 1.0], ids=["autoregressive", "random walk"])
def test_coverage_at_the_first_and_the_last_step(memory):
    series = [autoregressive(612, memory, seed).assign(shop=seed) for seed in range(500)]
    X = pd.concat(series).sort_index(kind="stable")
    history, future = X[: -12 * 500], X[-12 * 500 :]
    model = ridge(2, group="shop")
    errors = backtest(model, history, history["load"], cv=3, steps=12)
    band = forecast(model.fit(history, history["load"]), history, 12, calibration=errors)
    actual = future.reset_index().set_index(["shop", "time"])["load"][band.index]
    coverage = actual.between(band["lower"], band["upper"]).groupby("time").mean()
    assert coverage.iloc[[0, -1]].between(0.85, 0.95).all()


def coverage(X, n_train, steps, level, ends, **options):
    """The share of later values that the band holds at each step."""
    train, model = X[:n_train], ridge(steps, calendar=True)
    errors = backtest(model, train, train["load"], steps=steps, **options)
    model.fit(train, train["load"])
    hits = []
    for end in ends:
        band = forecast(model, X[:end], steps, calibration=errors, level=level)
        hits.append(X["load"][band.index].between(band["lower"], band["upper"]))
    return np.mean(hits, axis=0)


@pytest.mark.parametrize("fill", [True, False])
def test_the_band_grows_with_a_growing_series(fill):
    X = shops(214)
    X = pd.concat([X.assign(shop=X["shop"] + str(copy)) for copy in range(20)], ignore_index=True)
    noise = np.random.default_rng(0).normal(size=len(X))
    X["load"] = 100 * 1.015 ** (X.index % 214) * (1 + 0.03 * noise)
    past, model = X[X.index % 214 < 200], ridge(7, group="shop", fill=fill)
    errors = backtest(model, past, past["load"], steps=14, stride=1)
    band = forecast(model.fit(past, past["load"]), past, 14, calibration=errors)
    actual = X.set_index(["shop", "time"])["load"][band.index]
    assert 0.8 < actual.between(band["lower"], band["upper"]).mean() < 0.98


def test_counts_get_no_negative_value_or_bound():
    X = daily(np.random.default_rng(0).poisson(np.resize([60] * 5 + [1] * 2, 400)))
    errors = backtest(ridge(7), X, X["load"], steps=7)
    band = forecast(ridge(7).fit(X, X["load"]), X, 7, calibration=errors, level=[0.8, 0.95])
    assert " ".join(band) == "predicted lower_80 upper_80 lower_95 upper_95"
    rising = band[["lower_95", "lower_80", "predicted", "upper_80", "upper_95"]]
    assert (np.diff(rising, prepend=0) >= 0).all()


@pytest.mark.parametrize(
    ("n_train", "stride", "swing", "highest"),
    [(24 * 101, None, 20, 0.95), (2431, 1, 20, 0.95), (2431, None, 20, 1), (2431, None, 0, 1)],
)
def test_each_step_holds_its_level_where_errors_follow_the_hour(n_train, stride, swing, highest):
    X = autoregressive(24 * 150)
    angle = 2 * np.pi * X.index.hour.to_numpy() / 24
    noise = np.random.default_rng(0).normal(size=len(X))
    X["load"] = 100 + swing * np.sin(angle) + (1.1 + np.cos(angle)) * 4 * noise
    held = coverage(X, n_train, 24, 0.8, range(24 * 102, 24 * 149, 24), stride=stride)
    assert held.min() > 0.6
    assert 0.72 < held.mean() < highest


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (autoregressive(freq="D"), "the model's step"),
        (autoregressive() * 3, "on the scale of history"),
        (autoregressive().shift(-300, "h") / 100, "on the scale of history"),
        (autoregressive().reset_index(drop=True), "times like history's"),
        (panel(), "another panel"),
    ],
)
def test_a_backtest_of_something_else_is_refused(other, message):
    X = autoregressive()
    errors = backtest(
        ridge(group="shop" if "shop" in other else None), other, other["load"], steps=2
    )
    with pytest.raises(ValueError, match=message):
        forecast(ridge().fit(X, X["load"]), X, 2, calibration=errors)


def test_errors_may_be_cut_down_or_come_back_from_a_file(tmp_path):
    X = autoregressive(120, tz="Europe/Berlin")
    model, errors = ridge().fit(X, X["load"]), backtest(ridge(), X, X["load"], steps=4)
    errors.to_csv(tmp_path / "errors.csv")
    bare = errors[["step", "predicted", "actual"]].reset_index(drop=True)
    for form in (pd.read_csv(tmp_path / "errors.csv"), bare):
        assert_allclose(
            forecast(model, X, 4, calibration=form), forecast(model, X, 4, calibration=errors)
        )
