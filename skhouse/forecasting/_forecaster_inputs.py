"""Put each window on its own scale, and lay out what a `Forecaster`'s model gets to see."""

from typing import NamedTuple, TypedDict

import numpy as np

from skhouse.forecasting._theta import theta
from skhouse.series import Layout, Windows, fill_gaps, mean_of_seen

# Standardised inputs are cut here, so that one wild value cannot throw a forecast.
_LIMIT = 6.0


class Scaling(TypedDict):
    """What the training windows showed. It is part of the file format."""

    level: float  # The median.
    relative_spread: float  # The typical spread of a window over its level, for flat windows.
    least_spread: float  # For windows of zeros.
    # The means and the standard deviations, of `_side_inputs` and of `_known_inputs`.
    side: np.ndarray
    known: np.ndarray


class Inputs(NamedTuple):
    """Windows on their own scale, on which a value is ``(value - level) / spread``."""

    lags: np.ndarray  # (n, n_lags) of the target, with gaps filled.
    missing: np.ndarray  # (n, n_lags)
    side: np.ndarray  # (n, n_side), for all steps.
    ahead: np.ndarray  # (n, steps, n_inputs); a step's own inputs, from no later step.
    target: np.ndarray  # (n, steps)
    level: np.ndarray  # (n, 1), as are the rest.
    spread: np.ndarray
    noise: np.ndarray  # The mean change from one season to the next, in the target's units.
    dispersion: np.ndarray  # The noise over the size of the values: near 2 for sparse demand.


def _spread(values: np.ndarray) -> np.ndarray:
    """The mean absolute deviation; 0 where it is only rounding."""
    mean = mean_of_seen(values)
    spread = mean_of_seen(np.abs(values - mean))
    return np.where(spread > 1e-14 * np.abs(mean), spread, 0)


def _season(layout: Layout) -> int:
    return next((season for season in layout.seasons if season < layout.reach), 1)


def _visible(past: np.ndarray, layout: Layout) -> np.ndarray:
    """The observed values that the windower's lags allow, up to the newest."""
    return past[:, : past.shape[1] - layout.horizon + 1]


def fit_scaling(windows: Windows, layout: Layout) -> Scaling:
    past = _visible(windows.past[..., layout.target], layout)
    spread, size = _spread(past), mean_of_seen(np.abs(past))
    varies = spread > 0
    return {
        "level": float(np.nanmedian(mean_of_seen(past))),
        "relative_spread": float(np.median(spread[varies] / size[varies]))
        if varies.any()
        else 1e-9,
        "least_spread": float(np.quantile(spread[varies], 0.1)) if varies.any() else 1e-9,
        "side": _moments(_side_inputs(windows, layout)),
        "known": _moments(_known_inputs(windows, layout)),
    }


def _moments(values: np.ndarray) -> np.ndarray:
    """Of each entry of the last axis. An infinite deviation silences one that never changed."""
    values = values.reshape(1, np.prod(values.shape[:-1]), values.shape[-1])
    mean = mean_of_seen(values)[0]
    deviation = np.sqrt(mean_of_seen((values - mean) ** 2)[0])
    return np.vstack([mean, np.where(deviation > 1e-12 * np.abs(mean), deviation, np.inf)])


def _standardise(values: np.ndarray, moments: np.ndarray) -> np.ndarray:
    return np.nan_to_num((values - moments[0]) / moments[1]).clip(-_LIMIT, _LIMIT)


def _side_inputs(windows: Windows, layout: Layout) -> np.ndarray:
    """The static columns, and the known ones at the origin and on average."""
    known = windows.past[..., layout.n_observed :]
    n_columns = known.shape[2] - 2 * len(layout.cycles)
    return np.hstack([windows.static, known[:, -1], mean_of_seen(known[..., :n_columns])[:, 0]])


def _same_phase(reach: int, steps: int, season: int) -> np.ndarray:
    """For each step ahead, the latest position in the window that is whole seasons before it."""
    return reach - season + np.arange(steps) % season


def _known_inputs(windows: Windows, layout: Layout) -> np.ndarray:
    """Each step's known values, and how they differ from those that the window's values met."""
    (_, steps, n_channels), reach = windows.ahead.shape, windows.past.shape[1]
    n_columns = n_channels - 2 * len(layout.cycles)
    past = windows.past[..., layout.n_observed : layout.n_observed + n_columns]
    ahead, mean = windows.ahead[..., :n_columns], mean_of_seen(past)
    size = mean_of_seen(np.abs(past))
    parts = [windows.ahead, np.concatenate([past[:, -1:], ahead[:, :-1]], 1)]
    parts.append((ahead - mean) / np.where(size > 0, size + np.abs(ahead), 1))
    parts += [past[:, _same_phase(reach, steps, s)] for s in layout.seasons if s <= reach]
    return np.concatenate(parts, 2)


def theta_forecast(windows: Windows, layout: Layout) -> np.ndarray:
    """Of shape (windows, steps), in the target's units."""
    past, n_hidden = _visible(windows.past[..., layout.target], layout), layout.horizon - 1
    return theta(past, _season(layout), n_hidden + windows.ahead.shape[1])[:, n_hidden:]


def make_inputs(windows: Windows, layout: Layout, scaling: Scaling) -> Inputs:
    season, steps = _season(layout), windows.ahead.shape[1]
    observed = windows.past[..., : layout.n_observed]
    past = _visible(observed[..., layout.target], layout)
    filled, size = fill_gaps(past), mean_of_seen(np.abs(past))
    level, spread = filled[:, -season:].mean(1, keepdims=True), _spread(past)
    if_flat = np.where(size > 0, scaling["relative_spread"] * size, scaling["least_spread"])
    spread = np.where(spread > 0, spread, if_flat)
    noise, change = (
        np.nan_to_num(mean_of_seen(np.abs(past[:, k:] - past[:, :-k]))) for k in (season, 1)
    )

    # Other observed columns get their own window's scale.
    levels, spreads = mean_of_seen(observed), _spread(observed)
    levels[..., layout.target], spreads[..., layout.target] = level, spread
    scaled = (observed - levels) / np.where(spreads > 0, spreads, np.inf)
    at = -np.array(layout.lags)
    lags = np.nan_to_num(fill_gaps(scaled[:, at]))
    side: list[np.ndarray] = [
        2 + np.log(0.003 + spread / (np.abs(level) + spread)),
        lags[..., np.arange(layout.n_observed) != layout.target].reshape(len(lags), -1),
        layout.statistics(scaled),
        _standardise(_side_inputs(windows, layout), scaling["side"]),
    ]
    ahead = [_standardise(_known_inputs(windows, layout), scaling["known"])]
    if ahead[0].size:
        hidden = np.full((len(past), layout.horizon - 1), np.nan)
        own = np.hstack([(filled - level) / spread, hidden])
        for length in [length for length in layout.seasons if length <= layout.reach]:
            ahead.append(own[:, _same_phase(layout.reach, steps, length), None])
    return Inputs(
        lags[..., layout.target].astype(np.float32),
        np.isnan(observed[:, at, layout.target]),
        np.nan_to_num(np.hstack(side, dtype=np.float32)),
        np.nan_to_num(np.concatenate(ahead, 2, dtype=np.float32)),
        (windows.target - level) / spread,
        level,
        spread,
        noise,
        np.divide(np.minimum(noise, change), size, out=np.full_like(size, 2), where=size > 0),
    )
