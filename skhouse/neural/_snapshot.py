"""Keras objects as JSON and plain arrays, which pickle whole and which skops can audit.

A ``.keras`` archive inside a saved file would escape the audit. Here each class or function from
outside Keras is a reference beside the JSON, so it has to be trusted like any other.
"""

import copy
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

_SCHEDULE = keras.optimizers.schedules.LearningRateSchedule
_CONFIGURED = (keras.Layer, keras.Optimizer, keras.Loss, keras.Metric, _SCHEDULE)
_HARMLESS_TAGS = {
    "__bytes__",
    "__ellipsis__",
    "__keras_tensor__",
    "__numpy__",
    "__slice__",
    "__tensor__",
    "__tuple__",
}
_HARMLESS_CLASSES = (
    *_CONFIGURED,
    keras.DTypePolicy,
    keras.Initializer,
    keras.Operation,
    keras.Regularizer,
    keras.constraints.Constraint,
)
_HARMLESS_FUNCTIONS = (keras.activations, keras.losses, keras.metrics)
# These run code or open a file that their config names.
_UNSAFE_LAYERS = {"FlaxLayer", "JaxLayer", "Lambda", "TFSMLayer", "TorchModuleWrapper"}


class CodeInKerasConfig:
    """Marks a config that can run code, so that `skhouse.load` sees a type it does not trust."""


@dataclass
class Snapshot:
    """A Keras model, optimizer, loss, metric or schedule. Its fields are in the file format."""

    config: str
    custom_objects: dict[str, Any]
    variables: list[np.ndarray]
    optimizer_variables: list[np.ndarray]
    marker: type | None


def _entries(config: Any) -> Iterator[dict[str, Any]]:
    """Each description of an object within a config."""
    if isinstance(config, dict):
        if "class_name" in config:
            yield config
        config = list(config.values())
    if isinstance(config, list):
        for item in config:
            yield from _entries(item)


def _name(entry: dict[str, Any]) -> str:
    if entry["class_name"] == "function":
        return str(entry["config"])
    return str(entry.get("registered_name") or entry["class_name"])


def _in_loaded_module(entry: dict[str, Any]) -> Any:
    name = entry["config"] if entry["class_name"] == "function" else entry["class_name"]
    return getattr(sys.modules.get(str(entry.get("module"))), str(name), None)


def _is_from_keras(entry: dict[str, Any]) -> bool:
    return str(entry.get("module")).partition(".")[0] == "keras"


def _is_harmless(entry: dict[str, Any], custom_objects: dict[str, Any]) -> bool:
    if entry["class_name"] in _HARMLESS_TAGS:
        return True
    if not _is_from_keras(entry) and _name(entry) in custom_objects:
        return True
    if entry["class_name"] == "function":
        return any(hasattr(module, _name(entry)) for module in _HARMLESS_FUNCTIONS)
    found, config = _in_loaded_module(entry), entry.get("config")
    return (
        _is_from_keras(entry)
        and isinstance(found, type)
        and issubclass(found, _HARMLESS_CLASSES)
        and _name(entry) == entry["class_name"]
        and found.__name__ not in _UNSAFE_LAYERS
        and not (isinstance(config, dict) and isinstance(config.get("vocabulary"), str))
    )


def _custom_objects(source: Any, config: Any) -> dict[str, Any]:
    parts = source._flatten_layers() if isinstance(source, keras.Layer) else [source]
    # A class that was defined inside a function can only be found on its instances.
    classes = {type(part).__name__: type(part) for part in parts}
    found = {
        _name(entry): keras.saving.get_registered_object(_name(entry))
        or classes.get(entry["class_name"])
        or _in_loaded_module(entry)
        or _in_own_loss(source, _name(entry))
        for entry in _entries(config)
        if not _is_from_keras(entry) and entry["class_name"] not in _HARMLESS_TAGS
    }
    return {name: value for name, value in found.items() if value is not None}


def _in_own_loss(source: Any, name: str) -> Any:
    """Keras records no module for a loss or metric that is a plain function."""
    given = getattr(getattr(source, "_compile_config", None), "config", {})
    named = {getattr(item, "__name__", None): item for item in keras.tree.flatten(given)}
    return named.get(name)


def _optimizer_variables(source: Any) -> list[Any]:
    optimizer: Any = getattr(source, "optimizer", None)
    return optimizer.variables if getattr(optimizer, "built", False) else []


def _take(source: Any) -> Snapshot:
    text = json.dumps(keras.saving.serialize_keras_object(source))
    config = json.loads(text)
    custom_objects = _custom_objects(source, config)
    is_harmless = all(_is_harmless(entry, custom_objects) for entry in _entries(config))
    variables = source.variables if isinstance(source, keras.Layer) else []
    return Snapshot(
        config=text,
        custom_objects=custom_objects,
        variables=[np.array(variable.numpy()) for variable in variables],
        optimizer_variables=[np.array(v.numpy()) for v in _optimizer_variables(source)],
        marker=None if is_harmless else CodeInKerasConfig,
    )


def _restore(snapshot: Snapshot) -> Any:
    config = json.loads(snapshot.config)
    is_vouched_for = snapshot.marker is CodeInKerasConfig
    for entry in _entries(config):
        if not (is_vouched_for or _is_harmless(entry, snapshot.custom_objects)):
            raise ValueError(f"The saved network holds the untrusted object {_name(entry)!r}.")
    restored = keras.saving.deserialize_keras_object(
        config, custom_objects=snapshot.custom_objects, safe_mode=not is_vouched_for
    )
    if snapshot.optimizer_variables and not restored.optimizer.built:
        restored.optimizer.build(restored.trainable_variables)
    for variables, values in (
        (getattr(restored, "variables", []), snapshot.variables),
        (_optimizer_variables(restored), snapshot.optimizer_variables),
    ):
        for variable, value in zip(variables if values else [], values, strict=True):
            variable.assign(value)
    return restored


def _convert(value: Any, kinds: Any, convert: Any, done: dict[int, Any]) -> Any:
    """Copy nested containers with `convert` applied, once each, to the instances of `kinds`."""
    if isinstance(value, kinds):
        if id(value) not in done:
            done[id(value)] = convert(value)
        return done[id(value)]
    if type(value) is dict:
        return {key: _convert(item, kinds, convert, done) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_convert(item, kinds, convert, done) for item in value)
    return value


def _freeze(value: Any) -> Any:
    if not isinstance(value, keras.callbacks.Callback):
        return _take(value)
    detached = copy.copy(value)
    detached._model = None  # Each fit sets it again.
    return detached


def freeze(state: dict[str, Any]) -> dict[str, Any]:
    """An estimator's state with a `Snapshot` in place of each Keras object."""
    return _convert(state, (*_CONFIGURED, keras.callbacks.Callback), _freeze, {})


def thaw(state: dict[str, Any]) -> dict[str, Any]:
    """Undo `freeze`."""
    return _convert(state, Snapshot, _restore, {})
