"""A search gives the same scores wherever it runs."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from sklearn.ensemble import VotingRegressor
from sklearn.model_selection import GridSearchCV, KFold

from skhouse import ANNRegressor, KerasRegressor, build_ann

X = np.random.default_rng(0).normal(size=(256, 3))
Y = X[:, 0] - X[:, 1] ** 2
# The wrapper takes enough steps for the XLA loop.
WRAPPER = KerasRegressor(
    build_ann, model__hidden_units=8, model__dropout=0.2, loss="mse", batch_size=4, epochs=16,
    random_state=0, verbose=0,
)  # fmt: skip
MODEL = VotingRegressor(
    [("a", ANNRegressor(4, n_members=2, epochs=2, random_state=0)), ("b", WRAPPER)]
)


def scores(n_jobs, cv=2):
    grid = {"a__learning_rate": [0.01, 0.03]}
    search = GridSearchCV(MODEL, grid, cv=cv, n_jobs=n_jobs, refit=False, error_score="raise")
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


def test_predict_from_several_threads():
    model = MODEL.fit(X, Y)
    parts = np.array_split(X, 32)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(model.predict, parts))
    assert_array_equal(found, [model.predict(part) for part in parts])


# A killed worker leaves its connections for the garbage collector to close.
@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_dask_cluster_also_with_a_worker_killed_part_way(expected):
    killed = []

    def kill_a_busy_worker():
        while not (busy := [w for w in list(cluster.scheduler.workers.values()) if w.processing]):
            time.sleep(0.01)
        os.kill(busy[0].pid, 9)
        killed.append(busy[0].address)

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        dask.config.set({"distributed.scheduler.active-memory-manager.start": False}),
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster) as client,
    ):
        with joblib.parallel_config("dask"):
            assert_array_equal(scores(2), expected)
        while any(client.processing().values()):
            time.sleep(0.01)
        # joblib leaves each array on one worker only, unless it is named in `scatter`.
        folds = [(train.tolist(), test.tolist()) for train, test in KFold(2).split(X)]
        with joblib.parallel_config("dask", scatter=[X, Y]):
            threading.Thread(target=kill_a_busy_worker, daemon=True).start()
            assert_array_equal(scores(2, folds), expected)
        assert killed[0] not in cluster.scheduler.workers
