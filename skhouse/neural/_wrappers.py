"""SciKeras's two estimators, mended and compiled."""

import math
from typing import Any, Self

import keras
import numpy as np
from scikeras import wrappers
from scikeras.utils.transformers import ClassifierLabelEncoder, RegressorTargetEncoder
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.class_weight import compute_sample_weight

from skhouse._data import check_weights
from skhouse.neural._losses import as_probabilities, only_loss
from skhouse.neural._scikeras import CompiledWrapper


def _common_tags(tags: Tags, estimator_type: str) -> Tags:
    tags.estimator_type = estimator_type
    tags.target_tags.required = tags.target_tags.multi_output = True
    tags.input_tags.sparse = tags.input_tags.three_d_array = True
    return tags


class KerasRegressor(wrappers.KerasRegressor, CompiledWrapper):
    """Any Keras model as a scikit-learn regressor, trained in a compiled loop.

    A subclass of ``scikeras.wrappers.KerasRegressor`` with the same arguments and routing
    (``model__units``, ``optimizer__learning_rate``). From the same weights and batch order it makes
    the updates that ``keras.Model.fit`` makes, to rounding. What it cannot run faithfully, such as
    a per-batch callback, it leaves to Keras.

    Attributes
    ----------
    model_ : keras.Model
        The trained network.
    history_ : dict of str to list
        The loss and the metrics of each epoch.
    trainer_ : {"compiled", "keras"}
        What ran the last fit.
    trainer_reason_ : str
        Why.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names seen at fit, if X had any. Other names, or another order, are refused.

    Examples
    --------
    >>> from sklearn.datasets import make_regression
    >>> from skhouse import KerasRegressor, build_ann
    >>> X, y = make_regression(n_features=3, random_state=0)
    >>> model = KerasRegressor(build_ann, model__hidden_units=8, loss="mse", verbose=0).fit(X, y)
    >>> model.predict(X).shape, model.trainer_
    ((100,), 'compiled')
    """

    def __sklearn_tags__(self) -> Tags:
        tags = _common_tags(super().__sklearn_tags__(), "regressor")
        tags.regressor_tags = RegressorTags(poor_score=True)  # The score is the user's network's.
        return tags

    def predict(self, X: Any, **kwargs: Any) -> Any:
        """The outputs, shaped like y. If they do not match y, each keeps its own shape."""
        outputs = self._predict_raw(X, **kwargs)
        if type(self.target_encoder_) is RegressorTargetEncoder and (
            not isinstance(outputs, np.ndarray) or math.prod(outputs.shape[1:]) != self.n_outputs_
        ):
            return outputs
        return self.target_encoder_.inverse_transform(outputs)

    def predict_outputs(self, X: Any, **kwargs: Any) -> Any:
        """The network's outputs as Keras gives them, before they are shaped like y."""
        return self._predict_raw(X, **kwargs)


class KerasClassifier(wrappers.KerasClassifier, CompiledWrapper):
    """Any Keras model as a scikit-learn classifier, trained in a compiled loop.

    A subclass of ``scikeras.wrappers.KerasClassifier`` with the same arguments and routing. It
    trains as `KerasRegressor` does, and has the same attributes.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skhouse import KerasClassifier, build_ann
    >>> X, y = load_iris(return_X_y=True)
    >>> model = KerasClassifier(build_ann, loss="sparse_categorical_crossentropy", verbose=0)
    >>> model.fit(X, y).predict_proba(X[:1]).shape
    (1, 3)
    """

    def __sklearn_tags__(self) -> Tags:
        tags = _common_tags(super().__sklearn_tags__(), "classifier")
        tags.classifier_tags = ClassifierTags(poor_score=True, multi_label=True)
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **kwargs: Any) -> Self:
        """Train on X and y. Keyword arguments are those of ``keras.Model.fit``."""
        if not (self.warm_start and self.initialized_):
            self.classes_ = None
        return CompiledWrapper.fit(self, X, y, self._weigh_classes(y, sample_weight), **kwargs)

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None, **kwargs: Any
    ) -> Self:
        """Train for one more epoch. The first call takes all the labels as `classes`."""
        if not self.initialized_:
            self.classes_ = None if classes is None else np.unique(classes)
        weights = self._weigh_classes(y, sample_weight)
        return CompiledWrapper.partial_fit(self, X, y, weights, **kwargs)

    def _weigh_classes(self, y: Any, sample_weight: Any) -> Any:
        if self.class_weight is None:
            return sample_weight
        weights = compute_sample_weight(self.class_weight, y)
        return weights if sample_weight is None else weights * check_weights(sample_weight, len(y))

    def predict_proba(self, X: Any, **kwargs: Any) -> Any:
        """Class probabilities, of shape (n_samples, n_classes) for one row too."""
        outputs = self._predict_raw(X, **kwargs)
        found = self.target_encoder_.inverse_transform(outputs, return_proba=True)
        if not isinstance(found, np.ndarray) or found.ndim > 1:
            return found
        n_rows = len(keras.tree.flatten(outputs)[0])
        is_one_score = found.size == n_rows and getattr(self, "n_classes_", None) != 1
        return found.reshape(n_rows) if is_one_score else found.reshape(n_rows, -1)

    def _predict_raw(self, X: Any, **kwargs: Any) -> Any:
        outputs = super()._predict_raw(X, **kwargs)
        if type(self.target_encoder_) is not ClassifierLabelEncoder:
            return outputs  # A subclass's own encoder reads them its own way.
        is_array = isinstance(outputs, np.ndarray)
        if not is_array or (self.y_ndim_ == 1 and math.prod(outputs.shape[1:-1]) > 1):
            raise ValueError(
                "A classifier needs one output of shape (n_samples, n_classes), but the model "
                f"gives {keras.tree.map_structure(np.shape, outputs)}. To read other outputs, "
                "override target_encoder in a subclass."
            )
        loss = only_loss(getattr(self.model_, "loss", None) or self.loss)
        return as_probabilities(outputs, self.model_, loss)
