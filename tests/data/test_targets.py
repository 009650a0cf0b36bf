import numpy as np
import pandas as pd
import pytest

from skhouse._data import read_targets, warn_if_leaked

RNG = np.random.default_rng(0)
Y = RNG.lognormal(10, 1, 5000).round()
LABELS = np.where(Y > 30_000, "Yes", "No")


@pytest.mark.parametrize(
    ("column", "y"),
    [
        (1000 * Y, Y),
        (7 - Y, Y),
        (np.r_[np.nan, Y[1:]], Y),
        (np.log1p(Y), Y),
        (Y, (np.log(Y) - 3) / 5),
        (np.float32(Y / 3), Y),
        ([f"${value:,.0f}" for value in Y], Y),
        (np.where(np.arange(5000) % 9, np.strings.upper(LABELS), None), LABELS),
        (Y > 30_000, LABELS),
    ],
)
def test_a_column_that_is_y_in_another_form_is_noticed(column, y):
    with pytest.warns(UserWarning, match="'copy' of X is y itself") as caught:
        warn_if_leaked(pd.DataFrame({"other": RNG.normal(size=5000), "copy": column}), y)
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("column", "y"),
    [
        (Y + RNG.normal(0, 100, 5000), Y),
        (np.r_[1e9, RNG.normal(size=4999)], np.r_[1e9, RNG.normal(size=4999)]),
        (np.arange(5000), np.sort(Y)),
        (np.ones(5000), Y),
        (np.full(5000, np.nan), Y),
        (np.roll(LABELS, 1), LABELS),
    ],
)
def test_a_column_that_is_merely_like_y_is_not(column, y, recwarn):
    warn_if_leaked(pd.DataFrame({"c": column}), y)
    assert not recwarn


def test_a_target_in_text_is_refused_with_the_fix():
    with pytest.raises(ValueError, match=r"y must hold numbers.*1,200.*str\.replace"):
        read_targets(pd.Series(["$1,200", "$950"]))
