"""Say whether restoring a Keras config could run code or open a file."""

import sys
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import keras
from keras.src.layers.preprocessing import feature_space

_SCHEDULE = keras.optimizers.schedules.LearningRateSchedule
CONFIGURED = (keras.Layer, keras.Optimizer, keras.Loss, keras.Metric, _SCHEDULE)
_HARMLESS_TAGS = {
    f"__{tag}__"
    for tag in ("bytes", "ellipsis", "keras_tensor", "numpy", "slice", "tensor", "tuple")
}
_HARMLESS_CLASSES = (
    *CONFIGURED,
    keras.DTypePolicy,
    keras.Initializer,
    keras.Operation,
    keras.Quantizer,
    keras.Regularizer,
    keras.constraints.Constraint,
    keras.quantizers.QuantizationConfig,
    feature_space.Cross,
    feature_space.Feature,
)
_HARMLESS_FUNCTIONS = {
    name for module in (keras.activations, keras.losses, keras.metrics) for name in dir(module)
} - {"deserialize", "get", "serialize"}
# These run code or open a file that their config names.
_UNSAFE_LAYERS = {"FlaxLayer", "JaxLayer", "Lambda", "TFSMLayer", "TorchModuleWrapper"}


class CodeInKerasConfig:
    """Marks a config that can run code, so that `skhouse.load` sees a type it does not trust."""


def _entries(config: Any) -> Iterator[dict[str, Any]]:
    """Each description of an object within a config."""
    if isinstance(config, dict):
        if "class_name" in config and config["class_name"] not in _HARMLESS_TAGS:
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
    if not _is_from_keras(entry) and _name(entry) in custom_objects:
        return True
    if entry["class_name"] == "function":
        return _name(entry) in _HARMLESS_FUNCTIONS
    found, config = _in_loaded_module(entry), entry.get("config")
    return (
        _is_from_keras(entry)
        and isinstance(found, type)
        and issubclass(found, _HARMLESS_CLASSES)
        and _name(entry) == entry["class_name"]
        and found.__name__ not in _UNSAFE_LAYERS
        and not (isinstance(config, dict) and isinstance(config.get("vocabulary"), str))
    )


def find_code(config: Any, custom_objects: dict[str, Any]) -> list[str]:
    """The names in a config that are neither harmless nor among the audited `custom_objects`."""
    return [_name(entry) for entry in _entries(config) if not _is_harmless(entry, custom_objects)]


def find_custom_objects(source: Any, config: Any) -> dict[str, Any]:
    """The classes and functions from outside Keras that the config of `source` names."""
    layers = source._flatten_layers() if isinstance(source, keras.Layer) else [source]
    compiled = keras.tree.flatten(getattr(getattr(source, "_compile_config", None), "config", {}))
    # What a function or a script defines can only be found on the objects that use it.
    parts = [*layers, *compiled]
    parts += [value for part in parts for value in getattr(part, "__dict__", {}).values()]
    kinds = {part if isinstance(part, FunctionType) else type(part) for part in parts}
    used = {kind.__name__: kind for kind in kinds if not kind.__module__.startswith("keras.")}
    found = {
        _name(entry): keras.saving.get_registered_object(_name(entry))
        or used.get(_name(entry))
        or _in_loaded_module(entry)
        for entry in _entries(config)
        if not _is_from_keras(entry)
    }
    return {name: value for name, value in found.items() if value is not None}
