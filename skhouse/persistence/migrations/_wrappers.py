"""`KerasRegressor` and `KerasClassifier` of formats 1 and 2."""

from typing import Any

RENAMED = {
    "skhouse.neural._builders.build_ann": "skhouse.build_ann",
    "skhouse.neural._builders.build_lstm": "skhouse.build_lstm",
    "skhouse.neural._lstm.FastLSTM": "skhouse.neural.FastLSTM",
    "skhouse.neural._snapshot.CodeInKerasConfig": "skhouse.neural.CodeInKerasConfig",
    "skhouse.neural._wrappers.KerasClassifier": "skhouse.KerasClassifier",
    "skhouse.neural._wrappers.KerasRegressor": "skhouse.KerasRegressor",
}


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    return state
