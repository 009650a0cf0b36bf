"""Time: the calendar, the time axis, history and windows."""

from skhouse.series._lag_names import make_lag_names, read_lag_names

__all__ = ["make_lag_names", "read_lag_names"]
