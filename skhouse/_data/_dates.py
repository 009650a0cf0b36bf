"""Settle the format and the zone of a column of dates, and read it that way ever after."""

import re
from datetime import datetime, timezone
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from skhouse._data._cells import Column, refusal
from skhouse._data._date_text import read_date_text


def is_date_dtype(dtype: Any) -> bool:
    return dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype)


def settle_dates(values: pd.Series, name: Any) -> Column:
    """How to read dates, or text that `is_date_text`."""
    dates, order = _as_dates(values, name, None)
    column: Column = {"kind": "date", "zone": None}
    if dates.tz is not None:
        column["zone"] = _zone_of(values.iloc[dates.notna().argmax()])
    if order:
        column["order"] = order
    return column


def _zone_of(cell: Any) -> str:
    """The name of a time's zone, or else its offset. Any will do if it is always the same."""
    if not isinstance(cell, datetime):
        found = re.search(r":\d\d[\d.]* ?(?:UTC|GMT)?([+-]\d\d):?(\d\d)?", str(cell))
        return f"UTC{found[1]}:{found[2] or '00'}" if found else "UTC"
    # dateutil names a zone by the path of its file.
    name = re.sub(r"^tzfile\('(?:.*zoneinfo/)?|'\)$", "", str(cell.tzinfo))
    try:
        return ZoneInfo(name).key
    except (ZoneInfoNotFoundError, ValueError):
        return str(timezone(cell.utcoffset() or pd.Timedelta(0)))


def _as_dates(values: Any, name: Any, order: str | None) -> tuple[pd.DatetimeIndex, str | None]:
    if isinstance(values.dtype, pd.PeriodDtype):
        return pd.PeriodIndex(values).to_timestamp(), None
    if values.dtype.kind == "M":
        return pd.DatetimeIndex(values), None
    return read_date_text(values, name, order)


def read_date_column(values: Any, column: Column, name: Any) -> np.ndarray:
    """Days since 1970 on the clock of the column's zone, with NaN for what is missing."""
    dates, _ = _as_dates(values, name, column.get("order"))
    zone = column.get("zone")
    if "zone" in column and (zone is None) != (dates.tz is None) and dates.notna().any():
        cell = str(np.asarray(values, object)[dates.notna().argmax()])
        if zone is None:
            fix = "Use X[].dt.tz_convert(<the zone of the training data>).dt.tz_localize(None)."
            raise refusal(name, "times without a zone, as it did at fit", cell, fix)
        fix = f"Say which they are in, as with pd.to_datetime(X[]).dt.tz_localize({zone!r})."
        raise refusal(name, "times with a zone, as it did at fit", cell, fix)
    if dates.tz is not None:
        dates = (dates.tz_convert(zone) if zone else dates).tz_localize(None)
    seconds = dates.to_numpy().astype("datetime64[s]")
    return (seconds - np.datetime64(0, "s")) / np.timedelta64(1, "D")
