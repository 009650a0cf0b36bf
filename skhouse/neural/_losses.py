"""What a loss says about a classifier's outputs."""

from typing import Any

import keras
import numpy as np
from scipy.special import expit, softmax


def loss_name(loss: Any) -> str:
    """The name of a loss in any form, in lower case and without underscores."""
    loss = getattr(loss, "func", loss)
    name = loss if isinstance(loss, str) else getattr(loss, "__name__", type(loss).__name__)
    return name.lower().replace("_", "")


def only_loss(loss: Any) -> Any:
    """The loss of a model's one output, which may stand alone in a list or a dict."""
    return next(iter(keras.tree.flatten(loss)), None)


def takes_logits(loss: Any) -> bool:
    """Whether a loss, or a partial function, has ``from_logits=True``."""
    places = (getattr(loss, name, {}) for name in ("__dict__", "_fn_kwargs", "keywords"))
    return any(settings.get("from_logits") for settings in places)


def _ends_in_probabilities(layer: Any) -> bool:
    if isinstance(layer, keras.Model) and layer.layers:
        return _ends_in_probabilities(layer.layers[-1])
    squashing = keras.activations.sigmoid, keras.activations.softmax
    return isinstance(layer, keras.layers.Softmax) or getattr(layer, "activation", 0) in squashing


def as_probabilities(outputs: np.ndarray, model: keras.Model, loss: Any) -> np.ndarray:
    """The outputs of a model that was trained with `loss`, squashed if they are logits."""
    # Behind a last sigmoid or softmax, Keras's losses find the logits for themselves.
    if not takes_logits(loss) or _ends_in_probabilities(model):
        return outputs
    if outputs.ndim == 1 or outputs.shape[-1] == 1 or "binary" in loss_name(loss):
        return expit(outputs)
    return softmax(outputs, axis=-1)
