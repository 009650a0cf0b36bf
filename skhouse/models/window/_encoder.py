"""Put each row of `LSTMRegressor` on its window's scale, for the linear skip and the network."""

from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import numpy as np
from sklearn.utils import gen_batches

from skhouse.models.window._layout import Layout
from skhouse.models.window._linear import fit_ridge
from skhouse.models.window._target_channel import TargetChannel, in_target_units

_BLOCK_VALUES = 2**18
_MAX_ROWS_FOR_STATISTICS = 100_000
# Filled windows blur what is learned, so they are left out if this share of rows is complete.
_ENOUGH_COMPLETE = 0.6
_N_RECENT = 3
# A window this many times smaller than the typical one belongs to a series on another scale.
_SCALE_RATIO = 3


class Target(TypedDict):
    """It is part of the file format."""

    past: TargetChannel | None
    mean: float
    typical_change: float  # From the last value, or without a past from the mean.
    relative_change: float  # The same, over the size of the window's values.


class Encoder(TypedDict):
    """It is part of the file format."""

    layout: Layout
    targets: list[Target]
    # For each column of X; those of one channel share them.
    centre: np.ndarray
    spread: np.ndarray
    low: np.ndarray
    high: np.ndarray


class Scaled(NamedTuple):
    """One target's windows. It is learned as ``(y - level) / scale``."""

    lags: np.ndarray  # On that scale too.
    level: np.ndarray
    scale: np.ndarray
    calm: np.ndarray  # The typical change over `scale`: near 1 in a flat window, 0 in a wild one.


def fill_gaps(windows: np.ndarray) -> np.ndarray:
    """Fill NaN along axis 1 with the nearest older value, else the nearest newer, if any."""
    missing = np.isnan(windows)
    if not missing.any():
        return windows
    steps = np.arange(windows.shape[1]).reshape(-1, *[1] * (windows.ndim - 2))
    source = np.maximum.accumulate(np.where(missing, -1, steps), axis=1)
    source = np.where(source < 0, missing.argmin(1)[:, None], source)
    return np.take_along_axis(windows, source, 1)


def complete_enough(n_missing: np.ndarray, n_lags: int) -> np.ndarray:
    """Which windows to learn from: the complete ones if most are, else all that hold a value."""
    if np.mean(n_missing == 0) >= _ENOUGH_COMPLETE:
        return n_missing == 0
    return n_missing < max(n_lags, n_missing.min() + 1)


def usable_rows(
    flat: np.ndarray, rows: np.ndarray, layout: Layout, pasts: list[TargetChannel | None]
) -> np.ndarray:
    own = layout["columns"][:, [past["channel"] for past in pasts if past]].ravel()
    n_missing = [np.isnan(block[:, own]).sum(1) for _, block in in_blocks(flat, rows)]
    return rows[complete_enough(np.concatenate(n_missing), len(own))]


