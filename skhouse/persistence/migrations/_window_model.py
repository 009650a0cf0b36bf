"""`LSTMRegressor` of formats 1 and 2."""

from typing import Any

from skhouse.persistence.migrations._members import fitted_network, member_weights


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    if "wrapper_" not in state:
        return state
    wrapper = state.pop("wrapper_")
    n_layers, weights = len(wrapper["model__lstm_units"]), member_weights(wrapper)
    # The LSTM layers come first, each followed by the integers of its seed.
    variables = (variable for variable in wrapper["variables"] if variable.dtype.kind == "f")
    for depth in range(n_layers):
        for name in ("kernel", "recurrent_kernel", "bias"):
            weights[f"lstm{depth}_{name}"] = next(variables)
    options = {
        "window": wrapper["model__window"],
        "n_layers": n_layers,
        "isolate_first": wrapper.get("model__has_scout", False),
    }
    return state | fitted_network(
        wrapper, function="skhouse.models.window:network", options=options, weights=weights
    )
