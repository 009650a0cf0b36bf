import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import callbacks, layers
from numpy.testing import assert_allclose
from scipy import sparse

from skhouse import KerasClassifier, KerasRegressor
from skhouse.neural.compiled import _passes
from skhouse.neural.compiled._trainer import train
from tests.neural import models
from tests.neural.models import LABELS, TOKENS, N, X, Y, eager, stack

WEIGHTS = np.linspace(0.1, 2, N)
SHORT = {"epochs": 2, "batch_size": 16, "shuffle": False, "verbose": 0}
CASES = [
    (models.dense, X, Y, {"sample_weight": WEIGHTS, "validation_split": 0.3}),
    (models.stacked_lstm, X, Y, {}),
    (models.gru, X, Y, {}),
    (models.convolution, X, Y, {}),
    (models.embedding, TOKENS, Y, {}),
    (models.batch_normalisation, X, Y, {"validation_data": (X[:20], Y[:20]), "validation_freq": 2}),
    (models.averaged_weights, X[:64], Y[:64], {}),
    (models.classifier, X, LABELS, {"class_weight": {0: 3.0, 2: 0.5}, "validation_split": 0.2}),
    (
        models.two_in_two_out,
        {"left": X[:, :2], "right": X[:, 2:]},
        [Y, (Y > 0).astype(int)],
        {"sample_weight": WEIGHTS},
    ),
    (models.own_logs, X[:64], Y[:64], {}),
]


def assert_same_training(model, history, reference, expected):
    for ours, theirs in zip(model.get_weights(), reference.get_weights(), strict=True):
        assert_allclose(ours, theirs, atol=2e-5)
    assert history.keys() == expected.keys()
    for name in expected:
        assert_allclose(history[name], expected[name], rtol=1e-4)


@pytest.mark.parametrize(("build", "x", "y", "extra"), CASES, ids=[c[0].__name__ for c in CASES])
def test_makes_the_updates_of_keras_fit(build, x, y, extra, monkeypatch):
    # Keras weighs the batches of an output's own log otherwise when it runs eagerly.
    reference = build() if isinstance(y, list) else eager(build())
    start = reference.get_weights()
    expected = reference.fit(x, y, **SHORT, **extra).history
    # A plain graph, then an XLA loop, and then that loop again from the cache.
    for min_steps, how in [(10**9, "as a graph"), (0, "in an XLA loop"), (0, "in an XLA loop")]:
        monkeypatch.setattr(_passes, "MIN_STEPS_FOR_LOOP", min_steps)
        model = build()
        model.set_weights(start)
        outcome = train(model, x, y, None, **SHORT, **extra)
        assert outcome.trainer == "compiled"
        assert how in outcome.reason
        assert_same_training(model, outcome.history, reference, expected)


def test_a_large_convolution_runs_in_a_loop_without_xla(always_xla):
    def build():
        images = layers.Dense(64 * 8), layers.Reshape((64, 8)), layers.Conv1D(32, 3)
        return stack(*images, layers.Flatten(), layers.Dense(1))

    model, reference = build(), eager(build())
    model.set_weights(reference.get_weights())
    outcome = train(model, X, Y, None, **SHORT)
    assert (outcome.trainer, "graph loop" in outcome.reason) == ("compiled", True)
    assert_same_training(model, outcome.history, reference, reference.fit(X, Y, **SHORT).history)


def test_class_weights_match_weighted_keras(always_xla):
    wrapper = KerasClassifier(models.classifier, class_weight={0: 3, 1: 1, 2: 0.5}, **SHORT)
    reference = eager(models.classifier())
    reference.set_weights(wrapper.initialize(X, LABELS).model_.get_weights())
    wrapper.set_params(warm_start=True).fit(X, LABELS)
    expected = reference.fit(X, LABELS, class_weight=wrapper.class_weight, **SHORT).history
    assert wrapper.trainer_ == "compiled"
    assert_same_training(wrapper.model_, wrapper.history_, reference, expected)


def test_epoch_callbacks_act_as_under_keras(always_xla, tmp_path):
    def arguments(name):
        watchers = [
            callbacks.LearningRateScheduler(lambda epoch: 0.01 / (1 + epoch)),
            callbacks.EarlyStopping("loss", min_delta=10, patience=2, restore_best_weights=True),
            callbacks.ModelCheckpoint(tmp_path / name / "{epoch}.keras"),
            callbacks.TerminateOnNaN(),
        ]
        return SHORT | {"epochs": 9, "callbacks": watchers}

    model, reference = models.linear(), eager(models.linear())
    model.set_weights(reference.get_weights())
    outcome = train(model, X, Y, None, **arguments("ours"))
    expected = reference.fit(X, Y, **arguments("theirs")).history
    assert outcome.trainer == "compiled"
    assert_same_training(model, outcome.history, reference, expected)
    assert len(list((tmp_path / "ours").iterdir())) == len(expected["loss"]) == 3


