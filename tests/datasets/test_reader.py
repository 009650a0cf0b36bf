"""Files in many forms give the clean table, or an error that names the cause."""

import csv
import io
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from skhouse.datasets import (
    load_appliance_energy,
    load_house_sales,
    load_wine_quality,
    make_appliance_energy,
    make_wine_quality,
)

HOUSES = load_house_sales().head(12)
WINES = make_wine_quality(12, random_state=0).assign(type=["red", "white"] * 6)
ENERGY = make_appliance_energy(600, random_state=0).iloc[::50]
DATE_FORMATS = [
    "%Y-%m-%d %H:%M:%S",
    "%Y%m%dT%H%M%S",
    "%Y/%m/%d %I:%M %p",
    "%d-%m-%Y %H:%M",
    "%d.%m.%Y %H:%M:%S",
    "%m/%d/%Y %I:%M %p",
    "%m/%d/%y %H:%M",
    "%d %b %Y %H:%M",
    "%B %d, %Y %H:%M",
]
HEADINGS = [str, str.upper, " {} ".format, "{} (unit)".format, lambda name: name.replace(" ", "_")]


def as_csv(table, draw):
    """Write the table in one of the many forms that the loaders read."""
    table = table[draw(st.permutations(list(table)))].rename(
        columns=draw(st.sampled_from(HEADINGS))
    )
    if draw(st.booleans()):
        table = table.assign(notes='a "quoted", two-line\nnote; café')
    separator = draw(st.sampled_from(",;\t|"))
    text = table.to_csv(
        sep=separator,
        decimal=draw(st.sampled_from(".,")),
        na_rep=draw(st.sampled_from(["", "?", "NA", " "])),
        index=draw(st.booleans()),
        date_format=draw(st.sampled_from(DATE_FORMATS)),
    )
    rows = list(csv.reader(io.StringIO(text), delimiter=separator))
    rows.insert(draw(st.integers(0, len(rows))), draw(st.sampled_from([[], [""] * len(rows[0])])))
    output = io.StringIO()
    csv.writer(
        output,
        delimiter=separator,
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
    ).writerows(rows)
    title = draw(st.sampled_from(["", '"Export; date, price\n\n', f"sep={separator}\n"]))
    return title + output.getvalue()


def with_drawn_numbers(table, draw):
    numbers = st.floats(allow_infinity=False)
    column = draw(st.sampled_from(list(table.select_dtypes(float))))
    return table.assign(**{column: draw(st.lists(numbers, min_size=12, max_size=12))})


@pytest.mark.parametrize(
    ("load", "clean"),
    [(load_house_sales, HOUSES), (load_wine_quality, WINES), (load_appliance_energy, ENERGY)],
    ids=["house", "wine", "energy"],
)
@given(data=st.data())
def test_any_supported_form_reads_back_the_same(tmp_path_factory, load, clean, data):
    expected = written = with_drawn_numbers(clean, data.draw)
    if load is load_appliance_energy:
        written = expected.reset_index().iloc[data.draw(st.permutations(range(12)))]
    saved_as, encoding = data.draw(
        st.sampled_from([("utf-8",) * 2, ("utf-8-sig", "utf-8"), ("utf-16",) * 2, ("cp1252",) * 2])
    )
    path = tmp_path_factory.getbasetemp() / "table.csv"
    path.write_bytes(as_csv(written, data.draw).encode(saved_as))
    assert_frame_equal(load(path, encoding=encoding), expected, check_exact=True, check_freq=False)


@pytest.fixture
def read(tmp_path):
    def read(*lines, header="date;Appliances", **arguments):
        path = tmp_path / "meter.csv"
        path.write_text("\n".join([header, *lines]), encoding="utf-8")
        return load_appliance_energy(path, **arguments)

    return read


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1.234.567", 1234567),
        ("$1,234.00", 1234),
        ("\u22120,125", -0.125),
        (" 6,60E+01 ", 66),
    ],
)
def test_ways_to_write_a_number(read, cell, value):
    assert read(f"2016-01-11;{cell}")["Appliances"].tolist() == [value]


