"""Keras objects as dicts of JSON and plain arrays, which pickle whole and which skops can audit.

A ``.keras`` archive inside a saved file would escape the audit. Here each class or function from
outside Keras is a reference beside the JSON, so it has to be trusted like any other.
"""

import copy
import inspect
import io
import json
from collections.abc import Callable
from typing import Any

import cloudpickle
import keras
from keras.src.saving.serialization_lib import ObjectSharingScope

from skhouse.neural import _state
from skhouse.neural._audit import CONFIGURED, CodeInKerasConfig, find_code, find_custom_objects
from skhouse.neural.compiled import seeded


class _Local:
    """A class or function that a function defines, which pickle cannot find by name."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return cloudpickle.loads, (cloudpickle.dumps(self.value),)

    def __deepcopy__(self, memo: Any) -> Any:
        return self.value


def _require_config(source: Any) -> None:
    """For a `Model` subclass Keras records the defaults, whatever the arguments were."""
    kind = type(source)
    if isinstance(source, keras.Model) and kind.get_config is keras.Model.get_config:
        arguments = inspect.getfullargspec(kind.__init__)
        if names := sorted({*arguments.args[1:], *arguments.kwonlyargs} - {"name"}):
            raise ValueError(
                f"A copy of the model would lose its arguments {names}. Define get_config in "
                f"{kind.__name__}, and return them from it."
            )


def _take(source: Any) -> dict[str, Any]:
    _require_config(source)
    with ObjectSharingScope():
        # Only a second pass marks every use of a layer that two inner models share.
        keras.saving.serialize_keras_object(source)
        described = keras.saving.serialize_keras_object(source)
    snapshot = _state.read_layers(source) if isinstance(source, keras.Layer) else {}
    optimizer = getattr(source, "optimizer", source)
    if isinstance(optimizer, keras.Optimizer):
        variables = source.variables if isinstance(source, keras.Layer) else []
        snapshot["optimizer"] = _state.read_optimizer(optimizer, variables)
        if "optimizer" in described.get("compile_config", {}):
            # Under mixed precision, the one at work wraps the one that compile was given.
            described["compile_config"]["optimizer"] = keras.optimizers.serialize(optimizer)
    text = json.dumps(described)
    config = json.loads(text)
    custom_objects = find_custom_objects(source, config)
    return snapshot | {
        "keras_config": text,
        "custom_objects": {
            name: _Local(value) if "<locals>" in getattr(value, "__qualname__", "") else value
            for name, value in custom_objects.items()
        },
        "marker": CodeInKerasConfig if find_code(config, custom_objects) else None,
    }


def _restore(snapshot: dict[str, Any]) -> Any:
    config = json.loads(snapshot["keras_config"])
    custom_objects = {
        name: value.value if isinstance(value, _Local) else value
        for name, value in snapshot["custom_objects"].items()
    }
    is_vouched_for = snapshot["marker"] is CodeInKerasConfig
    if not is_vouched_for and (names := find_code(config, custom_objects)):
        raise ValueError(f"The saved network holds the untrusted object {names[0]!r}.")

    def deserialize(part: Any) -> Any:
        return keras.saving.deserialize_keras_object(part, custom_objects, not is_vouched_for)

    # Building draws initial weights, which must not move the user's stream.
    with seeded(0), ObjectSharingScope(), keras.saving.custom_object_scope(custom_objects):
        arguments = config.pop("compile_config", None)
        restored = deserialize(config)
        if arguments and type(restored).compile is keras.Model.compile:
            # Keras's own way would build the optimizer, and wrap it as the global policy says.
            restored.compile(**deserialize(arguments), auto_scale_loss=False)
        elif arguments:
            restored.compile_from_config(arguments)
    is_layer = isinstance(restored, keras.Layer)
    if is_layer:
        _state.write_layers(restored, snapshot)
    optimizer = getattr(restored, "optimizer", restored)
    if isinstance(optimizer, keras.Optimizer):
        variables = restored.variables if is_layer else []
        _state.write_optimizer(optimizer, variables, snapshot.get("optimizer", {}))
    return restored


def _detach(callback: Any) -> Any:
    """A callback without its model and its log file. Each fit sets them again."""
    detached = copy.copy(callback)
    for name, value in vars(callback).items():
        if name == "_model" or isinstance(value, io.IOBase):
            setattr(detached, name, None)
    return detached


def _convert(value: Any, is_wanted: Callable[[Any], bool], convert: Any, done: Any) -> Any:
    """Copy nested containers with `convert` applied, once each, to the wanted parts."""
    if is_wanted(value):
        if id(value) not in done:
            done[id(value)] = convert(value)
        return done[id(value)]
    if type(value) is dict:
        return {key: _convert(item, is_wanted, convert, done) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_convert(item, is_wanted, convert, done) for item in value)
    return value


def freeze(state: dict[str, Any]) -> dict[str, Any]:
    """An estimator's state with a dict in place of each Keras model, optimizer, loss or metric."""
    state = _convert(state, lambda part: isinstance(part, keras.callbacks.Callback), _detach, {})
    return _convert(state, lambda part: isinstance(part, CONFIGURED), _take, {})


def thaw(state: dict[str, Any]) -> dict[str, Any]:
    """Undo `freeze`."""
    return _convert(state, lambda part: type(part) is dict and "keras_config" in part, _restore, {})
