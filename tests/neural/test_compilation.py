import gc
import weakref
from collections import OrderedDict

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers
from numpy.testing import assert_allclose

from skhouse import KerasRegressor, build_ann, build_lstm
from skhouse.neural.compiled import _compilation, _updates
from tests.neural import models
from tests.neural.models import X, Y, stack


@pytest.fixture
def cache(monkeypatch):
    monkeypatch.setattr(_compilation, "_cache", OrderedDict())
    return _compilation._cache


@pytest.mark.parametrize(
    ("build", "size"), [(build_ann, "model__hidden_units"), (build_lstm, "model__units")]
)
def test_folds_learning_rates_and_seeds_share_one_compilation(build, size, cache, always_xla):
    for n_rows, rate, seed in [(70, 0.01, 0), (41, 0.02, 1), (64, 0.1, 2)]:
        options = {size: 4, "model__dropout": 0.1, "optimizer__learning_rate": rate}
        wrapper = KerasRegressor(build, loss="mse", batch_size=8, verbose=0, **options)
        wrapper.set_params(random_state=seed).fit(X[:n_rows], Y[:n_rows])
        assert "XLA loop" in wrapper.trainer_reason_
    (shared,) = cache.values()
    assert len(shared.variants) == 2  # The loop, and the step for a short last batch.


def test_a_shared_graph_leaves_the_first_model_alone(always_xla):
    def build():
        return stack(layers.Dense(1), optimizer="adam")

    first = KerasRegressor(build, verbose=0).fit(X, Y)
    before = first.predict(X)
    second = KerasRegressor(build, verbose=0).fit(X, -Y)
    assert np.array_equal(first.predict(X), before)
    assert_allclose(second.predict(X), second.model_(X)[:, 0], atol=1e-6)


def scaled_by(factor, *, frozen=False):
    class Scale(keras.Layer):  # Its config does not show the factor.
        def call(self, x):
            return x * factor

    first = layers.Dense(6, trainable=not frozen, kernel_initializer="identity")
    return stack(first, Scale(), layers.Dense(1, kernel_initializer="ones"))


@pytest.mark.parametrize("other", [{"factor": 0.3}, {"factor": 0.1, "frozen": True}])
def test_a_model_that_computes_something_else_misses(other, cache, always_xla):
    options = {"batch_size": 16, "shuffle": False, "verbose": 0}
    KerasRegressor(scaled_by(0.1), **options).fit(X, Y)
    wrapper = KerasRegressor(scaled_by(**other), **options).fit(X, Y)
    assert len(cache) == 2
    reference = models.eager(scaled_by(**other))
    reference.fit(X, Y, **options)
    assert_allclose(wrapper.predict(X), reference(X)[:, 0], atol=1e-5)


def test_a_constant_inside_a_recurrent_loop_is_part_of_the_key(cache):
    def recurrent(slope):
        cell = layers.SimpleRNN(1, activation=lambda x: slope * x, kernel_initializer="ones")
        return stack(layers.Reshape((6, 1)), cell)

    for slope in (0.5, 0.5, 0.25):
        KerasRegressor(recurrent(slope), verbose=0).fit(X, Y)
    assert len(cache) == 2


def test_the_cache_is_bounded_and_evicted_models_still_work(cache, monkeypatch):
    monkeypatch.setattr(_compilation, "MAX_CACHED_GRAPHS", 2)
    first = KerasRegressor(scaled_by(0.1), verbose=0).fit(X, Y)
    before = first.predict(X)
    for factor in (0.2, 0.3):
        KerasRegressor(scaled_by(factor), verbose=0).fit(X, Y)
    assert len(cache) == 2
    assert np.array_equal(first.predict(X), before)
    assert len(first.partial_fit(X, Y).history_["loss"]) == 2


def test_partial_fit_traces_once(monkeypatch):
    wrapper = KerasRegressor(models.linear, verbose=0).partial_fit(X, Y)
    wrapper.predict(X[:1])
    monkeypatch.setattr(_compilation, "_trace", None)
    assert wrapper.partial_fit(X[:50], Y[:50]).trainer_ == "compiled"
    assert wrapper.predict(X).shape == Y.shape


@pytest.mark.parametrize("kind", sorted(_updates._STOCK, key=str), ids=lambda kind: kind.__name__)
def test_a_shared_update_is_the_optimizers_own(kind):
    def build():
        return stack(layers.Dense(1, kernel_initializer="ones"), optimizer=kind(0.1))

    options = {"batch_size": 35, "shuffle": False, "verbose": 0}
    KerasRegressor(build, **options).fit(X, -Y)
    hits = _updates._slot.cache_info().hits
    model = KerasRegressor(build, **options).fit(X, Y).model_
    assert _updates._slot.cache_info().hits == hits + 1
    reference = build()
    for rows in (slice(35), slice(35, None)):
        reference.train_step((X[rows], Y[rows]))
    assert_allclose(model(X), reference(X), atol=1e-5)


def test_an_update_with_other_settings_is_not_shared():
    def weights(beta_1):
        optimizer = keras.optimizers.Adam(0.1, beta_1)
        network = stack(layers.Dense(1, kernel_initializer="ones"), optimizer=optimizer)
        wrapper = KerasRegressor(network, shuffle=False, verbose=0).fit(X, Y)
        assert wrapper.trainer_ == "compiled"
        return network.get_weights()[0]

    assert not np.allclose(weights(0.5), weights(0.25))
    assert_allclose(weights(tf.Variable(0.25)), weights(0.25), atol=1e-6)


def test_a_discarded_lstm_leaves_no_graph_behind():
    graphs = []

    def note_graph(x):
        graphs.append(weakref.ref(tf.compat.v1.get_default_graph()))
        return x

    def build(meta):
        return build_lstm(meta, units=2, output_activation=note_graph)

    for _ in range(2):  # The cache keeps the first.
        KerasRegressor(build, loss="mse", verbose=0).fit(X, Y)
    for _ in range(2):  # Dropping a model releases its traces, which are cycles too.
        gc.collect()
    assert graphs[-1]() is None


def test_variables_keep_the_names_that_keras_gives_them():
    def build():
        return keras.Sequential([keras.Input((6,)), layers.Dense(1, name="last")], name="network")

    ours = KerasRegressor(build).initialize(X, Y).model_
    assert [w.value.name for w in ours.weights] == [w.value.name for w in build().weights]
