"""A search gives the same scores wherever it runs."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dask
import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from skhouse import ANNRegressor, KerasRegressor, build_ann

X = np.random.default_rng(0).normal(size=(256, 3))
Y = X[:, 0] - X[:, 1] ** 2
# The wrapper takes enough steps for the XLA loop.
WRAPPER = KerasRegressor(
    build_ann, model__hidden_units=8, model__dropout=0.2, loss="mse", batch_size=4, epochs=16,
    random_state=0, verbose=0,
)  # fmt: skip
MODELS = [ANNRegressor(4, n_members=2, epochs=2, random_state=0), WRAPPER]


def scores(n_jobs):
    options = {"cv": 2, "n_jobs": n_jobs, "refit": False, "error_score": "raise"}
    search = GridSearchCV(Pipeline([("model", WRAPPER)]), {"model": MODELS}, **options)
    results = search.fit(X, Y).cv_results_
    return [results[f"split{fold}_test_score"] for fold in range(2)]


@pytest.fixture(scope="module")
def expected():
    return scores(1)


def test_processes_twice_and_each_keeps_to_its_share_of_the_cores(expected):
    def threads():
        import skhouse.neural  # noqa: F401

        return int(os.environ["TF_NUM_INTRAOP_THREADS"]), int(os.environ["OMP_NUM_THREADS"])

    assert_array_equal(scores(2), expected)
    assert_array_equal(scores(2), expected)
    ((used, share),) = joblib.Parallel(2)([joblib.delayed(threads)()])
    assert used == share


def test_threads(expected):
    with joblib.parallel_config("threading"):
        assert_array_equal(scores(4), expected)


@pytest.mark.parametrize("model", MODELS)
def test_predict_from_several_threads(model):
    model = clone(model).fit(X, Y)
    parts = np.array_split(X, 32)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(model.predict, parts))
    assert_array_equal(found, [model.predict(part) for part in parts])


# A killed worker leaves its connections for the garbage collector to close.
@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_dask_cluster_also_with_a_worker_killed_part_way(expected):
    def kill_a_busy_worker():
        submitted = set()
        while len(submitted) < 4:  # Each fit's data has then reached the workers.
            submitted |= {key for key in list(cluster.scheduler.tasks) if key.startswith("batch")}
            time.sleep(0.005)
        worker = max(cluster.scheduler.workers.values(), key=lambda worker: len(worker.processing))
        killed.append(worker.address)
        os.kill(worker.pid, 9)

    killed = []
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.scheduler.active-memory-manager.start": False}),
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster) as client,
        joblib.parallel_config("dask"),
    ):
        # joblib would leave each array on one worker, and lose it with that worker.
        client.scatter = partial(client.scatter, broadcast=True)
        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        assert_array_equal(scores(2), expected)
        assert killed[0] not in cluster.scheduler.workers
        client.wait_for_workers(2)
        assert_array_equal(scores(2), expected)
