"""Train, through Keras, a network that is one function of weights and input."""

import math
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any

import keras
import numpy as np
from keras import ops

from skhouse.neural._callbacks import KeepBestEpoch, ProgressBar, RaiseOnDivergence
from skhouse.neural._lstm import lstm
from skhouse.neural._wrappers import KerasRegressor

Weights = dict[str, np.ndarray]

_XP = SimpleNamespace(
    **{name: getattr(ops, name) for name in dir(ops) if name[0] != "_"}, lstm=lstm
)
_WARM_UP = 0.05
_VALIDATION_BATCH = 128
_MAX_IDLE_MODELS = 6
_MOST_BYTES_TO_COPY = 2**25


@keras.saving.register_keras_serializable("skhouse")
class ArrayNetwork(keras.Layer):
    """``network(xp, weights, x, **options)`` as a layer. `network` is its import path.

    All weights but the kernels lie end to end in one variable. They are many and small, and each
    variable's update must be traced and compiled.
    """

    def __init__(
        self,
        network: str,
        shapes: Mapping[str, Any],
        options: Mapping[str, Any],
        penalised: tuple[str, ...] = (),
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})
        if not (network.startswith("skhouse.") and network.endswith(":network")):
            raise ValueError(f"network must be one of skhouse's own; got {network!r}.")
        self._settings: dict[str, Any] = {"network": network, "shapes": shapes, "options": options}
        self._function, self.penalised = partial(resolve_name(network), **options), penalised
        self.kernels = {
            name: self.add_weight(shapes[name], "zeros", name=name)
            for name in sorted(shapes)
            if "kernel" in name
        }
        self._sizes = {
            name: math.prod(shapes[name]) for name in sorted({*shapes} - {*self.kernels})
        }
        self.others = self.add_weight((sum(self._sizes.values()),), "zeros", name="others")
        # A variable, so that folds of different lengths share one compilation.
        self.l1 = self.add_weight((len(penalised),), "zeros", trainable=False, name="l1")

    def call(self, x: Any, training: bool = False) -> Any:
        weights = self.named_weights(ops)
        if training and self.penalised:
            sizes = ops.stack([ops.sum(ops.abs(weights[name])) for name in self.penalised])
            self.add_loss(ops.sum(sizes * self.l1))
        return self._function(_XP, weights, x)

    def named_weights(self, xp: Any = np) -> dict[str, Any]:
        """The weights as the network's function takes them; for NumPy, a copy."""
        shapes = self._settings["shapes"]
        read: Any = ops.convert_to_numpy if xp is np else ops.convert_to_tensor
        parts = xp.split(read(self.others), list(accumulate(self._sizes.values()))[:-1] or 1)
        weights = {n: xp.reshape(p, shapes[n]) for n, p in zip(self._sizes, parts, strict=True)}
        return weights | {name: read(kernel) for name, kernel in self.kernels.items()}

    def assign(self, weights: Weights) -> None:
        self.others.assign(np.concatenate([weights[name].ravel() for name in self._sizes]))
        for name, kernel in self.kernels.items():
            kernel.assign(weights[name])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self._settings | {"penalised": self.penalised}


class _WarmCosine(keras.optimizers.schedules.LearningRateSchedule):
    """A short warm-up to a peak, then a cosine down to zero.

    Keras's own schedule makes the peak and the number of steps constants of the graph. Here they
    are a variable, so that all folds and learning rates share one compilation.
    """

    def __init__(self) -> None:
        self.peak_and_steps = keras.Variable([0.0, 1.0], dtype="float32", trainable=False)

    def __call__(self, step: Any) -> Any:
        peak, n_steps = ops.unstack(self.peak_and_steps)
        progress = ops.minimum((ops.cast(step, "float32") + 0.5) / n_steps, 1.0)
        return peak * ops.minimum(progress / _WARM_UP, (1 + ops.cos(math.pi * progress)) / 2)


def to_keras(network: Mapping[str, Any], penalised: tuple[str, ...] = ()) -> keras.Model:
    """The Keras model of a network's "function", input "width", "options" and "weights"."""
    shapes = {name: weight.shape for name, weight in network["weights"].items()}
    layer = ArrayNetwork(network["function"], shapes, network["options"], penalised)
    layer.assign(network["weights"])
    inputs = keras.Input((network["width"],), dtype="float32")
    return keras.Model(inputs, layer(inputs))


