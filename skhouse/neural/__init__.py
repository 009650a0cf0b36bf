"""Keras networks, the compiled trainer and predictor, and the SciKeras wrappers.

Importing this package loads TensorFlow, and registers the layers that ``.keras`` files need.
"""

from skhouse.neural import _environment  # noqa: F401  It must come before TensorFlow.
from skhouse.neural._builders import build_ann, build_lstm, layer_sizes, require_room_to_train
from skhouse.neural._lstm import lstm
from skhouse.neural._wrappers import KerasClassifier, KerasRegressor
from skhouse.neural.compiled import resolve_seed

__all__ = [
    "KerasClassifier",
    "KerasRegressor",
    "build_ann",
    "build_lstm",
    "layer_sizes",
    "lstm",
    "require_room_to_train",
    "resolve_seed",
]
