"""The two models of a `Forecaster`: the window network, or a clone of a regressor for each step.

Both predict, on each window's own scale, an array of shape (windows, steps, 3): the forecast, and
how far a band may reach below and above it before it is calibrated.
"""

from importlib import import_module
from typing import Any

import numpy as np
from scipy.special import huber
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from skhouse.forecasting._forecaster_inputs import Inputs
from skhouse.forecasting._forecaster_samples import Sample
from skhouse.models import Network, initial_network, mean_outputs, pack_targets, window_loss
from skhouse.series import complete_enough

BATCH_SIZE = 128
_N_MEMBERS = 2
_HIDDEN_UNITS = (128, 128, 128)
_WEIGHT_DECAY = 2.0
_LEAST_DELTA = 0.3
_DISPERSION_OF_COUNTS = 0.3
_SHARES = np.linspace(0, 0.35, 8)
_SHARE_TOLERANCE = 1.02


def schedule(n_origins: int, has_known: bool) -> tuple[int, float]:
    """The updates in each round, and the learning rate. Known columns leave more to learn."""
    effort = 2.5 if has_known else 1
    return int(np.clip(5 * effort * n_origins**0.45, 100, 4000)), 0.0016 * effort


def _loss_weights(sample: Sample) -> np.ndarray:
    """From errors on each window's scale to errors on its series' scale, as MASE counts them."""
    inputs, weights, series, _ = sample
    noise = np.bincount(series, inputs.noise[:, 0])[series] / np.bincount(series)[series]
    ratio = np.nan_to_num(inputs.spread / (noise[:, None] + 0.05 * inputs.spread))
    # In sparse demand a series' scale is made of the very sales to predict, which would bias them.
    ratio **= 1 - np.minimum(inputs.dispersion, 1) ** 2
    return weights * ratio / ratio.mean()


def _huber_delta(inputs: Inputs) -> np.ndarray:
    """The median is the more robust, but only the mean adds up.

    They part where the noise is large beside the level, so there the loss is the squared error.
    """
    return _LEAST_DELTA + (inputs.dispersion / _DISPERSION_OF_COUNTS) ** 2


def _table(inputs: Inputs) -> np.ndarray:
    ahead = inputs.ahead.reshape(len(inputs.lags), -1)
    lags = np.where(inputs.missing, 0, inputs.lags)
    return np.hstack([lags, inputs.missing, inputs.side, ahead], dtype=np.float32)


def fit_network(
    start: Network | None,
    sample: Sample,
    n_updates: int,
    learning_rate: float,
    rng: np.random.Generator,
) -> Network:
    """Train a new network, or go on from `start`."""
    inputs, weights = sample.inputs, _loss_weights(sample)
    neural, n_lags = import_module("skhouse.neural"), inputs.lags.shape[1]
    network = start or initial_network(
        rng,
        n_members=_N_MEMBERS,
        n_dense=2 * n_lags + inputs.side.shape[1],
        n_skip=n_lags,
        n_outputs=inputs.target.shape[1],
        hidden_units=_HIDDEN_UNITS,
        n_step_inputs=inputs.ahead.shape[2],
    )
    trained, _ = neural.train_network(
        network,
        neural.Objective(window_loss, {}, _WEIGHT_DECAY, {}),
        (_table(inputs), pack_targets(inputs.target, weights, _huber_delta(inputs)), None),
        None,
        epochs=max(round(n_updates * BATCH_SIZE / len(weights)), 1),
        batch_size=BATCH_SIZE,
        learning_rate=learning_rate,
        keep_best_epoch=False,
        patience=np.inf,
        seed=int(rng.integers(2**31)),
        title=None,
    )
    return {**network, "weights": trained}


def predict_network(network: Network, inputs: Inputs) -> np.ndarray:
    point, low, _, high = np.moveaxis(mean_outputs(network, _table(inputs)), -1, 0)
    below, above = np.maximum(point - low, 0), np.maximum(high - point, 0)
    # The forecast of sparse demand may lie outside both quantiles.
    least = 0.1 * (below + above) + 1e-3
    return np.stack([point, below + least, above + least], -1)


def theta_share(sample: Sample, network: np.ndarray, theta: np.ndarray) -> float:
    """The weight of Theta's forecast beside the network's, given both on unseen windows.

    The weight that did best there does worse afterwards than a fixed one. So this is the largest
    of `_SHARES` that did about as well as any.
    """
    inputs, delta = sample.inputs, _huber_delta(sample.inputs)
    weights = _loss_weights(sample) / np.minimum(delta, 1)
    errors = (inputs.target - network - share * (theta - network) for share in _SHARES)
    losses = np.array([np.nansum(weights * huber(delta, error)) for error in errors])
    return float(_SHARES[losses <= _SHARE_TOLERANCE * losses.min()].max())


def _step_table(inputs: Inputs, step: int) -> np.ndarray:
    return np.hstack([inputs.lags, inputs.side, inputs.ahead[:, step]], dtype=float)


def fit_regressors(regressor: Any, sample: Sample, rng: np.random.Generator | None) -> list[Any]:
    """A clone for each step that has a target. `rng` seeds those that have no seed of their own."""
    inputs, weights = sample.inputs, _loss_weights(sample)
    fitted, n_missing = [], inputs.missing.sum(1)
    for step, target in enumerate(inputs.target.T):
        if not (rows := np.flatnonzero(~np.isnan(target))).size:
            break
        rows = rows[complete_enough(n_missing[rows], inputs.lags.shape[1])]
        model, options = clone(regressor), {}
        for name, value in model.get_params().items():
            if rng and value is None and name.rpartition("__")[2] == "random_state":
                model.set_params(**{name: int(rng.integers(2**31))})
        if has_fit_parameter(model, "sample_weight"):
            options["sample_weight"] = weights[rows, step]
        fitted.append(model.fit(_step_table(inputs, step)[rows], target[rows], **options))
    return fitted


def predict_regressors(regressors: list[Any], inputs: Inputs) -> np.ndarray:
    found = np.ones((*inputs.target.shape, 3))
    for step in range(found.shape[1]):
        model = regressors[min(step, len(regressors) - 1)]
        found[:, step, 0] = np.ravel(model.predict(_step_table(inputs, step)))
    return found
