"""Split windows into a linear forecast, and inputs for a network that learns what is left.

The linear part is float64, so a series far from zero, or with a steep trend, keeps its small
changes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from skhouse._data import take_rows
from skhouse.models._fixed_point import in_blocks, in_units
from skhouse.models.window._anchor import Anchor, find_anchor
from skhouse.models.window._linear_path import fit_linear_path
from skhouse.models.window._window_layout import Layout
from skhouse.models.window._window_summaries import summarise, summary_spans

# Filled windows blur what is learned, so they are left out if this share of rows is complete.
_ENOUGH_COMPLETE = 0.6
# A wandering series looks like a random walk if the linear fit leaves this much of its changes.
_LEFT_OF_A_WALK = 0.8
_LATEST_STEPS = 3
# A long series teaches the network much of how errors grow with unrest, so less is built in.
_LONG_UNREST_POWER = 0.5


def fill_gaps(windows: np.ndarray) -> np.ndarray:
    """Fill NaN from the same window: the nearest older value, else the nearest newer, else 0."""
    missing = np.isnan(windows)
    if not missing.any():
        return windows
    steps = np.arange(windows.shape[1])[:, None]
    source = np.maximum.accumulate(np.where(missing, -1, steps), axis=1)
    source = np.where(source < 0, missing.argmin(1)[:, None], source)
    return np.nan_to_num(np.take_along_axis(windows, source, 1))


@dataclass
class WindowEncoder:
    """What was learned about each channel and target. Its fields are part of the file format."""

    layout: Layout
    anchors: np.ndarray  # For each target, the channel of its own past, or -1.
    log_floor: np.ndarray  # Above 0 for a channel that is read as a logarithm.
    centre: np.ndarray
    spread: np.ndarray
    typical_change: np.ndarray
    level_range: np.ndarray  # The network sees no level outside it.
    coefficients: np.ndarray
    n_latest: int = 0
    # Files of format version 1 lack the rest, and so read these defaults.
    spans: tuple[int, ...] = ()
    unrest_power: float = 1.0
    walks: tuple[int, ...] = ()  # The targets that look like a random walk to the linear fit.

    def look_closer(self) -> None:
        """Show the network more of the targets' past, on which a short series would overfit."""
        self.n_latest, self.spans = _LATEST_STEPS, summary_spans(len(self.layout.columns))
        self.unrest_power = _LONG_UNREST_POWER

    def forecast(self, flat: np.ndarray, rows: Any) -> np.ndarray:
        """The linear forecast for some rows."""
        parts = [_linear_features(z) @ self.coefficients for _, z in self._windows(flat, rows)]
        return np.concatenate(parts)

    def transform(self, flat: np.ndarray, rows: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For some rows: the linear forecast, the network's inputs, and the unit of its outputs.

        That unit is larger for a restless window, where larger errors are to be expected.
        """
        forecast, scale = (np.empty((len(rows), len(self.anchors))) for _ in range(2))
        for place, z in self._windows(flat, rows):
            unrest = self._unrest(z) ** self.unrest_power
            forecast[place] = _linear_features(z) @ self.coefficients
            scale[place] = self._error_scale(unrest)
            block = in_units(np.arcsinh(self._views(z, unrest)))
            if place.start == 0:
                inputs = np.empty((len(rows), block.shape[1]), block.dtype)
            inputs[place] = block
        return forecast, inputs, scale

    def usable(self, flat: np.ndarray, rows: range) -> np.ndarray:
        """Those of `rows` that hold enough of the targets' past to learn from."""
        own = self.layout.columns[:, self.anchors[self.anchors >= 0]].ravel()
        blocks = (take_rows(flat, rows[part]) for part in in_blocks(len(rows), flat.shape[1]))
        n_missing = np.concatenate([np.isnan(block[:, own]).sum(1) for block in blocks])
        keep = n_missing == 0
        if keep.mean() < _ENOUGH_COMPLETE:
            keep = n_missing < max(len(own), n_missing.min() + 1)
        return rows.start + np.flatnonzero(keep)

    def _windows(self, flat: np.ndarray, rows: Any) -> Iterator[tuple[slice, np.ndarray]]:
        """Standardised windows without gaps, a block at a time."""
        for place in in_blocks(len(rows), flat.shape[1]):
            windows = _with_logs(self.layout.windows(take_rows(flat, rows[place])), self.log_floor)
            yield place, fill_gaps((windows - self.centre) / self.spread)

    def _views(self, z: np.ndarray, unrest: np.ndarray) -> np.ndarray:
        """Each channel's newest level, the targets' recent past, and last the whole window.

        The window is relative to its newest step, but for the channels known in advance.
        """
        own, latest = self.anchors[self.anchors >= 0], slice(-1 - self.n_latest, -1)
        changes = (z - z[:, -1:]) / (unrest * self.typical_change)[:, None]
        low, high = self.level_range
        levels = 3 * z[..., own].clip(low[own], high[own])
        parts = [3 * z[:, -1].clip(low, high), levels[:, latest], changes[:, latest, own]]
        if self.spans:
            moves = np.diff(z[..., own], axis=1) / self.typical_change[own]
            parts += summarise(levels, moves, self.spans)
        parts.append(np.where(self.layout.newest_lags > 0, changes, z))
        return np.hstack([part.reshape(len(z), -1) for part in parts])

    def _unrest(self, z: np.ndarray) -> np.ndarray:
        """How much each channel moves within a window, as a factor on its typical change."""
        return np.sqrt(0.5 + 0.5 * _mean_square_change(z) / self.typical_change**2)

    def _error_scale(self, unrest: np.ndarray) -> np.ndarray:
        return np.where(self.anchors >= 0, unrest[:, self.anchors], 1.0)


def _with_logs(windows: np.ndarray, floor: np.ndarray) -> np.ndarray:
    if (logged := floor > 0).any():
        windows[..., logged] = np.log(np.maximum(windows[..., logged], floor[logged]))
    return windows


def _linear_features(z: np.ndarray) -> np.ndarray:
    changes = (z[:, 1:] - z[:, :-1]).reshape(len(z), -1)
    return np.concatenate([np.ones((len(z), 1)), z[:, -1], changes], axis=1)


def _mean_square_change(z: np.ndarray) -> np.ndarray:
    return np.square(z[:, 1:] - z[:, :-1]).sum(1) / max(z.shape[1] - 1, 1)


def fit_window_encoder(
    flat: np.ndarray, layout: Layout, y: np.ndarray, weights: np.ndarray
) -> WindowEncoder:
    newest = flat[:, layout.columns[-1]].astype(float)
    anchors = [find_anchor(newest, layout.newest_lags, target) for target in y.T]
    floor = np.zeros(newest.shape[1])
    for anchor in anchors:
        if anchor and anchor.is_log:
            floor[anchor.channel] = np.nanmin(newest[:, anchor.channel]) / 100
    seen = np.ma.masked_invalid(_with_logs(newest, floor))
    low, high, centre = (part.filled(0) for part in (seen.min(0), seen.max(0), seen.mean(0)))
    # An infinite spread silences a channel that never changed.
    spread = np.where(high > low, seen.std(0).filled(0), np.inf)
    encoder = WindowEncoder(
        layout,
        anchors=np.array([anchor.channel if anchor else -1 for anchor in anchors]),
        log_floor=floor,
        centre=centre,
        spread=spread,
        typical_change=np.ones(len(floor)),
        level_range=(np.array([low, high]) - centre) / spread,
        coefficients=np.zeros((1 + flat.shape[1], len(anchors))),
    )
    rows = encoder.usable(flat, range(len(y)))
    change = sum(_mean_square_change(z).sum(0) for _, z in encoder._windows(flat, rows)) / len(rows)
    encoder.typical_change = np.where(change > 0, np.sqrt(change), 1.0)
    for target, anchor in enumerate(anchors):
        _fit_coefficients(encoder, target, anchor, flat, rows, y[rows, target], weights[rows])
    return encoder


def _fit_coefficients(
    encoder: WindowEncoder,
    target: int,
    anchor: Anchor | None,
    flat: np.ndarray,
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Start from repeating the last value, or from the mean, and add what the data supports."""
    coefficients, own = encoder.coefficients[:, target], anchor.channel if anchor else None
    coefficients[0] = y.mean() if np.ptp(y) else y[0]
    if anchor:
        coefficients[0] = anchor.offset + anchor.slope * encoder.centre[anchor.channel]
        coefficients[1 + anchor.channel] = anchor.slope * encoder.spread[anchor.channel]
    moments = np.zeros((len(coefficients) + 1,) * 2)
    for place, z in encoder._windows(flat, rows):
        features = _linear_features(z)
        both = np.column_stack([features, y[place] - features @ coefficients])
        trust = weights[place] / encoder._error_scale(encoder._unrest(z))[:, target] ** 2
        moments += (both.T * trust) @ both
    is_past = encoder.layout.newest_lags > 0
    moments /= moments[0, 0]
    found, has_level = fit_linear_path(moments, len(rows), is_past, own)
    coefficients += found
    if anchor and not has_level:
        encoder.level_range[:, anchor.channel] = 0  # The series wanders: its level says nothing.
        covariance, error = moments - np.outer(moments[0], moments[0]), np.append(-found, 1)
        if error @ covariance @ error > _LEFT_OF_A_WALK * covariance[-1, -1]:
            encoder.walks += (target,)
