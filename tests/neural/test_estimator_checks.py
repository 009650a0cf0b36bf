"""scikit-learn's own checks, on both wrappers."""

from functools import partial

import keras
import pytest
from sklearn.base import clone
from sklearn.utils import estimator_checks as checks

from skhouse import KerasClassifier, KerasRegressor


class Direct(keras.Model):
    """Takes CSR rows in one batch, since Keras's input pipeline is slow to set up."""

    def fit(self, x, y, sample_weight=None, **_):
        history = keras.callbacks.History()
        logs = self.train_step((as_tensor(x), keras.ops.convert_to_tensor(y), sample_weight))
        history.history = {name: [float(value)] for name, value in logs.items()}
        return history

    def predict(self, x, **_):
        return self(as_tensor(x)).numpy()


def as_tensor(x):
    assert x.format == "csr"
    return keras.ops.convert_to_tensor(x.toarray())


def build(meta, kind=keras.Model):
    """One layer for each kind of target, in float64, as the checks' tolerances are for that."""
    width, activation, loss = meta["n_outputs_"], None, "mse"
    if "classes_" in meta:
        width, activation, loss = meta["n_classes_"], "sigmoid", "binary_crossentropy"
        if meta["target_type_"] != "multilabel-indicator" and width > 1:
            activation, loss = "softmax", "sparse_categorical_crossentropy"
    inputs = keras.Input((meta["n_features_in_"],))
    model = kind(inputs, keras.layers.Dense(width, activation, dtype="float64")(inputs))
    model.compile(keras.optimizers.SGD(1e-4), loss)
    return model


class Builder(partial):
    """A function's repr holds its address, so parallel workers would name the tests differently."""

    def __repr__(self):
        return "build"


INSTANCES = [
    wrapper(Builder(build), batch_size=16, random_state=0, verbose=0)
    for wrapper in (KerasClassifier, KerasRegressor)
]
# Check name, then why it must fail. A check that starts to pass is an error.
OTHER_BATCHES = "repeated rows make other batches"
EXPECTED_FAILURES = {
    "check_estimator_tags_renamed": "SciKeras's base class defines _more_tags",
    "check_mixin_order": "SciKeras lists its base class before the mixin",
    "check_sample_weight_equivalence_on_dense_data": OTHER_BATCHES,
    "check_sample_weight_equivalence_on_sparse_data": OTHER_BATCHES,
}


@checks.parametrize_with_checks(
    INSTANCES, expected_failed_checks=lambda _: EXPECTED_FAILURES, xfail_strict=True
)
def test_default_checks(estimator, check):
    if "estimator_sparse" in check.func.__name__:  # These fit once for each of ten formats.
        estimator = clone(estimator).set_params(model__kind=Direct)
    check(estimator)


@pytest.mark.parametrize("estimator", INSTANCES, ids=lambda estimator: type(estimator).__name__)
def test_column_names(estimator):
    checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)
