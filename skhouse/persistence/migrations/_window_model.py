"""`LSTMRegressor` of formats 1 and 2. Until it is refitted, it keeps its own way to predict."""

from typing import Any

from skhouse.persistence.migrations._members import fitted_network, member_weights

# What format 1 lacks.
_ENCODER_DEFAULTS = {"n_latest": 0, "spans": (), "unrest_power": 1.0}


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    if "wrapper_" not in state:
        return state
    wrapper = state.pop("wrapper_")
    state |= {name: _ENCODER_DEFAULTS | state[name] for name in ("encoder_", "linear_")}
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
        wrapper, function="skhouse.persistence.migrations:network", options=options, weights=weights
    )
