"""An LSTM layer with a hand-derived gradient.

Automatic differentiation of the time loop saves every intermediate and adds up the weight
gradients step by step. Here the loop holds only what depends on the previous step: the input
projection and all weight gradients are single products outside it.
"""

from typing import Any

import keras
import tensorflow as tf
from tensorflow.python.eager import record


def _cell_state(previous: Any, gates: Any) -> Any:
    input_gate, forget_gate, candidate, _ = tf.split(gates, 4, axis=-1)
    return forget_gate * previous + input_gate * candidate


def _recur(projected: Any, recurrent_kernel: Any) -> Any:
    """Hidden states ``[time, batch, units]`` from projected inputs ``[time, batch, 4 * units]``."""
    n_steps, units = projected.shape[0], recurrent_kernel.shape[0]
    # sigmoid(x) = tanh(x / 2) / 2 + 1 / 2, so one tanh serves all four gates.
    half = tf.constant([0.5] * 2 * units + [1.0] * units + [0.5] * units, projected.dtype)
    zeros = tf.zeros_like(projected[0, :, :units])

    def tape(like: Any) -> Any:
        return tf.TensorArray(like.dtype, n_steps, element_shape=like.shape)

    def forward(t: Any, hidden: Any, cell: Any, all_gates: Any, cells: Any) -> Any:
        z = projected[t] + hidden @ recurrent_kernel
        gates = tf.tanh(z * half) * half + (1 - half)
        cell = _cell_state(cell, gates)
        hidden = gates[:, 3 * units :] * tf.tanh(cell)
        return t + 1, hidden, cell, all_gates.write(t, gates), cells.write(t, cell)

    start = (0, zeros, zeros, tape(projected[0]), tape(zeros))
    *_, gate_tape, cell_tape = tf.while_loop(lambda t, *_: t < n_steps, forward, start)
    gates, cells = gate_tape.stack(), cell_tape.stack()
    i, f, g, o = tf.split(gates, 4, axis=-1)
    squashed = tf.tanh(cells)
    hiddens = o * squashed

    def gradient(d_hiddens: Any) -> Any:
        def delayed(states: Any) -> Any:
            return tf.concat([zeros[None], states[:-1]], axis=0)

        cell_by_hidden = o * (1 - squashed * squashed)
        z_by_state = tf.concat(
            [g * i * (1 - i), delayed(cells) * f * (1 - f), i * (1 - g * g), hiddens * (1 - o)], -1
        )
        transposed = tf.transpose(recurrent_kernel)

        def backward(t: Any, d_hidden: Any, d_cell: Any, d_zs: Any) -> Any:
            d_hidden += d_hiddens[t]
            d_cell += d_hidden * cell_by_hidden[t]
            d_z = tf.concat([d_cell, d_cell, d_cell, d_hidden], -1) * z_by_state[t]
            return t - 1, d_z @ transposed, d_cell * f[t], d_zs.write(t, d_z)

        start = (n_steps - 1, zeros, zeros, tape(projected[0]))
        d_projected = tf.while_loop(lambda t, *_: t >= 0, backward, start)[-1].stack()
        d_kernel = tf.matmul(
            tf.reshape(delayed(hiddens), (-1, units)),
            tf.reshape(d_projected, (-1, 4 * units)),
            transpose_a=True,
        )
        return d_projected, d_kernel

    # As tf.custom_gradient does, but that keeps each graph that it is traced in for ever.
    with record.stop_recording():
        result = tf.identity(hiddens)
    record.record_operation("LSTM", [result], [projected, recurrent_kernel], gradient)
    return result


def lstm(sequences: Any, kernel: Any, recurrent_kernel: Any, bias: Any) -> Any:
    """All hidden states ``[batch, time, units]`` for ``[batch, time, channels]``, from zero states.

    The weights are laid out as in ``keras.layers.LSTM``. The number of steps must be static.
    """
    _, n_steps, width = sequences.shape
    rows = tf.reshape(tf.transpose(sequences, (1, 0, 2)), (-1, width))
    projected = tf.reshape(rows @ kernel + bias, (n_steps, -1, kernel.shape[-1]))
    return tf.transpose(_recur(projected, tf.convert_to_tensor(recurrent_kernel)), (1, 0, 2))


@keras.saving.register_keras_serializable("skhouse")
class FastLSTM(keras.layers.LSTM):
    """``keras.layers.LSTM`` with the same weights, outputs and gradients, in less time.

    Any option that the short way does not cover, such as a mask or dropout, takes Keras's way.
    """

    def call(
        self, sequences: Any, initial_state: Any = None, mask: Any = None, training: bool = False
    ) -> Any:
        if initial_state is not None or mask is not None or not self._is_plain(sequences):
            return super().call(
                sequences, initial_state=initial_state, mask=mask, training=training
            )
        hiddens = lstm(sequences, self.cell.kernel, self.cell.recurrent_kernel, self.cell.bias)
        return hiddens if self.return_sequences else hiddens[:, -1]

    def _is_plain(self, sequences: Any) -> bool:
        cell = self.cell
        return (
            keras.backend.backend() == "tensorflow"
            and sequences.shape[1] is not None
            and cell.activation is keras.activations.tanh
            and cell.recurrent_activation is keras.activations.sigmoid
            and cell.use_bias
            and not (cell.dropout or cell.recurrent_dropout)
            and not (self.go_backwards or self.stateful or self.return_state)
        )
