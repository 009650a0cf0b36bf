"""Make skops read a file of format 1 or 2 with today's classes."""

import io
from pkgutil import resolve_name
from typing import IO, Any

from skhouse.persistence._schema import Node, name_of, rewrite, with_name
from skhouse.persistence.migrations import _table_model, _window_model, _windower, _wrappers

_UPGRADES = {
    "ANNClassifier": _table_model.upgrade,
    "ANNRegressor": _table_model.upgrade,
    "KerasClassifier": _wrappers.upgrade,
    "KerasRegressor": _wrappers.upgrade,
    "LagWindower": _windower.upgrade,
    "LSTMRegressor": _window_model.upgrade,
}
RENAMED = {
    "skhouse.estimators._ann.ANNClassifier": "skhouse.ANNClassifier",
    "skhouse.estimators._ann.ANNRegressor": "skhouse.ANNRegressor",
    "skhouse.estimators._lstm.LSTMRegressor": "skhouse.LSTMRegressor",
    "skhouse.transformers._difference.DifferenceFeature": "skhouse.DifferenceFeature",
    "skhouse.transformers._lag_windower.LagWindower": "skhouse.LagWindower",
    "skhouse.transformers._target_scaler.TargetMinMaxScaler": "skhouse.TargetMinMaxScaler",
    **_wrappers.RENAMED,
}
# Each instance becomes a dict of its fields.
_RECORDS = {
    "skhouse.estimators._categories.Category",
    "skhouse.estimators._table_encoder.TableEncoder",
    "skhouse.estimators._window_encoder.WindowEncoder",
    "skhouse.estimators._window_layout.Layout",
    "skhouse.neural._snapshot.Snapshot",
}


class Upgraded:
    """Calling it makes an estimator of today's from the state that an earlier format holds."""

    def __new__(cls, kind: Any, state: dict[str, Any]) -> Any:
        estimator = kind.__new__(kind)
        estimator.__setstate__(_upgrade_of(kind)(state))
        return estimator


def _upgrade_of(kind: Any) -> Any:
    """That of skhouse's own class, also for a user's subclass of it."""
    bases = (base for base in kind.__mro__ if base.__module__.startswith("skhouse."))
    return next((_UPGRADES[base.__name__] for base in bases if base.__name__ in _UPGRADES), None)


def _as_dict(node: Node, fields: dict[str, Node]) -> Node:
    def plain(kind: str, loader: str, **rest: Any) -> Node:
        return {"__module__": "builtins", "__class__": kind, "__loader__": loader, **rest}

    key_types = plain("list", "ListNode", content=[plain("str", "TypeNode")] * len(fields))
    return node | plain("dict", "DictNode", content=fields, key_types=key_types)


def _network_of(wrapper: Node) -> Node | None:
    """What a ready-made model needs of the wrapper that it held, none of which loads Keras."""
    fields = wrapper["content"]["content"]
    if name_of(fields["model"]) != "skhouse.neural._members.build_members":
        return None
    kept = {name: fields[name] for name in fields if name.startswith(("model__", "X_shape_"))}
    kept |= {name: fields[name] for name in ("history_", "trainer_")}
    return _as_dict(wrapper, kept | {"variables": fields["model_"]["content"]["variables"]})


def migrate(file: IO[bytes], trusted: list[str]) -> io.BytesIO:
    """An archive that loads today. `trusted` names the user's own classes."""

    def edit(node: Node) -> Node:
        name = RENAMED.get(name_of(node), name_of(node))
        if node["__loader__"] != "ObjectNode":
            return with_name(node, name) if name_of(node) in RENAMED else node
        if name in _RECORDS:
            return _as_dict(node, node["content"]["content"])
        if name == "skhouse.KerasRegressor" and (network := _network_of(node)):
            return network
        is_estimator = name.removeprefix("skhouse.") in _UPGRADES
        if not (is_estimator or (name in trusted and _upgrade_of(resolve_name(name)))):
            return with_name(node, name)
        kind = with_name({"__loader__": "TypeNode"}, name)
        arguments = {"__loader__": "TupleNode", "content": [kind, node["content"]]}
        call = {
            "__loader__": "ConstructorFromReduceNode",
            "content": with_name(arguments, "builtins.tuple"),
        }
        return with_name(node | call, "skhouse.persistence.migrations.Upgraded")

    return rewrite(file, edit)
