"""A table that is written another way is read as the same table."""

import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from skhouse import ANNRegressor, DifferenceFeature, TargetMinMaxScaler
from skhouse._data import as_table, read_columns, settle_columns


def make_table(seed, n_rows=120):
    rng = np.random.default_rng(seed)
    start = pd.Timestamp("2021-01-01", tz=str(rng.choice(["America/New_York", "Asia/Kolkata"])))
    table = pd.DataFrame(
        {
            "price": rng.integers(500, 3_000_000, n_rows).astype(float),
            "power": rng.uniform(40, 300, n_rows).round(2),
            "rooms": rng.integers(1, 6, n_rows),
            "sold": rng.random(n_rows) < 0.5,
            "day": pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 900, n_rows), "D"),
            "at": start + pd.to_timedelta(rng.integers(0, 10**6, n_rows), "min"),
            "wait": pd.to_timedelta(rng.integers(1, 10**6, n_rows), "s"),
            "town": rng.choice(["York", "Köln", "St Ives"], n_rows),
            "code": rng.choice(["02100", "00501", "98103"], n_rows),
        }
    )
    gappy = table.columns.drop(["rooms", "sold"])
    return table.assign(**{name: table[name].mask(rng.random(n_rows) < 0.05) for name in gappy})


def rewrite(name, write):
    return lambda X: X.assign(**{name: X[name].map(write, na_action="ignore")})


def through_json(X):
    records = json.loads(X.to_json(orient="records", date_format="iso"))
    return [dict(sorted(record.items())) for record in records]


# A fit on any of these is the fit on the clean table.
STYLES = [
    rewrite("price", "{:,.0f}".format),
    rewrite("price", "${:,.2f}".format),
    rewrite("power", "{} bhp".format),
    rewrite("power", lambda value: str(value).replace(".", ",")),
    rewrite("rooms", str),
    rewrite("sold", str),
    rewrite("day", "{:%m/%d/%Y}".format),
    rewrite("day", "{:%d.%m.%Y}".format),
    rewrite("wait", str),
    rewrite("town", str.upper),
]
# Rows to predict may come in any of these.
CHANGES = [
    rewrite("at", lambda time: time.tz_convert("UTC")),
    rewrite("at", lambda time: time.tz_convert("Australia/Sydney").isoformat()),
    rewrite("day", lambda time: time.date()),
    rewrite("town", lambda town: f" {town.swapcase()}"),
    rewrite("code", int),
    lambda X: X.assign(wait=X["wait"].dt.as_unit("ms"), day=X["day"].dt.as_unit("ns")),
    lambda X: X.convert_dtypes(),
    lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    lambda X: X.astype("category"),
    lambda X: X.astype(str),
    lambda X: X.to_numpy(),
    lambda X: X.to_dict("records"),
    lambda X: pd.read_csv(io.StringIO(X.to_csv(index=False))),
    lambda X: pl.read_csv(X.to_csv(index=False).encode()),
    pl.from_pandas,
    through_json,
]
ROWS = st.sampled_from([slice(None), slice(1), slice(7, 8), slice(50, 55)])
FITTED = DifferenceFeature("price", "power").fit(make_table(0))


@pytest.mark.parametrize("change", CHANGES)
@given(seed=st.integers(0, 3), rows=ROWS)
def test_later_rows_in_another_form(change, seed, rows):
    X = make_table(seed)
    columns = settle_columns(X)
    found = read_columns(as_table(change(X[rows]), FITTED), columns)
    assert_array_equal(found, read_columns(X, columns)[rows])


@given(seed=st.integers(0, 999), style=st.sampled_from(STYLES), rows=ROWS, polars=st.booleans())
def test_a_fit_on_text_is_the_fit_on_clean_values(seed, style, rows, polars):
    X = make_table(seed)
    written, expected = style(X), read_columns(X, settle_columns(X))
    written = pl.from_pandas(written) if polars else written
    columns = json.loads(json.dumps(settle_columns(written)))
    assert_array_equal(read_columns(written[rows], columns), expected[rows])
    assert_array_equal(read_columns(X[rows], columns), expected[rows])


def test_predictions_do_not_depend_on_the_form():
    X = make_table(0)
    y = X["rooms"] + (X["town"] == "York")
    options = {"n_members": 2, "epochs": 3, "random_state": 0}
    model = ANNRegressor(8, **options).fit(X, y)
    expected = model.predict(X)
    for change in (CHANGES[1], CHANGES[3], CHANGES[4], pl.from_pandas, through_json):
        assert_array_equal(model.predict(change(X)), expected)
    export = STYLES[1](STYLES[2](STYLES[6](X))).to_dict("records")
    assert_array_equal(ANNRegressor(8, **options).fit(export, y).predict(export), expected)


def test_transformers_take_records_with_keys_in_any_order():
    X = make_table(0)
    assert_array_equal(FITTED.transform(through_json(X))["price - power"], X["price"] - X["power"])
    scaler = TargetMinMaxScaler().fit([{"a": 0, "b": 0}, {"b": 8, "a": 2}])
    assert_array_equal(scaler.transform([{"b": 2, "a": 1}]), [[0.5, 0.25]])