@pytest.mark.parametrize(("cell", "mark", "other"), [("1.080", ".", ","), ("1,080", ",", ".")])
def test_decimal_or_thousands(read, cell, mark, other):
    lines = ["2016-01-11;60", f"2016-01-12;{cell}"]
    with pytest.raises(ValueError, match=rf"ambiguous.*line 3 has '{cell}'.*decimal="):
        read(*lines)
    assert read(*lines, decimal=mark)["Appliances"].iloc[1] == 1.08
    assert read(*lines, decimal=other)["Appliances"].iloc[1] == 1080
    assert read(*lines, f"2016-01-13;0{other}5")["Appliances"].iloc[1] == 1080


def test_an_exponent_among_decimal_commas(tmp_path):
    path = tmp_path / "houses.csv"
    HOUSES.assign(price=["1.225e+006", *["221900"] * 11]).to_csv(path, sep=";", decimal=",")
    assert load_house_sales(path)["price"][0] == 1_225_000


@pytest.mark.parametrize("cell", ["01/02/2016", "01.02.16"])
def test_day_or_month_first(read, cell):
    with pytest.raises(ValueError, match=r"ambiguous.*line 2.*dayfirst=True"):
        read(f"{cell};60")
    assert read(f"{cell};60", dayfirst=True).index[0] == pd.Timestamp("2016-02-01")
    assert read(f"{cell};60", dayfirst=False).index[0] == pd.Timestamp("2016-01-02")


def test_a_short_year_may_come_first(read):
    with pytest.raises(ValueError, match="ambiguous"):
        read("16-01-11;60", "16-01-27;60")


def test_one_late_date_settles_the_column(read):
    table = read("01/02/2016;1", "01/02/2016 0:10;2", "13/02/2016 0:00;3")
    assert table.index.strftime("%m %d %M").tolist() == ["02 01 00", "02 01 10", "02 13 00"]


def test_offsets_become_utc(read):
    table = read("2016-03-27T01:50+01:00;1", "2016-03-27T03:00+02:00;2")
    assert table.index.tolist() == list(pd.date_range("2016-03-27 00:50Z", periods=2, freq="10min"))


def test_repeated_times_and_missing_values_keep_their_rows(read):
    table = read("2016-01-12;1", "2016-01-11;?", "2016-01-12;2")
    np.testing.assert_array_equal(table["Appliances"], [np.nan, 1, 2])


@pytest.mark.parametrize(
    ("lines", "arguments", "message"),
    [
        (["", "2016-01-11;60", "2016-01-12;6O"], {}, r"'Appliances'.*line 4 has '6O'"),
        (["2016-01-11;inf"], {}, "line 2 has 'inf'"),
        (["2016-01-11;1e17"], {}, r"below 2\*\*53"),
        (["2016-01-11;1.5", "2016-01-12;2.5", "2016-01-13;3,5"], {}, "line 4 has '3,5'"),
        (["2016-01-11;7,4"], {"decimal": "."}, "line 2 has '7,4'"),
        (["2016-02-30;60"], {}, r"'date'.*line 2 has '2016-02-30'"),
        (["42380;60"], {}, "format the column as dates"),
        (["13/01/2016;60", "01/14/2016;60"], {}, "one format"),
        (["2016-12-01;60", "13-01-2016;60"], {}, "one format"),
        (["2016-01-11T17:00Z;60", "2016-01-11T18:00;60"], {}, r"one format.*line 3"),
        (["01/13/2016;60"], {"dayfirst": True}, "dayfirst=True, but line 2"),
        (["2016-01-11;60", ";60"], {}, "'date', but line 3 has none"),
        (["2016-01-11;60", "2016-01-1"], {}, "2 cells, but line 3 has 1"),
        (["2016-01-11,60,5"], {"header": "date,Appliances"}, "2 cells, but line 2 has 3"),
        (['2016-01-11;"60', "2016-01-12;70"], {}, r"Quotes.*line 2"),
        (['2016-01-11;60;"a\nb"', "2016-01-12;x;"], {"header": "date;Appliances;note"}, "line 4"),
        (["0;2016-01-11;60", "Total;;60"], {"header": ";date;Appliances"}, "line 3 starts with"),
        (["2016-01-11;60"], {"header": "date;Energy"}, r"\['Appliances'\].*'Energy'"),
        (["2016-01-11;17:00;60"], {"header": "Date;Time;Appliances"}, "'Date' and 'Time'"),
        ([], {}, "rows below the header"),
        ([], {"header": ""}, "header must name"),
        (["2016-01-11;60 €"], {"encoding": "ascii"}, r"not ascii.*encoding="),
        (["2016-01-11;60"], {"decimal": ";"}, "decimal must be"),
        (["2016-01-11;60"], {"dayfirst": "yes"}, "dayfirst must be"),
    ],
)
def test_refusals(read, lines, arguments, message):
    with pytest.raises(ValueError, match=message):
        read(*lines, **arguments)


