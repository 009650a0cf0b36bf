"""What has one meaning is read, what has two is refused, and labels stay labels."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from dateutil import tz
from numpy.testing import assert_allclose, assert_array_equal

from skhouse._data import as_table, is_date_text, read_columns, read_date_text, settle_columns

RNG = np.random.default_rng(0)
WHOLE = RNG.integers(1000, 90_000, 400)
DAYS = pd.date_range("2020-01-01", periods=400, freq="3D")
TIMES = pd.date_range("2020-01-01 09:30", periods=400, freq="29h")
NEW_YORK = TIMES.tz_localize("UTC").tz_convert("America/New_York")
WAITS = pd.to_timedelta(WHOLE, "s")


def table(cells):
    return pd.DataFrame({"c": cells})


def read(fitted, later=None):
    columns = settle_columns(table(fitted))
    return read_columns(table(fitted if later is None else later), columns)[:, 0]


def kind(cells, *declared):
    return settle_columns(table(cells), *declared)[0]["kind"]


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    "write",
    [
        *(
            form.format
            for form in (
                *("{}", " {:.1f} ", "{:e}", "{:,}", "{:,.2f}", "${:,}", "US$ {:,.2f}", "Rs. {}"),
                *("{} bhp", "{}sqm", "{:,} sq. ft.", "{} km/h", "{} m²", "{}%", "£{}/month"),
                '{}"',
            )
        ),
        european,
        lambda value: f"{european(value)} €",
        lambda value: f"{value:,}".replace(",", "\u202f"),
        lambda value: Decimal(int(value)),
    ],
)
def test_numbers_in_text_are_read_and_so_is_each_row_alone(write):
    cells = [write(value) for value in WHOLE]
    assert_array_equal(read(cells), WHOLE)
    assert read(cells, cells[:1]) == WHOLE[0]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["-$5.50", "$-3", "($1,200.00)", "7"], [-5.5, -3, -1200, 7]),
        ([" $ 1,200.00 ", " $ -   ", "$-"], [1200, 0, 0]),
        (["1,23,456", "12,34,567"], [123_456, 1_234_567]),
        (["1.5", " ", "?", "N/A", ".", "-", None], [1.5, *[np.nan] * 6]),
        (["1,5", "1.225e+006"], [1.5, 1_225_000]),
        (["1.234", "12.500"], [1.234, 12.5]),
        (["1 day", "2 Days", "0"], [1, 2, 0]),
        (["TRUE", "false"], [1, 0]),
        ([1.234, "5", None, 7], [1.234, 5, np.nan, 7]),
        (["2h 50m", "19h", "1 day 3 min"], [10_200, 68_400, 86_580]),
        (["1:02:03", "1:23.5", "5:00 PM", "P0DT0H5M0S"], [3723, 83.5, 61_200, 300]),
        ([dt.time(9, 30), dt.time(0, 0, 1)], [34_200, 1]),
    ],
)
def test_cells_with_one_meaning(cells, values):
    assert_array_equal(read(cells), values)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d %H:%M", "%Y%m%dT%H%M%S", "%m/%d/%Y %I:%M %p", "%m/%d/%y %H:%M"),
        *("%d.%m.%Y %H:%M:%S", "%d-%b-%y %H:%M", "%d%b%Y %H:%M", "%A, %B %d, %Y at %I:%M%p"),
        *("%a %b %d %H:%M:%S %Y", "%Y-%m-%dT%H:%M:%S"),
    ],
)
def test_dates_in_text_are_read_and_so_is_each_row_alone(form):
    cells, expected = TIMES.strftime(form), read(TIMES)
    assert_allclose(expected[0], 18_262 + 9.5 / 24)
    assert_array_equal(read(cells), expected)
    assert read(cells, cells[2:3]) == expected[2]  # The 3rd of January, which fits either order.
    assert_array_equal(read(cells, TIMES), expected)
    assert_array_equal(read(cells, TIMES.astype(str)), expected)


@pytest.mark.parametrize(
    ("freq", "form"),
    [
        ("M", "%Y-%m"),
        ("M", "%b %Y"),
        ("M", "%m/%Y"),
        ("M", "%b-%y"),
        ("Q", "%YQ%q"),
        ("Q", "Q%q %Y"),
    ],
)
def test_months_and_quarters_are_dates(freq, form):
    periods = pd.period_range("2001-01", periods=50, freq=freq)
    assert_array_equal(read(periods.strftime(form)), read(periods.to_timestamp()))
    assert_array_equal(read(periods, periods.astype(str)), read(periods))


@pytest.mark.parametrize(
    "later",
    [
        NEW_YORK.tz_convert("UTC"),
        NEW_YORK.tz_convert("Asia/Kolkata").astype(str),
        NEW_YORK.tz_convert("UTC").strftime("%a, %d %b %Y %H:%M:%S GMT"),
        NEW_YORK.strftime("%m/%d/%Y %H:%M %z"),
        NEW_YORK.as_unit("s").to_pydatetime(),
    ],
)
def test_instants_are_read_on_the_clock_of_the_fit(later):
    assert_array_equal(read(NEW_YORK, later), read(NEW_YORK.tz_localize(None)))


@pytest.mark.parametrize("form", ["{} {} {}", "{}. {} {} 10:30", "lun., {} de {} de {}"])
def test_dates_in_another_language_are_refused(form):
    months = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre"
    cells = [form.format(day.day, months.split()[day.month - 1], day.year) for day in DAYS]
    with pytest.raises(ValueError, match="'c' must hold dates with English month names"):
        read(cells)
    assert kind(cells, ["c"]) == "category"


def test_a_number_a_word_and_a_year_may_be_a_label():
    assert kind([f"{n % 8} Series {2000 + n % 21}" for n in WHOLE]) == "category"


def test_a_zone_from_dateutil_is_kept_by_its_name():
    time = dt.datetime(2020, 1, 1, tzinfo=tz.gettz("America/New_York"))
    assert settle_columns(table(pd.Series([time], dtype=object)))[0]["zone"] == "America/New_York"


def test_a_week_is_its_monday():
    mondays = pd.date_range("2019-12-02", periods=60, freq="7D")
    assert_array_equal(read(mondays.strftime("%G-W%V")), read(mondays))


def test_text_with_offsets_keeps_its_first_offset():
    tokyo = NEW_YORK.tz_convert("Asia/Tokyo")
    assert_array_equal(read(tokyo.astype(str), NEW_YORK), read(tokyo))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234"] * 30, r"ambiguous.*'1,234'.*str.replace"),
        ([f"{n:,}" for n in range(1000, 9000, 7)], "ambiguous"),
        (["950", "1.200", "12.000"], "ambiguous.*'1.200'"),
        (["03/04/2020", "05/04/2020"] * 30, r"ambiguous.*'03/04/2020'.*dayfirst=True"),
        ([f"{n / 10} {'kmpl' if n % 9 else 'km/kg'}" for n in range(100)], "one unit"),
        ([f"{n}{'g' if n % 2 else 'kg'}" for n in range(100)], "one unit"),
        ([*map(str, range(100)), "1.2k"], "one unit"),
        ([f"{'$€'[n % 2]}{n}" for n in range(100)], "one unit"),
        ([*WHOLE.astype(str), "6O"], r"'6O'.*replace\('6O', None\).*categorical_features"),
        ([*WHOLE.astype(str), *["on request"] * 900], "'on request'"),
        ([f"{n / 100} out of 5" for n in range(400)], "without words.*str.extract"),
        ([f"PLN {n:,}" for n in WHOLE], "without words"),
        ([*WHOLE / 7, "<0.5"], "'<0.5'"),
        ([f"{n}{'.,'[n % 2]}5" for n in range(100)], "written in one way"),
        ([*DAYS.strftime("%m/%d/%Y"), "TBD"], "one format.*'TBD'"),
        ([*DAYS.strftime("%m/%d/%Y"), "31/01/2020"], "one format.*'31/01/2020'"),
        (TIMES.strftime("%Y-%m-%d %H:%M EST"), "one format.*EST"),
        ([*NEW_YORK.astype(str), "2020-01-01 10:00"], "all have a zone"),
    ],
)
def test_refusals_at_fit(cells, message):
    with pytest.raises(ValueError, match=f"Column 'c'.*{message}"):
        read(cells)
    assert kind(cells, ["c"]) == "category"


@pytest.mark.parametrize(
    ("fitted", "later", "message"),
    [
        (WAITS, WHOLE, "durations.*to_timedelta"),
        (WAITS, ["90"], "durations"),
        (WAITS, ["12:30"], "durations"),
        (WHOLE, WAITS, "plain numbers"),
        (WHOLE, DAYS, "only numbers"),
        (WHOLE, ["1,234"], "ambiguous"),
        (WHOLE, ["1.2k"], "plain numbers"),
        (["74 bhp", "90 bhp"], ["55 kW"], "'bhp'.*'55 kW'"),
        (["45%", "5%"], [0.45], "'%'"),
        ([f"{n:,}" for n in WHOLE], [12.345], "commas were read as thousands"),
        (["1,5", "2,25"], ["1234.5"], "written in one way"),
        (NEW_YORK, TIMES, "with a zone.*America/New_York"),
        (TIMES, NEW_YORK.astype(str), "without a zone"),
        (DAYS, ["03/04/2020"], "ambiguous"),
        (DAYS, [18_262], "dates"),
        (DAYS.strftime("%m/%d/%Y"), ["31/01/2020"], "order that it had at fit"),
        (["010", "10"] * 9, [10], r"\['010', '10'\].*dtype="),
    ],
)
@pytest.mark.parametrize("copies", [1, 20])
def test_refusals_at_predict(fitted, later, message, copies):
    with pytest.raises(ValueError, match=f"Column 'c'.*{message}"):
        read(fitted, list(later[:1]) * copies)


@pytest.mark.parametrize(
    "cells",
    [
        [f"{n:04}-GNVDE" for n in range(400)],
        [f"C{n / 10}" for n in range(400)],
        ["A", *(f"{n / 10:04}" for n in range(400))],
        [f"shop {n}" for n in range(400)],
        [f"{n} {['Main St', 'Broadway', 'Elm'][n % 3]}" for n in range(400)],
        [f"{n // 6 + 1}{'ABCDEF'[n % 6]}" for n in range(400)],
        [f"{n * 977:x}" for n in range(400)],
        [f"{'' if n % 9 else 'C'}{536_000 + n}" for n in range(400)],
        [f"10.0.{n // 9}.{n}" for n in range(400)],
        [f"555-{n:03}-{n * 7:04}" for n in range(400)],
        [f"{n}_{n % 7}" for n in range(400)],
        [f"{10**20 + n}" for n in range(400)],
        [f"2020-01-{n % 28 + 1:02} 10:00 paid {n} late" for n in range(400)],
        [f"{n}-{(n + 1) % 100:02}" for n in range(1980, 2020)],
        ["02100", "31400", "00501"] * 9,
        ["98103", "98115"] * 20,
        ["0", "1", "3+"] * 9,
        [*map(str, range(1, 23)), "X", "Y"] * 9,
        ["1st", "2nd", "3rd"] * 9,
        ["2WD", "4WD"] * 9,
        ["6 months", "1 year", "2 years"] * 9,
        ["18-24", "25-34", "65+"] * 9,
        ["May", "June", "March"] * 9,
    ],
    ids=lambda cells: cells[1],
)
def test_ids_codes_and_free_text_are_categories(cells):
    assert kind(cells) == "category"
    assert np.isfinite(read(cells, [cells[0], "new", None])).all()


@pytest.mark.parametrize(
    ("fitted", "later"),
    [
        (["02100", "31400"], [2100, 31_400]),
        (["02100", "31400", None], [2100.0, 31_400.0, np.nan]),
        (["York", "Köln", "St Ives"], ["YORK", "ko\u0308ln", " st  ives "]),
        (["Yes", "No"], [True, False]),
        (["None", "Brick"], [np.nan, "brick"]),
        (["Brick", None], ["Brick", ""]),
        (pd.Categorical([1, 2]), ["01", "2.0"]),
        (pd.Categorical(np.float32([0.1, 0.2])), [0.1, 0.2]),
        (pd.Categorical(DAYS[:2]), ["2020-01-01", "2020-01-04T00:00"]),
    ],
)
def test_a_level_is_found_under_another_spelling(fitted, later):
    repeated = pd.concat([pd.Series(fitted)] * 20, ignore_index=True)
    assert_array_equal(read(repeated, later), np.arange(len(later)))


def test_spellings_of_a_word_are_one_level_and_short_codes_are_not():
    assert_array_equal(read(["Leeds", "York", "YORK", "york ", "Leeds"]), [1, 0, 0, 0, 1])
    assert_array_equal(read(["AA", "Aa"] * 2 + ["aa"]), [0, 1, 0, 1, 2])


@pytest.mark.parametrize("empty", [np.nan, None, pd.NaT, ""])
@pytest.mark.parametrize("later", [["text"] * 20, DAYS[:1], WAITS[:1]])
def test_a_column_that_was_empty_takes_anything(empty, later):
    assert np.isnan(read([empty] * 5, later)).all()


@pytest.mark.parametrize("fitted", [WHOLE, WAITS, NEW_YORK, ["5%", "7%"]])
@pytest.mark.parametrize("missing", [np.nan, None, pd.NA, pd.NaT, ""])
def test_any_missing_value_suits_any_column(fitted, missing):
    assert np.isnan(read(fitted, [missing])).all()
    assert np.isnan(read(fitted, [missing] * 20)).all()


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ("from_dtype", "nccc"),
        (None, "nnnc"),
        (["n"], "cncc"),
        ([0, 1], "cccc"),
        (np.array([True, False, False, False]), "cncc"),
        (pd.Index(["typed"]), "nccc"),
    ],
)
def test_categorical_features(declared, expected):
    X = pd.DataFrame({"n": [1, 2], "typed": ["3", "4"], "zip": ["021", "314"], "town": ["a", "b"]})
    X = pd.concat([X] * 20).astype({"typed": "category"})
    for frame in (X, pl.from_pandas(X)):
        assert "".join(column["kind"][0] for column in settle_columns(frame, declared)) == expected


def test_a_categorical_type_hides_no_prices_or_dates():
    prices = pd.Categorical([f"${value:,}" for value in WHOLE])
    assert_array_equal(read(prices), WHOLE)
    assert_array_equal(read(pd.Categorical(DAYS.strftime("%m/%d/%Y"))), read(DAYS))
    assert kind(prices, ["c"]) == kind(prices[:5].repeat(80)) == "category"
    assert kind(pd.Categorical([*prices, "on request"])) == "category"
    assert kind(pd.Categorical(WHOLE)) == kind(pd.Categorical(WHOLE.astype(str))) == "category"


def test_real_dates_may_stand_among_text_in_the_order_of_the_fit():
    later = ["03/04/2020", pd.Timestamp("2020-04-03"), "2020-04-03"]
    assert_array_equal(read(DAYS.strftime("%d/%m/%Y"), later), read(later[1:2] * 3))


def test_one_row_that_is_no_table_is_refused_with_the_fix():
    with pytest.raises(ValueError, match=r"\[X\] if it is one record"):
        as_table({"a": 1})
    with pytest.raises(ValueError, match=r"to_frame\(\)\.T"):
        as_table(pd.Series({"a": 1}))


@pytest.mark.parametrize("declared", [["absent"], [7], [True, False], "auto", [0.5]])
def test_wrong_categorical_features(declared):
    with pytest.raises(ValueError, match="categorical_features"):
        kind([1, 2], declared)


def test_columns_with_only_a_kind_and_levels_are_read_by_exact_names_and_local_clocks():
    X = pd.DataFrame({"town": ["York", "YORK"], "at": NEW_YORK[:2], "wait": WAITS[:2]})
    columns = [{"kind": "category", "levels": {"York": 0}}, {"kind": "date"}, {"kind": "number"}]
    expected = np.column_stack([[0, 1], read(NEW_YORK.tz_localize(None))[:2], WHOLE[:2]])
    assert_array_equal(read_columns(X, columns), expected)
    as_text = X.assign(at=NEW_YORK[:2].astype(str), wait=WHOLE[:2])
    assert_array_equal(read_columns(as_text, columns)[:, 1], read(TIMES)[:2])


def test_records_take_the_order_of_the_fit():
    class Fitted:
        feature_names_in_ = np.array(["a", "b"], object)

    found = as_table([{"b": 1, "a": "x"}, {"a": "y"}], Fitted())
    pd.testing.assert_frame_equal(found, pd.DataFrame({"a": ["x", "y"], "b": [1, None]}))
    with pytest.raises(ValueError, match="row 1"):
        as_table([{"a": 1}, [1]])


def test_date_text_keeps_its_order_for_later_rows():
    assert is_date_text(["13/01/2020"])
    assert not is_date_text(["12-34-56", "York"])
    dates, order = read_date_text(pd.Index(["13/01/2020", None]), "day")
    assert dates.tolist() == [pd.Timestamp("2020-01-13"), pd.NaT]
    assert read_date_text(pd.Index(["01/02/2020"]), "day", order)[0][0].month == 2