def test_follows_a_callback_that_compiles_again():
    class Freeze(callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            self.model.layers[0].trainable = False
            self.model.make_train_function(force=True)

    model, reference = models.dense(), models.dense()
    model.set_weights(reference.get_weights())
    outcome = train(model, X, Y, None, callbacks=[Freeze()], **SHORT)
    expected = reference.fit(X, Y, callbacks=[Freeze()], **SHORT).history
    assert_same_training(model, outcome.history, reference, expected)


def test_each_shuffled_epoch_sees_every_row_once(always_xla):
    frozen = stack(layers.Dense(1), optimizer=keras.optimizers.SGD(0.0))
    losses = train(frozen, X, Y, 0, epochs=3, batch_size=4, verbose=0).history["loss"]
    assert_allclose(losses, [frozen.evaluate(X, Y, verbose=0)] * 3, rtol=1e-5)


def test_dropout_draws_anew_for_each_step_at_its_rate(always_xla):
    ones = layers.Dense(1, kernel_initializer="ones")
    model = stack(layers.Dropout(0.5), ones, optimizer=keras.optimizers.SGD(0.0))
    history = train(model, np.ones((2000, 6)), np.full(2000, 6.0), 0, epochs=2, verbose=0).history
    assert_allclose(history["loss"], 6, rtol=0.15)  # The variance of six doubled coin flips.
    assert history["loss"][0] != history["loss"][1]


def test_outside_xla_a_seeded_dropout_has_the_masks_of_keras():
    model, reference = (stack(layers.Dropout(0.5, seed=1), layers.Dense(1)) for _ in range(2))
    model.set_weights(reference.get_weights())
    history = train(model, X, Y, None, **SHORT).history
    assert_same_training(model, history, reference, reference.fit(X, Y, **SHORT).history)


@pytest.mark.parametrize(
    ("build", "x", "y"),
    [
        (models.embedding, np.where(np.arange(N)[:, None] == 20, 10, TOKENS), Y),
        (models.classifier, X, np.where(np.arange(N) == 20, 3, LABELS)),
    ],
)
def test_refuses_an_index_out_of_range_as_keras_does(build, x, y, always_xla):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\[0, (10|3)\)"):
        train(build(), x, y, None, **SHORT)


class EachBatch(callbacks.Callback):
    def on_batch_end(self, batch, logs=None):
        self.last = batch


class OwnFit(keras.Sequential):
    def fit(self, *args, **kwargs):
        return super().fit(*args, **kwargs)


def own_fit():
    return OwnFit([keras.Input((6,)), layers.Dense(1)])


def before_dense(function):
    return lambda: stack(layers.Lambda(function, output_shape=(6,)), layers.Dense(1))


def through_python(x):
    return tf.ensure_shape(tf.numpy_function(np.tanh, [x], x.dtype), x.shape)


def through_text(x):
    return tf.strings.to_number(tf.strings.as_string(x))


@pytest.mark.parametrize(
    ("build", "options", "reason"),
    [
        (models.linear, {"callbacks": [EachBatch()]}, "EachBatch"),
        (lambda: stack(layers.Dense(1), run_eagerly=True), {}, "run_eagerly"),
        (own_fit, {"loss": "mse"}, "custom fit"),
        (models.linear, {"fit__steps_per_epoch": 2}, "steps_per_epoch"),
        (before_dense(through_python), {}, "PyFunc"),
        (before_dense(through_text), {}, "XLA cannot compile"),
        (before_dense(lambda x: tf.debugging.check_numerics(x, "x")), {}, "CheckNumerics"),
        (before_dense(lambda x: x + tf.random.normal(tf.shape(x))), {}, "seed"),
    ],
)
def test_leaves_to_keras_what_it_cannot_run_faithfully(build, options, reason, always_xla):
    wrapper = KerasRegressor(build, verbose=0, **options).fit(X, Y)
    assert wrapper.trainer_ == "keras"
    assert reason in wrapper.trainer_reason_
    assert wrapper.model_.optimizer.iterations == options.get("fit__steps_per_epoch", 3)


def test_sparse_input_goes_to_keras():
    wrapper = KerasRegressor(models.linear, verbose=0).fit(sparse.csr_matrix(X), Y)
    assert (wrapper.trainer_, "sparse" in wrapper.trainer_reason_) == ("keras", True)
    assert_allclose(wrapper.predict(sparse.csr_matrix(X)), wrapper.predict(X), atol=1e-5)


def test_keras_takes_a_sparse_array_with_long_indices():
    x = sparse.csr_array(X)
    x.indices, x.indptr = x.indices.astype("int64"), x.indptr.astype("int64")
    wrapper = KerasClassifier(models.classifier, verbose=0).fit(x, LABELS)
    assert_allclose(wrapper.predict_proba(x), wrapper.predict_proba(X), atol=1e-5)
