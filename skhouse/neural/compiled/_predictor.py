"""``keras.Model.predict``'s result, from a traced step and in as few calls as are safe."""

from typing import Any

import numpy as np
from keras import tree

from skhouse.neural.compiled._compilation import NotCompilable, Step
from skhouse.neural.compiled._fit_plan import as_arrays, require_compilable
from skhouse.neural.compiled._passes import remembered, signature
from skhouse.neural.compiled._seeding import seeded

# A chunk's widest tensor has about this many values, which keeps it in the processor's cache.
_CHUNK_VALUES = 2**19
_WRITES = frozenset({"AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp"})


def predict(model: Any, x: Any, **arguments: Any) -> Any:
    """Do what ``model.predict(x, **arguments)`` does, without its progress bar."""
    try:
        step, arrays = _prepare(model, x, **arguments)
    except NotCompilable:
        return model.predict(x=x, **arguments)
    batch_size = arguments.get("batch_size") or 32
    outputs = None
    if len(arrays[0]) > batch_size and not step.op_types & _WRITES:
        outputs = _in_chunks(step, arrays, batch_size)
    if outputs is None:
        outputs = _in_batches(step, arrays, batch_size)
    return outputs[0] if step.outputs == 0 else tree.pack_sequence_as(step.outputs, outputs)


def _prepare(
    model: Any, x: Any, batch_size: Any = None, verbose: Any = 0, callbacks: Any = (), **others: Any
) -> tuple[Step, list[np.ndarray]]:
    if any(value is not None or name != "steps" for name, value in others.items()):
        raise NotCompilable("an argument is given that only Keras knows")
    callbacks = tree.flatten(callbacks) if callbacks else []
    require_compilable(model, "predict", callbacks)
    data = as_arrays((x,))

    def trace() -> Step | None:
        try:
            with seeded(None):
                return Step(model.predict_step, data, None)
        except NotCompilable:
            return None

    if (step := remembered(model, "predict", signature(data), trace)) is None:
        raise NotCompilable("it cannot be traced")
    return step, tree.flatten(data)


def _in_batches(step: Step, arrays: list[np.ndarray], size: int) -> list[np.ndarray]:
    batches = [
        [output.numpy() for output in step(*(array[start : start + size] for array in arrays))]
        for start in range(0, len(arrays[0]), size)
    ]
    return (
        batches[0] if len(batches) == 1 else list(map(np.concatenate, zip(*batches, strict=True)))
    )


def _in_chunks(step: Step, arrays: list[np.ndarray], batch_size: int) -> list[np.ndarray] | None:
    """Predict many batches a call; None if a row's result depends on the rest of its batch."""
    assert step.widest_row is not None
    n_batches = max(_CHUNK_VALUES // step.widest_row // batch_size, 1)
    outputs = _in_batches(step, arrays, n_batches * batch_size)
    if n_batches == 1:
        return outputs
    second = slice(batch_size, 2 * batch_size)
    alone = _in_batches(step, [array[second] for array in arrays], batch_size)
    for together, expected in zip(outputs, alone, strict=True):
        if len(together) != len(arrays[0]) or together.dtype.kind not in "biuf":
            return None
        rounding = 1e-5 * np.abs(expected[np.isfinite(expected)], dtype=float).max(initial=0)
        if not np.allclose(together[second], expected, rtol=0, atol=rounding, equal_nan=True):
            return None
    return outputs
