"""The making and reading of ``<column>_lag<k>`` names."""

import re
from collections.abc import Iterable, Sequence

_LAG_NAME = re.compile(r"(.*)_lag(\d+)", re.DOTALL)


def make_lag_names(channels: Sequence[tuple[object, int]], n_lags: int) -> list[str]:
    """Name a window's columns, oldest step first, from each channel's name and newest lag."""
    return [
        f"{channel}_lag{newest + age}"
        for age in reversed(range(n_lags))
        for channel, newest in channels
    ]


def read_lag_names(names: Iterable[str]) -> dict[str, dict[int, int]] | None:
    """Map each channel to ``{lag: column position}``; None unless every name is a lag name."""
    channels: dict[str, dict[int, int]] = {}
    for position, name in enumerate(names):
        if not (match := _LAG_NAME.fullmatch(name)):
            return None
        channels.setdefault(match[1], {})[int(match[2])] = position
    return channels
