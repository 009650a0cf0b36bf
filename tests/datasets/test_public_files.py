"""The publishers' files, and copies of them as people saved them."""

import numpy as np
import pandas as pd
import pooch
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from skhouse.datasets import _files, load_appliance_energy, load_house_sales, load_wine_quality


@pytest.fixture(scope="module")
def houses():
    return load_house_sales()


@pytest.fixture(scope="module")
def originals(public_data):
    return public_data / "case-studies"


@pytest.fixture(scope="module")
def saved(public_data):
    return public_data / "as-saved"


@pytest.fixture(scope="module")
def energy(originals):
    return load_appliance_energy(originals)


def test_house_sales_come_with_the_package(houses):
    X, y = load_house_sales(return_X_y=True)
    assert houses.shape == (21613, 21)
    assert houses.notna().all(axis=None)
    assert_frame_equal(X, houses.drop(columns=["id", "date", "price"]))
    assert_series_equal(y, houses["price"])


def test_shipped_house_sales_equal_the_published_file(houses, originals):
    assert_frame_equal(houses, pd.read_csv(originals / "kc_house_data.csv", parse_dates=["date"]))
    assert_frame_equal(houses, load_house_sales(originals), check_exact=True)


@pytest.mark.parametrize("file", _files.WINE_FILES + _files.ENERGY_FILES, ids=lambda f: f.name)
def test_checksums_are_those_of_the_published_files(originals, file):
    assert pooch.file_hash(originals / file.name) == file.sha256


def test_wine_comes_from_the_data_folder(originals, monkeypatch):
    monkeypatch.setenv("SKHOUSE_DATA", str(originals))
    X, y = load_wine_quality(return_X_y=True)
    expected = pd.concat(
        [
            pd.read_csv(originals / f"winequality-{color}.csv", sep=";").assign(type=color)
            for color in ("red", "white")
        ],
        ignore_index=True,
    )
    assert_frame_equal(X, expected.drop(columns="quality"))
    assert_series_equal(y, expected["quality"])


def test_energy_equals_the_published_file(energy, originals):
    path = originals / "energydata_complete.csv"
    assert_frame_equal(energy, pd.read_csv(path, index_col="date", parse_dates=True))
    assert (energy.index >= "2016-04-30 08:20").sum() == 3947


def test_dacon_layout_loses_only_its_index(originals):
    path = originals / "dacon_wine_train.csv"
    assert_frame_equal(
        load_wine_quality(path),
        pd.read_csv(path, index_col=0),
        check_like=True,
        check_names=False,
        check_index_type=False,
    )


def test_house_workbook(houses, saved):
    assert_frame_equal(load_house_sales(saved / "kc_excel.xlsx"), houses, check_exact=True)


def test_house_file_with_us_dates_and_question_marks(houses, saved):
    path = saved / "kc_usdates_missing_qmarks.csv"
    table = load_house_sales(path)
    assert_frame_equal(
        table.drop(columns="date"), pd.read_csv(path, na_values="?").drop(columns="date")
    )
    assert len(table) == len(table.merge(houses, on=["id", "date"])) == 21597
    assert table["sqft_basement"].isna().sum() == 454


@pytest.mark.parametrize("name", ["dayfirst_dates", "rounded_trailing_spaces"])
def test_energy_as_saved(energy, saved, name):
    table = load_appliance_energy(saved / f"energy_{name}.csv")
    assert_series_equal(table["Appliances"], energy["Appliances"])


def test_red_wine_with_a_byte_order_mark(saved):
    path = saved / "wine_red_bom.csv"
    table = load_wine_quality(path)
    assert_frame_equal(table.drop(columns="type"), pd.read_csv(path))
    assert table["type"].tolist() == ["red"] * 1599


def test_wine_with_decimal_commas(saved):
    path = saved / "wine_semicolon_decimal_comma.csv"
    table = load_wine_quality(path)
    expected = pd.read_csv(path, sep=";", decimal=",").rename(columns={"color": "type"})
    assert_frame_equal(table, expected[table.columns])
    assert (table.shape, np.count_nonzero(table.isna())) == ((6480, 13), 6)


def test_wine_damaged_by_a_spreadsheet_is_refused(saved):
    path = saved / "wine_white_cp1251_excel_damaged.csv"
    with pytest.raises(ValueError, match=r"not utf-8.*encoding="):
        load_wine_quality(path)
    with pytest.raises(ValueError, match=r"'residual sugar'.*line 2 .*decimals into dates"):
        load_wine_quality(path, encoding="cp1251")
