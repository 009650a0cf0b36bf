"""Programs that were written for SciKeras or Keras get the right answer."""

from functools import partial
from unittest import mock

import keras
import numpy as np
import pandas as pd
import polars as pl
import pytest
from keras import layers, losses
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.base import clone

from skhouse import KerasClassifier, KerasRegressor, build_ann
from tests.neural.models import LABELS, X, Y
from tests.neural.test_wrappers import FRAME, classifier, regressor

ONE_HOT = np.eye(3, dtype=int)[LABELS]
TAGS = (X[:, :3] > 0).astype(int)
LOGITS = {"from_logits": True}


def ending_in(*last):
    return keras.Sequential([keras.Input((6,)), *last])


@pytest.mark.parametrize(
    ("y", "width", "options", "squash"),
    [
        (LABELS, 3, {"loss": losses.SparseCategoricalCrossentropy(**LOGITS)}, "softmax"),
        (ONE_HOT, 3, {"loss": partial(losses.categorical_crossentropy, **LOGITS)}, "softmax"),
        (TAGS, 3, {"loss": [losses.BinaryFocalCrossentropy(**LOGITS)]}, "sigmoid"),
        (Y > 0, 1, {"loss": losses.BinaryCrossentropy, "loss__from_logits": True}, "sigmoid"),
    ],
)
def test_logits_become_probabilities(y, width, options, squash):
    model = KerasClassifier(ending_in(layers.Dense(width)), verbose=0, **options).fit(X, y)
    logits = model.model_(X).numpy()
    expected = expit(logits) if squash == "sigmoid" else softmax(logits, 1)
    assert_allclose(model.predict_proba(X)[:, -width:], expected, atol=1e-6)
    if squash == "sigmoid":
        assert_array_equal(model.predict(X).reshape(logits.shape), logits > 0)


def test_probabilities_are_not_squashed_twice():
    network = ending_in(layers.Dense(3), layers.Softmax())
    model = KerasClassifier(network, loss=losses.SparseCategoricalCrossentropy(**LOGITS))
    assert_allclose(model.initialize(X, LABELS).predict_proba(X), network(X), atol=1e-6)


@pytest.mark.parametrize(
    ("y", "loss", "sums_to_one"),
    [
        (ONE_HOT, "categorical_crossentropy", True),
        (ONE_HOT, losses.CategoricalCrossentropy(**LOGITS), True),
        (Y > 0, "sparse_categorical_crossentropy", True),
        (TAGS, "binary_crossentropy", False),
    ],
)
def test_a_builder_suits_its_last_layer_to_the_loss(y, loss, sums_to_one):
    found = classifier(loss=loss).fit(X, y).predict_proba(X)
    assert found.min() >= 0
    assert np.allclose(found.sum(1), 1) == sums_to_one


def test_a_builder_refuses_a_loss_that_could_not_train_it():
    with pytest.raises(ValueError, match="two classes needs the loss"):
        classifier(loss="categorical_crossentropy").fit(X, Y > 0)


class Squared(keras.Loss):
    def call(self, y_true, y_pred):
        return keras.ops.mean((y_true - y_pred) ** 2, -1)


@pytest.mark.parametrize(
    ("y", "held_out"), [(Y, pd.Series(Y)), (Y[:, None], pl.Series(Y)), (Y[:, None], Y)]
)
def test_a_validation_target_does_not_broadcast(y, held_out):
    model = regressor(loss=Squared()).fit(X, y, validation_data=(X, held_out))
    expected = np.mean((model.predict(X).ravel() - Y) ** 2)
    assert model.history_["val_loss"] == pytest.approx([expected], rel=1e-5)


@pytest.mark.parametrize("names", [[1, 2, 3], ["a", "b", "c"]])
def test_validation_labels_may_be_encoded_or_not(names):
    y = np.array(names)[LABELS]
    raw, encoded = (
        classifier(random_state=0).fit(X, y, validation_data=(X, labels)).history_["val_loss"]
        for labels in (pd.Series(y), LABELS)
    )
    assert raw == pytest.approx(encoded)


