"""The network of a ready-made model in formats 1 and 2, which kept a list of Keras variables."""

from typing import Any

import numpy as np


def member_weights(wrapper: dict[str, Any]) -> dict[str, np.ndarray]:
    """The dense members' weights, which are the variables with three axes."""
    variables = [variable for variable in wrapper["variables"] if variable.ndim == 3]
    names = ["scale", *["frequency", "phase", "height"] * bool(wrapper["model__n_embedded"])]
    for depth in range(len(wrapper["model__hidden_units"]) + 1):
        names += [f"kernel{depth}", f"bias{depth}"]
    return dict(zip(names, variables, strict=True))


def fitted_network(wrapper: dict[str, Any], **network: Any) -> dict[str, Any]:
    """The attributes that training leaves."""
    return {
        "network_": {"width": wrapper["X_shape_"][1], **network},
        "history_": wrapper["history_"],
        "trainer_": wrapper["trainer_"],
    }
