"""The ready-made models predict without TensorFlow."""

import json
import os
import pickle
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import skhouse
from skhouse import load, save
from tests.persistence.models import MODELS, SAVED, fit, outputs

READY_MADE = [name for name in MODELS if not name.startswith("keras")]
ROOT = Path(__file__).parents[2]

SERVER = """
import pathlib, pickle, sys
sys.modules.update(dict.fromkeys(sys.argv[2].split()))
import numpy as np, skhouse
folder = pathlib.Path(sys.argv[1])
for path, X in pickle.loads((folder / "requests").read_bytes()).items():
    model = skhouse.load(path) if path.suffix == ".skhouse" else pickle.loads(path.read_bytes())
    predict = getattr(model, "predict_proba", model.predict)
    np.save(folder / f"{path.parent.name}{path.name}", predict(X))
"""

FORKED = """
import multiprocessing, numpy as np
from tests.persistence.models import MODELS, fit, outputs
models = {name: fit(name) for name in ("ann_regressor", "lstm_regressor")}
def serve(name):
    return outputs(models[name], name)
expected = list(map(serve, models))
with multiprocessing.get_context("fork").Pool(1) as pool:
    found = pool.map_async(serve, models).get(60)
assert all(map(np.array_equal, found, expected))
"""


@pytest.fixture(scope="module")
def fitted():
    return {name: fit(name) for name in READY_MADE}


def not_installed_for_serving():
    """The packages of a full install that the manual's command for serving leaves out."""
    command = re.search(r"--no-deps \. .*", (ROOT / "docs/saving.md").read_text())[0]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    full = [re.match(r"[\w-]+", line)[0] for line in project["dependencies"]]
    return set(full) - {
        *command.split(),
        "cloudpickle",
        "joblib",
        "scipy",
    }  # scikit-learn brings these.


def test_old_files_new_files_and_pickles_predict_where_tensorflow_is_absent(fitted, tmp_path):
    expected = {}
    for name, model in fitted.items():
        save(model, tmp_path / f"{name}.skhouse")
        (tmp_path / f"{name}.pickle").write_bytes(pickle.dumps(model))
        expected |= dict.fromkeys(tmp_path.glob(f"{name}.*"), outputs(model, name))
        for path in SAVED.glob(f"*/{name}.skhouse"):
            expected[path] = np.load(path.with_suffix(".npy"))
    requests = {path: MODELS[path.stem][1][-40:] for path in expected}
    (tmp_path / "requests").write_bytes(pickle.dumps(requests))
    absent = not_installed_for_serving()
    assert {"tensorflow", "keras", "scikeras"} <= absent
    command = [sys.executable, "-c", SERVER, tmp_path, " ".join(absent)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    for path, values in expected.items():
        assert_allclose(np.load(tmp_path / f"{path.parent.name}{path.name}.npy"), values, rtol=1e-4)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_of_the_process_that_trained_predicts():
    done = subprocess.run([sys.executable, "-c", FORKED], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr


def names_in(path):
    names = set()

    def note(node):
        if "__loader__" in node:
            names.add(f"{node['__module__']}.{node['__class__']}")
        return node

    with zipfile.ZipFile(path) as archive:
        json.loads(archive.read("schema.json"), object_hook=note)
    return names


@pytest.mark.parametrize("name", READY_MADE)
def test_a_file_names_public_classes_only_and_nothing_of_keras(name, fitted, tmp_path):
    save(fitted[name], tmp_path / "model")
    names = names_in(tmp_path / "model")
    own = {name.removeprefix("skhouse.") for name in names if name.startswith("skhouse")}
    assert own
    assert own <= set(skhouse.__all__)
    assert not [name for name in names if "keras" in name]


@pytest.mark.parametrize("name", ["ann_classifier", "lstm_regressor_long"])
def test_the_keras_model_is_built_on_demand_and_agrees_with_numpy(name, fitted, tmp_path):
    import keras

    save(fitted[name], tmp_path / "model")
    model = load(tmp_path / "model")
    model = model[-1] if hasattr(model, "steps") else model
    assert "model_" not in vars(model)
    inputs = np.random.default_rng(0).normal(size=(50, model.network_["width"])).astype("float32")
    inputs *= 2048 if name == "ann_classifier" else 1
    expected = skhouse.models.run_network(model.network_, inputs)
    assert_allclose(model.model_(inputs), expected, atol=1e-5)
    assert model.wrapper_.model_ is model.model_
    assert model.wrapper_.history_ == model.history_
    assert b"keras" not in pickle.dumps(model)
    model.model_.save(tmp_path / "network.keras")
    reopened = keras.saving.load_model(tmp_path / "network.keras")
    assert_array_equal(reopened(inputs), model.model_(inputs))
