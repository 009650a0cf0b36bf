"""scikit-learn's own checks, on every transformer and estimator."""

import pytest
from sklearn.base import clone
from sklearn.utils import estimator_checks as checks

from skhouse import (
    ANNClassifier,
    ANNRegressor,
    DifferenceFeature,
    LagWindower,
    LSTMRegressor,
    TargetMinMaxScaler,
)

QUICK = {"n_members": 1, "epochs": 4, "learning_rate": 0.05, "random_state": 0}
INSTANCES = [
    ANNClassifier(16, **QUICK),
    ANNRegressor(16, **QUICK),
    LSTMRegressor(2, **QUICK | {"epochs": 1}),
    DifferenceFeature(0, 1),
    LagWindower(2),
    TargetMinMaxScaler(),
]

# Class name, then check name, then why it must fail. A check that starts to pass is an error.
RANDOM_BATCHES = {
    "check_sample_weight_equivalence_on_dense_data": "repeated rows make other batches and splits"
}
EXPECTED_FAILURES = {
    "ANNClassifier": RANDOM_BATCHES,
    "ANNRegressor": RANDOM_BATCHES,
    "LSTMRegressor": RANDOM_BATCHES,
    "LagWindower": {
        "check_methods_sample_order_invariance": "without time labels, row order is the time",
        "check_methods_subset_invariance": "a row's window is made of the rows before it",
    },
    "TargetMinMaxScaler": {
        "check_fit1d": "a target is usually one-dimensional",
    },
}

# The default suite leaves these out.
FRAME_CHECKS = [checks.check_dataframe_column_names_consistency]
TRANSFORMER_CHECKS = [
    checks.check_get_feature_names_out_error,
    checks.check_transformer_get_feature_names_out,
    checks.check_transformer_get_feature_names_out_pandas,
    checks.check_set_output_transform,
    checks.check_set_output_transform_pandas,
    checks.check_global_output_transform_pandas,
    checks.check_set_output_transform_polars,
    checks.check_global_set_output_transform_polars,
]


def expected_failures(estimator):
    return EXPECTED_FAILURES.get(type(estimator).__name__, {})


def extra_checks():
    for estimator in INSTANCES:
        for check in FRAME_CHECKS + (TRANSFORMER_CHECKS if hasattr(estimator, "transform") else []):
            reason = expected_failures(estimator).get(check.__name__)
            marks = [pytest.mark.xfail(reason=reason, strict=True)] if reason else []
            name = f"{type(estimator).__name__}-{check.__name__}"
            yield pytest.param(estimator, check, marks=marks, id=name)


# Several checks take y from a column of X.
@pytest.mark.filterwarnings("ignore:Column . of X is y itself:UserWarning")
@checks.parametrize_with_checks(
    INSTANCES, expected_failed_checks=expected_failures, xfail_strict=True
)
def test_default_checks(estimator, check):
    check(estimator)


# The set_output checks fit on a frame and transform an array, and the reverse, on purpose.
@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names:UserWarning")
@pytest.mark.parametrize(("estimator", "check"), list(extra_checks()))
def test_column_name_and_set_output_checks(estimator, check):
    check(type(estimator).__name__, clone(estimator))


@pytest.mark.parametrize("estimator", INSTANCES, ids=lambda estimator: type(estimator).__name__)
def test_few_failures_are_expected(estimator):
    assert len(expected_failures(estimator)) <= (3 if hasattr(estimator, "transform") else 2)
