import random
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import NotFittedError

from skhouse import ANNClassifier, ANNRegressor, LSTMRegressor, TargetMinMaxScaler
from skhouse.neural._callbacks import RaiseOnDivergence

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(120, 3)), columns=["a", "b", "ç"])
Y = np.round(X["a"] - X["ç"] ** 2).clip(-2, 1).to_numpy()
REGRESSORS = [ANNRegressor, LSTMRegressor]
ALL = [*REGRESSORS, ANNClassifier]


def quick(kind, **options):
    return kind(4, **{"n_members": 2, "epochs": 2, "random_state": 0} | options)


def outputs(model):
    return getattr(model, "predict_proba", model.predict)(X)


@pytest.mark.parametrize("kind", ALL)
def test_a_row_of_weight_zero_has_no_effect(kind):
    weights = RNG.uniform(1, 2, 120)
    at = [0, 50, 120]
    wild = pd.DataFrame(np.insert(X.to_numpy(), at, 1e6, axis=0), columns=X.columns)
    padded = quick(kind).fit(wild, np.insert(Y, at, 99), sample_weight=np.insert(weights, at, 0))
    assert_array_equal(outputs(padded), outputs(quick(kind).fit(X, Y, sample_weight=weights)))
    assert not np.allclose(outputs(padded), outputs(quick(kind).fit(X, Y)))


@pytest.mark.parametrize("kind", ALL)
def test_is_silent_and_leaves_global_random_state_and_its_input_alone(kind, capfd):
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), X.to_numpy().tolist()  # noqa: NPY002

    before = states()
    model = quick(kind).fit(X, Y)
    outputs(model)
    assert states() == before
    assert capfd.readouterr() == ("", "")
    assert {name: len(values) for name, values in model.history_.items()} == {
        "loss": 2,
        "val_loss": 2,
    }
    assert list(quick(kind, validation_fraction=0).fit(X, Y).history_) == ["loss"]


def test_a_log_file_gets_one_short_bar_and_a_terminal_a_live_one(capsys, monkeypatch):
    quick(ANNRegressor, verbose=1, epochs=30).fit(X, Y)
    logged = capsys.readouterr().err
    assert logged.count("\n") == 1
    assert logged.count("ANNRegressor") == 2
    assert "30/30" in logged
    assert "val_loss" in logged
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    quick(ANNRegressor, verbose=1).fit(X, Y)
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("kind", REGRESSORS)
def test_y_val_on_another_scale_is_refused(kind):
    model = TransformedTargetRegressor(quick(kind), transformer=TargetMinMaxScaler())
    for y in (500_000 + 1000 * Y, 1e-4 * Y):
        with pytest.raises(ValueError, match="TransformedTargetRegressor does not scale"):
            model.fit(X, y, X_val=X, y_val=y)
    assert "val_loss" in quick(kind).fit(X, Y, X_val=X[:30], y_val=Y[:30]).history_


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (X[:0], Y[:0], {}, "0 sample|at least one row"),
        (X[:1], Y[:1], {}, "1 sample"),
        (X, Y[1:], {}, "inconsistent numbers of samples"),
        (X.assign(b=np.inf), Y, {}, "Column 'b' of X contains infinity"),
        (X.assign(ç=1e39), Y, {}, "Column 'ç' of X .* too large for float32"),
        (X, np.where(Y > 0, np.nan, Y), {}, "y contains NaN"),
        (X.set_axis(["a", "a", "b"], axis=1), Y, {}, r"repeats \['a'\]"),
        (X, Y, {"sample_weight": Y}, "must not be negative"),
        (X, Y, {"X_val": X}, "X_val and y_val must be given together"),
        (X, Y, {"X_val": X[["b", "a", "ç"]], "y_val": Y}, "feature names"),
        (X, Y, {"X_val": X, "y_val": Y[1:]}, "inconsistent numbers of samples"),
    ],
)
def test_bad_input_names_its_cause(kind, x, y, options, message):
    with pytest.raises(ValueError, match=message):
        quick(kind).fit(x, y, **options)


@pytest.mark.parametrize("kind", REGRESSORS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 0}, "epochs"),
        ({"batch_size": "big"}, "batch_size"),
        ({"learning_rate": -1}, "learning_rate"),
        ({"learning_rate": 1e9}, "diverged"),
        ({"n_members": 10**12}, "GB of memory"),
        ({"validation_fraction": 1}, "validation_fraction"),
        ({"loss": "mse"}, "loss must be one of"),
        ({"loss": "quantile", "quantile": 90}, "quantile must be"),
        ({"random_state": "seed"}, "random_state"),
    ],
)
def test_a_bad_argument_names_itself(kind, options, message):
    with pytest.raises(ValueError, match=message):
        quick(kind, **options).fit(X, Y)


@pytest.mark.parametrize("kind", ALL)
def test_an_interrupted_refit_leaves_no_model(kind, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    model = quick(kind).fit(X, Y)
    with pytest.raises(ValueError, match="Column 'a' of X contains infinity"):
        model.predict(X.assign(a=-np.inf))
    monkeypatch.setattr(RaiseOnDivergence, "on_epoch_end", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    with pytest.raises(NotFittedError):
        model.predict(X)
