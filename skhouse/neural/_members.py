"""Several small networks side by side in one model, so that a step trains them all at once."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import keras
import numpy as np
from keras import initializers, ops

from skhouse.neural._builders import (
    count_dense_weights,
    count_lstm_weights,
    require_room_to_train,
    stack_lstms,
)
from skhouse.neural._objective import MemberLoss, make_optimizer

_N_WAVES = 6
# Scales are stored this many times smaller than they act, so Adam moves them that much faster.
_SCALE_SPEED = 4.0


def _wave(x: Any) -> Any:
    """Two parabolas with the period and the range of sin(2 pi x), at a fraction of its cost."""
    t = x - ops.stop_gradient(ops.floor(x + 0.5))
    return t * (8 - 16 * ops.abs(t))


@keras.saving.register_keras_serializable("skhouse")
class Members(keras.Layer):
    """`n_members` dense networks on the same rows, with outputs ``[rows, members, outputs]``.

    Each member scales each input, and sees the first `n_embedded` also through waves of learned
    frequency, which let it resolve fine detail. `sparsity` is an L1 penalty on those scales, which
    turns useless columns off. The first member does not see the last `n_withheld` inputs.
    """

    def __init__(
        self,
        n_members: int,
        units: Sequence[int],
        n_outputs: int,
        n_embedded: int = 0,
        sparsity: float = 0.0,
        n_withheld: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.n_members, self.units, self.n_outputs = n_members, tuple(units), n_outputs
        self.n_embedded, self.sparsity, self.n_withheld = n_embedded, sparsity, n_withheld

    def build(self, shape: Sequence[int]) -> None:
        def for_each_member(name: str, initializer: Any, width: int, depth: int = 1) -> Any:
            return self.add_weight((self.n_members, depth, width), initializer, name=name)

        # A variable, so that folds of different lengths share one compilation.
        self.penalty = self.add_weight((), initializers.Constant(self.sparsity), trainable=False)
        self.scale = for_each_member("scale", initializers.Constant(1 / _SCALE_SPEED), shape[-1])
        if n_waves := _N_WAVES * self.n_embedded:
            spread, low = initializers.RandomNormal(0, 0.6), 0.3 / _SCALE_SPEED
            self.frequency = for_each_member("time_scale", spread, n_waves)
            self.phase = for_each_member("wave_bias", initializers.RandomUniform(0, 1), n_waves)
            self.height = for_each_member("wave_scale", initializers.Constant(low), self.n_embedded)
        self.kernels, self.biases = [], []
        sizes = [shape[-1] + n_waves, *self.units, self.n_outputs]
        for depth, (n_in, n_out) in enumerate(pairwise(sizes)):
            # The last layer starts at zero, so that an untrained member predicts the mean.
            limit = 1 / math.sqrt(n_in) if depth < len(self.units) else 0.0
            kernel, bias = (initializers.RandomUniform(-limit, limit) for _ in range(2))
            self.kernels.append(for_each_member("kernel", kernel, n_out, n_in))
            self.biases.append(for_each_member("bias", bias, n_out))

    def call(self, x: Any, training: bool = False) -> Any:
        speed = np.full(self.scale.shape, _SCALE_SPEED, np.float32)
        speed[0, :, x.shape[-1] - self.n_withheld :] = 0
        hidden = x[None] * (self.scale * speed)
        size = ops.sum(ops.abs(self.scale))
        if self.n_embedded:
            repeated = ops.tile(x[:, : self.n_embedded], (1, _N_WAVES))[None]
            heights = ops.tile(_SCALE_SPEED * self.height, (1, 1, _N_WAVES))
            waves = heights * _wave(repeated * self.frequency + self.phase)
            hidden = ops.concatenate([hidden, waves], -1)
            size += 2 * ops.sum(ops.abs(self.height))
        if training and self.sparsity:
            self.add_loss(self.penalty * _SCALE_SPEED / self.n_members * size)
        for depth, (kernel, bias) in enumerate(zip(self.kernels, self.biases, strict=True)):
            hidden = ops.matmul(ops.relu(hidden) if depth else hidden, kernel) + bias
        return ops.transpose(hidden, (1, 0, 2))

    def compute_output_shape(self, shape: Sequence[int]) -> tuple[int, int, int]:
        return shape[0], self.n_members, self.n_outputs

    def get_config(self) -> dict[str, Any]:
        names = "n_members", "units", "n_outputs", "n_embedded", "sparsity", "n_withheld"
        return super().get_config() | {name: getattr(self, name) for name in names}


def build_members(
    meta: Mapping[str, Any],
    *,
    n_members: int,
    hidden_units: Sequence[int],
    n_outputs: int,
    n_embedded: int,
    loss: Mapping[str, Any],
    optimizer: Mapping[str, Any],
    input_unit: float,
    sparsity: float = 0.0,
    window: Sequence[int] = (),
    lstm_units: Sequence[int] = (),
    has_scout: bool = False,
) -> keras.Model:
    """The compiled model of a ready-made estimator.

    With `window` as (steps, channels), the last columns also pass through LSTM layers, whose final
    state the members share. With `has_scout` the first does without it, so that nothing reaches
    that member from rows which only the others learn from.
    """
    (width,) = meta["X_shape_"][1:]
    n_inputs = width + _N_WAVES * n_embedded + sum(lstm_units[-1:])
    require_room_to_train(
        n_members * count_dense_weights(n_inputs, *hidden_units, n_outputs)
        + count_lstm_weights(*window[1:], *lstm_units)
    )
    inputs = keras.Input((width,))
    features = keras.layers.Rescaling(input_unit)(inputs)
    if window:
        sequences = ops.reshape(features[:, -math.prod(window) :], (-1, *window))
        features = ops.concatenate([features, stack_lstms(sequences, lstm_units)], -1)
    n_withheld = lstm_units[-1] if has_scout else 0
    members = Members(n_members, hidden_units, n_outputs, n_embedded, sparsity, n_withheld)
    model = keras.Model(inputs, members(features))
    model.compile(make_optimizer(**optimizer), MemberLoss(**loss))
    return model