@dataclass
class Objective:
    """``loss(xp, targets, outputs, **options)`` for each row, and the penalties on the weights."""

    loss: Callable[..., Any]
    options: dict[str, Any]
    weight_decay: float  # On the weights with "kernel" in their name.
    l1: dict[str, float]
    # Like `loss`, but it also says which rows count. Its mean while training is the "val_loss".
    held_out_loss: Callable[..., Any] | None = None


class _ArrayLoss(keras.Loss):
    """Keras would squeeze the arguments of a plain function."""

    def __init__(self, objective: Objective) -> None:
        super().__init__(dtype="float32")
        self.objective = objective

    def call(self, y_true: Any, y_pred: Any) -> Any:
        return self.objective.loss(_XP, y_true, y_pred, **self.objective.options)


class _HeldOutLoss(keras.metrics.Mean):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__("val_loss", "float32")
        self.function = function

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        losses, counts = self.function(_XP, y_true, y_pred)
        super().update_state(losses, counts * sample_weight)


def _whole_batches(data: tuple[Any, ...], batch_size: int) -> tuple[Any, ...]:
    """Fill the last batch with rows that weigh nothing, since a short one needs its own trace.

    Large data is left as it is: there the trace costs less than the copy.
    """
    x, y, weights = data
    weights = np.ones(len(x), np.float32) if weights is None else weights
    if not (n_spare := -len(x) % batch_size) or x.nbytes > _MOST_BYTES_TO_COPY:
        return x, y, weights
    x, y = (np.concatenate([array, array[:1].repeat(n_spare, 0)]) for array in (x, y))
    # The wrapper would drop a row of weight 0.
    return x, y, np.pad(weights * (len(x) / len(weights)), (0, n_spare), constant_values=1e-20)


# Building and tracing a model take longer than a small fit, so each is used again.
_idle: list[tuple[str, keras.Model]] = []
_idle_lock = threading.Lock()


def _take_model(key: str, network: Mapping[str, Any], objective: Objective) -> keras.Model:
    with _idle_lock:
        if key in (keys := [known for known, _ in _idle]):
            return _idle.pop(keys.index(key))[1]
    model = to_keras(network, tuple(objective.l1))
    optimizer = keras.optimizers.AdamW(_WarmCosine(), objective.weight_decay, beta_2=0.95)
    optimizer.exclude_from_weight_decay([w for w in model.weights if "kernel" not in w.name])
    held_out = objective.held_out_loss
    metrics = held_out and [_HeldOutLoss(partial(held_out, **objective.options))]
    model.compile(optimizer, _ArrayLoss(objective), weighted_metrics=metrics, auto_scale_loss=False)
    return model


def train_network(
    network: Mapping[str, Any],
    objective: Objective,
    training: tuple[Any, ...],
    validation: tuple[Any, ...] | None,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    keep_best_epoch: bool,
    patience: float,
    seed: int,
    title: str | None,
) -> tuple[Weights, KerasRegressor]:
    """Train from the network's weights with AdamW. A `title` asks for a progress bar."""
    shapes = {name: weight.shape for name, weight in network["weights"].items()}
    structure = {**network, "weights": shapes}, {**vars(objective), "l1": list(objective.l1)}
    key, training = repr(structure), _whole_batches(training, batch_size)

    def build() -> keras.Model:
        model = _take_model(key, network, objective)
        model.layers[-1].assign(network["weights"])
        model.layers[-1].l1.assign(list(objective.l1.values()))
        for variable in model.optimizer.variables:
            variable.assign(np.zeros(variable.shape, variable.dtype))
        n_steps = epochs * len(training[0]) // batch_size
        model.optimizer._learning_rate.peak_and_steps.assign([learning_rate, n_steps])
        return model

    wrapper = KerasRegressor(
        build,
        epochs=epochs,
        batch_size=batch_size,
        validation_batch_size=_VALIDATION_BATCH,
        random_state=seed,
        verbose=0,
    )
    with ExitStack() as stack:
        callbacks: list[Any] = [RaiseOnDivergence()]
        if keep_best_epoch:
            callbacks.append(KeepBestEpoch(objective.held_out_loss is not None, patience))
        if title:
            callbacks.append(ProgressBar(title, epochs))
            stack.enter_context(callbacks[-1].bar)
        wrapper.fit(*training, validation_data=validation, callbacks=callbacks)
    weights = wrapper.model_.layers[-1].named_weights()
    with _idle_lock:
        _idle.append((key, wrapper.model_))
        del _idle[:-_MAX_IDLE_MODELS]
    return weights, wrapper
