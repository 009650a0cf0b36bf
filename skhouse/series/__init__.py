"""Time: the calendar, the time axis, history and windows."""

from skhouse.series._checks import (
    check_count,
    check_not_earlier,
    check_recent_past,
    check_row_numbers,
)
from skhouse.series._fitting import fit_panel
from skhouse.series._gaps import Grid
from skhouse.series._history import complete_from, lone_steps
from skhouse.series._incomplete import complete_enough, fill_gaps, mean_of_seen
from skhouse.series._inference import fit_axis
from skhouse.series._labels import (
    Labels,
    Source,
    find_labels,
    label_name,
    match_series,
    numbers_rows,
    of_series,
    read_label,
    read_series,
    read_times,
    settle_times,
)
from skhouse.series._lag_names import make_lag_names, named_channels, read_lag_names
from skhouse.series._layout import Layout
from skhouse.series._panel import Batch, Panel, Windows, read_batch
from skhouse.series._row_times import note_rows, series_changes, times_and_series
from skhouse.series._rows import Rows, extreme_by_series, ranges, without_runs
from skhouse.series._table import ReadyWindows, window_rows, window_table
from skhouse.series._time_axis import TimeAxis
from skhouse.series._values import read_values

__all__ = [
    "Batch",
    "Grid",
    "Labels",
    "Layout",
    "Panel",
    "ReadyWindows",
    "Rows",
    "Source",
    "TimeAxis",
    "Windows",
    "check_count",
    "check_not_earlier",
    "check_recent_past",
    "check_row_numbers",
    "complete_enough",
    "complete_from",
    "extreme_by_series",
    "fill_gaps",
    "find_labels",
    "fit_axis",
    "fit_panel",
    "label_name",
    "lone_steps",
    "make_lag_names",
    "match_series",
    "mean_of_seen",
    "named_channels",
    "note_rows",
    "numbers_rows",
    "of_series",
    "ranges",
    "read_batch",
    "read_label",
    "read_lag_names",
    "read_series",
    "read_times",
    "read_values",
    "series_changes",
    "settle_times",
    "times_and_series",
    "window_rows",
    "window_table",
    "without_runs",
]
