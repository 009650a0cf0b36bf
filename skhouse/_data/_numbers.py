"""Settle how a column writes its numbers, and read it that way ever after."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from skhouse._data._cells import (
    FEW_VALUES,
    Column,
    as_text,
    could_be_labels,
    distinct_cells,
    fitting,
    refusal,
    sample_of,
    unless_labels,
    unread_cells,
)
from skhouse._data._number_text import (
    CURRENCY,
    DECIMAL_MARKS,
    DURATION,
    TWO_PART_TIME,
    parse_durations,
    parse_numbers,
)
from skhouse._data._tables import holds_numbers, to_floats

_NUMBERS = Real, Decimal, np.bool_
_WORDS = {"true": "1", "false": "0", "-": "", "--": "", "\u2013": "", "\u2014": ""}
_TIMES = DURATION, TWO_PART_TIME
# Beside these, a bare number has two readings: 45% is 45 or 0.45.
_SCALES = frozenset((*_TIMES, "%", "k", "m", "b", "bn", "mn", "million", "lakh", "lac", "crore"))
# They tell whole numbers in mixed units, such as 500g and 2kg, from seats such as 12A and 3F.
_UNITS = _SCALES - {"b"} | frozenset(
    re.findall(
        r"\S+",
        "mg g kg lb oz ton mm cm km in inch ft feet yd mi mile m2 m² sqm sqft acre ha ml l gal cc "
        "ms s sec min minute h hr hour day week month mo year yr kb mb gb tb w kw mw kwh hp bhp ps "
        "mph kph km/h °c °f",
    )
)
_MAX_UNITS = 8
_MAX_EXACT_DIGITS = 15
_LIKE_AN_ID = re.compile(r"(?=.*\d)(?:.*[A-Za-z].*|[\d ()+-]{8,})")
_DIGITS = re.compile(r"-?\d(?:[\d.,]*\d)?")
_AMOUNT = re.compile(r"\D*(?<![A-Za-z])\d+(?:(?:,\d{3})+(?:\.\d+)?|[.,]\d+)(?![.,]?\d)")
_LIKE_A_DURATION = re.compile(r".*\d:\d|\d+ ?[a-zA-Z]+,? ?\d|-?P\w*T")
_CHOOSE_A_MARK = (
    "If the mark separates thousands, use X[].str.replace('{0}', ''); if decimals, read the file "
    "with pd.read_csv(..., decimal='{0}'), or use X[].str.replace(',', '.').astype(float)."
)


def settle_numbers(cells: list[Any], n_rows: int, name: Any, *, codes: bool) -> Column | None:
    """How to read distinct cells as numbers. None for labels, which `codes` lets digits be."""
    if not (text := [cell for cell in _written(cells) if cell]):
        return {"kind": "number", "unit": ""}
    sample, are_few = sample_of(text), could_be_labels(len(cells), n_rows)
    if any(map(_LIKE_A_DURATION.match, sample)) and _mostly(parse_durations(sample)[0]):
        parsed, has_marks = {DURATION: parse_durations(text)}, False
    else:
        tried = {mark: values for mark, (values, _) in _measures(sample, DECIMAL_MARKS).items()}
        if len(text) >= len(cells) / 2 and not any(map(_mostly, tried.values())):
            if len(cells) > max(FEW_VALUES, n_rows / 2):
                _refuse_wrapped_amounts(sample, name)
            return None
        has_marks = any(mark in "".join(text) for mark in DECIMAL_MARKS)
        parsed = _measures(text, (fitting(tried, sample) or DECIMAL_MARKS) if has_marks else ["."])
    readings = {mark: values for mark, (values, _) in parsed.items()}
    if not (marks := fitting(readings, text)):
        unread = unread_cells(readings, text)
        if are_few or _are_ids(cells, unread, n_rows):
            return None
        raise _not_a_number(name, unread[0], unless_labels(name))
    examples = _unit_examples(text, *parsed[marks[0]])
    if (are_few and len(examples) > 1) or (codes and _are_codes(text, n_rows)):
        return None
    if len(examples) > 1:
        first, second, *_ = examples.values()
        fix = f"Convert them to one unit.{unless_labels(name)}"
        raise refusal(name, f"numbers in one unit, like {first!r}", second, fix)
    column: Column = {"kind": "number", "unit": next(iter(examples), "")}
    if len(marks) > 1:
        column.update(_settle_mark(text, readings, column["unit"], name))
    elif has_marks:
        column["decimal"] = marks[0]
    return column


def _written(cells: list[Any]) -> list[str]:
    """The cells as text, and empty where they are numbers already, or missing."""
    text = as_text([c if isinstance(c, str) or not isinstance(c, _NUMBERS) else "" for c in cells])
    return [_WORDS.get(cell.lower(), cell) if len(cell) < 6 else cell for cell in text]


def _measures(text: list[str], marks: Sequence[str]) -> dict[str, tuple[np.ndarray, list[str]]]:
    """Values and units with each decimal mark. A code such as 12A has no value."""
    parsed = {mark: parse_numbers(text, mark) for mark in marks}
    for values, units in parsed.values():
        if any(units) and not _are_units(units, text):
            values[np.array(units, object) != ""] = np.nan
    return parsed


def _are_units(suffixes: list[str], text: list[str]) -> bool:
    """Whether what follows the digits is a unit, and not the rest of a code or an address."""
    counts = Counter(filter(None, suffixes))
    if max(counts.values()) > max(FEW_VALUES, 0.9 * len(text)):
        return True
    return len(counts) <= _MAX_UNITS and (
        _UNITS.issuperset(counts)
        or any((len(unit) > 1 and unit in _UNITS) or CURRENCY.match(unit) for unit in counts)
        or any(re.search(r"\d[.,]\d", cell) for cell in compress(text, suffixes))
    )


def _mostly(values: np.ndarray) -> bool:
    return bool(np.isnan(values).mean() <= 0.5)


def _refuse_wrapped_amounts(text: list[str], name: Any) -> None:
    """Amounts in the same words, as in "about 1.5", would make a useless category."""
    wrappings = {_DIGITS.sub("0", cell, count=1) for cell in text}
    if len(wrappings) == 1 and 2 * sum(bool(_AMOUNT.match(cell)) for cell in text) > len(text):
        fix = "Take the number out, as with X[].str.extract(r'(-?[\\d.,]*\\d)', expand=False)."
        raise refusal(name, "numbers without words around them", text[0], fix + unless_labels(name))


def _are_ids(cells: list[Any], unread: list[str], n_rows: int) -> bool:
    """Whether plain digits stand among ids, such as A/5 21171, and not among damaged numbers."""
    n_ids = sum(bool(_LIKE_AN_ID.fullmatch(cell)) for cell in unread)
    read = set(as_text(cells)).difference(unread, [""])
    if any(re.fullmatch(r"0\d[\d.]*", cell) for cell in read):  # Only codes are padded.
        return True
    are_repeated = n_ids == len(unread) and len(cells) <= n_rows / 4
    are_many = n_ids > min(FEW_VALUES, len(cells) / 20)
    return (are_many or are_repeated) and all(map(str.isdecimal, read))


def _are_codes(text: list[str], n_rows: int) -> bool:
    """Whether digits are labels: too long for a float, padded, or a few of one length."""
    if not all(map(str.isdecimal, text)):
        return False
    lengths = set(map(len, text))
    if max(lengths) > _MAX_EXACT_DIGITS:
        return True
    if any(len(cell) > 1 and cell[0] == "0" for cell in text):
        return len(text) <= n_rows / 2
    are_years = lengths == {4} and min(text) >= "1800" and max(text) <= "2100"
    is_fixed = len(lengths) == 1 and min(lengths) > 3 and not are_years
    return is_fixed and len(text) <= n_rows / 10 and any(cell[-1] != "0" for cell in text)


def _unit_examples(text: list[str], values: np.ndarray, units: list[str]) -> dict[str, str]:
    """A cell for each unit. Zero needs no unit, and a currency need not be repeated."""
    rows = zip(units, text, values.tolist(), strict=True)
    examples = {unit: cell for unit, cell, value in rows if unit or value}
    if any(map(CURRENCY.fullmatch, examples)) and len(examples) == 2:
        examples.pop("", None)
    return examples


def _settle_mark(text: list[str], readings: dict[str, np.ndarray], unit: str, name: Any) -> Column:
    """Choose between two decimal marks that both fit every cell."""
    marked = [text[place] for place in np.flatnonzero(readings["."] != readings[","])]
    if not marked:
        return {}
    joined, is_money = " ".join(marked), bool(CURRENCY.match(unit))
    are_all_marked = len(marked) == np.count_nonzero(readings["."])
    if "," not in joined and are_all_marked and not is_money:
        return {"decimal": "."}  # As Python, pandas and JSON write numbers.
    if not re.search(r"\d\.\d", joined):
        if is_money:  # Money has no third decimal.
            return {"decimal": "."}
        # Decimals would hardly come in threes only, beside whole numbers or after several digits.
        if len(marked) > FEW_VALUES and (not are_all_marked or re.search(r"\d\d,", joined)):
            return {"decimal": ".", "whole": True}
    raise _ambiguous(name, marked[0])


def _ambiguous(name: Any, cell: str) -> ValueError:
    fix = _CHOOSE_A_MARK.format("," if "," in cell else ".")
    return refusal(name, "numbers that are not ambiguous", cell, fix)


def _not_a_number(name: Any, cell: str, otherwise: str = "") -> ValueError:
    fix = f"Correct such cells, or make them missing with X[].replace({cell!r}, None).{otherwise}"
    return refusal(name, "only numbers, all written in one way", cell, fix)


def takes_any_number(column: Column) -> bool:
    """Whether bare numbers in this column need no check."""
    return (
        column["kind"] == "number" and column.get("unit") not in _SCALES and "whole" not in column
    )


def read_number_column(values: Any, column: Column, name: Any) -> np.ndarray:
    """Floats, with NaN for what is missing. A duration gives its seconds."""
    if values.dtype.kind == "m" or pd.api.types.infer_dtype(values) == "timedelta":
        numbers = pd.TimedeltaIndex(values).total_seconds().to_numpy()
        _check_unit(numbers, DURATION, column, name)
    elif holds_numbers(values):
        _check_unit(numbers := to_floats(values), "", column, name)
    else:
        codes, cells = distinct_cells(values, name)
        numbers = np.append(_read_cells(cells, column, name), np.nan)[codes]
    if "whole" in column and (fractions := numbers[numbers % 1 > 0]).size:
        rule = "whole numbers, since its commas were read as thousands at fit"
        raise refusal(name, rule, float(fractions[0]), "Convert it to numbers, and fit again.")
    return numbers


def _read_cells(cells: list[Any], column: Column, name: Any) -> np.ndarray:
    text = _written(cells)
    if column.get("unit") in _TIMES:
        values, units = parse_durations(text)
    else:
        values, units = parse_numbers(text, column.get("decimal", "."))
        if "decimal" not in column and "," in "".join(text):
            values, units = _read_either_mark(text, values, name)
    if unread := unread_cells({"": values}, text):
        if column.get("unit") in _TIMES:
            raise _wrong_unit(column, name, unread[0])
        raise _not_a_number(name, unread[0])
    for place in np.flatnonzero(np.isnan(values)):
        if not isinstance(cells[place], str):
            values[place] = cells[place]
    for unit in set(units):
        places = [place for place, found in enumerate(units) if found == unit]
        _check_unit(values[places], unit, column, name, text[places[0]])
    return values


def _read_either_mark(text: list[str], by_point: np.ndarray, name: Any) -> tuple[Any, list[str]]:
    """Read text with commas, where the fit saw no mark to go by."""
    parsed = {mark: parse_numbers(text, mark) for mark in DECIMAL_MARKS}
    marks = fitting({mark: values for mark, (values, _) in parsed.items()}, text)
    if len(marks) > 1 and (differ := np.abs(by_point - parsed[","][0]) > 0).any():
        raise _ambiguous(name, text[differ.argmax()])
    return parsed[marks[0] if marks else "."]


def _check_unit(values: np.ndarray, unit: str, column: Column, name: Any, cell: str = "") -> None:
    expected = column.get("unit", DURATION if unit == DURATION else "")
    if unit == expected or (not unit and expected not in _SCALES):
        return
    if (nonzero := values[np.abs(values) > 0]).size:
        value = pd.Timedelta(seconds=nonzero[0]) if unit == DURATION else float(nonzero[0])
        raise _wrong_unit(column, name, cell or value)


def _wrong_unit(column: Column, name: Any, cell: Any) -> ValueError:
    unit = column.get("unit", "")
    if unit == DURATION:
        fix = "Convert it with pd.to_timedelta(X[], unit=...)."
        return refusal(name, "durations, as it did at fit", cell, fix)
    rule = f"numbers written with {unit!r}" if unit else "plain numbers"
    return refusal(name, f"{rule}, as it did at fit", cell, "Convert it to that unit and form.")
