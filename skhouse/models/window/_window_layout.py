"""Find the steps and channels in the input of an LSTM."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from skhouse.series._lag_names import read_lag_names


@dataclass
class Layout:
    """Where each step of each channel is. Its fields are part of the file format."""

    columns: np.ndarray  # Positions in a flat row, of shape (steps, channels), oldest step first.
    newest_lags: np.ndarray  # For each channel; 0 if it is known in advance.

    def windows(self, flat: np.ndarray) -> np.ndarray:
        return flat[:, self.columns].astype(float, copy=False)


def find_layout(shape: tuple[int, ...], names: Any, n_channels: Any) -> Layout:
    if n_channels != "auto" and not (isinstance(n_channels, Integral) and int(n_channels) > 0):
        raise ValueError(f"n_channels must be 'auto' or a positive integer; got {n_channels!r}.")
    layout = None if names is None else _from_names(list(names))
    if layout is None:
        found = shape[2] if len(shape) == 3 else 1 if n_channels == "auto" else int(n_channels)
        width = int(np.prod(shape[1:]))
        if width % found:
            raise ValueError(f"n_channels must divide the {width} columns of X; got {found}.")
        layout = Layout(np.arange(width).reshape(-1, found), np.ones(found, int))
    if n_channels not in ("auto", layout.columns.shape[1]):
        raise ValueError(
            f"n_channels must be 'auto' or the {layout.columns.shape[1]} channels that X has; "
            f"got {n_channels}."
        )
    return layout


def _from_names(names: list[str]) -> Layout | None:
    channels = read_lag_names(names)
    if channels is None:
        others = [name for name in names if read_lag_names([name]) is None]
        if len(others) == len(names):
            return None
        raise ValueError(
            f"X must hold only lag columns or none, but has {others[:5]} among them. "
            "Pass such columns through the LagWindower as known=[...]."
        )
    if len({len(lags) for lags in channels.values()}) > 1:
        counts = {channel: len(lags) for channel, lags in channels.items()}
        raise ValueError(f"Each channel of X must have the same number of lags; got {counts}.")
    columns = [[lags[lag] for lag in sorted(lags, reverse=True)] for lags in channels.values()]
    return Layout(np.array(columns).T.copy(), np.array([min(lags) for lags in channels.values()]))
