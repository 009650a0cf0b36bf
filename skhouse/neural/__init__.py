"""Keras networks, the compiled trainer and predictor, and the SciKeras wrappers.

Importing this package loads TensorFlow, and registers the layers that ``.keras`` files need.
"""

from skhouse.neural import _environment  # noqa: F401  It must come before TensorFlow.
from skhouse.neural._array_model import Objective, to_keras, train_network
from skhouse.neural._audit import CodeInKerasConfig
from skhouse.neural._builders import build_ann, build_lstm, layer_sizes
from skhouse.neural._lstm import FastLSTM, lstm
from skhouse.neural._wrappers import KerasClassifier, KerasRegressor
from skhouse.neural.compiled import resolve_seed

__all__ = [
    "CodeInKerasConfig",
    "FastLSTM",
    "KerasClassifier",
    "KerasRegressor",
    "Objective",
    "build_ann",
    "build_lstm",
    "layer_sizes",
    "lstm",
    "resolve_seed",
    "to_keras",
    "train_network",
]
