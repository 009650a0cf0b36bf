"""LSTMRegressor's network, on series that are long enough for it to matter."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from sklearn.metrics import root_mean_squared_error as rmse

from skhouse import LSTMRegressor
from skhouse.models.window._residuals import Residuals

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
    assert model.network_share_ >= 0.9
    assert rmse(y[CUT:], model.predict(X[CUT:])) < 0.01
    assert len(model.history_["val_loss"]) == len(model.history_["loss"])


def test_quantiles_of_several_targets_cover_their_share_from_a_single_lag():
    values = NOISE[:, :2].cumsum(0) * [1, 50]
    X, y = values[:-1, None], values[1:]
    model = LSTMRegressor(**QUICK, loss="quantile", quantile=0.9).fit(X, y)
    assert_allclose(np.mean(y < model.predict(X), axis=0), 0.9, atol=0.02)


def test_divergence_still_raises():
    with pytest.raises(ValueError, match="diverged"):
        LSTMRegressor(**QUICK, learning_rate=1e4).fit(*windows(NOISE[:, 0].cumsum(), 6))


@pytest.mark.parametrize(("fraction", "learns"), [("auto", True), (0.15, False)])
def test_only_by_default_does_the_network_go_on_to_the_held_out_rows(fraction, learns):
    def weights(size):
        values = np.abs(3 * np.sin(np.arange(2600))) + 0.1 * NOISE[:, 0]
        values[2400:] *= size
        model = LSTMRegressor(**QUICK | {"epochs": 1}, validation_fraction=fraction)
        return model.fit(*windows(values, 6)).network_["weights"]["output_kernel"]

    assert np.array_equal(weights(1), weights(1.01)) != learns


def test_a_random_walk_needs_more_proof_than_another_target():
    correction = np.repeat(NOISE[:40, :1], 2, axis=1)
    values = correction + np.tile([[3], [-3]], (20, 2)) * np.sign(correction)
    rows = Residuals(values, values, np.ones((40, 2)), None)
    other, walk = rows.best_share(np.zeros(2), correction, [False, True])
    assert other > 0.4
    assert walk == 0
