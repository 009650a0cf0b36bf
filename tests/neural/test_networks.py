import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from skhouse import KerasClassifier, KerasRegressor, build_ann, build_lstm
from skhouse.neural._lstm import FastLSTM
from tests.neural.models import LABELS, X, Y

META = {"n_features_in_": 6, "n_outputs_": 1}


@pytest.mark.parametrize("shape", [(5, 7, 3), (1, 1, 1)])
@pytest.mark.parametrize("options", [{}, {"return_sequences": True}, {"go_backwards": True}])
def test_fast_lstm_has_the_outputs_and_gradients_of_keras(shape, options):
    rng = np.random.default_rng(0)
    x = tf.constant(rng.normal(size=shape), tf.float32)
    ours, theirs = FastLSTM(4, **options), keras.layers.LSTM(4, **options)
    upstream = rng.normal(size=theirs(x).shape)
    ours.build(shape)
    weights = [rng.normal(size=w.shape) for w in theirs.weights]

    def output_and_gradients(layer):
        layer.set_weights(weights)
        with tf.GradientTape() as tape:
            tape.watch(x)
            output = layer(x)
            total = tf.reduce_sum(output * upstream)
        return [output, *tape.gradient(total, [x, *layer.trainable_weights])]

    for found, expected in zip(*map(output_and_gradients, (ours, theirs)), strict=True):
        assert_allclose(found, expected, atol=2e-5)


def test_build_lstm_trains_like_stock_layers_on_steps_of_channels(always_xla):
    options = {"epochs": 2, "batch_size": 16, "shuffle": False, "verbose": 0}
    model = build_lstm(META, units=(3, 4), n_channels=2)
    recurrent = keras.layers.LSTM(3, return_sequences=True), keras.layers.LSTM(4)
    reference = keras.Sequential([keras.Input((3, 2)), *recurrent, keras.layers.Dense(1)])
    reference.set_weights(model.get_weights())
    reference.compile(keras.optimizers.SGD(0.3), "mse", run_eagerly=True)
    reference.fit(X.reshape(-1, 3, 2), Y, **options)
    wrapper = KerasRegressor(model, loss="mse", optimizer=keras.optimizers.SGD(0.3), **options).fit(
        X, Y
    )
    assert "XLA loop" in wrapper.trainer_reason_
    assert_allclose(wrapper.predict(X), reference(X.reshape(-1, 3, 2))[:, 0], atol=1e-5)


@pytest.mark.parametrize("build", [build_ann, build_lstm])
def test_outputs_are_sized_from_the_data(build):
    def output_layer(wrapper, y):
        layer = wrapper(build).initialize(X, y).model_.layers[-1]
        return layer.units, layer.activation.__name__

    assert output_layer(KerasRegressor, X[:, :2]) == (2, "linear")
    assert output_layer(KerasClassifier, Y > 0) == (1, "sigmoid")
    assert output_layer(KerasClassifier, LABELS) == (3, "softmax")
    assert output_layer(KerasClassifier, (X[:, :4] > 0).astype(int)) == (4, "sigmoid")


@pytest.mark.parametrize(
    ("build", "options", "message"),
    [
        (build_ann, {"hidden_units": (8, 0)}, "hidden_units must be a positive integer"),
        (build_ann, {"hidden_units": (10**6, 10**6)}, "GB of memory"),
        (build_lstm, {"units": ()}, "units must be a positive integer"),
        (build_lstm, {"units": 10**6}, "GB of memory"),
        (build_lstm, {"n_channels": 4}, "divides the 6 columns"),
    ],
)
def test_bad_sizes_are_refused(build, options, message):
    with pytest.raises(ValueError, match=message):
        build(META, **options)
