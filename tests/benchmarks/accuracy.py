"""The accuracy benchmark: ``python -m tests.benchmarks.accuracy [--development] [PART ...]``.

It prints a Markdown table for each part. No model is tuned.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, mean_poisson_deviance, r2_score, root_mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold, cross_validate, train_test_split
from sklearn.pipeline import make_pipeline

from skhouse import (
    ANNClassifier,
    ANNRegressor,
    LagWindower,
    LSTMRegressor,
    TargetMinMaxScaler,
    predict_interval,
)
from skhouse.datasets import load_appliance_energy, load_house_sales
from tests.benchmarks import series, tables
from tests.benchmarks.harness import seconds
from tests.benchmarks.sources import public_file

N_FOLDS_USED = 3
N_LAGS = 18
QUIET = {"verbose": 0, "allow_writing_files": False}


def for_boosting(X):
    """Dates as numbers, and text as its 250 commonest categories."""
    X = X.set_axis([f"x{i}" for i in range(X.shape[1])], axis=1)
    for name in X.select_dtypes(exclude=["number", "bool"]):
        text = X[name].astype(str).fillna("missing")
        if text.str.fullmatch(r"\d{4}-\d\d-\d\d").all():
            X[name] = pd.to_datetime(text).astype("int64")
        else:
            X[name] = text.where(text.isin(text.value_counts().index[:250]), "").astype("category")
    return X


def table_errors(X, y, classify, with_peers=True):
    """Each model's mean RMSE or log loss."""
    coded = for_boosting(X)
    categories = list(coded.select_dtypes("category"))
    kinds = {
        "HistGradientBoosting": (HistGradientBoostingRegressor, HistGradientBoostingClassifier, {}),
        "skhouse": (ANNRegressor, ANNClassifier, {}),
        "CatBoost": (CatBoostRegressor, CatBoostClassifier, QUIET | {"cat_features": categories}),
        "LightGBM": (LGBMRegressor, LGBMClassifier, {"verbose": -1}),
    }
    splitter = (StratifiedKFold if classify else KFold)(5, shuffle=True, random_state=0)
    errors = dict.fromkeys(list(kinds)[: None if with_peers else 2], 0.0)
    for seed, (train, test) in zip(range(N_FOLDS_USED), splitter.split(X, y), strict=False):
        for name in errors:
            table = X if name == "skhouse" else coded
            model = kinds[name][classify](random_state=seed, **kinds[name][2])
            model.fit(table.iloc[train], y[train])
            if classify:
                error = log_loss(
                    y[test], model.predict_proba(table.iloc[test]), labels=np.unique(y)
                )
            else:
                error = root_mean_squared_error(y[test], model.predict(table.iloc[test]))
            errors[name] += error / N_FOLDS_USED
    return errors


def series_errors(X, target, with_peers=True):
    """Each model's RMSE on the last fifth, one step ahead."""
    X = X[X[target].notna()]
    y, cut = X[target], int(0.8 * len(X))
    windows = LagWindower(N_LAGS).fit(X[:cut]).transform(X)
    is_complete = windows.notna().all(axis=1).to_numpy()
    filled = windows.fillna(windows[:cut].mean())
    peers = {"Ridge": Ridge()}
    if with_peers:
        peers |= {"CatBoost": CatBoostRegressor(**QUIET), "LightGBM": LGBMRegressor(verbose=-1)}
    train = np.flatnonzero(is_complete[:cut])
    predicted = {
        name: model.fit(filled.iloc[train], y.iloc[train]).predict(filled[cut:])
        for name, model in peers.items()
    }
    ours = make_pipeline(LagWindower(N_LAGS), LSTMRegressor(random_state=0))
    predicted["skhouse"] = ours.fit(X[:cut], y[:cut]).predict(X[cut:])
    predicted["Persistence"] = windows[f"{target}_lag1"].to_numpy()[cut:]
    scored = is_complete[cut:]
    order = ["Ridge", "skhouse", "Persistence", *list(peers)[1:]]
    return {n: root_mean_squared_error(y[cut:][scored], predicted[n][scored]) for n in order}


def interval_score(y, lower, upper):
    return np.mean(upper - lower + 20 * (np.maximum(lower - y, 0) + np.maximum(y - upper, 0)))


def intervals(sets):
    """90% intervals, beside a band of constant width around CatBoost, calibrated on a fifth."""
    rows = {}
    for name, load in sets.items():
        X, y, classify = load()
        if classify:
            continue
        X, y = X[:10_000], np.asarray(y, float)[:10_000]
        coded = for_boosting(X)
        train, test = next(KFold(2, shuffle=True, random_state=0).split(X))
        bands = predict_interval(
            ANNRegressor(random_state=0).fit(X.iloc[train], y[train]), X.iloc[test]
        )
        lower, upper = bands[["lower", "upper"]].to_numpy().T
        fit, held = train_test_split(train, test_size=0.2, random_state=0)
        peer = CatBoostRegressor(**QUIET, cat_features=list(coded.select_dtypes("category")))
        errors = np.abs(y - peer.fit(coded.iloc[fit], y[fit]).predict(coded))
        width = np.sort(errors[held])[int(np.ceil(0.9 * (len(held) + 1))) - 1]
        rows[name] = {
            "Holds": np.mean((lower <= y[test]) & (y[test] <= upper)),
            "Score over CatBoost's": interval_score(y[test], lower, upper)
            / interval_score(errors[test], -width, width),
        }
    show(rows | {"**Mean**": pd.DataFrame(rows).mean(axis=1)})


