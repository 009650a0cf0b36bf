"""Put each row of `LSTMRegressor` on its window's scale, for the linear skip and the network."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.utils import gen_batches

from skhouse.models.window._target_channel import in_target_units
from skhouse.series import fill_gaps

# What `find_layout` gives, a dict for each of the "targets", and statistics of each column of X.
Encoder = dict[str, Any]

_BLOCK_VALUES = 2**18
_MAX_ROWS_FOR_STATISTICS = 100_000
_RECENT = slice(-4, -1)
# A window this many times smaller than the typical one may belong to a series on another scale.
_SCALE_RATIO = 3


class Scaled(NamedTuple):
    """One target in some rows. It is learned as ``(y - level) / scale``."""

    level: np.ndarray
    scale: np.ndarray
    typical: np.ndarray  # The change from step to step that is usual for such a window.
    features: np.ndarray  # Of the linear skip.

    def weights(self, series_changes: np.ndarray) -> np.ndarray:
        """Of squared errors. They undo the scale within a series, but not across."""
        typical = np.where(series_changes > 0, series_changes, self.typical)
        return 1 / (0.25 + typical / self.scale) ** 2


class Examples(NamedTuple):
    """The rows to learn from."""

    flat: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    series_changes: np.ndarray  # In a panel, the mean change of each y in its series; else 0.


def fit_encoder(start: Encoder, examples: Examples, rows: np.ndarray) -> Encoder:
    """Add the statistics of some rows to a layout whose "targets" hold only their channels."""
    flat, y, weights, _ = examples
    source = np.arange(flat.shape[1])
    source[start["columns"]] = start["columns"][-1]  # A channel's steps share their statistics.
    distinct, source = np.unique(source, return_inverse=True)
    values = flat[np.ix_(rows, distinct)].astype(float)
    values[:, np.isnan(values).all(0)] = 0
    scaler = StandardScaler().fit(values, sample_weight=weights[rows])
    extremes = np.array([np.nanmin(values, 0), np.nanmax(values, 0)])
    # An infinite spread silences a column that never changed.
    spread = np.where(np.ptp(extremes, 0), np.sqrt(scaler.var_) + 1e-300, np.inf)
    rows, targets = rows[:: len(rows) // _MAX_ROWS_FOR_STATISTICS + 1], []
    for target, own in zip(start["targets"], y[rows].T, strict=True):
        target = target | {"mean": own[0] + np.average(own - own[0], weights=weights[rows])}
        window = _own_window(start, flat[rows], target)[0]
        change, size = np.abs(own - window[:, -1]), np.abs(window).mean(1)
        target["relative_change"] = _median(change / np.where(size, size, np.inf), weights[rows])
        targets.append(target | {"change": _median(change, weights[rows])})
    centre = scaler.mean_
    statistics = {"centre": centre, "spread": spread, "range": (extremes - centre) / spread}
    return start | {"targets": targets} | {k: v[..., source] for k, v in statistics.items()}


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    """Of the values above 0."""
    if not values.any():
        return 1.0
    return float(np.quantile(values, 0.5, weights=weights * (values > 0), method="inverted_cdf"))


def _own_window(encoder: Encoder, block: np.ndarray, target: Any) -> tuple[np.ndarray, np.ndarray]:
    """A target's past without gaps, or its mean if X has none; and the mean change in it."""
    if "channel" not in target:
        return np.full((len(block), 1), target["mean"]), np.zeros(len(block))
    columns = encoder["columns"][:, target["channel"]]
    window = in_target_units(block[:, columns].astype(float), target)
    n_changes = np.maximum((~np.isnan(window)).sum(1) - 1, 1)
    window = np.nan_to_num(fill_gaps(window), nan=target["mean"])
    return window, np.abs(np.diff(window)).sum(1) / n_changes


def encode(
    encoder: Encoder, flat: np.ndarray, rows: np.ndarray
) -> Iterator[tuple[slice, np.ndarray, list[Scaled]]]:
    """For a part of `rows` at a time: that part, the network's inputs, and each target's scale."""
    columns, side = encoder["columns"], encoder["side"]
    for part in gen_batches(len(rows), max(_BLOCK_VALUES // flat.shape[1], 256)):
        block = flat[rows[part]]
        z = (block - encoder["centre"]) / encoder["spread"]
        z[:, columns] = fill_gaps(z[:, columns])
        clipped = np.nan_to_num(z, copy=False).clip(*encoder["range"])
        squashed, is_other = np.arcsinh(3 * clipped, dtype=np.float32), encoder["is_past"].copy()
        windows, scaled = squashed[:, columns], []
        embedded, dense, sequence = [windows[:, -1]], [squashed[:, side] / 2], [windows / 2]
        for target in encoder["targets"]:
            window, change = _own_window(encoder, block, target)
            typical = _typical_change(window, change, target)
            scale = change + typical
            lags, calm = (window - window[:, -1:]) / scale[:, None], typical / scale
            # What adds to the target in y's own units counts for less where the scale is large.
            added = _added_features(encoder, z, clipped, target.get("channel")) * calm[:, None]
            features = np.column_stack([lags[:, :-1], np.ones(len(z)), added])
            scaled.append(Scaled(window[:, -1], scale, typical, features))
            if "channel" in target:
                own, lags = windows[..., target["channel"]], np.arcsinh(lags, dtype=np.float32)
                embedded += [own[:, _RECENT], lags[:, _RECENT], own.min(1), own.max(1)]
                embedded.append(np.log(0.01 + calm))
                dense += [lags, np.arcsinh(np.diff(window[:, -4:]) / typical[:, None])]
                sequence.append(lags[..., None])
                is_other[target["channel"]] = False
        others = windows[:, :-1, is_other] / 2
        parts = [*embedded, *dense, others, np.concatenate(sequence, 2)]
        yield part, np.hstack([p.reshape(len(z), -1) for p in parts], dtype=np.float32), scaled


def input_sizes(encoder: Encoder) -> dict[str, Any]:
    """The arguments of `initial_network` that follow from `encode`."""
    n_steps, n_channels = encoder["columns"].shape
    n_own = sum("channel" in target for target in encoder["targets"])
    width = next(encode(encoder, encoder["centre"][None], np.arange(1)))[1].shape[1]
    return {
        "n_dense": width - n_steps * (n_channels + n_own),
        "n_embedded": n_channels + n_own * (3 + 2 * len(range(n_steps)[_RECENT])),
        "sequence": (n_steps, n_channels + n_own),
    }


def _typical_change(window: np.ndarray, change: np.ndarray, target: Any) -> np.ndarray:
    """It keeps a flat window's scale from vanishing, so it follows the size of a small series."""
    by_size = target["relative_change"] * np.abs(window).mean(1)
    typical = np.minimum(target["change"], np.where(by_size, _SCALE_RATIO * by_size, np.inf))
    return np.where(change, typical, np.maximum(typical, by_size / _SCALE_RATIO))


def _added_features(encoder: Encoder, z: np.ndarray, clipped: np.ndarray, own: Any) -> np.ndarray:
    """A constant, each channel's level, the side inputs, and the other channels' changes."""
    windows = z[:, encoder["columns"]]
    newest, changes = windows[:, -1], windows[:, :-1] - windows[:, -1:]
    if own is not None:  # A level that wanders off must not drag the forecast back without bound.
        newest = np.where(encoder["is_past"], clipped[:, encoder["columns"][-1]], newest)
        z, changes = clipped, np.delete(changes, own, axis=2)
    changes = changes.reshape(len(z), -1)
    return np.column_stack([np.ones(len(z)), newest, z[:, encoder["side"]], changes])
