"""Trace a stock optimizer's update once, for all the models whose weights have the same shapes.

Its many small ops are two thirds of the time that tracing a small model's step takes.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from inspect import isroutine
from typing import Any

import tensorflow as tf
from keras import optimizers

# Their updates depend on nothing but their settings and variables. A subclass's might.
_STOCK = {
    getattr(optimizers, name)
    for name in (
        "Adadelta",
        "Adagrad",
        "Adam",
        "AdamW",
        "Adamax",
        "Lion",
        "Nadam",
        "RMSprop",
        "SGD",
    )
}


@lru_cache(maxsize=48)
def _slot(key: str) -> list[Any]:
    """The place for one kind of update: its function, and the variables that it takes."""
    return []


def _update(optimizer: Any, gradients: Sequence[Any], weights: Sequence[Any], rate: Any) -> None:
    own_update = partial(type(optimizer)._backend_update_step, optimizer)
    variables = [*weights, *optimizer.variables]
    if not all(isinstance(gradient, tf.Tensor) for gradient in gradients):
        return own_update(gradients, weights, rate)
    arguments = [*gradients, tf.convert_to_tensor(rate)]
    settings = {k: v for k, v in vars(optimizer).items() if k[0] != "_" and k != "name"}
    layout = [(str(part.shape), part.dtype) for part in (*arguments, *variables)]
    places = [optimizer._get_variable_index(weight) for weight in weights]
    slot = _slot(repr((type(optimizer), settings, layout, places)))
    handles = [variable.handle for variable in variables]
    if not slot:
        function = tf.function(lambda *a: own_update(a[:-1], weights, a[-1]), autograph=False)
        traced = function.get_concrete_function(*map(tf.TensorSpec.from_tensor, arguments))
        positions = {id(handle): i for i, handle in enumerate(handles)}
        slot[:] = traced.inference_fn, [positions.get(id(c)) for c in traced.captured_inputs]
    update, taken = slot
    if None in taken:  # A setting is a variable that the optimizer does not track.
        return own_update(gradients, weights, rate)
    graph = tf.compat.v1.get_default_graph()
    update.call_flat(*arguments, *(graph.capture(handles[i]) for i in taken))
    return None


@contextmanager
def shared_update(optimizer: Any) -> Iterator[None]:
    """Make a step that is traced in here call the shared trace of its optimizer's update."""
    if type(optimizer) not in _STOCK or any(map(isroutine, vars(optimizer).values())):
        yield
        return
    vars(optimizer)["_backend_update_step"] = partial(_update, optimizer)
    try:
        yield
    finally:
        del vars(optimizer)["_backend_update_step"]
