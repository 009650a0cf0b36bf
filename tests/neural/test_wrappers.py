import os
import pickle
import random

import keras
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scikeras.wrappers
import tensorflow as tf
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skhouse import KerasClassifier, KerasRegressor, build_ann
from tests.neural import models
from tests.neural.models import LABELS, X, Y

FRAME = pd.DataFrame(X, columns=list("abcdeé"))


def regressor(**options):
    defaults = {"model__hidden_units": 4, "loss": "mse", "verbose": 0, "random_state": 0}
    return KerasRegressor(build_ann, **defaults | options)


def classifier(**options):
    defaults = {"model__hidden_units": 4, "loss": "sparse_categorical_crossentropy", "verbose": 0}
    return KerasClassifier(build_ann, **defaults | options)


def test_they_are_scikeras_estimators_with_tags():
    assert isinstance(regressor(), scikeras.wrappers.KerasRegressor)
    assert isinstance(classifier(), scikeras.wrappers.KerasClassifier)
    assert is_regressor(regressor())
    assert is_classifier(classifier())
    binary = classifier(loss="binary_crossentropy")
    assert np.isfinite(cross_val_score(binary, X, Y > 0, cv=2, scoring="roc_auc")).all()


def test_a_search_routes_its_parameters_and_prints_nothing(capfd):
    grid = {
        "kerasregressor__model__hidden_units": [3, 5],
        "kerasregressor__optimizer__learning_rate": [1e-6, 0.1],
    }
    model = make_pipeline(StandardScaler(), regressor(epochs=7))
    best = GridSearchCV(model, grid, cv=3, error_score="raise").fit(X, Y).best_estimator_[-1]
    assert float(best.model_.optimizer.learning_rate) == pytest.approx(0.1)
    assert best.model_.layers[0].units == best.model__hidden_units
    assert len(best.history_["loss"]) == clone(best).epochs == 7
    for row in range(200):
        best.predict(X[row % 70, None])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("key", ["epoch", "model__hiden_units", "optimizer__rate", "fit__epoch"])
def test_a_misspelt_parameter_raises(key):
    with pytest.raises((TypeError, ValueError), match=key.rpartition("__")[2]):
        regressor().set_params(**{key: 3}).fit(X, Y)


@pytest.mark.parametrize("frame", [FRAME, pl.from_pandas(FRAME)])
def test_reordered_columns_are_refused(frame):
    fitted = regressor().fit(frame, Y)
    assert list(fitted.feature_names_in_) == list(frame.columns)
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(frame[list(frame.columns)[::-1]])
    with pytest.raises(ValueError, match="feature names"):
        regressor().fit(frame, Y, validation_data=(frame[list(frame.columns)[::-1]], Y))


def test_dtypes_may_change_after_fit():
    fitted = regressor().fit(X.round().astype(int), Y.astype(int))
    assert_array_equal(fitted.predict(X.astype(float)), fitted.predict(X))
    assert np.isfinite(fitted.score(X, Y.astype(float)))
    assert_array_equal(
        regressor().fit(FRAME.astype("Float64"), Y).predict(FRAME), regressor().fit(X, Y).predict(X)
    )


def test_probabilities_of_one_row_keep_their_shape():
    assert classifier().fit(X, LABELS).predict_proba(X[:1]).shape == (1, 3)
    binary = classifier(loss="binary_crossentropy").fit(X, np.where(Y > 0, "up", "down"))
    assert binary.predict_proba(X[:1]).shape == (1, 2)
    assert binary.predict(X[:1])[0] in ("up", "down")


def test_each_kind_of_seed_counts(always_xla):
    def predictions(seed):
        wrapper = KerasRegressor(models.with_dropout, random_state=seed, epochs=2, verbose=0)
        return wrapper.fit(X, Y).predict(X)

    assert_array_equal(predictions(np.int64(3)), predictions(3))
    assert_array_equal(*(predictions(np.random.RandomState(1)) for _ in range(2)))
    assert not np.allclose(*(predictions(np.random.RandomState(seed)) for seed in (1, 2)))


@pytest.mark.parametrize("options", [{}, {"run_eagerly": True}])
def test_global_random_state_is_left_as_it_was(options):
    def draws(between):
        keras.utils.set_random_seed(5)
        first = float(tf.random.uniform(())), float(keras.random.uniform(()))
        between()
        second = float(tf.random.uniform(())), float(keras.random.uniform(()))
        return first, second, random.random(), np.random.rand()  # noqa: NPY002

    assert draws(lambda: regressor(**options).fit(X, Y).predict(X)) == draws(lambda: None)
    assert "TF_DETERMINISTIC_OPS" not in os.environ


def test_class_weight_leaves_the_callers_weights_alone():
    weights = np.ones(len(X))
    classifier(class_weight="balanced").fit(X, LABELS, sample_weight=weights)
    assert (weights == 1).all()


