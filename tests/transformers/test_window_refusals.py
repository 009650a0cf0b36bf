import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold, cross_val_score, train_test_split

from skhouse import LagWindower
from tests.transformers.test_lag_windower import hourly, lag_model

X = hourly()
FLAT = X.rename_axis("time").reset_index()
NOISE = np.random.default_rng(0).random(100)


@pytest.mark.parametrize(
    ("arguments", "table", "message"),
    [
        ({}, pd.concat([X, X[5:6]]).sort_index(), r"05:00:00 is repeated.*groupby\(time\).mean"),
        ({}, pd.concat([X[:1], X[:1]]), "is repeated"),
        ({"freq": "MS"}, X, r"is repeated \(the step is 1 month"),
        ({}, FLAT.assign(due=FLAT["time"]), r"\['time', 'due'\] all hold dates"),
        ({"columns": "s"}, pl.DataFrame({"day": ["3/1/2024"], "s": [1]}), "not ambiguous"),
        ({"time": "t"}, X.assign(t=X["s"] / 2), "dates or whole numbers"),
        ({}, X[:3].set_axis(pd.to_timedelta([0, 1, 5], unit="s")), "must rise evenly"),
        ({}, FLAT[["s"]][::-1], "integer index.*98 follows 99"),
        ({}, FLAT.assign(time=FLAT["time"].mask(FLAT["s"] == 7)), "row 7 has none"),
        ({}, X.set_axis(X.index + pd.to_timedelta(NOISE, unit="s")), "regular grid"),
        ({}, X.set_axis(pd.MultiIndex.from_product([["a"], range(100)])), "time= and.*group="),
        ({"group": "id"}, X.assign(id=None), "'id' is missing in row 0"),
        ({}, X.assign(wind=["NW", "SE"] * 50), "'wind' must hold numbers.*'NW'.*columns="),
        ({}, X.assign(s=np.inf), "'s' holds infinity"),
        ({}, X[:0], "at least one row"),
        ({}, FLAT[:1], "1 sample.*freq="),
        ({}, X["s"], "to_frame"),
        ({}, X[["s", "s"]], r"repeats \['s'\]"),
        ({}, FLAT[["time"]], "Add the observed series"),
        ({"columns": "load"}, X, r"'load'. Choose from \['s'\]"),
        ({"columns": "s"}, X.to_numpy(), "set_output"),
        ({"columns": "s", "known": "s"}, X, "'s' is repeated"),
        ({"time": "time", "group": "time"}, FLAT, "must differ"),
        ({"n_lags": 0}, X, "n_lags must be an integer of at least 1, but got 0"),
        ({"n_lags": 2.5}, X, "got 2.5"),
        ({"horizon": 0}, X, "horizon must be.*known="),
        ({"lags": [0, 1]}, X, "Each of lags must be.*known="),
        ({"lags": [1, 5], "horizon": 2}, X, "at least horizon=2"),
        ({"rolling": {"mode": [3]}}, X, "rolling must map"),
        ({"rolling": {"mean": [0]}}, X, r"rolling\['mean'\] must be"),
        ({"static": "k"}, X.assign(k=NOISE), "'k' has several"),
        ({"gaps": 0}, X, "'missing' or 'zero', but got 0"),
        ({"horizon": 100}, X, "recent past"),
        ({"freq": "often"}, X, "freq must be.*'often'"),
        ({"freq": "min"}, X, "the step is 0 days 00:01:00"),
        ({"freq": "h"}, X.to_numpy(), "freq must be a positive integer"),
        ({"calendar": "day"}, X, "True or False"),
        ({"calendar": True}, X.to_numpy(), "needs dates"),
        ({"n_lags": 10**13}, X, "GB of memory.*Lower n_lags"),
        ({"n_lags": 10**7}, hourly(100_000), "GB of memory.*Lower n_lags"),
    ],
)
def test_a_refused_fit_leaves_it_unfitted(arguments, table, message):
    windower = LagWindower().fit(X).set_params(**arguments)
    with pytest.raises(ValueError, match=message):
        windower.fit_transform(table)
    with pytest.raises(NotFittedError):
        windower.transform(X)


@pytest.mark.parametrize("columns", [{"load": NOISE}, {"load": np.log(NOISE), "copy": NOISE}])
@pytest.mark.parametrize("y", [NOISE, np.sqrt(NOISE), np.c_[np.ones(100), NOISE]])
def test_the_target_cannot_be_known(columns, y):
    with pytest.raises(ValueError, match="'load' is the target"):
        LagWindower(known="load").fit(hourly(**columns), y)


def test_mismatched_lengths():
    with pytest.raises(ValueError, match=r"100 rows, but its shape is \(99,\)"):
        LagWindower().fit(X, X["s"][1:])


@pytest.mark.parametrize("table", [X, FLAT, FLAT[["s"]]])
def test_shuffled_splits(table):
    shuffled = KFold(shuffle=True, random_state=0)
    with pytest.raises(ValueError, match="TimeSeriesSplit"):
        cross_val_score(lag_model(), table, table["s"], cv=shuffled, error_score="raise")
    train, test = train_test_split(table, random_state=0)
    with pytest.raises(ValueError, match="TimeSeriesSplit"):
        LagWindower().fit(train).transform(test)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        (X[90:91].assign(other=1.0), "add the recent rows"),
        (X[80:].assign(s=np.nan, other=1.0), "skhouse.forecast"),
        (X[80:].assign(other=1.0).tz_localize("UTC"), "dates without a zone, as at fit"),
        (X[80:].assign(other=1.0).reset_index(drop=True), "these are integers"),
        (X[80:].assign(renamed=1.0), "renamed"),
    ],
)
def test_refused_batches(batch, message):
    windower = LagWindower(3).fit(X[:80].assign(other=1.0), X["s"][:80])
    with pytest.raises(ValueError, match=message):
        windower.transform(batch)


def test_a_later_batch_supplies_its_own_past():
    out = LagWindower(1).fit(X[:50]).transform(X[90:92])
    np.testing.assert_array_equal(out, [[np.nan], [90]])


def test_row_numbers_that_change_their_step():
    windower = LagWindower().fit(FLAT[["s"]][::2])
    with pytest.raises(ValueError, match="steps of 2 at fit"):
        windower.transform(FLAT[["s"]])


def test_text_among_numbers_gets_a_fix_that_a_windower_takes():
    X = pd.DataFrame({"heat": np.arange(100.0), "rain": ["T", *map(str, np.arange(99) / 8)]})
    with pytest.raises(
        ValueError, match=r"'rain' must hold only numbers.*out with columns=.*known="
    ):
        LagWindower(2).fit(X)
    labels = X.astype({"rain": "category"})
    assert LagWindower(2, known="rain").fit_transform(labels).shape[0] == 100
