"""Plain Keras networks, sized from the data that a wrapper has seen."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any

import keras
from keras import layers

from skhouse._limits import require_room_to_train
from skhouse.neural._losses import loss_name, only_loss, takes_logits
from skhouse.neural._lstm import FastLSTM


def layer_sizes(sizes: Any, name: str, *, allow_none: bool = False) -> tuple[int, ...]:
    """An int or a sequence of ints as a tuple; `allow_none` lets the sequence be empty."""
    found = tuple(sizes) if isinstance(sizes, tuple | list) else (sizes,)
    if not (found or allow_none) or not all(isinstance(n, Integral) and int(n) > 0 for n in found):
        raise ValueError(f"{name} must be a positive integer or a tuple of them; got {sizes!r}.")
    return tuple(map(int, found))


def _count_dense_weights(*widths: int) -> int:
    return sum((n_in + 1) * n_out for n_in, n_out in pairwise(widths))


def _count_lstm_weights(*widths: int) -> int:
    return sum((n_in + units + 1) * 4 * units for n_in, units in pairwise(widths))


def _output_layer(meta: Mapping[str, Any], activation: Any, compile_kwargs: Any) -> Any:
    width = meta.get("n_classes_")
    if width is None:
        return layers.Dense(meta["n_outputs_"], activation)
    loss = only_loss((compile_kwargs or {}).get("loss"))
    name, squashing = loss_name(loss), "softmax"
    if meta["target_type_"] == "binary" and not name.startswith("sparse"):
        if name.startswith("categorical"):  # Over one output it would be 0, whatever the weights.
            raise ValueError(
                "A y with two classes needs the loss 'binary_crossentropy' or "
                "'sparse_categorical_crossentropy', but the loss is a categorical one."
            )
        width, squashing = 1, "sigmoid"
    elif meta["target_type_"] == "multilabel-indicator":
        is_one_hot = getattr(meta.get("target_encoder_"), "_target_type", "").endswith("onehot")
        squashing = "softmax" if is_one_hot and "binary" not in name else "sigmoid"
    return layers.Dense(width, activation or (None if takes_logits(loss) else squashing))


def build_ann(
    meta: Mapping[str, Any],
    hidden_units: int | Sequence[int] = (100, 100, 100),
    activation: Any = "relu",
    dropout: float = 0.0,
    output_activation: Any = None,
    *,
    compile_kwargs: Mapping[str, Any] | None = None,
) -> keras.Model:
    """Build a dense network for a `KerasRegressor` or a `KerasClassifier`.

    The model is not compiled, so the wrapper's ``loss`` and ``optimizer`` apply.

    Parameters
    ----------
    meta : dict
        What the wrapper has learned about the data. The wrapper passes it.
    hidden_units : int or tuple of int, default=(100, 100, 100)
        The width of each hidden layer.
    activation : str or callable, default="relu"
        The activation of the hidden layers.
    dropout : float, default=0.0
        The dropout rate after each hidden layer.
    output_activation : str or callable, optional
        By default linear for a regressor, and what the loss expects for a classifier.
    compile_kwargs : dict, optional
        Holds the loss, which a classifier's last layer must suit. The wrapper passes it.

    Returns
    -------
    keras.Model

    Examples
    --------
    >>> build_ann({"n_features_in_": 18, "n_outputs_": 1}, hidden_units=(100, 100)).count_params()
    12101
    """
    sizes = layer_sizes(hidden_units, "hidden_units", allow_none=True)
    require_room_to_train(_count_dense_weights(meta["n_features_in_"], *sizes))
    stack = [keras.Input((meta["n_features_in_"],))]
    for size in sizes:
        stack.append(layers.Dense(size, activation))
        if dropout:
            stack.append(layers.Dropout(dropout))
    return keras.Sequential([*stack, _output_layer(meta, output_activation, compile_kwargs)])


def build_lstm(
    meta: Mapping[str, Any],
    units: int | Sequence[int] = (30, 42),
    n_channels: int = 1,
    output_activation: Any = None,
    dropout: float = 0.0,
    *,
    compile_kwargs: Mapping[str, Any] | None = None,
) -> keras.Model:
    """Build a stack of LSTM layers that reads the windows of a `LagWindower`.

    The model is not compiled, so the wrapper's ``loss`` and ``optimizer`` apply.

    Parameters
    ----------
    meta : dict
        What the wrapper has learned about the data. The wrapper passes it.
    units : int or tuple of int, default=(30, 42)
        The size of each LSTM layer.
    n_channels : int, default=1
        The number of columns for each step. X has the oldest step first, with its channels side
        by side. A 3-D X of ``(rows, steps, channels)`` is taken as it is.
    output_activation : str or callable, optional
        By default linear for a regressor, and what the loss expects for a classifier.
    dropout : float, default=0.0
        The dropout rate after each LSTM layer.
    compile_kwargs : dict, optional
        Holds the loss, which a classifier's last layer must suit. The wrapper passes it.

    Returns
    -------
    keras.Model

    Examples
    --------
    >>> build_lstm({"n_features_in_": 18, "n_outputs_": 1}, units=8, n_channels=2).input_shape
    (None, 18)
    """
    sizes = layer_sizes(units, "units")
    shape = tuple(meta.get("X_shape_", (None, meta["n_features_in_"]))[1:])
    if len(shape) == 2:
        n_channels = shape[1]
    if not isinstance(n_channels, Integral) or n_channels < 1 or math.prod(shape) % n_channels:
        raise ValueError(
            f"n_channels must be a positive integer that divides the {shape[0]} columns of X; "
            f"got {n_channels!r}."
        )
    require_room_to_train(_count_lstm_weights(n_channels, *sizes))
    inputs = keras.Input(shape)
    sequences = layers.Reshape((math.prod(shape) // n_channels, int(n_channels)))(inputs)
    for depth, size in enumerate(sizes, start=1):
        sequences = FastLSTM(size, return_sequences=depth < len(sizes))(sequences)
        if dropout:
            sequences = layers.Dropout(dropout)(sequences)
    return keras.Model(inputs, _output_layer(meta, output_activation, compile_kwargs)(sequences))
