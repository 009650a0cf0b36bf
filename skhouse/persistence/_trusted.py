"""The types that a saved file may hold, beyond those that skops trusts.

The names of skhouse's own are part of the file format: a class that moves needs a migration.
"""

import gc
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator

_SPLITTERS = (
    "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut PredefinedSplit RepeatedKFold "
    "RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold StratifiedKFold "
    "StratifiedShuffleSplit TimeSeriesSplit"
)
_BY_MODULE = {
    "skhouse.estimators._ann": "ANNClassifier ANNRegressor",
    "skhouse.estimators._categories": "Category",
    "skhouse.estimators._lstm": "LSTMRegressor",
    "skhouse.estimators._table_encoder": "TableEncoder",
    "skhouse.estimators._window_encoder": "WindowEncoder",
    "skhouse.estimators._window_layout": "Layout",
    "skhouse.neural._builders": "build_ann build_lstm",
    "skhouse.neural._lstm": "FastLSTM",
    "skhouse.neural._members": "Members build_members",
    "skhouse.neural._objective": "MemberLoss WarmCosine",
    "skhouse.neural._snapshot": "Snapshot",
    "skhouse.neural._wrappers": "KerasClassifier KerasRegressor",
    "skhouse.transformers._difference": "DifferenceFeature",
    "skhouse.transformers._lag_windower": "LagWindower",
    "skhouse.transformers._target_scaler": "TargetMinMaxScaler",
    "scikeras.utils.transformers": "ClassifierLabelEncoder RegressorTargetEncoder TargetReshaper",
    "keras.src.callbacks.early_stopping": "EarlyStopping",
    "keras.src.callbacks.reduce_lr_on_plateau": "ReduceLROnPlateau",
    "keras.src.callbacks.terminate_on_nan": "TerminateOnNaN",
    "keras.src.ops.numpy": "greater less",
    "keras.src.optimizers.adam": "Adam",
    "keras.src.optimizers.adamw": "AdamW",
    "keras.src.optimizers.nadam": "Nadam",
    "keras.src.optimizers.rmsprop": "RMSprop",
    "keras.src.optimizers.sgd": "SGD",
    "numpy": "dtype",
    "scipy.stats._continuous_distns": "norm_gen reciprocal_gen uniform_gen",
    "scipy.stats._discrete_distns": "randint_gen",
    "scipy.stats._distn_infrastructure": "rv_continuous_frozen rv_discrete_frozen",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.compose._column_transformer": "make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.metrics._scorer": "_MultimetricScorer _PassthroughScorer _Scorer",
    "sklearn.model_selection._search_successive_halving": (
        "HalvingGridSearchCV HalvingRandomSearchCV"
    ),
    "sklearn.model_selection._split": _SPLITTERS,
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
}
_SCORES = {metrics.get_scorer(name)._score_func for name in metrics.get_scorer_names()}

TRUSTED = [
    *(f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names.split()),
    *sorted(f"{score.__module__}.{score.__name__}" for score in _SCORES),
]


def _trees(model: Any) -> Iterator[tuple[Any, Any]]:
    """Each decision tree in a model, with the nearest estimator that holds it."""
    seen, waiting = set(), [(model, model)]
    while waiting:
        item, owner = waiting.pop()
        kind = type(item)
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        if kind.__module__.startswith("sklearn.") and kind.__name__ in ("Tree", "TreePredictor"):
            yield item, owner
        elif not kind.__module__.startswith(("keras.", "tensorflow.")):
            is_objects = isinstance(item, np.ndarray) and item.dtype == object
            parts = item.ravel() if is_objects else gc.get_referents(item)
            waiting += [
                (part, item if isinstance(item, BaseEstimator) else owner) for part in parts
            ]


def check_trees(model: Any) -> None:
    """Refuse a tree whose nodes point outside it: scikit-learn follows them unchecked.

    That is why skops does not trust trees, which the models that people save often hold.
    """
    for tree, owner in _trees(model):
        if hasattr(tree, "nodes"):
            nodes = tree.nodes
            left, right, feature = nodes["left"], nodes["right"], nodes["feature_idx"]
            is_split = nodes["is_leaf"] == 0
            by_category = nodes["bitset_idx"][is_split & (nodes["is_categorical"] > 0)]
            is_whole = (by_category < len(tree.raw_left_cat_bitsets)).all()
        else:
            is_whole = 0 <= tree.node_count <= tree.capacity
            left, right, feature = (
                (tree.children_left, tree.children_right, tree.feature) if is_whole else [[]] * 3
            )
            is_split = np.not_equal(left, -1)
        splits = np.flatnonzero(is_split)
        if not (
            is_whole
            and len(left)
            and all(((splits < c[splits]) & (c[splits] < len(left))).all() for c in (left, right))
            and ((feature[splits] >= 0) & (feature[splits] < owner.n_features_in_)).all()
        ):
            raise ValueError("a decision tree in it has nodes that point outside the tree")
