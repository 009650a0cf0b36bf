from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest
from keras import layers, ops
from numpy.testing import assert_allclose

from skhouse.neural.compiled import _predictor
from skhouse.neural.compiled._predictor import predict
from tests.neural import models
from tests.neural.models import TOKENS, X, stack


def centred_on_its_batch():
    return stack(layers.Lambda(lambda x: x - ops.mean(x, axis=0)), layers.Dense(1))


@pytest.mark.parametrize(
    ("build", "x"),
    [
        (models.batch_normalisation, X),
        (models.with_dropout, X),
        (models.stacked_lstm, X),
        (models.embedding, TOKENS),
        (models.two_in_two_out, {"left": X[:, :2], "right": X[:, 2:]}),
        (centred_on_its_batch, X),
    ],
)
def test_equals_keras_predict(build, x, monkeypatch):
    monkeypatch.setattr(_predictor, "_CHUNK_VALUES", 400)
    model = build()
    expected = model.predict(x, batch_size=8, verbose=0)
    monkeypatch.setattr(model, "predict_function", lambda _: pytest.fail("Keras predicted"))
    found = predict(model, x, batch_size=8)
    assert type(found) is type(expected)
    assert_allclose(found, expected, atol=1e-5)


def test_a_stateful_layer_sees_the_batches_of_keras():
    recurrent = layers.GRU(2, stateful=True)
    model = keras.Sequential([keras.Input((6, 1), batch_size=10), recurrent])
    expected = model.predict(X[..., None], batch_size=10, verbose=0)
    recurrent.reset_state()
    assert_allclose(predict(model, X[..., None], batch_size=10, verbose=0), expected, atol=1e-5)


def test_predict_callbacks_are_called():
    events = []

    class Watch(keras.callbacks.Callback):
        def on_predict_end(self, logs=None):
            events.append("end")

    predict(models.dense(), X, callbacks=[Watch()], verbose=0)
    assert events == ["end"]


def test_is_safe_from_several_threads():
    model = models.dense()
    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(lambda i: predict(model, X[i : i + 1]), range(len(X))))
    assert_allclose(np.concatenate(rows), model(X), atol=1e-6)
