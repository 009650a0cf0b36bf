"""One pass of a training or test step over all the batches of some arrays."""

from collections.abc import Callable, Iterator, MutableMapping
from concurrent.futures import Future
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from keras import tree

from skhouse.neural._compilation import NotCompilable, Step
from skhouse.neural._graph import unfaithful_op

# XLA's compilation takes as long as it saves on about this many steps.
MIN_STEPS_FOR_XLA = 500
_CHUNK_BYTES = 2**20
_MAX_CHUNK_STEPS = 512
# Python sees Ctrl-C only between calls.
_SECONDS_PER_CALL = 0.2

# Keyed on the function that Keras keeps for the same step, so ours is dropped whenever its is.
_traces: MutableMapping[Any, dict[Any, Any]] = WeakKeyDictionary()


def remembered(model: Any, kind: str, key: Any, make: Callable[[], Any]) -> Any:
    """`make()`, once for each key until the model is compiled again. It must not hold the model."""
    getattr(model, f"make_{kind}_function")()
    known = _traces.setdefault(getattr(model, f"{kind}_function"), {})
    if key not in known:
        known[key] = make()
    return known[key]


def signature(data: Any) -> str:
    """All that a trace depends on in nested arrays."""
    return repr(tree.map_structure(lambda array: f"{array.shape[1:]}{array.dtype}", data))


class Pass:
    """Runs ``model.<kind>_step`` on each batch of `data`, as Keras would.

    With `use_xla`, the full batches run in a compiled loop, in chunks whose shape does not depend
    on the number of rows. Any others run one by one through a traced graph.
    """

    def __init__(self, model: Any, kind: str, data: Any, batch_size: int, use_xla: bool) -> None:
        self._arrays = tree.flatten(data)
        self.n_rows = len(self._arrays[0])
        self._batch_size = batch_size = min(batch_size, self.n_rows)
        self.n_batches = -(-self.n_rows // batch_size)
        self._model, self._last_result = model, None
        self._loop: Future[Callable[..., Any]] | None = None
        self._n_looped, self._steps_per_call = 0, 4

        method = getattr(model, f"{kind}_step")
        is_ragged = self.n_rows % batch_size > 0

        def remember(name: object, make: Callable[[], Any]) -> Any:
            return remembered(model, kind, (signature(data), name), make)

        def trace(size: int | None, for_xla: bool) -> Step:
            step = remember((size, for_xla), lambda: Step(method, data, size, for_xla))
            if reason := unfaithful_op(step.op_types):
                raise NotCompilable(reason)
            return step

        step = trace(batch_size, True) if use_xla else None
        if step is None or step.has_nested_lookup:
            self._single: Callable[..., Any]
            self._single = step = trace(None if is_ragged else batch_size, False)
            self._logs = step.outputs
            self._logs_are_metrics = _are_metrics(model, step.outputs)
            return

        self._logs = step.outputs
        self._logs_are_metrics = _are_metrics(model, step.outputs)
        batch_bytes = batch_size * sum(array[:1].nbytes for array in self._arrays)
        capacity = min(max(_CHUNK_BYTES // batch_bytes, 1), _MAX_CHUNK_STEPS)
        self._loop = remember((batch_size, "loop"), lambda: step.loop(capacity))
        self._chunks = [
            np.zeros((capacity, batch_size, *array.shape[1:]), array.dtype)
            for array in self._arrays
        ]
        # The loop returns no logs, so a step with logs of its own runs its last batch outside.
        self._n_looped = self.n_batches - (is_ragged or not self._logs_are_metrics)

        def single(*batch: Any) -> Any:
            return any_size()(*batch)

        def any_size() -> Any:
            return remember((batch_size, "any"), lambda: step.for_any_batch_size(method, data))

        self._single = single
        if self._n_looped < self.n_batches:
            any_size()

    @property
    def uses_xla(self) -> bool:
        return self._loop is not None

    def wait_for_compilation(self) -> None:
        if self._loop is not None:
            self._loop.result()

    def run(self, order: np.ndarray) -> Iterator[int]:
        """Take the rows in `order`, and yield the number of batches done after each call."""
        size, done = self._batch_size, 0
        while done < self._n_looped:
            count = min(self._steps_per_call, len(self._chunks[0]), self._n_looped - done)
            self._run_looped(order[done * size : (done + count) * size], count)
            done += count
            yield done
        for batch in range(done, self.n_batches):
            rows = order[batch * size : (batch + 1) * size]
            self._last_result = self._single(*(array[rows] for array in self._arrays))
            yield batch + 1

    def _run_looped(self, rows: np.ndarray, count: int) -> None:
        assert self._loop is not None
        start = perf_counter()
        for array, chunk in zip(self._arrays, self._chunks, strict=True):
            # Unlike the default mode, "clip" writes straight into the chunk.
            np.take(array, rows.reshape(count, -1), axis=0, out=chunk[:count], mode="clip")
        n_run, in_range = self._loop.result()(count, *self._chunks)
        if not in_range.numpy():
            # Without XLA, TensorFlow raises what it does under Keras, naming the index.
            self._single(*(chunk[int(n_run) - 1] for chunk in self._chunks))
            raise ValueError("The model looked up an index or a label that is out of range.")
        self._steps_per_call = max(int(count * _SECONDS_PER_CALL / (perf_counter() - start)), 1)

    def logs(self) -> dict[str, Any]:
        """What Keras would log after the batches so far."""
        if self._logs_are_metrics or self._last_result is None:
            return dict(self._model.get_metrics_result())
        return dict(tree.pack_sequence_as(self._logs, self._last_result))


def _are_metrics(model: Any, logs: Any) -> bool:
    return isinstance(logs, dict) and set(logs) == set(model.get_metrics_result())
