"""Calendars that come from `freq`, from the index or from the rows, against pandas' own."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.tseries import offsets
from sklearn.tree import DecisionTreeRegressor

from skhouse import LagWindower, backtest, forecast, load, save
from tests.forecasting.series import ridge

HOLIDAYS = ["2024-01-15", "2024-02-19", "2024-02-20"]
OFFSETS = [
    *("bh", "2bh", "2B", "SMS", "SME", "WOM-3FRI", "2MS"),
    offsets.BusinessHour(start=["08:30", "13:00"], end=["12:00", "16:00"]),
    offsets.BusinessHour(start="22:00", end="04:00"),
    offsets.CustomBusinessHour(holidays=HOLIDAYS, weekmask="Mon Tue Sat"),
    offsets.CustomBusinessDay(holidays=HOLIDAYS),
    offsets.CustomBusinessMonthBegin(holidays=["2024-04-01", "2029-01-01"]),
    offsets.SemiMonthBegin(2, day_of_month=10),
    offsets.FY5253Quarter(weekday=5),
    offsets.Easter(),
    offsets.LastWeekOfMonth(weekday=3),
    offsets.DateOffset(months=2),
    offsets.DateOffset(days=3),
    offsets.DateOffset(hours=5),
]


def week_of_hours(weeks, freq="h", tz=None):
    return pd.date_range(
        "2024-03-04",
        pd.Timestamp("2024-03-04") + pd.Timedelta(weeks=weeks),
        freq=freq,
        tz=tz,
        inclusive="left",
    )


def between(times, start, end, days=range(7)):
    times = times[times.indexer_between_time(start, end)]
    return times[times.day_of_week.isin(days)]


HOURS, HALVES = week_of_hours(8), week_of_hours(8, "30min", "America/New_York")
DAYS = pd.date_range("2024-01-01", periods=1500)
INFERRED = {
    "shop": between(HOURS, "09:00", "17:00"),
    "office": between(HOURS, "09:00", "17:00", range(5)),
    "short saturday": between(HOURS, "09:00", "17:00", range(5)).union(
        between(HOURS, "10:00", "13:00", [5])
    ),
    "night shift": between(HOURS, "22:00", "03:00"),
    "exchange": between(HALVES, "09:30", "15:30", range(5)),
    "lunch break": HALVES[HALVES.strftime("%H:%M").isin(["09:30", "10:30", "13:00", "14:00"])],
    "three days a week": DAYS[DAYS.day_of_week.isin([0, 2, 4])],
    "1st and 15th": DAYS[DAYS.day.isin([1, 15])],
    "15th and last": DAYS[(DAYS.day == 15) | DAYS.is_month_end],
    "third friday": pd.date_range("2020", periods=60, freq="WOM-3FRI"),
    "last thursday": pd.date_range("2020", periods=60, freq=offsets.LastWeekOfMonth(weekday=3)),
}


def counter(times):
    return pd.DataFrame({"time": times, "load": np.arange(len(times)) + 0.5})


def assert_goes_on(X, times, n, **arguments):
    model = ridge(2, **arguments).fit(X[:n], X["load"][:n])
    assert_array_equal(model[0].transform(X)["load_lag2"], X["load"].shift(2))
    assert forecast(model, X[:n], len(X) - n).index.tolist() == times[n:].tolist()


@pytest.mark.parametrize("freq", OFFSETS, ids=str)
def test_any_offset_gives_its_own_next_times(freq):
    times = pd.date_range("2024-01-08 09:00", periods=45, freq=freq)
    assert_goes_on(counter(times), times, 25, freq=freq)
    assert_goes_on(counter(times).set_index(times)[["load"]], times, 25)


@pytest.mark.parametrize("name", INFERRED)
def test_closed_times_are_no_steps(name):
    times = INFERRED[name]
    assert_goes_on(counter(times), times, int(0.7 * len(times)), calendar=True)


def test_opening_hours_are_forecast_and_backtested_alike():
    times = INFERRED["shop"][:270]
    X = pd.DataFrame({"load": 10.0 * (times.hour - 8)}, index=times)
    model = ridge(9)
    result = forecast(model.fit(X, X["load"]), X, 9)
    assert result.index.equals(INFERRED["shop"][270:279])
    assert_allclose(result["predicted"], np.arange(10, 100, 10), atol=2)
    errors = backtest(model, X, X["load"], steps=9)
    assert (errors["step"] == errors.index.hour - 8).all()
    assert_array_equal(errors["seasonal_naive"], errors["actual"])


@pytest.mark.parametrize("share", [0.3, 0.7, 0.95])
@pytest.mark.parametrize("n_days", [4, 25, 70])
def test_random_gaps_close_nothing(share, n_days):
    times = pd.date_range("2024-01-01", periods=24 * n_days, freq="h")
    for seed in range(10):
        kept = times[np.random.default_rng(seed).random(len(times)) < share]
        assert LagWindower().fit(counter(kept)).axis_["clock"] == "elapsed"


def test_a_given_step_closes_nothing():
    out = LagWindower(1, freq="h").fit_transform(counter(INFERRED["shop"]))
    assert out["load_lag1"][::9].isna().all()


def test_a_row_in_a_closed_slot_reads_the_past_and_is_no_lag():
    X = counter(INFERRED["shop"]).assign(heat=lambda X: -X["load"])
    windower = LagWindower(2, known="heat", calendar=True).fit(X[:270], X["load"][:270])
    late = pd.DataFrame({"time": [X["time"][269] + pd.Timedelta(hours=1)], "load": 0, "heat": 7})
    alone = windower.transform(late)
    assert alone[["load_lag2", "load_lag1", "heat_lag0"]].iloc[0].tolist() == [268.5, 269.5, 7]
    assert_allclose(alone["day_sin_lag0"], -1)
    among = windower.transform(pd.concat([X[270:275], late]))
    assert_array_equal(among, pd.concat([windower.transform(X[270:275]), alone]))


def test_the_hour_that_a_clock_change_repeats_is_taken():
    times = pd.date_range("2024-10-01", "2024-11-10", freq="h", tz="Europe/Berlin")
    X = counter(between(times, "20:00", "05:00"))
    assert LagWindower(1).fit_transform(X)["load_lag1"][1:].notna().all()


@pytest.mark.parametrize("days", [[1, 11, 21], [5, 15, 25], [1, 8, 15, 22], [5, 25]])
def test_several_days_of_each_month(days):
    times = pd.date_range("2020", "2024-03")
    times = times[times.day.isin(days)]
    X = counter(times[:-6])
    assert_array_equal(forecast(ridge().fit(X, X["load"]), X, 6).index, times[-6:])


@pytest.mark.parametrize("freq", ["D", "4h", "B", "bh"])
@pytest.mark.parametrize("zone", ["America/Chicago", "Europe/London", "Australia/Melbourne"])
def test_local_times_stored_in_utc_get_the_same_forecast(zone, freq):
    times = pd.date_range("2024-02-01", periods=500, freq=freq)
    local = counter(times.tz_localize(zone))
    utc = local.assign(time=local["time"].dt.tz_convert("UTC"))
    found, expected = (forecast(ridge().fit(X, X["load"]), X, 12) for X in (utc, local))
    assert_array_equal(found.index.tz_convert(zone), expected.index)
    assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("freq", "form"),
    [
        *(("Q", "%Y%q"), ("M", "%Y%m"), ("W", "%G%V"), ("D", "%Y%j"), ("D", "%Y%m%d")),
        *(("h", "%Y%m%d%H"), ("h", "%Y%m%d%H%M")),
    ],
)
def test_dates_written_as_integers_are_refused_with_a_fix_that_works(freq, form):
    periods = pd.period_range("2019-03", periods=60, freq=freq)
    dates = periods if freq == "Q" else periods.start_time
    X = counter(dates.strftime(form).astype(int))
    with pytest.raises(ValueError, match="look like dates") as refusal:
        LagWindower(time="time").fit(X)
    fix = str(refusal.value).split("them with ")[1].split(", or pass")[0]
    assert_array_equal(eval(fix, {"pd": pd, "times": X["time"]}), periods.start_time)
    assert LagWindower(time="time", freq=1).fit(X).axis_["step"] == 1


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y"])
@pytest.mark.parametrize("arrange", [pd.DataFrame, pl.from_pandas, lambda X: X.set_index("time")])
def test_dates_and_numbers_in_text_are_read(form, arrange):
    X = counter(DAYS[:64]).assign(load=lambda X: 1000.5 + X.index % 7)
    text = arrange(X.assign(time=X["time"].dt.strftime(form), load=X["load"].map("${:,}".format)))
    model, expected = ridge(7).fit(text[:63], X["load"][:63]), ridge(7).fit(X[:63], X["load"][:63])
    assert_allclose(model.predict(text[63:]), expected.predict(X[63:]))
    assert_allclose(forecast(model, text, 2)["predicted"], forecast(expected, X, 2)["predicted"])
    tested = [backtest(ridge(7), table, X["load"], steps=2)["predicted"] for table in (text, X)]
    assert_allclose(*tested)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_text_with_offsets_calibrates_its_own_forecast(convert):
    X = convert(counter(HALVES[240:340].strftime("%Y-%m-%dT%H:%M:%S%z")))
    errors = backtest(ridge(), X, X["load"], steps=2)
    assert len(forecast(ridge().fit(X, X["load"]), X, 2, calibration=errors)) == 2


def test_a_windower_with_pandas_arguments_is_saved(tmp_path):
    freq = offsets.CustomBusinessDay(holidays=HOLIDAYS)
    X = counter(pd.date_range("2024", periods=34, freq=freq)).assign(sky=["sun", "rain"] * 17)
    model = ridge(columns=pd.Index(["load"]), known="sky", freq=freq, rolling={"max": 3})
    model.set_params(ridge=DecisionTreeRegressor()).fit(X[:30], X["load"][:30])
    save(model, tmp_path / "model")
    results = [forecast(m, X[:30], 4, future=X[30:]) for m in (model, load(tmp_path / "model"))]
    assert results[0].equals(results[1])
