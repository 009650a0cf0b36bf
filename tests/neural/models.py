"""Small models of many kinds, each with data that it can learn from."""

import keras
import numpy as np
from keras import layers

RNG = np.random.default_rng(0)
N = 70
X = RNG.normal(size=(N, 6)).astype("float32")
Y = X[:, 0] - X[:, 1] * X[:, 2]
TOKENS = RNG.integers(0, 10, size=(N, 6))
LABELS = np.digitize(Y, [-0.5, 0.5])


def stack(*middle, loss="mse", optimizer="sgd", **options):
    model = keras.Sequential([keras.Input((6,)), *middle])
    model.compile(optimizer, loss, **options)
    return model


def eager(model):
    """For a reference: Keras takes a few steps sooner than it traces them."""
    model.run_eagerly = True
    return model


def dense():
    hidden = layers.Dense(8, "relu", kernel_regularizer="l2", activity_regularizer="l1")
    metrics = {"metrics": ["mae"], "weighted_metrics": ["mse"]}
    return stack(hidden, layers.Dense(1), optimizer="adam", **metrics)


def linear():
    return stack(layers.Dense(1))


def stacked_lstm():
    recurrent = layers.LSTM(3, return_sequences=True), layers.LSTM(4)
    optimizer = keras.optimizers.SGD(0.3)  # Large steps, as the first layer's gradients are small.
    return stack(layers.Reshape((3, 2)), *recurrent, layers.Dense(1), optimizer=optimizer)


def gru():
    return stack(layers.Reshape((6, 1)), layers.GRU(4), layers.Dense(1), optimizer="rmsprop")


def convolution():
    features = layers.Conv1D(4, 3, activation="tanh"), layers.MaxPooling1D(), layers.Flatten()
    return stack(layers.Reshape((6, 1)), *features, layers.Dense(1))


def embedding():
    return stack(layers.Embedding(10, 3), layers.Flatten(), layers.Dense(1), optimizer="adam")


def batch_normalisation():
    optimizer = keras.optimizers.SGD(keras.optimizers.schedules.CosineDecay(0.05, 9), momentum=0.9)
    middle = layers.Dense(5, "tanh"), layers.BatchNormalization(), layers.Dense(1)
    return stack(*middle, optimizer=optimizer)


def averaged_weights():
    optimizer = keras.optimizers.AdamW(0.01, use_ema=True, ema_momentum=0.5, global_clipnorm=0.1)
    return stack(layers.Dense(1), optimizer=optimizer)


def classifier():
    loss = "sparse_categorical_crossentropy"
    return stack(layers.Dense(3, "softmax"), loss=loss, metrics=["accuracy"])


def two_in_two_out():
    left, right = keras.Input((2,), name="left"), keras.Input((4,), name="right")
    hidden = layers.Dense(5, "tanh")(layers.Concatenate()([left, right]))
    outputs = [
        layers.Dense(1, name="size")(hidden),
        layers.Dense(1, "sigmoid", name="sign")(hidden),
    ]
    model = keras.Model({"left": left, "right": right}, outputs)
    model.compile("sgd", ["mse", "binary_crossentropy"], loss_weights=[1.0, 0.3])
    return model


class OwnLogs(keras.Sequential):
    def train_step(self, data):
        return super().train_step(data) | {"largest": keras.ops.max(data[0])}


def own_logs():
    model = OwnLogs([keras.Input((6,)), layers.Dense(1)])
    model.compile("sgd", "mse")
    return model


def with_dropout():
    return stack(layers.Dense(16, "relu"), layers.Dropout(0.5), layers.Dense(1))
