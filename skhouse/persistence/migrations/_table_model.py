"""`ANNRegressor` and `ANNClassifier` of formats 1 and 2."""

from typing import Any

from skhouse.persistence.migrations._members import fitted_network, member_weights


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    state["categorical_features"] = "from_dtype"
    if "class_weight" not in state:
        state["power"] = 1.5
    if "wrapper_" not in state:
        return state
    if "sharpness_" in state:
        state["temperature_"], state["is_one_hot_"] = 1 / state.pop("sharpness_"), False
    else:
        state["log_link_"] = False
    wrapper, encoder = state.pop("wrapper_"), state["encoder_"]
    categories = encoder.pop("categories")
    levels = (category["levels"] for category in categories)
    state["columns_"] = [
        {"kind": kind} | ({"levels": next(levels)} if kind == "category" else {})
        for kind in encoder["kinds"]
    ]
    encoder["n_indicators"] = [category["n_indicators"] for category in categories]
    encoder["means"] = [category["means"] for category in categories]
    weights = member_weights(wrapper)
    return state | fitted_network(
        wrapper, function="skhouse.models.table:network", options={}, weights=weights
    )
