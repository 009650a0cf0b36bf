"""The user's rows, read as the windower of a fitted model reads them."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skhouse._data import as_table, column_labels, take_rows
from skhouse.forecasting._parts import Parts
from skhouse.series import (
    Batch,
    Labels,
    Panel,
    Source,
    find_labels,
    label_name,
    read_series,
    read_times,
)

_KEEP_LABELS = (
    "Call set_output(transform='pandas') on the steps before it, and pass the time and group "
    "through them unchanged (in a ColumnTransformer, with verbose_feature_names_out=False)."
)


class Observed(NamedTuple):
    """A table with its labels, as the windower gets it, and as the windower has read it."""

    X: Any
    labels: Labels
    prepared: Any
    panel: Panel

    def rows_of(self, origins: np.ndarray) -> np.ndarray:
        """For each origin, the position in X of a row of its series."""
        return self.panel.last_rows[self.panel.series_at(origins)]

    def name_at(self, origin: np.ndarray) -> str:
        """The name that X gives to the series of one origin."""
        return str(read_series(take_rows(self.X, self.rows_of(origin)), self.labels)[1][0])


def observe(parts: Parts, X: Any, steps: int) -> Observed:
    """Send X through the steps before the windower, which must leave its labels alone."""
    prepared = as_table(parts.prepare(X))
    panel = parts.windower.read(prepared, parts.forecaster.steps if parts.forecaster else steps)
    labels = panel.batch.labels
    if parts.before:
        labels = labels._replace(
            time=labels.time and _source_in(X, prepared, labels.time),
            group=[_source_in(X, prepared, source) for source in labels.group],
        )
        if not _labels_survive(parts, X, labels, panel.batch):
            raise ValueError(
                "The LagWindower must get the rows, times and series of X, but a step before it "
                f"drops or changes them. {_KEEP_LABELS}"
            )
    return Observed(X, labels, prepared, panel)


def _source_in(X: Any, prepared: Any, source: Source) -> Source:
    if source[0] == "index":
        return source
    if (name := label_name(prepared, source)) not in column_labels(X):
        raise ValueError(
            f"The LagWindower's time and group must be columns of X, but {name!r} is made by a "
            f"step before it. {_KEEP_LABELS}"
        )
    return "column", column_labels(X).index(name)


def _labels_survive(parts: Parts, X: Any, labels: Labels, batch: Batch) -> bool:
    series, names = read_series(X, labels)
    if labels.time is None and parts.windower.time is None:
        with suppress(ValueError):  # Then X has no times that could have been lost.
            own = find_labels(X, None, [label_name(X, source) for source in labels.group])
            if isinstance(read_times(X, own, series), pd.DatetimeIndex):
                return False
    # An encoder may rename the series, as long as it tells the same ones apart.
    return (
        read_times(X, labels, series).equals(batch.times)
        and len(names) == len(batch.names)
        and np.array_equal(pd.factorize(series)[0], pd.factorize(batch.rows.series)[0])
    )
