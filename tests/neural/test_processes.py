import subprocess
import sys

import numpy as np
import pytest
from keras import layers
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score

from skhouse import KerasRegressor
from tests.neural.test_copies import FAR, QUIET, Y, adapted, around

FORKS = """
import multiprocessing, numpy as np
from skhouse import KerasRegressor, build_ann

X, y = np.eye(4), np.arange(4.0)
model = KerasRegressor(build_ann, model__hidden_units=2, loss="mse", verbose=0)

def fit_and_predict():
    return model.fit(X, y).predict(X).shape

def in_a_fork(function, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            print(pool.apply_async(function, arguments).get(60))
        except RuntimeError as error:
            print(error)

in_a_fork(fit_and_predict)
fit_and_predict()
in_a_fork(fit_and_predict)
in_a_fork(model.predict, X)
print(model.predict(X).shape)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_fork_works_before_tensorflow_has_run_and_is_refused_after():
    done = subprocess.run([sys.executable, "-c", FORKS], capture_output=True, text=True, check=True)
    before, inherited, unpickled, parent = done.stdout.splitlines()
    assert before == parent == "(4,)"
    assert "forked" in inherited
    assert "'spawn'" in unpickled


def test_a_prebuilt_model_scores_the_same_in_other_processes():
    model = KerasRegressor(around(adapted(layers.Normalization(), FAR)), loss="mse", **QUIET)
    one_split = [np.split(np.arange(70), 2)]  # Each busy worker has to import TensorFlow.
    alone, apart = (
        cross_val_score(model, FAR, Y, cv=one_split, n_jobs=n_jobs, error_score="raise")
        for n_jobs in (1, 2)
    )
    assert_allclose(apart, alone, rtol=1e-5)
