"""A wrapper that was pickled, copied, cloned or saved is whole."""

import copy
import pickle
from contextlib import contextmanager

import keras
import numpy as np
import pytest
from keras import layers
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skhouse import KerasRegressor, load, save
from tests.neural.models import TOKENS, X, Y

FAR = X + 1000
QUIET = {"verbose": 0, "random_state": 0}


def pickled(model):
    return pickle.loads(pickle.dumps(model))


@pytest.fixture
def saved(tmp_path):
    def through_a_file(model, **options):
        save(model, tmp_path / "model")
        return load(tmp_path / "model", **options)

    return through_a_file


@contextmanager
def policy(name):
    keras.config.set_dtype_policy(name)
    try:
        yield
    finally:
        keras.config.set_dtype_policy("float32")


def around(*middle, dtype=None):
    return keras.Sequential(
        [keras.Input((6,), dtype=dtype), *middle, layers.Flatten(), layers.Dense(1)]
    )


def adapted(layer, data):
    layer.adapt(data)
    return layer


def with_lora(layer):
    layer.build((None, 6))
    layer.enable_lora(2)
    return layer


def quantized(layer):
    layer.build((None, 6))
    layer.quantize("int8")
    return layer


def feature_space():
    space = keras.utils.FeatureSpace({"a": "float_normalized", "b": "float_discretized"})
    space.adapt({"a": FAR[:, 0], "b": FAR[:, 1]})
    return space


def as_steps():
    return layers.Reshape((3, 2))


# Each layer of Keras's with saving hooks of its own, and each kind with state that is not trained.
STATEFUL = {
    "Normalization": (lambda: [adapted(layers.Normalization(), FAR)], FAR),
    "Discretization": (lambda: [adapted(layers.Discretization(num_bins=4), FAR)], FAR),
    "IntegerLookup": (
        lambda: [adapted(layers.IntegerLookup(), TOKENS * 7), layers.Embedding(11, 2)],
        TOKENS * 7,
    ),
    "tf_idf": (lambda: [adapted(layers.IntegerLookup(output_mode="tf_idf"), TOKENS)], TOKENS),
    "Dense": (lambda: [with_lora(layers.Dense(4))], X),
    "int8": (lambda: [quantized(layers.Dense(4))], X),
    "TernaryDense": (lambda: [layers.TernaryDense(4)], X),
    "EinsumDense": (lambda: [as_steps(), layers.EinsumDense("abc,cd->abd", (3, 2))], X),
    "Conv1D": (lambda: [as_steps(), layers.Conv1D(2, 2), layers.BatchNormalization()], X),
    "seeds": (lambda: [layers.GaussianNoise(1), as_steps(), layers.GRU(2, dropout=0.5)], X),
    "SpectralNormalization": (lambda: [layers.SpectralNormalization(layers.Dense(2))], X),
}


@pytest.mark.parametrize("name", STATEFUL)
def test_a_stateful_layer_predicts_and_trains_on_as_before(name, saved):
    make, x = STATEFUL[name]
    model = KerasRegressor(around(*make()), loss="mse", optimizer="adam", **QUIET).fit(x, Y)
    other = saved(pickled(model))
    assert other.model is other.model_
    assert_array_equal(other.predict(x), model.predict(x))
    assert_array_equal(other.partial_fit(x, Y).predict(x), model.partial_fit(x, Y).predict(x))


WORDS = np.array([["é b", "b", "c"], ["c", "c", "d"]], object)


@pytest.mark.parametrize(
    ("make", "x"),
    [
        (lambda: adapted(layers.StringLookup(), WORDS), WORDS),
        (lambda: adapted(layers.TextVectorization(output_mode="tf_idf"), WORDS[0]), WORDS[1]),
        (feature_space, {"a": FAR[:, 0], "b": FAR[:, 1]}),
    ],
)
def test_a_layer_that_is_a_parameter_keeps_what_it_adapted_to(make, x, saved):
    layer = make()
    expected = layer(x)
    assert_array_equal(saved(KerasRegressor(model__first=layer)).model__first(x), expected)


@pytest.mark.parametrize("how", [pickled, copy.copy, copy.deepcopy, clone])
def test_a_prebuilt_model_is_copied_with_its_adapted_state(how):
    model = KerasRegressor(around(adapted(layers.Normalization(), FAR)), loss="mse")
    other = how(model)
    assert other.model is not model.model
    assert_array_equal(other.model(FAR), model.model(FAR))


