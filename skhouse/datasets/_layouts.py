"""The columns of each data set, and the names under which people save them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property


def _key(heading: str) -> str:
    """Drop what varies between copies of a heading: case, punctuation and a unit in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading).casefold()


@dataclass(frozen=True)
class Layout:
    """The columns that a file should have. Those not listed as another kind are float64."""

    columns: tuple[str, ...]
    optional: tuple[str, ...] = ()
    integers: tuple[str, ...] = ()
    date: str | None = None
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        names = {**self.aliases, **{name: name for name in self.columns}}
        return {_key(heading): name for heading, name in names.items()}

    @property
    def required(self) -> list[str]:
        return [name for name in self.columns if name not in self.optional]

    def column(self, heading: str) -> str | None:
        """The column that a heading stands for, if any."""
        return self._by_key.get(_key(heading))


_HOUSE_COLUMNS = (
    *("id", "date", "price", "bedrooms", "bathrooms", "sqft_living", "sqft_lot", "floors"),
    *("waterfront", "view", "condition", "grade", "sqft_above", "sqft_basement", "yr_built"),
    *("yr_renovated", "zipcode", "lat", "long", "sqft_living15", "sqft_lot15"),
)
HOUSE = Layout(
    _HOUSE_COLUMNS,
    optional=("id", "date"),
    integers=tuple(
        name
        for name in _HOUSE_COLUMNS
        if name not in ("date", "price", "bathrooms", "floors", "lat", "long")
    ),
    date="date",
)

WINE_COLORS = ("red", "white")
WINE = Layout(
    (
        *("fixed acidity", "volatile acidity", "citric acid", "residual sugar", "chlorides"),
        *("free sulfur dioxide", "total sulfur dioxide", "density", "pH", "sulphates", "alcohol"),
        *("type", "quality"),
    ),
    optional=("type",),
    integers=("quality",),
    labels={"type": WINE_COLORS},
    aliases=dict.fromkeys(("color", "colour", "wine type", "style"), "type"),
)

_ENERGY_EXTRAS = (
    "lights",
    *(name for room in range(1, 10) for name in (f"T{room}", f"RH_{room}")),
    *("T_out", "Press_mm_hg", "RH_out", "Windspeed", "Visibility", "Tdewpoint", "rv1", "rv2"),
)
ENERGY = Layout(
    ("date", "Appliances", *_ENERGY_EXTRAS),
    optional=_ENERGY_EXTRAS,
    integers=("Appliances", "lights"),
    date="date",
    # With "time" here, a clock in a column of its own is refused instead of being left out.
    aliases=dict.fromkeys(("datetime", "timestamp", "time"), "date"),
)
