"""Memory: what cannot fit is refused before it is allocated, and fits in a loop level off."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's memory accounts")

UNDER_A_CAP = """
import resource, sys, zipfile
import numpy as np, pandas as pd, psutil
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import make_pipeline
from skhouse import *

series = pd.DataFrame({"s": np.arange(200_000.0) % 7})
X, y = np.random.default_rng(0).random((50, 3)), np.arange(50.0)
fitted = make_pipeline(LagWindower(2), DummyRegressor()).fit(series[:50], series["s"][:50])
with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
    archive.writestr("skhouse-format", "3")
    with archive.open("weights.npy", "w") as entry:
        for _ in range(40):
            entry.write(bytes(10**7))
ANNRegressor(2, epochs=1).fit(X, y)
process = psutil.Process()
resource.setrlimit(resource.RLIMIT_AS, (process.memory_info().vms + 600 * 10**6, -1))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
for work in [
    lambda: LagWindower(1000).fit_transform(series),
    lambda: ANNRegressor((3000, 3000)).fit(X, y),
    lambda: LSTMRegressor(5000).fit(X, y),
    lambda: LSTMRegressor().fit(np.zeros((50, 5000)), y),
    lambda: KerasRegressor(build_ann, model__hidden_units=(8000, 8000), loss="mse").fit(X, y),
    lambda: KerasRegressor(build_lstm, model__units=5000, loss="mse").fit(X, y),
    lambda: forecast(fitted, series[:50], 10**8),
    lambda: load(sys.argv[1]),
]:
    try:
        work()
    except ValueError as error:
        print(error)
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1000)
"""

SIXTY_FITS = """
import numpy as np, psutil
from skhouse import KerasRegressor, build_ann

X = np.random.default_rng(0).random((1000, 5))
for i in range(1, 61):
    model = KerasRegressor(build_ann, model__hidden_units=32, loss="mse", batch_size=2, verbose=0)
    predicted = model.fit(X, X[:, 0]).predict(X)
    if i == 1:
        first, expected = model, predicted
    if i in (20, 60):
        print(psutil.Process().memory_info().rss // 10**6)
assert "XLA" in model.trainer_reason_ and (first.predict(X) == expected).all()
"""


def output_of(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_under_a_memory_cap_large_work_is_refused_before_it_allocates(tmp_path):
    *messages, megabytes = output_of(UNDER_A_CAP, tmp_path / "large")
    assert len(messages) == 8
    assert all("GB of memory" in message for message in messages), messages
    assert int(megabytes) < 50


def test_fits_in_a_loop_level_off_silently_and_the_first_model_still_predicts():
    at_20, at_60 = map(int, output_of(SIXTY_FITS))
    assert at_60 - at_20 <= 60
