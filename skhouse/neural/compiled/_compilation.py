"""Trace a model's own steps, and share what is compiled from them between equal models.

The cache is keyed on the traced graph, not on the Keras config, so a changed closure or a frozen
layer misses, while a changed learning rate or seed (both are variables) hits. A cached graph runs
on the variables of the model at hand: nothing is copied, and callbacks see the real model.

This is the only module that uses TensorFlow's experimental ``inference_fn``.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import tensorflow as tf
from keras import tree

from skhouse.neural.compiled._graph import (
    fingerprint,
    indices_in_range,
    op_types,
    suits_xla,
    widest_row,
)
from skhouse.neural.compiled._updates import shared_update

MAX_CACHED_GRAPHS = 48


class NotCompilable(Exception):
    """The work must be left to Keras. It is raised before any update, and says why."""


@dataclass
class _Shared:
    """What is made once for all the models that trace to one graph."""

    function: Any
    variants: dict[Any, Any] = field(default_factory=dict)


_cache: OrderedDict[bytes, _Shared] = OrderedDict()
_cache_lock = threading.RLock()


def _share(key: bytes, function: Any) -> _Shared:
    with _cache_lock:
        shared = _cache.setdefault(key, _Shared(function))
        _cache.move_to_end(key)
        while len(_cache) > MAX_CACHED_GRAPHS:
            _cache.popitem(last=False)
        return shared


def _call(function: Any, captures: Sequence[Any], *arguments: Any) -> Sequence[Any]:
    return function.call_flat(*map(tf.convert_to_tensor, arguments), *captures)


def _positions(wanted: Sequence[Any], captures: Sequence[Any]) -> list[int] | None:
    index = {id(capture): i for i, capture in enumerate(captures)}
    return [index[id(c)] for c in wanted] if all(id(c) in index for c in wanted) else None


class Step:
    """One of a model's step methods, traced for one kind of batch.

    Parameters
    ----------
    method : callable
        The bound ``train_step``, ``test_step`` or ``predict_step``.
    data : nested tuple of arrays
        The method's argument, with any number of rows.
    batch_size : int or None
        The number of rows to trace for; None stands for any.
    for_xla : bool
        Trace for an XLA `loop`. Recurrent layers need that known when their gradient is made.
    """

    def __init__(
        self, method: Callable[..., Any], data: Any, batch_size: int | None, for_xla: bool = False
    ) -> None:
        self.batch_size, self.for_xla = batch_size, for_xla
        self._any_size: Callable[..., Any] | None = None
        self._specs = [
            tf.TensorSpec((batch_size, *array.shape[1:]), array.dtype)
            for array in tree.flatten(data)
        ]
        traced, self.outputs = _trace(method, data, self._specs, for_xla)
        graph, definition = traced.graph, traced.graph.as_graph_def()
        self.op_types = op_types(definition)
        self.suits_xla = for_xla and suits_xla(graph, definition)
        self.widest_row = widest_row(graph) if batch_size is None else None
        self._captures = traced.captured_inputs
        inputs, outputs = ([t.name for t in ends] for ends in (graph.inputs, graph.outputs))
        key = fingerprint(definition, inputs, outputs) + bytes([for_xla])
        self._shared = _share(key, traced.inference_fn)

    def __call__(self, *arrays: Any) -> Sequence[Any]:
        """Run on one batch, and return the method's flattened result."""
        return _call(self._shared.function, self._captures, *arrays)

    def for_any_batch_size(self, method: Callable[..., Any], data: Any) -> Callable[..., Any]:
        """The same step without XLA, where each new shape would cost a compilation."""
        if self._any_size is None:
            self._any_size = self._bind_any_size(method, data)
        return self._any_size

    def _bind_any_size(self, method: Callable[..., Any], data: Any) -> Callable[..., Any]:
        if "any size" not in self._shared.variants:
            specs = [tf.TensorSpec((None, *spec.shape[1:]), spec.dtype) for spec in self._specs]
            traced, _ = _trace(method, data, specs, for_xla=False)
            positions = _positions(traced.captured_inputs, self._captures)
            if positions is None:
                return partial(_call, traced.inference_fn, traced.captured_inputs)
            self._shared.variants["any size"] = traced.inference_fn, positions
        function, positions = self._shared.variants["any size"]
        return partial(_call, function, [self._captures[i] for i in positions])

    def loop(self, capacity: int) -> "Future[Callable[..., Any]]":
        """Start to compile many steps into one call, beside the caller's other tracing.

        The result is called with a step count and ``[capacity, batch, ...]`` arrays. It returns
        the number of steps that it ran, and whether the last had all its indices in range.
        """
        with _cache_lock:
            if capacity not in self._shared.variants:
                self._shared.variants[capacity] = self._trace_loop(capacity)
            function, positions = self._shared.variants[capacity]
        run = partial(_call, function, [self._captures[i] for i in positions])
        empty = [tf.zeros((capacity, *spec.shape), spec.dtype) for spec in self._specs]

        def compile_with_no_steps() -> Callable[..., Any]:
            try:
                run(0, *empty)
            except tf.errors.OpError as error:
                raise NotCompilable(f"XLA cannot compile it: {_summary(error)}") from error
            return run

        pool = ThreadPoolExecutor(1)
        compiled = pool.submit(compile_with_no_steps)
        pool.shutdown(wait=False)
        return compiled

    def _trace_loop(self, capacity: int) -> tuple[Any, list[int] | None]:
        def loop(count: Any, *chunks: Any) -> Any:
            captures = [tf.convert_to_tensor(capture) for capture in self._captures]

            def body(i: Any, _: Any) -> Any:
                graph = tf.compat.v1.get_default_graph()
                batch = [chunk[i] for chunk in chunks]
                inner = [graph.capture(capture) for capture in captures]
                results = self._shared.function.call_flat(*batch, *inner)
                return i + 1, results[0] if self.for_xla else True

            return tf.while_loop(
                lambda i, ok: (i < count) & ok, body, (0, True), parallel_iterations=1
            )

        chunks = [tf.TensorSpec((capacity, *spec.shape), spec.dtype) for spec in self._specs]
        function = tf.function(loop, jit_compile=self.for_xla, autograph=False)
        traced = function.get_concrete_function(tf.TensorSpec((), tf.int32), *chunks)
        return traced.inference_fn, _positions(traced.captured_inputs, self._captures)


def _trace(
    method: Callable[..., Any], data: Any, specs: Sequence[Any], for_xla: bool
) -> tuple[Any, Any]:
    """The concrete function on flat arrays, and the structure of the method's result."""
    structures = []
    optimizer = getattr(getattr(method, "__self__", None), "optimizer", None)

    def step(*batch: Any) -> list[Any]:
        with shared_update(optimizer):
            result = method(tree.pack_sequence_as(data, batch))
        structures.append(tree.map_structure(lambda _: 0, result))
        if for_xla:
            return [indices_in_range(tf.compat.v1.get_default_graph())]
        return [tf.convert_to_tensor(value) for value in tree.flatten(result)]

    try:
        function = tf.function(step, jit_compile=for_xla, autograph=False)
        return function.get_concrete_function(*specs), structures[-1]
    except Exception as error:
        # If the model itself is at fault, Keras meets the same error and reports it.
        raise NotCompilable(f"it cannot be traced: {_summary(error)}") from error


def _summary(error: Exception) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    telling = [line for line in lines if "unsupported op" in line.lower()]
    return (telling or lines or [type(error).__name__])[0][:300]
