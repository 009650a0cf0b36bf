"""Which of the user's columns feed which channels, and which one predictions go back into.

Steps before the windower may rename, scale or combine columns. They are asked by trial: change one
column in a few rows, and see which channels change.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skhouse._composite import unscale
from skhouse._data import (
    column_labels,
    get_column,
    holds_numbers,
    take_rows,
    to_floats,
    with_column,
)
from skhouse.forecasting._observed import Observed
from skhouse.forecasting._parts import Parts, quantile_of
from skhouse.series import read_label, read_values

_TRIAL_ROWS = 16


class Inputs(NamedTuple):
    """The position of the target in X, and for each column the channels that it feeds."""

    target: int
    feeds: np.ndarray  # Of shape (n_columns, n_channels), lagged channels first.
    n_lagged: int
    lead: int  # How many steps the model predicts before it needs another observed value.

    def is_known(self, column: int) -> bool:
        """Whether the model takes the column to be known in advance."""
        return bool(self.feeds[column, self.n_lagged :].any())

    def steps_needed(self, steps: int) -> dict[int, int]:
        """For each column but the target, how many of its future values a forecast reads."""
        counts = {
            column: steps if self.is_known(column) else steps - self.lead
            for column in np.flatnonzero(self.feeds.any(axis=1)).tolist()
        }
        return {c: count for c, count in counts.items() if count > 0 and c != self.target}


def channel_values(parts: Parts, X: Any) -> np.ndarray:
    """What the user's rows put into the windower's channels, calendar aside."""
    layout = parts.windower.layout()
    return read_values(parts.prepare(X), layout.lagged + layout.known, layout.readings)


def find_inputs(parts: Parts, observed: Observed, steps: int) -> Inputs:
    """Work out how a forecast of `steps` steps can feed this model, or refuse it."""
    layout = observed.panel.layout
    channels = layout.lagged + layout.known
    if parts.before:
        _check_row_by_row(parts, observed)
        feeds = _try_columns(parts, observed)
    else:
        feeds = np.arange(observed.X.shape[1])[:, None] == np.array(channels, dtype=int)
    lead = steps if parts.forecaster else layout.horizon
    inputs = Inputs(_find_target(parts, observed), feeds, layout.n_observed, lead)
    if inputs.is_known(inputs.target):
        raise ValueError(
            "Known columns must not depend on the target, but a step before the LagWindower "
            f"makes one from {column_labels(observed.X)[inputs.target]!r}. Move it to columns=."
        )
    is_fed_back = steps > lead and feeds[inputs.target].any()
    if is_fed_back and (quantile := quantile_of(parts)) != 0.5:
        raise ValueError(
            f"Predictions that are fed back must be typical values, but the regressor predicts the "
            f"{quantile:g} quantile, so the forecast would drift. Use a Forecaster, which predicts "
            f"each step directly, or a LagWindower with horizon={steps}."
        )
    return inputs


def _trial_rows(X: Any) -> np.ndarray:
    return np.unique(np.linspace(0, len(X) - 1, _TRIAL_ROWS).astype(int))


def _same(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each column, whether two arrays agree to the rounding of float32."""
    spread = np.nan_to_num(np.fmax.reduce(b) - np.fmin.reduce(b))
    close = np.abs(a - b) <= 1e-4 * spread + 1e-6 * np.abs(b)
    return (close | (np.isnan(a) & np.isnan(b))).all(axis=0)


def _check_row_by_row(parts: Parts, observed: Observed) -> None:
    trial = _trial_rows(observed.X)
    for rows in (trial[::-1], trial[-1:]):
        alone = channel_values(parts, take_rows(observed.X, rows))
        expected = observed.panel.batch.rows.values[rows]
        if not np.allclose(alone, expected, rtol=1e-5, atol=1e-8, equal_nan=True):
            raise ValueError(
                "To feed predictions back, the steps before the LagWindower must treat each row "
                "on its own, but their output for a row depends on the other rows. Work out "
                "rolling means and changes after the windower, from its lags."
            )


