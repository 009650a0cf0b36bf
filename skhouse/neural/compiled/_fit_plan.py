"""Read the arguments of ``keras.Model.fit``, and say which the compiled trainer cannot honour."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf
from keras import callbacks, tree

from skhouse.neural.compiled._compilation import NotCompilable

_SKIPPED_HOOKS = {
    kind: [f"on_{stage}_{edge}" for stage in stages for edge in ("begin", "end")]
    for kind, stages in (
        ("train", ("batch", "train_batch", "test_batch")),
        ("predict", ("predict", "predict_batch")),
    )
}
_REPLACED_METHODS = {
    "train": ("fit", "evaluate", "make_train_function", "make_test_function"),
    "predict": ("predict", "make_predict_function"),
}


@dataclass
class FitPlan:
    """The arguments of ``fit``, with the data as ``(x, y[, weights])`` of contiguous arrays."""

    train: tuple[Any, ...]
    validation: tuple[Any, ...] | None
    batch_size: int
    validation_batch_size: int
    validation_freq: int | list[int]
    epochs: range
    shuffle: bool
    callbacks: list[Any]
    verbose: Any

    def validates_after(self, epoch: int) -> bool:
        if isinstance(self.validation_freq, list):
            return epoch + 1 in self.validation_freq
        return (epoch + 1) % self.validation_freq == 0


def _overrides(instance: Any, name: str, *owners: type) -> bool:
    method = getattr(getattr(instance, name), "__func__", None)
    return all(method is not getattr(owner, name) for owner in owners)


def _needs_every_batch(callback: Any, kind: str) -> bool:
    # These define batch hooks, but do the same when those are called less often.
    owners = [callbacks.Callback, callbacks.ProgbarLogger, callbacks.TerminateOnNaN]
    if getattr(callback, "save_freq", None) == "epoch":
        owners += [callbacks.ModelCheckpoint, callbacks.BackupAndRestore]
    return any(_overrides(callback, hook, *owners) for hook in _SKIPPED_HOOKS[kind])


def require_compilable(model: Any, kind: str, callback_list: list[Any]) -> None:
    """Raise `NotCompilable` unless a traced step can stand in for Keras's own loop."""
    if (backend := keras.backend.backend()) != "tensorflow":
        raise NotCompilable(f"the Keras backend is {backend}")
    if model.run_eagerly or tf.config.functions_run_eagerly():
        raise NotCompilable("run_eagerly is set")
    if model.distribute_strategy is not tf.distribute.get_strategy() or (
        tf.distribute.has_strategy()
    ):
        raise NotCompilable("the model has a distribution strategy")
    for name in _REPLACED_METHODS[kind]:
        if _overrides(model, name, keras.Model):
            raise NotCompilable(f"the model has a custom {name} method")
    for callback in callback_list:
        if _needs_every_batch(callback, kind):
            raise NotCompilable(f"the callback {type(callback).__name__} acts on each batch")


def as_arrays(data: Any) -> Any:
    """Nested data as Keras would feed it: arrays, floats as ``floatx``, a Series as a column."""

    def convert(values: Any) -> np.ndarray:
        if not hasattr(values, "__array__") or isinstance(values, tf.RaggedTensor):
            raise NotCompilable(f"the input is sparse or no array ({type(values).__name__})")
        array = np.asarray(values.to_frame() if isinstance(values, pd.Series) else values)
        if array.dtype.kind not in "biuf" or array.ndim == 0:
            raise NotCompilable(f"the input is no array of numbers ({array.dtype})")
        dtype = keras.backend.floatx() if array.dtype.kind == "f" else None
        return np.ascontiguousarray(array, dtype)

    if isinstance(data, tuple) and len(data) == 1 and type(data[0]) is np.ndarray:
        return (convert(data[0]),)  # Walking a nest would double the time of a small prediction.
    arrays = tree.map_structure(convert, tree.lists_to_tuples(data))
    if len({len(array) for array in tree.flatten(arrays)}) != 1:
        raise NotCompilable("the arrays differ in length")
    return arrays


def _pack(x: Any, y: Any = None, weights: Any = None) -> tuple[Any, ...]:
    if weights is not None and tree.is_nested(y) and not tree.is_nested(weights):
        weights = tree.map_structure(lambda _: weights, y)
    data = as_arrays((x, y) if weights is None else (x, y, weights))
    if not len(tree.flatten(data)[0]):
        raise NotCompilable("there are no rows")
    return data


def _split(data: tuple[Any, ...], fraction: float) -> tuple[Any, Any]:
    n_rows = len(tree.flatten(data)[0])
    cut = math.floor(n_rows * (1.0 - fraction))
    if not 0 < cut < n_rows:
        raise ValueError(
            f"validation_split must leave rows on both sides; got {fraction} for {n_rows} rows."
        )
    return tree.map_structure(lambda a: a[:cut], data), tree.map_structure(lambda a: a[cut:], data)


def _with_class_weight(data: tuple[Any, ...], class_weight: Any) -> tuple[Any, ...]:
    x, y, *weights = data
    is_plain = isinstance(class_weight, dict) and all(isinstance(k, Integral) for k in class_weight)
    if weights or tree.is_nested(y) or y.ndim > 2 or not is_plain:
        raise NotCompilable("class_weight is combined with sample weights or nested targets")
    labels = y.argmax(-1) if y.ndim == 2 and y.shape[1] > 1 else np.round(y).ravel()
    classes, rows = np.unique(labels.astype(int), return_inverse=True)
    return _pack(x, y, np.array([class_weight.get(label, 1) for label in classes], float)[rows])


def plan_fit(
    x: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    class_weight: Any = None,
    batch_size: int | None = None,
    epochs: int = 1,
    initial_epoch: int = 0,
    shuffle: Any = True,
    callbacks: Any = None,
    verbose: Any = "auto",
    validation_split: float = 0.0,
    validation_data: Any = None,
    validation_batch_size: int | None = None,
    validation_freq: Any = 1,
    **others: Any,
) -> FitPlan:
    for name, value in others.items():
        if value is not None or name not in ("steps_per_epoch", "validation_steps"):
            raise NotCompilable(f"the argument {name} is given")
    if shuffle == "batch" or keras.config.max_epochs() or keras.config.max_steps_per_epoch():
        raise NotCompilable("shuffle is 'batch', or Keras's configuration limits the training")
    if not isinstance(validation_freq, int | list):
        raise NotCompilable("validation_freq is neither an integer nor a list")
    train, validation = _pack(x, y, sample_weight), None
    if validation_data is not None:
        if not isinstance(validation_data, tuple | list) or len(validation_data) not in (2, 3):
            raise NotCompilable("validation_data is no tuple of arrays")
        validation = _pack(*validation_data)
    elif validation_split:
        train, validation = _split(train, validation_split)
    if class_weight is not None:
        train = _with_class_weight(train, class_weight)
    batch_size = int(batch_size or 32)
    return FitPlan(
        train=train,
        validation=validation,
        batch_size=batch_size,
        validation_batch_size=int(validation_batch_size or batch_size),
        validation_freq=validation_freq,
        epochs=range(initial_epoch, epochs),
        shuffle=bool(shuffle),
        callbacks=tree.flatten(callbacks or []),
        verbose=verbose,
    )