def counts():
    """Poisson deviance over that of HistGradientBoosting, on three of five folds."""
    rows = {}
    for name, (load, exposure) in tables.COUNTS.items():
        X, y, _ = load()
        weights = X.pop(exposure).to_numpy(float) if exposure else np.ones(len(y))
        y, deviances = y / weights, np.zeros(2)
        for train, test in list(KFold(5, shuffle=True, random_state=0).split(X))[:N_FOLDS_USED]:
            pairs = (ANNRegressor, X), (HistGradientBoostingRegressor, for_boosting(X))
            for i, (kind, table) in enumerate(pairs):
                model = kind(loss="poisson", random_state=0)
                model.fit(table.iloc[train], y[train], sample_weight=weights[train])
                predicted = model.predict(table.iloc[test])
                deviances[i] += mean_poisson_deviance(
                    y[test], predicted, sample_weight=weights[test]
                )
        rows[f"{name}, {len(X):,} x {X.shape[1]}"] = {"Deviance": deviances[0] / deviances[1]}
    show(rows)


def show(rows):
    frame = pd.DataFrame(rows).T
    print(f"\n| | {' | '.join(frame)} |\n{'|---' * (frame.shape[1] + 1)}|")
    for name, row in frame.iterrows():
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |", flush=True)


def compare(sets, errors_of, with_peers):
    """Show each model's error over that of the first."""
    ratios = {}
    for name, load in sets.items():
        X, *rest = load()
        errors = pd.Series(errors_of(X, *rest, with_peers))
        ratios[f"{name}, {len(X):,} x {X.shape[1]}"] = errors.iloc[1:] / errors.iloc[0]
    frame = pd.DataFrame(ratios).T
    if "CatBoost" in frame:
        frame["skhouse over CatBoost"] = frame["skhouse"] / frame["CatBoost"]
    show(
        dict(frame.iterrows())
        | {"**Geometric mean**": np.exp(np.log(frame).mean()), "**Worst**": frame.max()}
    )


def house(fold_seeds):
    X, y = load_house_sales(return_X_y=True)
    models = {"skhouse": ANNRegressor(random_state=0), "CatBoost": CatBoostRegressor(**QUIET)}
    rows = {}
    for seed in fold_seeds:
        row = rows[f"Fold seed {seed}"] = {}
        for name, model in models.items():
            model = TransformedTargetRegressor(model, transformer=TargetMinMaxScaler(log=True))
            found = cross_validate(model, X, y, cv=KFold(5, shuffle=True, random_state=seed))
            row[f"{name} R²"] = found["test_score"].mean()
            row[f"{name} seconds"] = found["fit_time"].mean()
    show(rows)


def energy(is_development):
    path = public_file("case-studies/energydata_complete.csv")
    X, y = load_appliance_energy(path, return_X_y=True)
    if is_development:
        X, y = X[: int(0.8 * len(y))], y[: int(0.8 * len(y))]
    cut, rows = int(0.8 * len(y)), {}
    models = {f"skhouse, seed {seed}": [LSTMRegressor(random_state=seed)] for seed in range(3)}
    models |= {"CatBoost": [CatBoostRegressor(**QUIET)], "Ridge": [SimpleImputer(), Ridge()]}
    for name, steps in models.items():
        model = make_pipeline(LagWindower(N_LAGS, calendar=True), *steps)
        time, _ = seconds(lambda model=model: model.fit(X[:cut], y[:cut]))
        rows[name] = {"R²": r2_score(y[cut:], model.predict(X[cut:])), "Seconds": time}
    show(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        metavar="PART",
        help="house, energy, tables, series, intervals or counts",
    )
    parser.add_argument("--development", action="store_true", help="the data to choose defaults on")
    parser.add_argument("--no-peers", action="store_true", help="leave out CatBoost and LightGBM")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn|scipy")
    group, peers = "DEVELOPMENT" if arguments.development else "HELD_OUT", not arguments.no_peers
    parts = {
        "house": lambda: house([7] if arguments.development else [0, 1, 2]),
        "energy": lambda: energy(arguments.development),
        "tables": lambda: compare(getattr(tables, group), table_errors, peers),
        "series": lambda: compare(getattr(series, group), series_errors, peers),
        "intervals": lambda: intervals(getattr(tables, group)),
        "counts": counts,
    }
    for part in arguments.parts or parts:
        parts[part]()
