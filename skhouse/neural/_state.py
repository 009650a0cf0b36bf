"""All that a Keras model holds beyond its config, as plain arrays, through Keras's saving hooks."""

from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from keras.src.saving import saving_lib


class _ArrayStore(saving_lib.H5IOStore):
    """Stands in for the HDF5 file of a ``.keras`` archive, with a dict for each layer."""

    def __init__(self, groups: dict[str, dict[str, Any]]) -> None:
        self.groups = groups

    def __bool__(self) -> bool:
        return True

    def make(self, path: str, metadata: Any = None) -> dict[str, Any]:
        return self.groups.setdefault(path, {})

    def get(self, path: str) -> dict[str, Any]:
        return self.groups.get(path, {})

    def has_path(self, path: str) -> bool:
        return any(name.startswith(path) for name in self.groups)


def _as_array(value: Any) -> np.ndarray:
    array = np.array(value.numpy() if hasattr(value, "numpy") else value)
    # NumPy's file format has no bfloat16 or float8.
    return array.astype(np.float32) if array.dtype.isbuiltin == 2 else array


def _as_arrays(entries: Iterable[tuple[Any, Any]]) -> dict[str, np.ndarray]:
    return {str(name): _as_array(value) for name, value in entries}


def read_layers(model: Any) -> dict[str, Any]:
    """What a ``.keras`` archive would hold of a model's layers, and the variables that it omits."""
    store = _ArrayStore({})
    with TemporaryDirectory() as folder:
        files = saving_lib.DiskIOStore(folder, mode="r")
        saving_lib._save_state(model, store, files, "", {id(getattr(model, "optimizer", None))})
        assets = {
            path.relative_to(folder).as_posix(): np.fromfile(path, np.uint8)
            for path in Path(folder).rglob("*")
            if path.is_file()
        }
    stored = {id(value) for group in store.groups.values() for value in group.values()}
    return {
        "stores": {path: _as_arrays(group.items()) for path, group in store.groups.items()},
        "assets": assets,
        # Such as the state of a seed generator.
        "variables": _as_arrays(v for v in enumerate(model.variables) if id(v[1]) not in stored),
    }


def write_layers(model: Any, state: dict[str, Any]) -> None:
    """Undo `read_layers` on a model that was made from the same config."""
    if state["stores"]:
        with TemporaryDirectory() as folder:
            files = saving_lib.DiskIOStore(folder, mode="r")
            for name, content in state["assets"].items():
                # The store refuses a path that leads out of its folder.
                content.tofile(Path(files.make(str(Path(name).parent)), Path(name).name))
            skipped = {id(getattr(model, "optimizer", None))}
            store = _ArrayStore(state["stores"])
            saving_lib._load_state(model, store, files, "", visited_saveables=skipped)
    variables = model.variables
    for position, value in state["variables"].items():
        variables[int(position)].assign(value)
    for layer in model._flatten_layers():
        if hasattr(layer, "finalize_state") and layer.weights:
            layer.finalize_state()


def _innermost(optimizer: Any) -> Any:
    return getattr(optimizer, "inner_optimizer", optimizer)


def read_optimizer(optimizer: Any, variables: list[Any]) -> dict[str, Any]:
    """An optimizer's state. The model's `variables` are named by position."""
    inner = _innermost(optimizer)
    state: dict[str, Any] = {}
    if keys := getattr(inner, "_exclude_from_weight_decay", None):
        state["undecayed"] = [i for i, v in enumerate(variables) if inner._var_key(v) in keys]
    if pattern := getattr(inner, "_exclude_from_weight_decay_pattern", None):
        state["undecayed_names"] = [pattern.pattern]
    if optimizer.built and variables:
        # Not the trainable ones, as layers may have been frozen or thawed since it was built.
        positions = {id(variable): i for i, variable in enumerate(variables)}
        state["trained"] = [positions.get(id(v)) for v in optimizer._trainable_variables]
        store: dict[str, Any] = {}
        optimizer.save_own_variables(store)
        return state | {"store": _as_arrays(store.items())}
    return state


def write_optimizer(optimizer: Any, variables: list[Any], state: dict[str, Any]) -> None:
    """Undo `read_optimizer` on an optimizer that was made from the same config."""
    if not optimizer.built:
        undecayed = [variables[i] for i in state.get("undecayed", [])]
        _innermost(optimizer).exclude_from_weight_decay(undecayed, state.get("undecayed_names"))
        if "store" in state:
            trainable = (i for i, variable in enumerate(variables) if variable.trainable)
            optimizer.build([variables[i] for i in state.get("trained", trainable)])
    if "store" in state:
        optimizer.load_own_variables(state["store"])


def untrained_copy(optimizer: Any) -> Any:
    """An optimizer with the same settings, those that its config omits included."""
    if not optimizer.built:
        # Not through its config, as deepcopy would go: a schedule or a subclass may have none.
        fresh = object.__new__(type(optimizer))
        memo = {id(optimizer): fresh}
        if (inner := _innermost(optimizer)) is not optimizer:
            memo[id(inner)] = untrained_copy(inner)
        if (strategy := getattr(optimizer, "_distribution_strategy", None)) is not None:
            memo[id(strategy)] = strategy
        vars(fresh).update(deepcopy(vars(optimizer), memo))
        return fresh
    fresh = type(optimizer).from_config(optimizer.get_config())
    for name, value in vars(_innermost(optimizer)).items():
        if name.startswith("_exclude_from_weight_decay"):
            setattr(_innermost(fresh), name, value)
    return fresh