def test_workbook_with_a_notes_sheet_and_an_offset_table(tmp_path):
    path = tmp_path / "meter.XLSX"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"date": ["of export"]}).to_excel(book, sheet_name="notes")
        ENERGY.to_excel(book, sheet_name="data", startrow=2, startcol=1)
    assert_frame_equal(load_appliance_energy(path), ENERGY, check_freq=False)


def test_workbook_refusals(tmp_path):
    path = tmp_path / "wines.xlsx"
    with pd.ExcelWriter(path) as book:
        for color, wines in WINES.groupby("type"):
            wines.to_excel(book, sheet_name=color)
    with pytest.raises(ValueError, match=r"One sheet.*\['red', 'white'\]"):
        load_wine_quality(path)
    WINES.assign(pH="#DIV/0!").to_excel(path, startrow=2)
    with pytest.raises(ValueError, match=r"'pH'.*line 4"):
        load_wine_quality(path)
    WINES.to_csv(path)
    with pytest.raises(ValueError, match=r"no \.xlsx workbook"):
        load_wine_quality(path)


@pytest.mark.parametrize(
    ("name", "color", "expected"),
    [
        ("my_red_wines.csv", None, "red"),
        ("WineWhite2.csv", None, "white"),
        ("red.csv", "white", "white"),
        ("filtered.csv", None, None),
        ("red-and-white.csv", None, None),
    ],
)
def test_color_of_a_file_without_one(tmp_path, name, color, expected):
    WINES.drop(columns="type").to_csv(tmp_path / name)
    with nullcontext() if expected else pytest.warns(UserWarning, match="color='red'"):
        table = load_wine_quality(tmp_path / name, color=color)
    assert_frame_equal(table, WINES.assign(type=expected))


def test_a_color_column_outranks_the_name_and_must_agree_with_the_argument(tmp_path):
    path = tmp_path / "red.csv"
    WINES.assign(type=WINES["type"].str.title()).rename(columns={"type": "Colour"}).to_csv(path)
    assert_frame_equal(load_wine_quality(path), WINES)
    with pytest.raises(ValueError, match=r"must agree.*'white'"):
        load_wine_quality(path, color="red")
    with pytest.raises(ValueError, match="color must be"):
        load_wine_quality(path, color="rosé")
    WINES.assign(type=None).to_csv(path)
    assert_frame_equal(load_wine_quality(path, color="white"), WINES.assign(type="white"))
    WINES.assign(type=1).to_csv(path)
    with pytest.raises(ValueError, match="'red' or 'white', but line 2 has '1'"):
        load_wine_quality(path)


def test_house_features_need_no_id_or_date(tmp_path):
    HOUSES.drop(columns=["id", "date"]).to_csv(tmp_path / "houses.csv.gz")
    X, _ = load_house_sales(str(tmp_path / "houses.csv.gz"), return_X_y=True)
    assert_frame_equal(X, HOUSES.iloc[:, 3:])
