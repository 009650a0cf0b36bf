"""Take the values that a forecast needs from the `future` that the user gave."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from skhouse._data import as_table, column_labels, get_column, take_rows, with_column
from skhouse.forecasting._observed import Observed
from skhouse.forecasting._serving import Problem
from skhouse.series import (
    Labels,
    Source,
    find_labels,
    label_name,
    match_series,
    of_series,
    read_label,
    read_series,
    read_times,
)


def supply(
    ahead: Any, given: Any, needed: dict[int, int], observed: Observed, origins: np.ndarray
) -> tuple[Any, list[Problem]]:
    """Fill the columns that are `needed`, each for its number of steps, from the `given` table.

    `ahead` holds the rows that follow the origins, origin by origin.
    """
    names = column_labels(observed.X)
    given = None if given is None else as_table(given)
    offered = [] if given is None else column_labels(given)
    if missing := [names[column] for column in needed if names[column] not in offered]:
        raise ValueError(
            f"The forecast needs future values of {missing}, but future does not have them. Pass "
            "them in future=, under their times; or refit without them (the windower's columns=), "
            "or with a horizon that covers the steps."
        )
    if isinstance(given, np.ndarray) and offered != names:
        raise ValueError(
            f"An array given as future needs history's {len(names)} columns, but it has "
            f"{len(offered)}. Put NaN in the target's."
        )
    rows, problems = _find_rows(given, observed, origins, len(ahead) // len(origins)), []
    for column, count in needed.items():
        position = offered.index(names[column])
        lacking = (rows < 0) | read_label(given, ("column", position)).isna()[rows]
        problems.append(_lacks(observed, origins, lacking[:, :count], names[column]))
        # No window that is used reaches the lacking ones, so any real value will do there.
        used = np.where(lacking, rows.flat[lacking.argmin()].clip(0), rows)
        values = get_column(take_rows(given, used.ravel()), position)
        if type(given) is not type(ahead):
            values = values.to_numpy() if isinstance(values, nw.Series) else np.asarray(values)
        ahead = with_column(ahead, column, values)
    return ahead, problems


def _lacks(observed: Observed, origins: np.ndarray, lacking: np.ndarray, name: Any) -> Problem:
    def explain(origin: int) -> str:
        panel, slot = observed.panel, origins[[origin]]
        return (
            f"The forecast needs {name!r} for {lacking.shape[1]} step(s), but future has no value "
            f"at {panel.times_at(slot, lacking[origin].argmax() + 1)[0]}"
            f"{of_series(observed.name_at(slot))}. Add it, or ask for fewer steps."
        )

    return Problem(lacking.max(axis=1), explain)


def _find_rows(given: Any, observed: Observed, origins: np.ndarray, steps: int) -> np.ndarray:
    """The row of `given` for each origin and step, or -1."""
    panel, labels = observed.panel, _labels_in(given, observed)
    given_series, given_names = read_series(given, labels)
    times = read_times(given, labels, given_series)
    ahead, is_open = np.tile(np.arange(steps), len(origins)), np.ones(len(times), dtype=bool)
    if labels.time is None:  # Row 0 of each series is its step 1.
        offered, asked = [times.to_numpy()], [ahead]
    else:
        *offered, closed = panel.layout.axis.locate(times)
        phase, is_open = panel.rows.phase[panel.rows_at(origins)], ~closed
        asked = [panel.steps_at(origins).repeat(steps) + ahead + 1, phase.repeat(steps)]
    if labels.group:
        series, names = read_series(
            take_rows(observed.X, observed.rows_of(origins)), observed.labels
        )
        places = match_series(given_names, names)
        if (places < 0).all():
            raise ValueError(
                f"The series in future need a history, but {str(given_names[0])!r} is an unknown "
                "series, as are any others. Name them as history does."
            )
        is_open &= places[given_series] >= 0
        offered, asked = [*offered, places[given_series]], [*asked, series.repeat(steps)]
    index = pd.MultiIndex.from_arrays(offered)[is_open]
    if index.has_duplicates:
        raise ValueError(
            f"future can have one row for each time and series, but "
            f"{times[is_open][index.duplicated()][0]} is repeated. Drop the repeats, or add the "
            "group column that tells them apart."
        )
    found = index.get_indexer(pd.MultiIndex.from_arrays(asked))
    return np.append(np.flatnonzero(is_open), -1)[found].reshape(len(origins), steps)


def _labels_in(given: Any, observed: Observed) -> Labels:
    """Find history's labels in `given` by name. Without a group, its rows serve every series."""
    present = column_labels(given) + list(given.index.names if hasattr(given, "index") else [])

    def name_of(source: Source) -> Any:
        name = label_name(observed.X, source)
        return name if name is not None and name in present else None

    group = [name_of(source) for source in observed.labels.group]
    if None in group and any(name is not None for name in group):
        raise ValueError(
            f"future needs all of the group columns or none, but it has only "
            f"{[name for name in group if name is not None]}. Add the others."
        )
    time = False if observed.labels.time is None else name_of(observed.labels.time)
    labels = find_labels(given, time, None if None in group else group)
    dated = isinstance(observed.panel.batch.times, pd.DatetimeIndex)
    if time is None and (
        labels.time is None or (dated and read_label(given, labels.time).dtype.kind in "iu")
    ):
        raise ValueError(
            "future needs times like those of history, but it has none. Give it the same time "
            f"column or index, going on from {observed.panel.batch.times.max()}."
        )
    return labels._replace(date_order=observed.labels.date_order)
