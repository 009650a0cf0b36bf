"""Small fitted models on generated data.

``python -m tests.persistence.models`` writes those that ``saved/<format version>/`` lacks. Never
replace the files of a released version.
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
    Forecaster,
    KerasClassifier,
    KerasRegressor,
    LagWindower,
    LSTMRegressor,
    TargetMinMaxScaler,
    build_ann,
    build_lstm,
    save,
)
from skhouse._base import FORMAT_VERSION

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
# Three shops of very different size, one of which opens late.
PANEL = pd.DataFrame(
    {
        "day": pd.date_range("2024-01-01", periods=120).repeat(3),
        "shop": ["north", "south", "west"] * 120,
        "promo": np.arange(360) % 11 == 0,
        "sales": np.tile([5, 300, 20_000], 120) * (3 + np.sin(np.arange(360) // 3) ** 3),
    }
).query("shop != 'west' or day >= '2024-02-01'")
# Rows from 09:00 to 17:00 only.
OPEN_HOURS = pd.DataFrame(
    {"visits": 50 + 30 * np.sin(np.arange(720) / 4) + np.sin(np.arange(720) ** 2)},
    pd.date_range("2024-01-01", periods=720, freq="h"),
).between_time("09:00", "17:00")
# Columns whose reading a later release might settle differently.
EXPORT = pd.DataFrame(
    {
        "town": np.array(["York", "YORK", "Leeds", None])[T % 4],
        "code": np.array(["02100", "2100", "31"])[T % 3],
        "cost": [f"${n % 13},000" for n in T],
        "when": NUMBERS.index.strftime("%Y-%m-%dT%H:%M%z"),
        "wait": pd.to_timedelta(T % 17, "min"),
        "text": (T / 8).astype(str),
        "empty": np.nan,
    }
)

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
    "ann_export": (
        ANNRegressor((4, 3), **QUICK),
        EXPORT,
        np.column_stack([T % 4 + T % 3 + T % 13, T % 24]),
    ),
    "lstm_panel": (
        make_pipeline(
            LagWindower(7, group="shop", known="promo", calendar=True),
            LSTMRegressor((3, 2), validation_fraction=0, **QUICK),
        ),
        PANEL,
        PANEL["sales"],
    ),
    "lstm_open_hours": (
        make_pipeline(
            LagWindower(4, calendar=True),
            LSTMRegressor(2, loss="quantile", quantile=0.8, validation_fraction=0, **QUICK),
        ),
        OPEN_HOURS,
        OPEN_HOURS["visits"],
    ),
    "forecaster": (
        Forecaster(LagWindower(14, group="shop", known="promo"), steps=5, random_state=0),
        PANEL,
        PANEL["sales"],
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
    folder.mkdir(parents=True, exist_ok=True)
    for name in (name for name in MODELS if not (folder / f"{name}.skhouse").exists()):
        save(model := fit(name), folder / f"{name}.skhouse")
        np.save(folder / f"{name}.npy", outputs(model, name))
