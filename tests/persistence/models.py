"""Small fitted models on generated data.

``python -m tests.persistence.models`` writes them to ``saved/<format version>/``. Run it once for
each new format version, and never replace the files of an earlier one.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from skhouse import (
    ANNClassifier,
    ANNRegressor,
    DifferenceFeature,
    KerasClassifier,
    KerasRegressor,
    LagWindower,
    LSTMRegressor,
    TargetMinMaxScaler,
    build_ann,
    build_lstm,
    save,
)
from skhouse.persistence._file import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"
T = np.arange(240)
# No random generator, whose stream a later NumPy may change.
NUMBERS = pd.DataFrame(
    {"level": 5 + np.sin(T) ** 3 + np.abs(np.sin(T**2)), "load": np.cos(T / 3)},
    pd.date_range("2024-03-25", periods=240, freq="h", tz="Europe/Berlin"),
)
TABLE = NUMBERS.assign(
    shop=[f"shop {n}" for n in T % 11], day=NUMBERS.index, gappy=np.where(T % 7, T % 5, np.nan)
)
PRICE = 5e5 + 1e4 * NUMBERS["level"] * NUMBERS["load"]
GRADE = np.array(["low", "middle", "high"])[np.digitize(NUMBERS["load"], [-0.5, 0.5])]
# Long enough for everything that LSTMRegressor does only on long series.
LONG = pd.DataFrame({"level": 5 + np.sin(np.arange(5200) / 3) ** 3 + np.sin(np.arange(5200) ** 2)})

QUICK = {"n_members": 2, "epochs": 3, "random_state": 0}
WRAPPED = {"optimizer": "adam", "epochs": 2, "random_state": 0, "verbose": 0}
# Each is a model, X and y.
MODELS = {
    "ann_regressor": (
        TransformedTargetRegressor(
            make_pipeline(DifferenceFeature("level", "load"), ANNRegressor(4, **QUICK)),
            transformer=TargetMinMaxScaler(log=True),
        ),
        TABLE,
        PRICE,
    ),
    "ann_classifier": (ANNClassifier(4, **QUICK), TABLE, GRADE),
    "lstm_regressor": (
        make_pipeline(
            LagWindower(3, known=["load"], calendar=True),
            LSTMRegressor(2, validation_fraction=0, **QUICK),
        ),
        NUMBERS,
        NUMBERS["level"],
    ),
    "lstm_regressor_long": (
        make_pipeline(LagWindower(6), LSTMRegressor(2, **QUICK)),
        LONG,
        LONG["level"],
    ),
    "keras_regressor": (
        make_pipeline(
            LagWindower(3),
            SimpleImputer(),
            KerasRegressor(build_lstm, model__units=2, model__n_channels=2, loss="mse", **WRAPPED),
        ),
        NUMBERS,
        NUMBERS[["level"]],
    ),
    "keras_classifier": (
        KerasClassifier(
            build_ann, model__hidden_units=4, loss="categorical_crossentropy", **WRAPPED
        ),
        NUMBERS,
        GRADE,
    ),
}


def fit(name):
    model, X, y = MODELS[name]
    return model.fit(X[:-40], y[:-40])


def outputs(model, name):
    """For the rows after the training rows, so that a windower's history counts too."""
    return getattr(model, "predict_proba", model.predict)(MODELS[name][1][-40:])


if __name__ == "__main__":
    folder = SAVED / str(FORMAT_VERSION)
    folder.mkdir(parents=True)
    for name in MODELS:
        save(model := fit(name), folder / f"{name}.skhouse")
        np.save(folder / f"{name}.npy", outputs(model, name))
