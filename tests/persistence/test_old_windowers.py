"""A windower from format 2 keeps its grid. The files hold `CASES`, fitted on all but 20 rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhouse import forecast, load
from tests.persistence.models import SAVED

HOURS = pd.date_range("2024", periods=720, freq="h")
CASES = {
    "business_days": pd.bdate_range("2024", periods=100).delete([30, 85]),
    "nightly_gaps": HOURS[(HOURS.hour > 8) & (HOURS.hour < 18)],
}


def outputs(model, name):
    times = CASES[name]
    X = pd.DataFrame({"y": 5 + np.sin(np.arange(len(times)))}, index=times)
    result = forecast(model, X[-20:-19], 30)
    hours = (result.index - times[0]) / pd.Timedelta(hours=1)
    return np.concatenate([model.predict(X[-20:]), result["predicted"], hours])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("name", CASES)
def test_it_predicts_and_forecasts_as_it_did(name):
    path = SAVED / "2" / "other" / f"{name}.skhouse"
    assert_allclose(outputs(load(path), name), np.load(path.with_suffix(".npy")))
