"""The tables of the accuracy benchmark, raw, as ``(X, y, is_classification)``.

Defaults are chosen on DEVELOPMENT alone. HELD_OUT only gives the published figures.
"""

from functools import partial

import numpy as np
import pandas as pd
from sklearn import datasets

from tests.benchmarks.sources import public_file, r_data_set


def split(frame, target, drop=(), classify=False):
    frame = frame[frame[target].notna()]
    return frame.drop(columns=[target, *drop]), frame[target].to_numpy(), classify


def from_r(package, name, target, drop=(), classify=False):
    return lambda: split(r_data_set(package, name), target, drop, classify)


def from_file(name, target, drop=(), classify=False, **options):
    return lambda: split(
        pd.read_csv(public_file(f"other/{name}"), **options), target, drop, classify
    )


def from_sklearn(load, classify):
    return lambda: (*load(return_X_y=True, as_frame=True), classify)


def generated(shape, n_rows, n_columns, seed, classify=False):
    """Skewed columns, missing cells, an id and a text column, most of them of no use."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(n_rows, n_columns))
    shop = rng.zipf(1.3, n_rows) % 300
    signal = 0.7 * rng.normal(size=300)[shop]
    if shape == "rules":
        for _ in range(10):
            a, b = rng.choice(6, 2, replace=False)
            cuts = rng.normal(size=2) * 0.6
            signal += 1.5 * rng.normal() * ((z[:, a] > cuts[0]) & (z[:, b] < cuts[1]))
    else:
        signal += np.sin(2 * z[:, 0]) + z[:, 1] * z[:, 2] * 0.7 + np.abs(z[:, 3]) + 0.5 * z[:, 4]
    y = signal + 0.4 * rng.normal(size=n_rows)
    if shape == "heavy":
        y = np.exp(0.6 * y)
    z[:, ::2] = np.exp(1.5 * z[:, ::2])
    z[:, 1::4][rng.random(z[:, 1::4].shape) < 0.08] = np.nan
    X = (
        pd.DataFrame(z)
        .add_prefix("x")
        .assign(shop=[f"shop {n}" for n in shop], id=rng.permutation(n_rows))
    )
    return X, np.digitize(y, np.quantile(y, [0.5, 0.85, 0.98])) if classify else y, classify


def few_that_matter(n_rows, n_columns, seed):
    """Correlated measurements, of which five tell the class."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 4)) @ rng.normal(
        0, 0.4, (4, n_columns)
    )
    signal = 1.5 * z[:, 0] - z[:, 1] + 2 * (z[:, 2] > 0.5) + np.maximum(z[:, 3], 0) + 0.5 * z[:, 4]
    return pd.DataFrame(z).add_prefix("x"), signal + rng.logistic(size=n_rows) > 2, True


_GRANT_COLUMNS = (
    "^(class|sponsor|contract|category|month|weekday|day|num|success|unsuccess|all_pub)"
)
DEVELOPMENT = {
    "auto mpg": from_file("reg_auto_mpg.csv", "mpg"),
    "penguins": from_file("clf_penguins.csv", "species", classify=True),
    "telco churn": from_file("clf_telco_churn.csv", "Churn", classify=True, na_values=" "),
    "hitters": from_r("ISLR", "Hitters", "Salary"),
    "concrete": from_r("modeldata", "concrete", "compressive_strength"),
    "ames": from_r("modeldata", "ames", "Sale_Price"),
    "credit": from_r("modeldata", "credit_data", "Status", classify=True),
    "hpc jobs": from_r("modeldata", "hpc_data", "class", classify=True),
    "mlc churn": from_r("modeldata", "mlc_churn", "churn", classify=True),
    "computers": from_r("Ecdat", "Computers", "price"),
    "california": from_file("reg_california_housing.csv", "median_house_value"),
    "generated rules": partial(generated, "rules", 6000, 30, 0),
    "generated heavy tail": partial(generated, "heavy", 3000, 15, 1),
    "generated wide": partial(generated, "smooth", 800, 60, 2),
    "generated short and wide": partial(few_that_matter, 300, 120, 3),
    "process yield": from_r("modeldata", "chem_proc_yield", "yield"),
    "baseball pay": from_r("wooldridge", "mlb1", "lsalary", ["salary"]),
    "liver cancer": from_r("asaur", "hepatoCellular", "Death", ["OS", "Number"], classify=True),
    "parkinson's speech": lambda: split(
        r_data_set("modeldata", "pd_speech").iloc[:, [*range(0, 750, 5), -1]], "class", (), True
    ),
    "grants": lambda: split(
        r_data_set("modeldata", "grants_other")[1::2].filter(regex=_GRANT_COLUMNS),
        "class",
        (),
        True,
    ),
    "hotel rates": lambda: split(
        r_data_set("modeldata", "hotel_rates")[::3], "avg_price_per_room", ["arrival_date_num"]
    ),
    "chicago riders": lambda: split(
        r_data_set("modeldata", "Chicago").iloc[-900:, [0, 1, 2, *range(21, 50, 3), 49]],
        "ridership",
    ),
    "leaves": lambda: split(
        r_data_set("modeldata", "leaf_id_flavia").iloc[:, [0, *range(9, 59)]], "species", (), True
    ),
}
HELD_OUT = {
    "bike rentals": from_file("reg_bike_daily.csv", "cnt", ["casual", "registered"]),
    "mammography": from_file("clf_mammography.csv", 6, classify=True, header=None),
    "diamonds": from_r("ggplot2", "diamonds", "price"),
    "sacramento": from_r("modeldata", "Sacramento", "price"),
    "college": from_r("ISLR", "College", "Apps"),
    "car seats": from_r("ISLR", "Carseats", "Sales"),
    "wages 1988": from_r("AER", "CPS1988", "wage"),
    "doctor visits": from_r("AER", "NMES1988", "visits"),
    "cells": from_r("modeldata", "cells", "class", ["case"], classify=True),
    "attrition": from_r("modeldata", "attrition", "Attrition", classify=True),
    "orange juice": from_r("ISLR", "OJ", "Purchase", classify=True),
    "spam": from_r("DAAG", "spam7", "yesno", classify=True),
    "lending club": from_r("modeldata", "lending_club", "Class", classify=True),
    "alzheimer's": from_r("modeldata", "ad_data", "Class", classify=True),
    "package checks": from_r("modeldata", "check_times", "check_time", ["package", "status"]),
    "loan rates": lambda: split(
        r_data_set("openintro", "loans_full_schema").iloc[::2, :43], "interest_rate"
    ),
    "diabetes": from_sklearn(datasets.load_diabetes, False),
    "breast cancer": from_sklearn(datasets.load_breast_cancer, True),
    "digits": from_sklearn(datasets.load_digits, True),
    "generated rules, large": partial(generated, "rules", 40_000, 20, 10),
    "generated rare classes": partial(generated, "smooth", 5000, 40, 11, True),
    "generated heavy tail, small": partial(generated, "heavy", 400, 8, 12),
}
# Real counts, with the exposure's column where there is one.
COUNTS = {
    "doctor visits": (HELD_OUT["doctor visits"], None),
    "bike rentals": (HELD_OUT["bike rentals"], None),
    "German doctor visits": (from_r("COUNT", "rwm1984", "docvis", ["hospvis"]), None),
    "articles": (from_r("AER", "PhDPublications", "articles"), None),
    "car insurance claims": (from_r("MASS", "Insurance", "Claims"), "Holders"),
}