def test_a_fit_leaves_the_given_optimizer_as_it_was():
    def fitted(optimizer):
        halve = keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate / 2)
        return regressor(optimizer=optimizer, callbacks=[halve], epochs=3).fit(X, Y)

    optimizer = keras.optimizers.SGD(0.1, weight_decay=1.0)
    optimizer.exclude_from_weight_decay(var_names=["kernel"])
    model = fitted(optimizer)
    first = model.predict(X)
    assert_array_equal(model.fit(X, Y).predict(X), first)
    assert_array_equal(clone(model).fit(X, Y).predict(X), first)
    assert not np.allclose(fitted(keras.optimizers.SGD(0.1, weight_decay=1.0)).predict(X), first)
    optimizer.build(ending_in(layers.Dense(1)).weights)
    assert_array_equal(model.fit(X, Y).predict(X), first)


def test_an_optimizer_needs_no_config():
    class Still(keras.optimizers.schedules.LearningRateSchedule):
        def __call__(self, step):
            return 0.0

    scaled = keras.optimizers.LossScaleOptimizer(keras.optimizers.SGD(Still()))
    first, second = regressor(optimizer=scaled, epochs=2).fit(X, Y).history_["loss"]
    assert first == pytest.approx(second)


def test_outputs_that_do_not_match_y_keep_their_shapes():
    inputs = keras.Input((6,))
    wide = KerasRegressor(ending_in(layers.Dense(3)), loss=Squared(), verbose=0)
    wide.fit(X, Y[:, None])
    assert_allclose(wide.predict(X), wide.model_(X), atol=1e-6)
    heads = keras.Model(inputs, [layers.Dense(width)(inputs) for width in (1, 2, 3)])
    found = KerasRegressor(heads).initialize(X, Y).predict(X)
    assert [output.shape for output in found] == [(70, 1), (70, 2), (70, 3)]
    for network in (heads, ending_in(layers.Reshape((2, 3)))):
        with pytest.raises(ValueError, match="one output of shape"):
            KerasClassifier(network).initialize(X, LABELS).predict(X)


def test_one_score_for_many_classes_keeps_scikeras_shape():
    model = KerasClassifier(ending_in(layers.Dense(1))).initialize(X, LABELS)
    assert model.predict_proba(X).shape == (70,)


@pytest.mark.parametrize(
    ("loss", "message"),
    [(None, "must provide a loss or a compiled model"), ([None], "must provide a loss function")],
)
def test_a_missing_loss_gets_scikeras_message(loss, message):
    with pytest.raises(ValueError, match=message):
        KerasRegressor(build_ann, loss=loss).fit(X, Y)


def test_a_model_without_declared_outputs_trains():
    model = KerasRegressor(keras.Sequential([layers.Dense(1)]), loss="mse", verbose=0).fit(X, Y)
    assert model.trainer_ == "compiled"
    assert_allclose(model.predict(X), model.model_(X)[:, 0], atol=1e-6)


def test_a_replaced_predict_gets_x_by_name():
    model = regressor().initialize(X, Y)
    with mock.patch.object(model.model_, "predict", return_value=Y) as predict:
        model.predict(X)
    assert predict.call_args.kwargs["x"] is X


def test_records_are_read_as_a_frame():
    records = FRAME.to_dict("records")
    backwards = [dict(reversed(record.items())) for record in records]
    model = regressor().fit(records, Y, validation_data=(backwards, Y))
    assert_array_equal(model.predict(backwards), regressor().fit(FRAME, Y).predict(FRAME))
    with pytest.raises(ValueError, match="Column 'b' of X contains NaN"):
        model.predict([records[0] | {"b": None}])


@pytest.mark.parametrize("seed", [0, None])
def test_draws_from_numpy_during_a_fit_are_the_callers_stream(seed):
    def draw():
        draws.append(np.random.rand())  # noqa: NPY002

    def build():
        draw()  # As another thread could, at this moment.
        return ending_in(layers.Dense(1))

    draws = []
    np.random.seed(1)  # noqa: NPY002
    KerasRegressor(build, loss="mse", random_state=seed, verbose=0).fit(X, Y)
    draw()
    assert draws == list(np.random.RandomState(1).rand(2))
