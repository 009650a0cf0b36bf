"""Read the backtest that calibrates a forecast, and refuse one that is of something else."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from narwhals.dependencies import is_into_dataframe

from skhouse._data import as_table, column_labels, read_numbers, take_rows
from skhouse.forecasting._observed import Observed
from skhouse.series import Labels, Source, match_series, numbers_rows, read_series, read_times

_COLUMNS = ["actual", "predicted", "step"]
# How far the sizes of a backtest's values and of the history's may differ: at the same times, and
# at others.
_SAME_TIMES, _OTHER_TIMES = 1.5, 8
_REDO = "Backtest this model on this data."


class Errors(NamedTuple):
    """The rows of a backtest. `series` are positions among the forecast's origins."""

    series: np.ndarray
    step: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray
    # How many steps later in the day or week its origin was than the forecast's, and how many
    # steps that season has.
    offset: np.ndarray
    season: int
    # How far `actual` moved from the step before; NaN where that is not in the backtest.
    change: np.ndarray


def read_errors(
    calibration: Any, observed: Observed, origins: np.ndarray, steps: int, target: np.ndarray
) -> tuple[Errors, list[str]]:
    """The errors of the first `steps` steps, and the name of each origin's series.

    `target` holds the history's values.
    """
    columns = column_labels(calibration) if is_into_dataframe(calibration) else []
    if not set(_COLUMNS) <= set(columns):
        raise ValueError(
            f"calibration must be a frame with the columns {_COLUMNS}, but got a "
            f"{type(calibration).__name__} with {columns}. Pass the result of backtest(steps=...)."
        )
    positions = [columns.index(name) for name in _COLUMNS]
    values = read_numbers(as_table(calibration), positions, "Pass what backtest returned.")
    if lacking := np.setdiff1d(
        np.arange(1, min(steps, len(values) + 1) + 1), values[:, 2]
    ).tolist():
        raise ValueError(
            f"calibration needs errors for steps 1 to {steps}, but it has too few steps: none for "
            f"step {lacking[0]}. Errors grow with the step, so use backtest(..., steps={steps}), "
            "with few enough folds (cv=) that each is that long."
        )
    labels = _find_labels(calibration, len(observed.labels.group))
    series, names = _match_series(calibration, labels, observed, origins)
    used = (
        ~np.isnan(values).any(axis=1)
        & (series >= 0)
        & (values[:, 2] >= 1)
        & (values[:, 2] <= steps)
    )
    actual, predicted, step = values[used].T
    series = series[used]
    errors = Errors(series, step.astype(int), actual, predicted, 0 * series, 1, np.nan * actual)
    when = _find_steps(take_rows(calibration, np.flatnonzero(used)), labels, observed, errors)
    _check_scale(errors, when, observed, origins, target)
    axis = observed.panel.layout.axis
    if when is not None and axis.seasons and axis.step_in_days < 7:
        offset = when - errors.step - observed.panel.steps_at(origins)[errors.series]
        season = axis.seasons[0]
        errors = errors._replace(
            offset=offset % season, season=season, change=_changes(errors, when)
        )
    return errors, names


def _changes(errors: Errors, when: np.ndarray) -> np.ndarray:
    """Each time's change goes to one of its rows, however many origins predicted it."""
    order = np.lexsort((when, errors.series))
    follows = (np.diff(when[order]) == 1) & (np.diff(errors.series[order]) == 0)
    changes = np.full(len(when), np.nan)
    changes[order[1:][follows]] = np.abs(np.diff(errors.actual[order]))[follows]
    return changes


def _find_labels(calibration: Any, n_groups: int) -> Labels:
    """The group and the time come first, in the index or else among the columns."""
    n_leading = min(map(column_labels(calibration).index, _COLUMNS))
    indexed = isinstance(calibration, pd.DataFrame) and not n_leading
    n_labels = calibration.index.nlevels if indexed else n_leading
    if n_labels != n_groups + 1:
        raise ValueError(
            f"calibration must be labelled as the forecast is, by {n_groups} group column(s) and "
            f"the time, but it has {n_labels} label(s), as if from another panel. {_REDO}"
        )
    sources: list[Source] = [("index" if indexed else "column", i) for i in range(n_labels)]
    return Labels(sources[-1], sources[:-1])


def _match_series(
    calibration: Any, labels: Labels, observed: Observed, origins: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    own, names = read_series(take_rows(observed.X, observed.rows_of(origins)), observed.labels)
    series, found = read_series(calibration, labels)
    unknown = match_series(names, found) < 0
    if unknown.mean() > 0.5:
        raise ValueError(
            f"calibration must be of the series in history, but {str(names[unknown][0])!r} is an "
            f"unknown series to it, as {unknown.sum()} of the {len(names)} are. {_REDO}"
        )
    return np.append(np.argsort(own), -1)[match_series(found, names)][series], names[own].tolist()


def _find_steps(
    calibration: Any, labels: Labels, observed: Observed, errors: Errors
) -> np.ndarray | None:
    """The step of each row on the model's axis, which must be the backtest's too.

    Errors whose rows are only numbered have none.
    """
    if numbers_rows(calibration, labels.time) and "origin" not in calibration.columns:
        return None
    if isinstance(calibration, pd.DataFrame) and calibration.index.nlevels == 1:
        calibration = calibration.rename_axis("time")  # Or integers would have to be in order.
    axis, columns = observed.panel.layout.axis, column_labels(calibration)
    name = "origin_time" if "origin_time" in columns else "origin"
    sources = [labels.time, *([("column", columns.index(name))] if name in columns else [])]
    times = [
        read_times(calibration, labels._replace(time=source), errors.series) for source in sources
    ]
    try:
        when, *origin = (axis.locate(each)[0] for each in times)
    except ValueError as error:
        raise ValueError(f"calibration must have times like history's. {error}") from None
    if origin and np.mean(when - origin[0] != errors.step) > 0.5:
        raise ValueError(
            f"calibration must have the model's step, {axis.describe()}, but its step "
            f"{errors.step[0]} goes from {times[1][0]} to {times[0][0]}. {_REDO}"
        )
    return when


def _check_scale(
    errors: Errors,
    when: np.ndarray | None,
    observed: Observed,
    origins: np.ndarray,
    target: np.ndarray,
) -> None:
    series = np.full(len(observed.panel.names), -1)
    series[observed.panel.series_at(origins)] = np.arange(len(origins))
    rows = observed.panel.batch.rows
    own = pd.DataFrame({"series": series[rows.series], "step": rows.steps, "size": np.abs(target)})
    given = pd.DataFrame({"series": errors.series, "step": when, "size": np.abs(errors.actual)})
    is_timed = when is not None and observed.labels.time is not None
    if is_timed and len(shared := own.dropna().merge(given, on=["series", "step"])):
        sizes, limit = shared.groupby("series")[["size_x", "size_y"]].mean(), _SAME_TIMES
    else:
        means = [table.groupby("series")["size"].mean() for table in (own, given)]
        sizes, limit = pd.concat(means, axis=1), _OTHER_TIMES
    sizes = sizes[(sizes > 0).all(axis=1)].to_numpy()
    if 2 * np.count_nonzero(differs := sizes.max(axis=1) > limit * sizes.min(axis=1)) > len(sizes):
        ours, theirs = sizes[differs][0]
        raise ValueError(
            f"calibration must be on the scale of history, but its values are near {theirs:.3g} "
            f"where history's are near {ours:.3g}. {_REDO}"
        )
