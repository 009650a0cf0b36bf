"""Draw the windows that a `Forecaster` learns from, and the late ones that calibrate it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from skhouse.forecasting._forecaster_inputs import Inputs, Scaling, make_inputs
from skhouse.series import Panel, Windows

_HELD_OUT_FRACTION = 0.15
_BLOCK_VALUES = 2**19
_MAX_SAMPLE_VALUES = 2**25
_MIN_BATCHES = 20


class Sample(NamedTuple):
    """Some windows, the user's weight for each of their targets, their series and origins."""

    inputs: Inputs
    weights: np.ndarray
    series: np.ndarray
    origins: np.ndarray


def _block_size(panel: Panel) -> int:
    layout = panel.layout
    return max(_BLOCK_VALUES // ((layout.reach + panel.steps) * layout.n_channels), 64)


def in_blocks(panel: Panel, origins: np.ndarray) -> Iterator[Windows]:
    return (panel.windows(origins[part]) for part in gen_batches(len(origins), _block_size(panel)))


class Sampler:
    """The origins that a value follows within the horizon."""

    def __init__(self, panel: Panel, weights: np.ndarray | None, rng: np.random.Generator) -> None:
        self.panel, self.rng, self.weights = panel, rng, None
        if weights is not None:
            self.weights = np.full(panel.line.size, weights.mean())
            self.weights[panel.batch_slots] = weights
        slots = panel.origins()
        ends = np.flatnonzero(np.diff(panel.series_at(slots), append=-1))
        counts = np.diff(ends, prepend=-1)
        is_followed = np.diff(slots, append=0) <= panel.steps
        is_followed[ends] = False
        if not (is_followed.any() and max(slots[ends] - slots[ends - counts + 1]) >= panel.steps):
            raise ValueError(
                f"Learning to predict {panel.steps} steps takes a series of more steps than that, "
                f"but the longest has {counts.max()} values. Lower steps, or pass more rows."
            )
        n_late = np.minimum(np.maximum(_HELD_OUT_FRACTION * counts, panel.steps), counts // 2)
        # The steps from each origin to the last value that the first round of training may see.
        room = np.repeat(slots[ends - n_late.astype(int)], counts) - slots
        self.slots, self.room = slots[is_followed], room[is_followed]
        self.n_origins = len(self.slots)

    def some_windows(self) -> Windows:
        rows = self._positions(self.n_origins, 4 * _block_size(self.panel))
        return self.panel.windows(self.slots[np.unique(rows)])

    def draw(self, part: str, scaling: Scaling, most: int, batch_size: int = 1) -> Sample:
        """At most `most` batches of the "early", the "late" or "all" origins.

        Batches of over one row are filled by repeating origins.
        """
        panel = self.panel
        is_in = {"early": self.room > 0, "late": self.room <= 0}.get(part, np.True_)
        if not is_in.any():  # The series are too short to split.
            part, is_in = "all", np.True_
        rows = np.flatnonzero(np.broadcast_to(is_in, self.n_origins))
        width = sum(
            a.size for a in make_inputs(panel.windows(self.slots[:1]), panel.layout, scaling)
        )
        most = min(most, _MAX_SAMPLE_VALUES // width // batch_size + 1)
        if batch_size > 1:
            most = min(most, max(2 * len(rows) // batch_size, _MIN_BATCHES))
        if batch_size > 1 or len(rows) > most:
            rows = rows[self._positions(len(rows), most * batch_size)]
        slots, ahead = self.slots[rows], np.arange(1, panel.steps + 1)
        blocks = [make_inputs(w, panel.layout, scaling) for w in in_blocks(panel, slots)]
        inputs = Inputs(*map(np.concatenate, zip(*blocks, strict=True)))
        weights = np.ones(inputs.target.shape)
        if self.weights is not None:
            weights = self.weights[slots[:, None] + ahead] / self.weights.mean()
        if part == "early":
            weights[ahead > self.room[rows, None]] = 0
        inputs.target[weights == 0] = np.nan
        return Sample(inputs, weights, panel.series_at(slots), slots)

    def _positions(self, n_origins: int, n_draws: int) -> np.ndarray:
        """One from each of `n_draws` equal stretches; a fixed stride could miss some weekdays."""
        marks = (np.arange(n_draws) + self.rng.random(n_draws)) * (n_origins / n_draws)
        return marks.astype(int).clip(max=n_origins - 1)
