"""What a saved wrapper may hold, and the files of earlier releases."""

from pathlib import Path

import keras
import numpy as np
import pytest
from keras import callbacks, losses, metrics, optimizers
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

from skhouse import KerasRegressor, build_ann, load, save
from skhouse._base import FORMAT_VERSION
from skhouse.neural import CodeInKerasConfig
from tests.neural.models import X, Y
from tests.persistence.models import NUMBERS

OLD = Path(__file__).parents[1] / "persistence/saved/2/other"
WAVES = np.sin(np.arange(240.0) ** 2).reshape(40, 6)
OLD_MARKER = "skhouse.neural._snapshot.CodeInKerasConfig"
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def reloaded(model, tmp_path, **options):
    save(model, tmp_path / "model")
    return load(tmp_path / "model", **options)


def regressor(**options):
    return KerasRegressor(build_ann, model__hidden_units=2, verbose=0, random_state=0, **options)


def test_the_state_is_versioned_and_plain():
    state = regressor(loss="mse").fit(X, Y).__getstate__()
    assert state["format_version"] == FORMAT_VERSION
    assert {type(part) for part in keras.tree.flatten(state["model_"])} == {
        str,
        int,
        np.ndarray,
        type(None),
    }


@pytest.mark.parametrize(
    "options",
    [
        {
            "loss": losses.Huber,
            "optimizer": optimizers.Lion,
            "metrics": [metrics.RootMeanSquaredError],
            "callbacks": [callbacks.ReduceLROnPlateau],
            "callbacks__monitor": "loss",
        },
        {
            "loss": losses.log_cosh,
            "metrics": [metrics.mean_absolute_error],
            "model__activation": keras.activations.gelu,
        },
        {
            "loss": losses.Huber(delta=2.0),
            "optimizer": optimizers.SGD(optimizers.schedules.CosineDecay(0.1, 9)),
            "metrics": [metrics.MeanAbsoluteError()],
            "callbacks": [
                callbacks.EarlyStopping("loss", restore_best_weights=True),
                callbacks.History(),
                callbacks.ProgbarLogger(),
            ],
        },
    ],
    ids=["classes", "functions", "instances"],
)
def test_keras_parts_need_no_trust(options, tmp_path):
    model = regressor(**options).fit(X, Y)
    other = reloaded(model, tmp_path)
    assert_array_equal(other.partial_fit(X, Y).predict(X), model.partial_fit(X, Y).predict(X))


def test_a_grid_of_all_losses_metrics_and_optimizers_needs_no_trust(tmp_path):
    left_out = "Loss Metric MultiOptimizer Optimizer OptimizerMap deserialize get serialize"
    parts = [
        part
        for module in (losses, metrics, optimizers)
        for name, part in vars(module).items()
        if callable(part) and name not in left_out.split()
    ]
    search = GridSearchCV(regressor(), {"loss": [losses.Huber(delta=3.0), *parts]})
    huber, *found = reloaded(search, tmp_path).param_grid["loss"]
    assert (huber.get_config()["delta"], found) == (3.0, parts)


@pytest.mark.parametrize("part", [callbacks.ModelCheckpoint, losses.deserialize])
def test_what_writes_files_or_reads_configs_needs_trust(part, tmp_path):
    with pytest.raises(ValueError, match=part.__name__):
        reloaded(regressor(callbacks=[part]), tmp_path)


@pytest.mark.parametrize("name", [OLD_MARKER, CodeInKerasConfig])
def test_code_is_trusted_by_either_name_in_old_and_new_files(name, tmp_path):
    with pytest.raises(ValueError, match="CodeInKerasConfig"):
        load(OLD / "lambda.skhouse")
    model = reloaded(load(OLD / "lambda.skhouse", trusted=[name]), tmp_path, trusted=[name])
    assert_allclose(model.predict(WAVES), np.load(OLD / "lambda.npy"), atol=1e-5)


def test_code_is_refused_when_its_marker_is_removed():
    state = load(OLD / "lambda.skhouse", trusted=[OLD_MARKER]).__getstate__()
    state["model"]["marker"] = None
    with pytest.raises(ValueError, match="untrusted object 'Lambda'"):
        KerasRegressor().__setstate__(state)


def test_an_old_file_keeps_its_normalization():
    model = load(OLD / "normalization.skhouse")
    assert model.model is model.model_
    assert_allclose(model.predict(NUMBERS + 1000), np.load(OLD / "normalization.npy"), atol=1e-4)


def test_an_old_file_keeps_its_loss_scale():
    model = load(OLD / "mixed_float16.skhouse")
    assert_allclose(model.predict(WAVES), np.load(OLD / "mixed_float16.npy"), atol=1e-2)
    assert model.model_.optimizer.dynamic_scale == 2**14


def test_an_old_keras_file_of_build_lstm_predicts_the_same():
    outputs = keras.saving.load_model(OLD / "build_lstm.keras")(WAVES)
    assert_allclose(np.ravel(outputs), np.load(OLD / "build_lstm.npy").ravel(), atol=1e-5)