def test_a_layer_frozen_after_the_fit_stays_frozen_and_keeps_its_moments(saved):
    model = KerasRegressor(around(layers.Dense(3)), loss="mse", optimizer="adam", **QUIET)
    model.fit(X, Y).model_.layers[0].trainable = False
    other = saved(pickled(model))
    assert_array_equal(other.predict(X), model.predict(X))
    assert len(other.model_.trainable_weights) == 2
    pairs = zip(other.model_.optimizer.variables, model.model_.optimizer.variables, strict=True)
    for ours, theirs in pairs:
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("at_fit", "at_load"),
    [("mixed_float16", "float32"), ("float32", "mixed_float16"), ("bfloat16", "float32")],
)
def test_the_global_precision_does_not_change_a_loaded_model(at_fit, at_load, saved):
    with policy(at_fit):
        inputs = keras.Input((6,))
        network = keras.Model(inputs, layers.Dense(1, dtype="float32")(layers.Dense(3)(inputs)))
        model = KerasRegressor(network, loss="mse", **QUIET).fit(X, Y)
    with policy(at_load):
        other = saved(pickled(model))
    assert type(other.model_.optimizer) is type(network.optimizer)
    assert_array_equal(other.partial_fit(X, Y).predict(X), model.partial_fit(X, Y).predict(X))


def with_local_parts():
    class Network(keras.Model):
        pass

    class Shifted(keras.Loss):
        def call(self, y_true, y_pred):
            return keras.ops.abs(y_true - y_pred[:, 0] - 1)

    def cube(x):
        return x**3

    inputs = keras.Input((6,))
    network = Network(inputs, layers.Dense(1, cube)(inputs))
    network.compile("adam", Shifted())
    return network


def test_classes_that_a_function_defines_are_pickled_but_not_saved(saved):
    model = KerasRegressor(with_local_parts, **QUIET).fit(X, Y)
    for other in (pickled(model), copy.deepcopy(model), copy.copy(model)):
        assert type(other.model_).__name__ == "Network"
        assert_array_equal(other.predict(X), model.predict(X))
    with pytest.raises(ValueError, match="top of a module"):
        saved(model)


class Scaled(keras.Model):
    def __init__(self, factor=1.0, **kwargs):
        super().__init__(**kwargs)
        self.factor, self.last = factor, layers.Dense(1)

    def call(self, x):
        return self.factor * self.last(x)


class Configured(Scaled):
    def get_config(self):
        return {"factor": self.factor}


def test_a_subclassed_model_is_copied_with_its_arguments_or_refused(saved):
    model = clone(KerasRegressor(Configured(3.0), loss="mse", **QUIET)).fit(X, Y)
    assert model.model_.factor == 3
    assert_array_equal(saved(model, trusted=[Configured]).predict(X), model.predict(X))
    with pytest.raises(ValueError, match=r"lose its arguments \['factor'\]"):
        clone(KerasRegressor(Scaled(3.0)))


class Offset(keras.Layer):
    amount = 0.0

    def call(self, x):
        return x + self.amount

    def save_own_variables(self, store):
        store["amount"] = self.amount

    def load_own_variables(self, store):
        self.amount = float(store["amount"][()])


def test_a_layer_keeps_what_its_own_hooks_store(saved):
    offset = Offset()
    offset.amount = 2.0
    assert saved(KerasRegressor(around(offset)), trusted=[Offset]).model.layers[0].amount == 2


def test_a_layer_shared_between_inner_models_stays_shared():
    shared, inputs = layers.Dense(6), keras.Input((6,))
    first, second = (keras.Sequential([keras.Input((6,)), shared]) for _ in range(2))
    model = KerasRegressor(keras.Model(inputs, second(first(inputs))))
    assert_allclose(pickled(model).model(X), model.model(X))


@pytest.mark.parametrize("by", ["var_names", "var_list"])
def test_weights_excluded_from_decay_stay_so(by, saved):
    network, optimizer = around(), keras.optimizers.AdamW(0.1, weight_decay=1.0)
    optimizer.exclude_from_weight_decay(
        **{by: ["kernel"] if by == "var_names" else network.weights[:1]}
    )
    network.compile(optimizer, "mse")
    model = KerasRegressor(network, **QUIET)
    cloned = clone(model).fit(X, Y)
    others = [cloned, saved(model.fit(X, Y))]
    expected = model.partial_fit(X, Y).predict(X)
    for other in others:
        assert_array_equal(other.partial_fit(X, Y).predict(X), expected)


def test_a_log_file_does_not_stop_pickling(tmp_path):
    logger = keras.callbacks.CSVLogger(tmp_path / "log", append=True)
    model = KerasRegressor(around(), loss="mse", callbacks=[logger], **QUIET).fit(X, Y)
    pickled(model).partial_fit(X, Y)
    assert len((tmp_path / "log").read_text().splitlines()) == 3


def test_an_asset_cannot_be_written_outside_its_folder(tmp_path):
    state = KerasRegressor(around()).__getstate__()
    state["model"]["assets"][str(tmp_path / "escaped")] = np.zeros(1, np.uint8)
    with pytest.raises(ValueError, match="escapes"):
        KerasRegressor().__setstate__(state)
    assert not (tmp_path / "escaped").exists()
