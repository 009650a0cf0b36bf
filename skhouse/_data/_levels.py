"""Settle the levels of a category, and find them again under another spelling."""

import re
from collections import Counter
from numbers import Number
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from skhouse._data._cells import MISSING, Column, distinct_cells, refusal

_MAX_LEVELS = 20_000
_MISSING_LEVEL = "\0missing"
_SYNONYMS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_NUMBER = re.compile(r"\+?(-?)0*(\d+)(?:\.0*|(\.\d+))?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[t ]\d\d:[\d:.]+(?:z|[+-][\d:]+)?)?")
_WORD = re.compile(r"[^\W\d_]{3}|^no$")


def _name(cell: Any) -> str:
    """A missing cell turns the integers around it into floats."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _plain(name: str) -> str:
    """What is left of a name whatever a file, a form or a change of type does to it."""
    text = " ".join(normalize("NFKC", name).casefold().split())
    if text in MISSING:
        return _MISSING_LEVEL
    if number := _NUMBER.fullmatch(text):
        return f"{float(text):.7g}" if number[3] else number[1] + number[2]
    if _ISO_TIME.fullmatch(text):
        time = pd.to_datetime(text.upper(), format="ISO8601", errors="coerce", utc=True)
        return text if time is pd.NaT else str(time)
    return _SYNONYMS.get(text, text)


def _identity(name: str, all_text: bool) -> str:
    """York and YORK are one level, but codes such as aA and Aa, or 010 and 10, may be two."""
    lower = name.lower()
    if lower not in MISSING and (_WORD.search(lower) or (not all_text and _NUMBER.fullmatch(name))):
        return _plain(name)
    return name


def settle_levels(values: Any, name: Any) -> Column:
    """The values that occur more than once, each under its first spelling."""
    codes, cells = distinct_cells(values, name)
    all_text = all(isinstance(cell, str) for cell in cells)
    n_missing, *n_rows = np.bincount(codes + 1, minlength=len(cells) + 1).tolist()
    counts: dict[str, int] = {}
    spellings = {_MISSING_LEVEL: _MISSING_LEVEL}
    for cell, count in zip(cells, n_rows, strict=True):
        if spelling := _name(cell).strip():
            spelling = spellings.setdefault(_identity(spelling, all_text), spelling)
            counts[spelling] = counts.get(spelling, 0) + count
        else:
            n_missing += count
    counts[_MISSING_LEVEL] = n_missing
    repeated = Counter({spelling: count for spelling, count in counts.items() if count > 1})
    levels = {level: code for code, (level, _) in enumerate(repeated.most_common(_MAX_LEVELS))}
    aliases: dict[str, int] = {}
    for level, code in levels.items():
        plain = _plain(level)
        aliases[plain] = -1 if plain in aliases else code
    aliases = {plain: code for plain, code in aliases.items() if levels.get(plain) != code}
    return {"kind": "category", "levels": levels, "aliases": aliases}


def read_levels(values: Any, column: Column, name: Any) -> np.ndarray:
    """Each row's code. That of a value which is no level is the number of levels."""
    (codes, cells), levels = distinct_cells(values, name), column["levels"]
    cells.append(_MISSING_LEVEL)  # For the code -1.
    if levels and "aliases" in column:
        return np.array([_find(cell, column, name) for cell in cells])[codes]
    return np.array([levels.get(_name(cell), len(levels)) for cell in cells])[codes]


def _find(cell: Any, column: Column, name: Any) -> int:
    levels, spelling = column["levels"], _name(cell).strip() or _MISSING_LEVEL
    if isinstance(cell, str) and spelling in levels:
        return levels[spelling]
    plain = _plain(spelling)
    if (code := column["aliases"].get(plain, levels.get(plain, len(levels)))) >= 0:
        return code
    if isinstance(cell, Number):
        both = [level for level in levels if _plain(level) == plain]
        fix = f"Pass it as text, as with pd.read_csv(..., dtype={{{name!r}: str}})."
        raise refusal(name, f"text that tells the levels {both} apart", cell, fix)
    return levels.get(spelling, len(levels))


def same_labels(first: Any, second: Any) -> bool:
    """Whether two columns have the same label, however spelled, in most rows and differ in none."""
    n_same = 0
    for a, b in zip(first, second, strict=True):
        if _MISSING_LEVEL not in (pair := {_plain(_name(a)), _plain(_name(b))}):
            if len(pair) > 1:
                return False
            n_same += 1
    return n_same > len(first) / 2