def _try_columns(parts: Parts, observed: Observed) -> np.ndarray:
    X, layout = observed.X, observed.panel.layout
    rows = _trial_rows(X)
    trial, usual = take_rows(X, rows), observed.panel.batch.rows.values[rows]
    seen = np.array(column_labels(observed.prepared), dtype=object)
    channel_names = seen[layout.lagged + layout.known]
    feeds = np.zeros((X.shape[1], len(channel_names)), dtype=bool)
    constant = []
    for column, name in enumerate(column_labels(X)):
        if column in observed.labels.columns():
            continue
        # Only values that the column has had, since an encoder may refuse any other.
        codes, values = read_label(X, ("column", column)).factorize()
        firsts = np.unique(codes, return_index=True)[1][-len(values) :][:_TRIAL_ROWS]
        for shift in range(min(len(values), 2)):
            others = take_rows(X, np.resize(np.roll(firsts, shift), len(rows)))
            changed = channel_values(parts, with_column(trial, column, get_column(others, column)))
            feeds[column] |= ~np.isclose(changed, usual, rtol=1e-14, equal_nan=True).all(axis=0)
        if isinstance(name, str):
            feeds[column] |= channel_names == name
        if len(values) < 2:
            constant.append(column)
    return _blame_constants(parts, trial, usual, feeds, constant)


def _blame_constants(
    parts: Parts, trial: Any, usual: np.ndarray, feeds: np.ndarray, constant: list[int]
) -> np.ndarray:
    """Add the columns that show one value only, such as a holiday flag in an ordinary week."""
    unexplained = ~feeds.any(axis=0)
    for column in constant:
        try:
            changed = channel_values(
                parts, with_column(trial, column, _other_values(trial, column))
            )
            feeds[column] |= ~np.isclose(changed, usual, rtol=1e-14, equal_nan=True).all(axis=0)
        except (TypeError, ValueError):  # No other value is at hand that the steps accept.
            feeds[column] |= unexplained
    return feeds


def _other_values(X: Any, column: int) -> np.ndarray:
    return np.nan_to_num(to_floats(get_column(X, column))) + 1


def _find_target(parts: Parts, observed: Observed) -> int:
    """The column of X that, holding y, gives the windower what it saw beside y at fit."""
    X, evidence = observed.X, observed.panel.layout.target_evidence
    if (n_targets := observed.panel.layout.n_targets) > 1:
        raise ValueError(
            f"A forecast is of one target, but the model was fitted on {n_targets} targets. Fit a "
            "model for each, or stack them as the series of a panel, with group=."
        )
    if not evidence:
        raise ValueError(
            "Predictions must be fed back into the column of X that y is, but y was no column of "
            "X at fit (as the LagWindower saw it). Put the series in X, keep it through the "
            "earlier steps (drop=None in a DifferenceFeature), and refit with y as that column."
        )
    for seen, (y, values) in evidence.items():
        y = unscale(y, parts.target_transformers)
        if not parts.before:
            if _same(y, values):
                return seen
            continue
        trial = take_rows(X, np.full(len(y), len(X) - 1))
        for column in _candidates(observed, seen):
            with_y = parts.prepare(with_column(trial, column, y))
            if _same(_numbers(observed, with_y, seen), values):
                return column
    raise ValueError(
        f"Predictions must be in the units of {parts.windower.target_!r} to be fed back, but y "
        "was a transformation of that column. Fit on the column itself, and transform the target "
        "with TransformedTargetRegressor."
    )


def _numbers(observed: Observed, prepared: Any, column: int) -> np.ndarray:
    return read_values(prepared, [column], observed.panel.layout.readings)[:, 0]


def _candidates(observed: Observed, seen: int) -> list[int]:
    """The columns of X that a prepared column may be made from, the nearest in rank first."""
    X = observed.X
    made = pd.Series(_numbers(observed, observed.prepared, seen)[-1000:]).rank()
    distances = {}
    for column, name in enumerate(column_labels(X)):
        if isinstance(name, str) and name == column_labels(observed.prepared)[seen]:
            distances[column] = -1.0
        elif column not in observed.labels.columns() and holds_numbers(get_column(X, column)):
            ranks = pd.Series(to_floats(get_column(X, column))[-1000:]).rank()
            distances[column] = float((ranks - made).abs().mean())
    return sorted(distances, key=distances.__getitem__)