def test_an_optimizer_instance_serves_many_fits():
    wrapper = regressor(optimizer=keras.optimizers.Adam(0.01))
    assert_array_equal(wrapper.fit(X, Y).predict(X), wrapper.fit(X, Y).predict(X))


def test_partial_fit_goes_on_where_a_pickled_model_stopped():
    whole = regressor(optimizer="adam", model__dropout=0.3, epochs=3).fit(X, Y)
    parts = clone(whole).set_params(epochs=2).fit(X, Y)
    parts = pickle.loads(pickle.dumps(parts)).partial_fit(X, Y)
    assert_array_equal(parts.predict(X), whole.predict(X))
    assert parts.history_["loss"] == whole.history_["loss"]


def test_partial_fit_takes_classes_that_come_later():
    wrapper = classifier().partial_fit(X[LABELS < 2], LABELS[LABELS < 2], classes=[2, 0, 1])
    assert wrapper.partial_fit(X, LABELS).predict_proba(X).shape == (len(X), 3)
    assert_array_equal(wrapper.classes_, [0, 1, 2])


def test_a_subclass_may_encode_its_features():
    class TwoInputs(KerasRegressor):
        @property
        def feature_encoder(self):
            return FunctionTransformer(lambda x: {"left": x[:, :2], "right": x[:, 2:]})

    def build():
        both = models.two_in_two_out()
        return keras.Model(both.input, both.outputs[0])

    fitted = TwoInputs(build, loss="mse", verbose=0).fit(FRAME, Y)
    assert fitted.trainer_ == "compiled"
    expected = fitted.model_({"left": X[:, :2], "right": X[:, 2:]})[:, 0]
    assert_allclose(fitted.predict(FRAME), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (X[:0], Y[:0], {}, "0 sample"),
        (X, Y[1:], {}, "inconsistent numbers of samples"),
        (FRAME.assign(c=np.inf), Y, {}, "Column 'c' of X contains infinity"),
        (FRAME.assign(d=1e39), Y, {}, "Column 'd' of X .* too large for float32"),
        (FRAME.assign(b=np.nan), Y, {}, "Column 'b' of X contains NaN"),
        (X, Y * np.nan, {}, "y contains NaN"),
        (FRAME.set_axis(list("aabcde"), axis=1), Y, {}, r"repeats \['a'\]"),
        (X, Y, {"sample_weight": -np.ones(len(X))}, "must not be negative"),
        (X, Y, {"batch_size": 0}, "batch_size must be"),
        (X, Y, {"epochs": 1.5}, "epochs must be"),
        (X, Y, {"validation_split": 1.0}, "validation_split must"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_no_model(x, y, options, message):
    wrapper = regressor()
    with pytest.raises(ValueError, match=message):
        wrapper.fit(x, y, **options)
    with pytest.raises(NotFittedError):
        wrapper.predict(X)


def test_a_bad_chunk_does_not_lose_what_partial_fit_has_learned():
    wrapper = regressor().partial_fit(X, Y)
    before = wrapper.predict(X)
    with pytest.raises(ValueError, match="NaN"):
        wrapper.partial_fit(X * np.nan, Y)
    assert_array_equal(wrapper.predict(X), before)


def test_an_interrupted_fit_leaves_no_model():
    def interrupt(epoch, logs):
        raise KeyboardInterrupt

    wrapper = regressor(callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=interrupt)])
    with pytest.raises(KeyboardInterrupt):
        wrapper.fit(X, Y)
    with pytest.raises(NotFittedError):
        wrapper.predict(X)


def test_divergence_raises_unless_a_callback_watches_for_it():
    wrapper = regressor(optimizer="sgd", optimizer__learning_rate=1e9, epochs=5)
    with pytest.raises(ValueError, match="diverged"):
        wrapper.fit(X, Y)
    wrapper.set_params(callbacks=[keras.callbacks.TerminateOnNaN()]).fit(X, Y)
    assert len(wrapper.history_["loss"]) < 5
    with pytest.raises(ValueError, match="predicts NaN"):
        wrapper.predict(X)


def test_verbose_prints_each_epoch_and_stays_compiled(capsys):
    assert regressor(verbose=1, epochs=2).fit(X, Y, validation_split=0.2).trainer_ == "compiled"
    printed = capsys.readouterr().out
    assert "Epoch 2/2" in printed
    assert "val_loss" in printed


def test_a_seed_holds_while_something_else_draws_from_the_global_generator():
    def build(n_draws):
        for _ in range(n_draws):
            random.random()
        return keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])

    first, second = (
        KerasRegressor(build, model__n_draws=n, loss="mse", random_state=0, verbose=0)
        .fit(np.eye(2), [0.0, 1.0])
        .predict(np.eye(2))
        for n in (0, 3)
    )
    assert (first == second).all()
