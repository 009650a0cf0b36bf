"""Parse dates that are written as text."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from skhouse._data._cells import (
    as_text,
    distinct_cells,
    fitting,
    refusal,
    sample_of,
    unless_labels,
    unread_cells,
)

# The order of ISO 8601, and of any date whose month has a name.
UNMISTAKABLE = "Ymd"
_FORMATS = {
    UNMISTAKABLE: (
        *("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %b %d"),
        *("%Y %m", "%m %Y", "%b %Y", "%Y %b", "%G %V %u week"),
    ),
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}
ORDERS = tuple(_FORMATS)
_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M%p", "%I:%M:%S%p")

_ISO_START = re.compile(r"\d{4}(?:\d{4}|[-/.]\d\d?[-/.]\d)")
_COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)T\d.*")
_ISO_ZONE = re.compile(r".{8,10}[T ][\d:.]+ ?[Z+-]")
# A clock and its zone may stand anywhere. Other letters, such as EST, name no one offset.
_CLOCK = re.compile(
    r"T?(?<![\d:])(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?)"
    r" ?((?:Z|UTC|GMT)?(?:[+-]\d\d(?::?\d\d)?)?(?![A-Z])|[A-Z]{3,4})(?: \([A-Z ]+\))?",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"(?:Z|UTC|GMT)?(?:([+-])(\d\d):?(\d\d)?)?", re.IGNORECASE)
_FILLER = re.compile(r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|at|of)\b|(?<=\d)(?:st|nd|rd|th)")
_MONTH = (
    r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_QUARTER = re.compile(rf"(?=.*({_YEAR}))(?=.*q([1-4]))(?:\d{{4}}[- ]?q\d|q\d[- ]?\d{{4}})")
_WEEK = re.compile(rf"({_YEAR})[- ]?w(\d\d)")
_SHORT_MONTH = re.compile(rf"(?:{_MONTH})-\d\d")  # A spreadsheet writes January 2020 as Jan-20.
_DAY_WORD_YEAR = re.compile(
    rf"(?:[^\W\d]+\.?,? )?([0-3]?\d)\.?[- ](?:de )?([^\W\d]{{3,}})\.?[- ](?:de )?{_YEAR}\b"
)
_DAY = re.compile(
    rf"\d{{1,4}}[-/., ]+\d\d?[-/., ]+\d{{1,4}}|{_YEAR}[-/]\d\d?|\d\d?[-/]{_YEAR}"
    rf"|(?:\d+[-/., ]*)?(?:{_MONTH})(?:[-/., ]*\d+){{0,2}}"
)


def parse_dates(
    text: Sequence[str], orders: Iterable[str] = ORDERS
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The cells read in each order (NaT where they do not fit), and which of them give a zone.

    Those are in UTC, since offsets differ over a year. ISO 8601 needs no other order tried.
    """
    iso = np.array([cell if _ISO_START.match(cell) else None for cell in text], object)
    dates = pd.to_datetime(iso, format="ISO8601", errors="coerce", utc=True).tz_localize(None)
    if dates.isna().sum() == text.count(""):
        is_zoned = np.array([bool(_ISO_ZONE.match(cell)) for cell in text], bool)
        return {UNMISTAKABLE: dates.to_numpy()}, is_zoned
    days, clocks, zones = np.array([_split(cell) for cell in text], object).T
    day_codes, days = pd.factorize(days)
    days = np.array([_plain_day(day) for day in days], object)
    since_midnight = _since_midnight(clocks, zones)
    readings = {o: _first_fit(days, _FORMATS[o])[day_codes] + since_midnight for o in orders}
    return readings, zones != ""


def _split(cell: str) -> tuple[str, str, str]:
    """The day, the clock and the zone."""
    if match := _CLOCK.search(cell):
        return f"{cell[: match.start()]} {cell[match.end() :]}", match[1].replace(" ", ""), match[2]
    return cell, "0:00:00", ""


def _plain_day(day: str) -> str:
    """Numbers and a month's first letters with single spaces, or nothing if it is no day."""
    day = _FILLER.sub("", day.lower()).strip(" ,.")
    if quarter := _QUARTER.fullmatch(day):
        return f"{quarter[1]} {3 * int(quarter[2]) - 2}"
    if week := _WEEK.fullmatch(day):
        return f"{week[1]} {week[2]} 1 week"
    if _SHORT_MONTH.fullmatch(day):
        day = f"1-{day}"
    if not _DAY.fullmatch(day):
        return ""
    return " ".join(digits or month for digits, month in re.findall(r"(\d+)|([a-z]{3})[a-z]*", day))


