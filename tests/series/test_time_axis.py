import numpy as np
import pandas as pd
import polars as pl
import pytest
from dateutil import tz
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skhouse import LagWindower
from skhouse.series import fit_axis

FIXED = ["250ms", "10min", "h", "6h"]
BY_CALENDAR = ["D", "2D", "W-WED", "4W", "B", "MS", "ME", "BME", "BMS", "QS", "QE", "YS", "YE"]
ZONES = [None, "UTC", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe"]


def lag_one(times, **arguments):
    X = pd.DataFrame({"s": np.arange(len(times))}, index=times)
    return LagWindower(1, **arguments).fit_transform(X)["s_lag1"].to_numpy()


def no_gap(n):
    return np.r_[np.nan, np.arange(n - 1)]


@settings(max_examples=250)
@given(
    st.sampled_from(FIXED + BY_CALENDAR),
    st.sampled_from(ZONES),
    st.dates(pd.Timestamp("1950").date(), pd.Timestamp("1995").date()),
    st.sets(st.integers(1, 28), max_size=3),
    st.sampled_from(["ms", "us", "ns"]),
    st.booleans(),
)
@example("h", "Europe/Berlin", pd.Timestamp("1995-09-24").date(), set(), "ns", False)
@example("D", "Europe/Berlin", pd.Timestamp("1995-03-20").date(), {4}, "us", False)
def test_steps_agree_with_date_range(freq, zone, start, dropped, unit, told):
    whole = pd.date_range(start, periods=40, freq=freq, tz=zone, unit=unit)
    kept = np.delete(np.arange(30), list(dropped))
    axis = fit_axis(whole[kept], np.zeros(len(kept), dtype=int), freq if told else None)
    steps, phase, _ = axis.locate(whole)
    assert_array_equal(steps - steps[0], np.arange(40))
    assert len(set(phase)) == 1
    assert (axis.times(steps, phase, whole.tz) == whole).all()


@pytest.mark.parametrize(
    "times",
    [
        pd.period_range("2020-01", periods=9, freq="M"),
        pd.period_range("2020Q1", periods=9, freq="Q-MAR"),
        pd.period_range("2020-01-01", periods=9, freq="W"),
        pd.Index(pd.date_range("2020-02-25", periods=9).date),
        pd.date_range("2020-03-25", periods=9).tz_localize(tz.tzoffset(None, 3600)),
        pd.date_range("2020-03-25", periods=9, tz="UTC").tz_convert("Europe/Berlin"),
        pd.date_range("2020-03-28", periods=9, freq="6h").tz_localize("Europe/Berlin"),
        pd.date_range("2020", periods=9, freq="7ns", unit="ns"),
        pd.date_range("2020", periods=9, freq="MS") + pd.Timedelta(days=14, hours=9),
        pd.date_range("2020-07-01", periods=3, freq="MS"),
        pd.bdate_range("2020", periods=40, freq="C", weekmask="Sun Mon Tue Wed Thu"),
        pd.Index(range(1900, 1990, 10), name="year"),
        pd.Index(10**12 + 60_000 * np.arange(9)),
    ],
)
def test_regular_times_have_no_gap(times):
    assert_array_equal(lag_one(times), no_gap(len(times)))


def test_a_holiday_is_a_gap_unless_freq_knows_it():
    business = pd.offsets.CustomBusinessDay(holidays=["2024-01-15"])
    times = pd.date_range("2024-01-08", periods=12, freq=business)
    bare = pd.DatetimeIndex(times.to_numpy())
    assert np.flatnonzero(np.isnan(lag_one(bare))).tolist() == [0, 5]
    assert_array_equal(lag_one(bare, freq=business), no_gap(12))
    assert_array_equal(lag_one(times), no_gap(12))


@pytest.mark.parametrize(("freq", "stray"), [("h", "2024-01-01 05:30"), ("D", "2024-01-06 12:00")])
def test_a_time_off_the_grid_neither_gives_nor_takes(freq, stray):
    times = pd.date_range("2024-01-01", periods=60, freq=freq).union([pd.Timestamp(stray)])
    row = times.get_loc(stray)
    assert_array_equal(lag_one(times)[row : row + 2], [np.nan, row - 1])


def test_the_ends_of_int64_are_not_neighbours():
    times = pd.Index([-(2**63) + 2000, 0, 1, 2, 3, 2**63 - 2000], name="t")
    assert_array_equal(lag_one(times), [np.nan, np.nan, 1, 2, 3, np.nan])


def test_a_batch_may_come_in_another_zone_unit_or_library():
    times = pd.date_range("2024-03-20", periods=400, freq="h", tz="Europe/Berlin", unit="ns")
    X = pd.DataFrame({"time": times, "s": np.arange(400.0)})
    windower = LagWindower(2, calendar=True).fit(X[:350])
    other = X[350:].assign(time=times[350:].tz_convert("UTC").as_unit("ms"))
    for batch in (other, pl.from_pandas(other), other.convert_dtypes(dtype_backend="pyarrow")):
        assert_array_equal(windower.transform(batch), windower.transform(X[350:]))


def test_calendar_channels_follow_local_time_through_gaps_and_clock_changes():
    whole = pd.date_range("2024-03-20", periods=400, freq="h", tz="Europe/Berlin")
    X = pd.DataFrame({"s": 1.0}, index=whole.delete([100, 101]))
    out = LagWindower(3, calendar=True, horizon=2).fit_transform(X)
    for lag in range(3):
        times = X.index - pd.Timedelta(hours=lag)
        week = (times.day_of_week + times.hour / 24) / 7
        assert_allclose(out[f"day_sin_lag{lag}"], np.sin(2 * np.pi * times.hour / 24), atol=1e-9)
        assert_allclose(out[f"week_cos_lag{lag}"], np.cos(2 * np.pi * week), atol=1e-9)


@pytest.mark.parametrize(
    ("freq", "periods", "cycles"),
    [
        ("h", 100, ["day"]),
        ("10min", 3000, ["day", "week"]),
        ("D", 800, ["week", "year"]),
        ("B", 100, ["week"]),
        ("MS", 24, ["year"]),
        ("YS", 30, []),
    ],
)
def test_cycles_follow_from_step_and_length(freq, periods, cycles):
    X = pd.DataFrame({"s": 1.0}, index=pd.date_range("2020", periods=periods, freq=freq))
    assert LagWindower(calendar=True).fit(X).cycles_ == cycles
