"""Parse numbers and durations that are written as text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache

import numpy as np
import pandas as pd

DECIMAL_MARKS = ".", ","
DURATION = "duration"
# These are hours and minutes, or minutes and seconds, so they compare only with one another.
TWO_PART_TIME = "h:mm"

_SYMBOLS = "$\u00a2-\u00a5\u20a0-\u20bf"
CURRENCY = re.compile(
    rf"[a-z]{{0,2}}[{_SYMBOLS}]|usd|eur|gbp|jpy|cny|inr|chf|cad|aud|brl|sek|rs\.?(?= )|rs\.",
    re.IGNORECASE,
)
# As in a spreadsheet's accounting format.
_DASH_FOR_ZERO = re.compile(rf"^({CURRENCY.pattern})\s*-$", re.IGNORECASE)
_FEET_AND_INCHES = "'\"\u2032\u2033"
_UNIT = (
    r"(?!(?:st|nd|rd|th)$)(?:(?:sq|square|cu|cubic|fl|per|/)\.?\s?)?"
    rf"(?:[^\W\d_]|[%°{_FEET_AND_INCHES}{_SYMBOLS}])(?:[^\W\d_]|[/.{_SYMBOLS}])*(?:(?<=m|t)[23])?"
)
_GROUP_MARKS = {".": ", '\u2019\u00a0\u202f", ",": ". '\u2019\u00a0\u202f"}

_CLOCK = re.compile(
    r"(?:(-?\d+) days?,? \+?)?(-?)(\d+):([0-5]\d)(?::([0-5]\d))?(\.\d+)?(?: ?([ap])m)?",
    re.IGNORECASE,
)
_SPAN_PART = r"(\d+(?:\.\d+)?) ?(d(?:ays?)?|h(?:rs?|ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)"
_SPAN = re.compile(rf"(?:{_SPAN_PART}(?![a-z]),? ?)+", re.IGNORECASE)
_ISO_SPAN = re.compile(r"-?P(?:\d+D)?T(?:[\d.]+[HMS])+")
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}


@cache
def _number_pattern(decimal: str) -> re.Pattern[str]:
    group = f"[{_GROUP_MARKS[decimal]}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+"
    if decimal == ".":
        grouped += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # As in India.
    # No thousands are marked before an exponent, so there either mark is the decimal one.
    scientific = r"\d+(?:[.,]\d*)?e[+-]?\d+"
    plain = rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(
        rf"(\()?([+\u2212-]?)(?:({CURRENCY.pattern})\s*([\u2212-]?))?"
        rf"(?:({scientific})|({plain}))\s*({_UNIT})?(?(1)\))",
        re.IGNORECASE,
    )


@lru_cache
def _plain_unit(unit: str) -> str:
    """One spelling for "sq. ft" and "SqFt", and for "day" and "days"."""
    unit = re.sub(r"[\s.]", "", unit.casefold())
    return unit.removesuffix("s") if len(unit) > 2 else unit


def parse_numbers(text: Sequence[str], decimal: str) -> tuple[np.ndarray, list[str]]:
    """Each cell's value with this decimal mark (NaN if it has none), and its currency or unit."""
    if decimal == "." and "_" not in "".join(text):  # Python would take 1_2 for 12.
        with suppress(ValueError):
            return np.array([float(cell or "nan") for cell in text]), [""] * len(text)
    to_plain = str.maketrans(decimal, ".", _GROUP_MARKS[decimal])
    values, units = np.full(len(text), np.nan), [""] * len(text)
    cells = (_DASH_FOR_ZERO.sub(r"\g<1>0", cell) for cell in text)
    for place, match in enumerate(map(_number_pattern(decimal).fullmatch, cells)):
        if match:
            bracket, sign, currency, late_sign, scientific, plain, unit = match.groups("")
            value = float(scientific.replace(",", ".") or plain.translate(to_plain))
            values[place] = -value if bracket or late_sign or sign.strip("+") else value
            units[place] = _plain_unit(currency + unit)
    return values, units


def parse_durations(text: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Each cell's seconds (NaN if it has none), and its unit. A time of day counts from 0:00."""
    parsed = [_duration(cell) for cell in text]
    return np.array([seconds for seconds, _ in parsed]), [unit for _, unit in parsed]


def _duration(cell: str) -> tuple[float, str]:
    if match := _CLOCK.fullmatch(cell):
        days, sign, hours, minutes, seconds, fraction, half = match.groups("")
        if fraction and not seconds:
            hours, minutes, seconds = "0", hours, minutes
        hour = int(hours) % 12 + 12 * (half in "pP") if half else int(hours)
        clock = 3600 * hour + 60 * int(minutes) + float("0" + seconds + fraction)
        total = _SECONDS["d"] * int(days or 0) + (-clock if sign else clock)
        return total, DURATION if days or seconds or half else TWO_PART_TIME
    if _SPAN.fullmatch(cell):
        parts = re.findall(_SPAN_PART, cell.lower())
        return sum(float(count) * _SECONDS[unit[0]] for count, unit in parts), DURATION
    if _ISO_SPAN.fullmatch(cell):
        return pd.to_timedelta(cell, errors="coerce").total_seconds(), DURATION
    return np.nan, ""