def _since_midnight(clocks: np.ndarray, zones: np.ndarray) -> np.ndarray:
    (clock_codes, clocks), (zone_codes, zones) = pd.factorize(clocks), pd.factorize(zones)
    times = _first_fit(clocks, _CLOCKS)
    offsets = np.array([_offset_minutes(zone) for zone in zones], "timedelta64[m]")
    return (times - times.astype("datetime64[D]"))[clock_codes] - offsets[zone_codes]


def _offset_minutes(zone: str) -> int | None:
    if not (match := _OFFSET.fullmatch(zone)):
        return None
    sign, hours, minutes = match.groups("0")
    return (60 * int(hours) + int(minutes)) * (-1 if sign == "-" else 1)


def _first_fit(text: np.ndarray, formats: Sequence[str]) -> np.ndarray:
    """Read each cell with the first of the `formats` that fits it."""
    dates = np.full(len(text), "NaT", "datetime64[s]")
    for format in formats:
        if not (np.isnat(dates) & (text != "")).any():
            break
        read = pd.to_datetime(text, format=format, errors="coerce").to_numpy()
        dates = np.where(np.isnat(dates), read, dates)
    return dates


def is_date_text(cells: Any) -> bool:
    """Whether nearly all distinct cells are days, or most are days with their full year."""
    text = sample_of([cell for cell in dict.fromkeys(as_text(cells)) if cell])
    days = [_plain_day(_split(_COMPACT.sub(r"\1-\2-\3", cell))[0]) for cell in text]
    if 2 * sum(map(bool, days)) < max(len(text), 1):
        return False
    formats = [format for listed in _FORMATS.values() for format in listed]
    read = list(compress(days, ~np.isnat(_first_fit(np.array(days, object), formats))))
    n_full = sum(day.count(" ") == 2 and bool(re.search(_YEAR, day)) for day in read)
    return len(read) >= 0.9 * len(text) or n_full >= len(text) / 2


def refuse_foreign_dates(text: list[str], name: Any) -> None:
    """Refuse distinct cells such as ``3 mars 2020``, which as labels would say nothing."""
    sample = sample_of(text)
    found = [match.groups() for match in map(_DAY_WORD_YEAR.match, sample) if match]
    if found and len(found) >= 0.9 * len(sample):
        days, months = map(set, zip(*found, strict=True))
        if len(months) <= 12 < len(days):
            fix = "Convert it with pd.to_datetime(X[], format=...), under its own locale."
            raise refusal(
                name, "dates with English month names", text[0], fix + unless_labels(name)
            )


def read_date_text(
    values: Any, name: Any, order: str | None = None
) -> tuple[pd.DatetimeIndex, str]:
    """Text as dates (in UTC if it gives zones), and its order, to pass back with later rows."""
    codes, cells = distinct_cells(values, name)
    dates, is_zoned, order = read_date_cells(as_text(cells), name, order)
    index = pd.DatetimeIndex(np.append(dates, np.array("NaT", dates.dtype))[codes])
    return index.tz_localize("UTC") if is_zoned else index, order


def read_date_cells(text: list[str], name: Any, order: str | None) -> tuple[np.ndarray, bool, str]:
    """The one reading of distinct cells, whether they give zones, and their order."""
    is_open = order in (None, UNMISTAKABLE)
    readings, is_zoned = parse_dates(text, ORDERS if is_open else [str(order)])
    if not (is_open or fitting(readings, text)):
        (plain,) = parse_dates(text, [UNMISTAKABLE])[0].values()
        readings = {key: np.where(np.isnat(read), plain, read) for key, read in readings.items()}
    if not (orders := fitting(readings, text)):
        rule = "dates, all in one format" if is_open else "dates in the order that it had at fit"
        fix = "Correct such cells, or convert it with pd.to_datetime(X[], format=...)."
        raise refusal(name, rule, unread_cells(readings, text)[0], fix)
    dates = readings[orders[0]]
    is_given = ~np.isnat(dates)
    for other in orders[1:]:
        if (differ := is_given & (readings[other] != dates)).any():
            fix = "Convert it with pd.to_datetime(X[], dayfirst=True), or with dayfirst=False."
            raise refusal(name, "dates that are not ambiguous", text[differ.argmax()], fix)
    if is_zoned.any() and (bare := is_given & ~is_zoned).any():
        fix = "Add the offsets, or use pd.to_datetime(X[], format='mixed', utc=True)."
        raise refusal(name, "times that all have a zone, or none", text[bare.argmax()], fix)
    # Cells such as 01/01/2020 fit two orders, and settle neither.
    return dates, bool(is_zoned.any()), orders[0] if len(orders) == 1 else UNMISTAKABLE
