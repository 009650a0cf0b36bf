"""The types that a saved file may hold, beyond those that skops trusts."""

from typing import Any

import numpy as np
from sklearn import metrics

from skhouse.persistence._objects import walk
from skhouse.persistence._trusted_keras import KERAS_BY_MODULE

_SPLITTERS = (
    "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut PredefinedSplit RepeatedKFold "
    "RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold StratifiedKFold "
    "StratifiedShuffleSplit TimeSeriesSplit"
)
_BY_MODULE = {
    "skhouse": (
        "ANNClassifier ANNRegressor DifferenceFeature Forecaster KerasClassifier KerasRegressor "
        "LSTMRegressor LagWindower TargetMinMaxScaler build_ann build_lstm"
    ),
    "skhouse.persistence": "PandasObject",
    "datetime": "time timedelta",
    **KERAS_BY_MODULE,
    "numpy": "dtype",
    "scipy.stats._continuous_distns": "norm_gen reciprocal_gen uniform_gen",
    "scipy.stats._discrete_distns": "randint_gen",
    "scipy.stats._distn_infrastructure": "rv_continuous_frozen rv_discrete_frozen",
    "sklearn._loss.loss": "HalfTweedieLoss HalfTweedieLossIdentity",
    "sklearn.calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.compose._column_transformer": "make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
    "sklearn.feature_selection._mutual_info": "mutual_info_classif mutual_info_regression",
    "sklearn.feature_selection._univariate_selection": "chi2 f_classif f_regression r_regression",
    "sklearn.metrics._scorer": "_CurveScorer _MultimetricScorer _PassthroughScorer _Scorer",
    "sklearn.model_selection._search_successive_halving": (
        "HalvingGridSearchCV HalvingRandomSearchCV"
    ),
    "sklearn.model_selection._split": _SPLITTERS,
    "sklearn.multiclass": "_ConstantPredictor",
    "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "sklearn.tree._tree": "Tree",
    "sklearn.utils._bunch": "Bunch",
    "sklearn.utils._metadata_requests": "MetadataRequest MethodMetadataRequest",
}
_SCORES = {metrics.get_scorer(name)._score_func for name in metrics.get_scorer_names()}

TRUSTED = [
    *(f"{module}.{name}" for module, names in _BY_MODULE.items() for name in names.split()),
    *sorted(f"{score.__module__}.{score.__name__}" for score in _SCORES),
]


def _is_tree(item: Any) -> bool:
    kind = type(item)
    return kind.__module__.startswith("sklearn.") and kind.__name__ in ("Tree", "TreePredictor")


def check_trees(model: Any) -> None:
    """Refuse a tree whose nodes point outside it: scikit-learn follows them unchecked.

    That is why skops does not trust trees, which the models that people save often hold.
    """
    for tree, owner in walk(model, _is_tree):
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