def in_blocks(flat: np.ndarray, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    for part in gen_batches(len(rows), max(_BLOCK_VALUES // flat.shape[1], 256)):
        yield part, flat[rows[part]].astype(float, copy=False)


def fit_encoder(
    flat: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    layout: Layout,
    pasts: list[TargetChannel | None],
) -> Encoder:
    source = np.arange(flat.shape[1])
    source[layout["columns"]] = layout["columns"][-1]
    distinct, source = np.unique(source, return_inverse=True)
    values = np.ma.masked_invalid(flat[np.ix_(rows, distinct)].astype(float))
    centre = np.ma.average(values, 0, weights[rows]).filled(0)
    spread = np.sqrt(np.ma.average((values - centre) ** 2, 0, weights[rows]).filled(0))
    low, high = values.min(0).filled(0), values.max(0).filled(0)
    spread[low == high] = np.inf  # It silences a column that never changed.
    rows = rows[:: len(rows) // _MAX_ROWS_FOR_STATISTICS + 1]
    return {
        "layout": layout,
        "targets": [
            _fit_target(flat, target, weights[rows], rows, layout, past)
            for target, past in zip(y[rows].T, pasts, strict=True)
        ],
        "centre": centre[source],
        "spread": spread[source],
        "low": ((low - centre) / spread)[source],
        "high": ((high - centre) / spread)[source],
    }


def _fit_target(
    flat: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    layout: Layout,
    past: TargetChannel | None,
) -> Target:
    def typical(values: np.ndarray) -> float:
        if not (seen := np.isfinite(values) & (values > 0)).any():
            return 1.0
        return float(np.quantile(values[seen], 0.5, weights=weights[seen], method="inverted_cdf"))

    mean = float(np.average(y, weights=weights) if np.ptp(y) else y[0])
    window = np.full((len(y), 1), mean)
    if past:
        own = flat[np.ix_(rows, layout["columns"][:, past["channel"]])].astype(float)
        window = fill_gaps(in_target_units(own, past))
    change = np.abs(y - window[:, -1])
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = typical(change / np.abs(window).mean(1))
    return {
        "past": past,
        "mean": mean,
        "typical_change": typical(change),
        "relative_change": relative,
    }


def scale_windows(encoder: Encoder, block: np.ndarray, target: Target) -> Scaled:
    """A window's scale is its mean change plus the typical one, which keeps it from vanishing."""
    typical, ones = target["typical_change"], np.ones(len(block))
    if not (past := target["past"]):
        return Scaled(block[:, :0], target["mean"] * ones, typical * ones, ones)
    window = in_target_units(block[:, encoder["layout"]["columns"][:, past["channel"]]], past)
    n_changes = np.maximum((~np.isnan(window)).sum(1) - 1, 1)
    window = np.nan_to_num(fill_gaps(window), nan=target["mean"])
    change = np.abs(np.diff(window)).sum(1) / n_changes
    by_size = target["relative_change"] * np.abs(window).mean(1)
    typical = np.where(by_size > 0, np.minimum(typical, _SCALE_RATIO * by_size), typical)
    typical = np.where(change > 0, typical, np.maximum(typical, by_size / _SCALE_RATIO))
    scale = change + typical
    return Scaled((window - window[:, -1:]) / scale[:, None], window[:, -1], scale, typical / scale)


def loss_weights(scaled: Scaled) -> np.ndarray:
    """For squared errors. They nearly undo the scaling within a series, but not across series."""
    return 1 / (0.25 + scaled.calm) ** 2 if scaled.lags.size else scaled.calm


def _standardise(encoder: Encoder, block: np.ndarray) -> np.ndarray:
    z, columns = (block - encoder["centre"]) / encoder["spread"], encoder["layout"]["columns"]
    z[:, columns] = fill_gaps(z[:, columns])
    return np.nan_to_num(z, copy=False)


def linear_features(encoder: Encoder, z: np.ndarray, target: Target, scaled: Scaled) -> np.ndarray:
    """The target's lags, and then what adds to it in y's own units, hence the factor `calm`."""
    layout, past = encoder["layout"], target["past"]
    windows, levels = z[:, layout["columns"]], np.append(layout["columns"][-1], layout["side"])
    changes = windows[:, :-1] - windows[:, -1:]
    values = z[:, levels]
    if past:
        changes = np.delete(changes, past["channel"], axis=2)
        # A level that wanders off must not drag the forecast back without bound.
        is_known = np.append(layout["newest_lags"] == 0, np.zeros(len(layout["side"]), bool))
        values = np.where(
            is_known, values, values.clip(encoder["low"][levels], encoder["high"][levels])
        )
    ones = np.ones((len(z), 1))
    added = np.hstack([ones, values, changes.reshape(len(z), -1)]) * scaled.calm[:, None]
    return np.hstack([scaled.lags[:, :-1], ones, added])


def fit_linear(
    encoder: Encoder, flat: np.ndarray, y: np.ndarray, weights: np.ndarray, rows: np.ndarray
) -> list[np.ndarray]:
    """Each target's coefficients for `linear_features`."""
    moments, totals = [0.0] * y.shape[1], np.zeros(y.shape[1])
    for part, block in in_blocks(flat, rows):
        z = _standardise(encoder, block)
        for i, target in enumerate(encoder["targets"]):
            scaled = scale_windows(encoder, block, target)
            wanted = (y[rows[part], i] - scaled.level) / scaled.scale
            both = np.column_stack([linear_features(encoder, z, target, scaled), wanted])
            row_weights = weights[rows[part]] * loss_weights(scaled)
            moments[i] = moments[i] + (both.T * row_weights) @ both
            totals[i] += row_weights.sum()
    n_rows = weights[rows].sum() ** 2 / np.square(weights[rows]).sum()
    return [fit_ridge(found / total, n_rows) for found, total in zip(moments, totals, strict=True)]


class Encoded(NamedTuple):
    """Some rows as the network meets them. All but `inputs` have shape (rows, targets)."""

    inputs: np.ndarray
    linear: np.ndarray  # The linear skip's forecast, in y's units.
    scale: np.ndarray
    weights: np.ndarray


def encode(encoder: Encoder, coefficients: list[np.ndarray], block: np.ndarray) -> Encoded:
    z, targets = _standardise(encoder, block), encoder["targets"]
    scaled = [scale_windows(encoder, block, target) for target in targets]
    linear = [
        own.level + own.scale * (linear_features(encoder, z, target, own) * beta).sum(1)
        for target, own, beta in zip(targets, scaled, coefficients, strict=True)
    ]
    return Encoded(
        np.hstack([part.reshape(len(z), -1) for part in network_inputs(encoder, z, scaled)]),
        np.column_stack(linear),
        np.column_stack([own.scale for own in scaled]),
        np.column_stack([loss_weights(own) for own in scaled]),
    )


def network_inputs(encoder: Encoder, z: np.ndarray, scaled: list[Scaled]) -> list[np.ndarray]:
    """The embedded inputs, the other dense inputs, and the sequence."""
    layout = encoder["layout"]
    levels = np.arcsinh(3 * z.clip(encoder["low"], encoder["high"]), dtype=np.float32)
    windows, recent = levels[:, layout["columns"]], slice(-1 - _N_RECENT, -1)
    embedded, dense, sequence = [windows[:, -1]], [levels[:, layout["side"]] / 2], [windows / 2]
    is_other = layout["newest_lags"] > 0
    for target, own in zip(encoder["targets"], scaled, strict=True):
        if past := target["past"]:
            window, lags = windows[..., past["channel"]], np.arcsinh(own.lags, dtype=np.float32)
            extremes = np.column_stack([window.min(1), window.max(1), np.log(0.01 + own.calm)])
            embedded += [window[:, recent], lags[:, recent], extremes]
            dense.append(lags)
            sequence.append(lags[..., None])
            is_other[past["channel"]] = False
    dense.append(windows[:, :-1, is_other].reshape(len(z), -1) / 2)
    return [np.hstack(embedded, dtype=np.float32), np.hstack(dense), np.concatenate(sequence, 2)]


def input_shapes(encoder: Encoder) -> list[tuple[int, ...]]:
    """Those of the `network_inputs` of one row."""
    row = encoder["centre"][None]
    scaled = [scale_windows(encoder, row, target) for target in encoder["targets"]]
    return [part.shape[1:] for part in network_inputs(encoder, row, scaled)]
