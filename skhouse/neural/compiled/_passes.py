"""One pass of a training or test step over all the batches of some arrays."""

from collections.abc import Callable, Iterator, MutableMapping
from concurrent.futures import Future
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from keras import tree

from skhouse.neural.compiled._compilation import NotCompilable, Step
from skhouse.neural.compiled._graph import unfaithful_op

# Below this many steps, a fit that waits for a loop to compile is no quicker than Keras.
MIN_STEPS_FOR_LOOP = 500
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

    If `looped`, the full batches run in a compiled loop, in chunks whose shape does not depend
    on the number of rows. Any others run one by one through a traced graph.
    """

    def __init__(self, model: Any, kind: str, data: Any, batch_size: int, looped: bool) -> None:
        self._model, self._kind, self._data = model, kind, data
        self._arrays = tree.flatten(data)
        self.n_rows = len(self._arrays[0])
        self._batch_size = size = min(batch_size, self.n_rows)
        self.n_batches = -(-self.n_rows // size)
        self._last_result: Any = None
        self._loop: Future[Callable[..., Any]] | None = None
        self._n_looped, self._steps_per_call = 0, 4

        if looped:
            if not (step := self._trace(size, for_xla=True)).suits_xla:
                step = self._trace(size, for_xla=False)
            self._start_loop(step)
        else:
            # One trace can serve all sizes, but Keras weighs each output's log by a static size.
            serves_all = self.n_rows % batch_size and not tree.is_nested(data[1])
            step = self._trace(None if serves_all else size, for_xla=False)
        self._step = step
        metrics = set(model.get_metrics_result())
        self._logs_are_metrics = isinstance(step.outputs, dict) and set(step.outputs) == metrics
        if looped:
            # The loop returns no logs, so a step with logs of its own runs its last batch outside.
            self._n_looped = self.n_batches - bool(self.n_rows % size or not self._logs_are_metrics)
        if self._n_looped < self.n_batches:
            self._step_for(self.n_rows % size or size)  # Any refusal comes before any update.

    def _remember(self, name: object, make: Callable[[], Any]) -> Any:
        return remembered(self._model, self._kind, (signature(self._data), name), make)

    def _method(self) -> Any:
        return getattr(self._model, f"{self._kind}_step")

    def _trace(self, size: int | None, for_xla: bool) -> Step:
        step = self._remember(
            (size, for_xla), lambda: Step(self._method(), self._data, size, for_xla)
        )
        if reason := unfaithful_op(step.op_types):
            raise NotCompilable(reason)
        return step

    def _start_loop(self, step: Step) -> None:
        size = self._batch_size
        batch_bytes = size * sum(array[:1].nbytes for array in self._arrays)
        capacity = min(max(_CHUNK_BYTES // batch_bytes, 1), _MAX_CHUNK_STEPS)
        self._loop = self._remember((size, "loop"), lambda: step.loop(capacity))
        self._chunks = [np.zeros((capacity, size, *a.shape[1:]), a.dtype) for a in self._arrays]

    def _step_for(self, n_rows: int) -> Callable[..., Any]:
        """What runs one batch of `n_rows` outside the loop."""
        if not self._step.for_xla and self._step.batch_size in (None, n_rows):
            return self._step
        return self._step.for_any_batch_size(self._method(), self._data)

    @property
    def description(self) -> str:
        if self._loop is None:
            return "as a graph, since a loop would not pay"
        return (
            "in an XLA loop" if self._step.for_xla else "in a graph loop, as XLA does not suit it"
        )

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
            self._last_result = self._step_for(len(rows))(*(array[rows] for array in self._arrays))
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
            self._step_for(self._batch_size)(*(chunk[int(n_run) - 1] for chunk in self._chunks))
            raise ValueError("The model looked up an index or a label that is out of range.")
        self._steps_per_call = max(int(count * _SECONDS_PER_CALL / (perf_counter() - start)), 1)

    def logs(self) -> dict[str, Any]:
        """What Keras would log after the batches so far."""
        if self._logs_are_metrics or self._last_result is None:
            return dict(self._model.get_metrics_result())
        return dict(tree.pack_sequence_as(self._step.outputs, self._last_result))
