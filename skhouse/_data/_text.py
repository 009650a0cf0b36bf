"""Read numbers and dates that are written as text."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

_GROUP_MARKS = {".": "[, '\u00a0\u202f]", ",": "[. '\u00a0\u202f]"}

_ISO_START = r"\d{4}(?:\d{4}|[-/.]\d\d?[-/.]\d)"
_ZONE = r"(?:Z|:\d\d(?:\.\d+)? ?[+-]\d\d(?::?\d\d)?)$"
_DAY_AND_CLOCK = r"^(?P<day>.+?)(?:[ ,T]+(?P<clock>\d\d?:.*))?$"
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p")
_DAY_FIRST = ("%d %m %Y", "%d %m %y")
_MONTH_FIRST = ("%m %d %Y", "%m %d %y")
_YEAR_FIRST = ("%y %m %d",)
_UNMISTAKABLE = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def parse_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """Read numbers with this decimal mark, leaving NaN for any other cell."""
    if decimal == ".":
        with suppress(ValueError):  # Plain numbers need none of the slower text operations.
            return cells.astype(float).where(np.isfinite)
    group = _GROUP_MARKS[decimal]
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    number = rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"
    codes, distinct = cells.factorize()
    text = distinct.str.replace("\u2212", "-").str.strip().str.strip("$ \u00a0")
    plain = text.str.replace(group, "", regex=True).str.replace(decimal, ".")
    values = plain.where(text.str.fullmatch(number)).astype(float)
    return pd.Series(values[codes], index=cells.index).where(np.isfinite)


def date_readings(cells: pd.Series, dayfirst: bool | None = None) -> list[pd.Series]:
    """The cells read as ISO 8601 and, if that leaves some, in each order that `dayfirst` allows."""
    iso = _iso_dates(text := cells.str.strip())
    orders = {True: [_DAY_FIRST], False: [_MONTH_FIRST]}
    allowed = [_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST] if dayfirst is None else orders[dayfirst]
    return [iso] if iso.notna().all() else [iso, *_written_dates(text, [*allowed, _UNMISTAKABLE])]


def _iso_dates(text: pd.Series) -> pd.Series:
    """Read ISO 8601. Times with an offset become UTC, since offsets differ over a year."""
    zoned = text.str.contains(_ZONE)
    is_iso = text.str.match(_ISO_START) & (zoned == zoned.any())
    dates = pd.to_datetime(text.where(is_iso), format="ISO8601", errors="coerce", utc=True)
    return dates if zoned.any() else dates.dt.tz_localize(None)


def _written_dates(text: pd.Series, orders: Iterable[Sequence[str]]) -> list[pd.Series]:
    parts = text.str.extract(_DAY_AND_CLOCK)
    days = parts["day"].fillna("").str.replace(r"[-/., ]+", " ", regex=True)
    clock = _first_fit(parts["clock"].fillna("0:00"), _CLOCKS)
    return [_first_fit(days, formats) + (clock - clock.dt.normalize()) for formats in orders]


def _first_fit(text: pd.Series, formats: Sequence[str]) -> pd.Series:
    """Read each cell with the first of the `formats` that fits it."""
    codes, distinct = text.factorize()
    dates = pd.to_datetime(distinct, format=formats[0], errors="coerce")
    for format in formats[1:]:
        dates = dates.where(dates.notna(), pd.to_datetime(distinct, format=format, errors="coerce"))
    return pd.Series(dates[codes], index=text.index)
