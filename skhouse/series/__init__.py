"""Time: the calendar, the time axis, history and windows."""
