"""What LSTMRegressor does only from 2,000 rows."""

import numpy as np
import pytest
from keras import ops
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter
from sklearn.metrics import root_mean_squared_error as rmse

from skhouse import LSTMRegressor
from skhouse.models import run_network
from skhouse.models._losses import with_folds
from skhouse.models.window._network import loss_with_side_tasks
from skhouse.models.window._share import Residuals, Trial
from skhouse.models.window._window_summaries import summarise, summary_spans

QUICK = {"units": 4, "n_members": 2, "epochs": 2, "batch_size": 128, "random_state": 0}
NOISE = np.random.default_rng(0).normal(size=(2600, 6))
CUT = 2100


def windows(values, n_lags):
    """X of shape (rows, steps, channels), and the first channel's next value."""
    values = np.reshape(values, (len(values), -1))
    X = np.lib.stride_tricks.sliding_window_view(values[:-1], n_lags, axis=0)
    return X.transpose(0, 2, 1), values[n_lags:, 0]


def test_a_network_that_memorises_noise_is_not_trusted():
    X, y = windows(lfilter([1], [1, -0.9], NOISE, axis=0), 18)
    model = LSTMRegressor(8, n_members=3, random_state=0).fit(X[:CUT], y[:CUT])
    best = rmse(y[CUT:], 0.9 * X[CUT:, -1, 0])
    assert rmse(y[CUT:], model.predict(X[CUT:])) < 1.02 * best
    model.network_share_[:] = 0.8
    assert rmse(y[CUT:], model.predict(X[CUT:])) > 1.05 * best


def test_a_clean_nonlinear_series_gets_the_whole_correction():
    values = [0.3]
    for shock in NOISE[1:, 0]:
        values.append(np.clip(3.9 * values[-1] * (1 - values[-1]) + 0.005 * shock, 0.01, 0.99))
    X, y = windows(values, 6)
    model = LSTMRegressor(4, n_members=3, random_state=0).fit(X[:CUT], y[:CUT])
    assert model.trainer_ == "compiled"
    assert model.network_share_ == 1
    assert rmse(y[CUT:], model.predict(X[CUT:])) < 0.01
    assert len(model.history_["val_loss"]) == len(model.history_["loss"])


def test_the_newest_rows_teach_every_member_but_the_scout(monkeypatch):
    for_keras = LSTMRegressor._for_keras

    def outputs(sign):
        def with_newest_targets_turned(*arguments, scoring):
            inputs, targets, weights = for_keras(*arguments, scoring=scoring)
            targets[-300:, 0] *= sign
            return inputs, targets, weights

        monkeypatch.setattr(LSTMRegressor, "_for_keras", with_newest_targets_turned)
        X, y = windows(NOISE[:, 0].cumsum(), 6)
        model = LSTMRegressor(**QUICK).fit(X, y)
        return run_network(model.network_, model.encoder_.transform(X[..., 0], range(50))[1])

    before, after = outputs(1), outputs(-1)
    assert_array_equal(before[:, 0], after[:, 0])
    assert np.abs(before[:, 1] - after[:, 1]).max() > 1e-3


@pytest.mark.parametrize("options", [{"validation_fraction": 0.2}, {"n_members": 1}])
def test_a_given_fraction_or_a_lone_member_holds_the_last_rows_out_from_all(options):
    def history(values):
        return LSTMRegressor(**QUICK | options).fit(*windows(values.cumsum(), 6)).history_

    before, after = history(NOISE[:, 0]), history(np.r_[NOISE[:2300, 0], NOISE[2300:, 1]])
    assert before["loss"] == after["loss"]
    assert before["val_loss"] != after["val_loss"]


def test_quantiles_of_several_targets_cover_their_share_from_a_single_lag():
    values = NOISE[:, :2].cumsum(0) * [1, 50]
    X, y = values[:-1, None], values[1:]
    model = LSTMRegressor(**QUICK, loss="quantile", quantile=0.9).fit(X, y)
    assert_allclose(np.mean(y < model.predict(X), axis=0), 0.9, atol=0.02)


def test_divergence_still_raises():
    with pytest.raises(ValueError, match="diverged"):
        LSTMRegressor(**QUICK, learning_rate=1e4).fit(*windows(NOISE[:, 0].cumsum(), 6))


def test_side_tasks_count_in_training_and_not_in_scoring():
    def loss(targets, outputs):
        return loss_with_side_tasks(ops, targets, outputs, kind="squared_error")[0]

    outputs = np.float32([[[3, 2, -1.3 / 0.8]]])
    scored, trained = (with_folds(np.zeros((1, 1)), 1, scoring=flag) for flag in (True, False))
    assert float(loss(scored, outputs)) == pytest.approx(9)
    assert float(loss(trained, outputs)) == pytest.approx(9 + 4)


def test_summaries_cover_the_newest_steps_of_each_span():
    levels = np.array([9.0, 0, 1, 1, 5, 3])[None, :, None]
    parts = summarise(levels, np.diff(levels, axis=1), summary_spans(6))
    expected = [0, 4, -2, 3, 5, np.log(2.05) / 2, 0, 9, np.log(16 / 5 + 0.05) / 2]
    assert_allclose(np.concatenate([part.ravel() for part in parts]), expected)


@pytest.mark.parametrize(("size", "slope", "share"), [(10, 1, 1), (10, 0.3, 0.3), (1e-3, 0, 0.8)])
def test_the_likely_share_leaves_the_usual_one_only_on_evidence(size, slope, share):
    correction = size * NOISE[:, :1]
    noise = NOISE[:, 1:2] - correction * (NOISE[:, 1] @ correction) / np.sum(correction**2)
    rows = Residuals(NOISE, slope * correction + noise, np.ones(len(NOISE)))
    trial = Trial(rows, np.zeros(1), correction, {"kind": "squared_error", "quantile": 0.5})
    assert trial.likely_share(walks=()) == pytest.approx([share])


def test_a_walk_needs_more_proof_than_another_target():
    correction = np.repeat(NOISE[:40, :1], 2, axis=1)
    values = correction + np.tile([[3], [-3]], (20, 2)) * np.sign(correction)
    rows = Residuals(values, values, np.ones(40))
    trial = Trial(rows, np.zeros(2), correction, {"kind": "squared_error", "quantile": 0.5})
    other, walk = trial.proven_share(walks=(1,))
    assert other > 0.2
    assert walk == 0
    assert trial.likely_share(walks=(1,)) == pytest.approx([0.8, 0])
