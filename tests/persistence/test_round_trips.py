import pickle
import subprocess
import sys
from pathlib import Path

import joblib
import keras
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.tseries.holiday import USFederalHolidayCalendar
from scipy.stats import loguniform
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingRegressor, VotingClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    RandomizedSearchCV,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OrdinalEncoder

from skhouse import (
    ANNClassifier,
    KerasRegressor,
    LagWindower,
    LSTMRegressor,
    build_ann,
    forecast,
    load,
    save,
)
from tests.persistence.models import (
    GRADE,
    MODELS,
    NUMBERS,
    QUICK,
    SAVED,
    TABLE,
    WRAPPED,
    fit,
    outputs,
)

IN_A_NEW_PROCESS = """
import pickle, sys, joblib, numpy as np, pathlib, skhouse
folder = pathlib.Path(sys.argv[1])
readers = {"skhouse": skhouse.load, "joblib": joblib.load}
readers["pickle"] = lambda path: pickle.loads(path.read_bytes())
loaded = {path: read(path) for kind, read in readers.items() for path in folder.glob(f"*.{kind}")}
from tests.persistence.models import MODELS, fit, outputs
for path, model in loaded.items():
    np.save(f"{path}.npy", outputs(model, path.stem))
for name in MODELS:
    np.save(folder / f"{name}.refitted.npy", outputs(fit(name), name))
"""


def reloaded(model, tmp_path, **options):
    save(model, tmp_path / "model")
    return load(tmp_path / "model", **options)


def test_a_new_process_predicts_the_same_from_each_kind_of_file_and_from_the_seed(tmp_path):
    expected = {}
    for name in MODELS:
        model = fit(name)
        expected[name] = outputs(model, name)
        save(model, tmp_path / f"{name}.skhouse")
        joblib.dump(model, tmp_path / f"{name}.joblib")
        (tmp_path / f"{name}.pickle").write_bytes(pickle.dumps(model))
    command = [sys.executable, "-c", IN_A_NEW_PROCESS, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert (done.returncode, done.stderr) == (0, "")
    for name, values in expected.items():
        for kind in ("skhouse", "joblib", "pickle", "refitted"):
            assert_array_equal(np.load(tmp_path / f"{name}.{kind}.npy"), values, strict=True)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*.skhouse")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_model_from_an_earlier_release_predicts_the_same(path):
    # Another processor rounds differently.
    assert_allclose(outputs(load(path), path.stem), np.load(path.with_suffix(".npy")), rtol=1e-4)


def test_a_search_keeps_its_results_and_forecasts(tmp_path):
    X = NUMBERS[["level"]]
    model = make_pipeline(LagWindower(), LSTMRegressor(2, **QUICK))
    options = {"cv": TimeSeriesSplit(2), "scoring": "neg_root_mean_squared_error"}
    search = GridSearchCV(model, {"lagwindower__n_lags": [2]}, **options).fit(X, X["level"])
    loaded = reloaded(search, tmp_path)
    pd.testing.assert_frame_equal(
        pd.DataFrame(loaded.cv_results_), pd.DataFrame(search.cv_results_)
    )
    pd.testing.assert_frame_equal(forecast(loaded, X, 3), forecast(search, X, 3))
    assert loaded.best_estimator_[-1].history_ == search.best_estimator_[-1].history_


@pytest.mark.parametrize(
    ("model", "X", "y"),
    [
        (
            make_pipeline(
                make_column_transformer((OrdinalEncoder(), ["shop"]), remainder=MinMaxScaler()),
                VotingClassifier(
                    [("a", ANNClassifier(2, **QUICK)), ("b", ExtraTreesClassifier(3))]
                ),
            ),
            TABLE[["shop", "load"]],
            GRADE,
        ),
        (
            make_pipeline(
                make_column_transformer((MinMaxScaler(), NUMBERS.columns)),
                TunedThresholdClassifierCV(ExtraTreesClassifier(2), cv=2),
            ),
            TABLE,
            GRADE == "low",
        ),
        (CalibratedClassifierCV(ExtraTreesClassifier(2), cv=2), NUMBERS, GRADE),
        (
            RandomizedSearchCV(Ridge(), {"alpha": loguniform(1, 9)}, n_iter=2),
            NUMBERS,
            NUMBERS["load"],
        ),
        (
            make_pipeline(
                LagWindower(2, group="shop", freq="11h"), HistGradientBoostingRegressor(max_iter=3)
            ),
            TABLE[["shop", "load"]],
            NUMBERS["load"],
        ),
    ],
)
def test_the_usual_companions_need_no_extra_trust(model, X, y, tmp_path):
    assert_array_equal(reloaded(model.fit(X, y), tmp_path).predict(X), model.predict(X))


@pytest.mark.parametrize(
    "value",
    [
        pd.Index(["load", "level"], name="columns"),
        pd.RangeIndex(3),
        pd.date_range("2024-03-30", periods=3, tz="Europe/Berlin"),
        pd.Timedelta("90min"),
        pd.offsets.Hour(2),
        pd.offsets.QuarterEnd(startingMonth=2),
        pd.offsets.DateOffset(months=2),
        pd.offsets.CustomBusinessDay(weekmask="Mon Tue Sat", holidays=["2024-12-24"]),
        pd.offsets.CustomBusinessDay(calendar=USFederalHolidayCalendar()),
        pd.offsets.CustomBusinessHour(start="08:30", end="12:30", holidays=["2024-12-24"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_argument_from_pandas_comes_back(value, tmp_path):
    model = GridSearchCV(LagWindower(freq=value), {"freq": [value]})
    loaded = reloaded(model, tmp_path)
    assert model.estimator.freq is value
    for found in (loaded.estimator.freq, *loaded.param_grid["freq"]):
        if isinstance(value, pd.Index):
            assert (list(found), found.dtype, found.name) == (list(value), value.dtype, value.name)
        else:
            days = pd.date_range("2024-12-20", periods=14)
            assert [day + found for day in days] == [day + value for day in days]


def test_training_goes_on_as_if_never_saved(tmp_path):
    options = {"loss": "mse", "callbacks": [keras.callbacks.EarlyStopping("loss", patience=5)]}
    model = KerasRegressor(
        build_ann, model__hidden_units=4, model__dropout=0.3, **options, **WRAPPED
    )
    X, y = NUMBERS, NUMBERS["load"]
    copies = [reloaded(model.fit(X, y), tmp_path), pickle.loads(pickle.dumps(model))]
    expected = model.partial_fit(X, y).predict(X)
    for copy in copies:
        assert_array_equal(copy.partial_fit(X, y).predict(X), expected)


def own_network():
    return keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])


def test_an_own_builder_loads_once_it_is_trusted(tmp_path):
    model = KerasRegressor(own_network, loss="mse", **WRAPPED).fit(NUMBERS, NUMBERS["load"])
    with pytest.raises(ValueError, match=r"own_network.*trusted="):
        reloaded(model, tmp_path)
    loaded = reloaded(model, tmp_path, trusted=[own_network])
    assert_array_equal(loaded.predict(NUMBERS), model.predict(NUMBERS))
