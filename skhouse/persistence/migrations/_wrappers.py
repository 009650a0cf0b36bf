"""`KerasRegressor` and `KerasClassifier` of formats 1 and 2."""

import json
from typing import Any

RENAMED = {
    "skhouse.neural._builders.build_ann": "skhouse.build_ann",
    "skhouse.neural._builders.build_lstm": "skhouse.build_lstm",
    "skhouse.neural._lstm.FastLSTM": "skhouse.neural.FastLSTM",
    "skhouse.neural._snapshot.CodeInKerasConfig": "skhouse.neural.CodeInKerasConfig",
    "skhouse.neural._wrappers.KerasClassifier": "skhouse.KerasClassifier",
    "skhouse.neural._wrappers.KerasRegressor": "skhouse.KerasRegressor",
}


def _scales_its_loss(variables: list[Any]) -> bool:
    """A `LossScaleOptimizer` starts with four scalars of its own, then the inner one's count."""
    return [v.dtype.kind for v in variables[:5] if not v.ndim] == list("ififi")


def _snapshot(old: dict[str, Any]) -> dict[str, Any]:
    """These formats hold a model's variables and its optimizer's as two flat lists."""
    config, moments = json.loads(old["config"]), old["optimizer_variables"]
    arguments = config.get("compile_config")
    if _scales_its_loss(moments) and "LossScaleOptimizer" not in str(arguments["optimizer"]):
        arguments["optimizer"] = {
            "module": "keras.optimizers",
            "class_name": "LossScaleOptimizer",
            "config": {"inner_optimizer": arguments["optimizer"]},
        }
    return {
        "keras_config": json.dumps(config),
        "custom_objects": old["custom_objects"],
        "marker": old["marker"],
        "stores": {},
        "assets": {},
        "variables": _by_position(old["variables"]),
        "optimizer": {"store": _by_position(moments)} if moments else {},
    }


def _by_position(arrays: list[Any]) -> dict[str, Any]:
    return {str(position): array for position, array in enumerate(arrays)}


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    done: dict[int, Any] = {}  # A prebuilt model is both `model` and `model_`, and must stay one.

    def visit(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(visit, value))
        if type(value) is not dict:
            return value
        if "optimizer_variables" in value:
            return done.setdefault(id(value), _snapshot(value))
        return {name: visit(item) for name, item in value.items()}

    return visit(state)
