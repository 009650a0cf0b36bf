"""The making and reading of ``<column>_lag<k>`` names."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

_LAG_NAME = re.compile(r"(.*)_lag(\d+)", re.DOTALL)


@lru_cache(maxsize=16)  # Making them again would be much of the time of one row.
def make_lag_names(channels: tuple[tuple[str, Sequence[int]], ...]) -> tuple[str, ...]:
    """Name a window's columns, oldest step first, from each channel's name and lags."""
    n_steps = max((len(lags) for _, lags in channels), default=0)
    return tuple(
        f"{channel}_lag{lags[step]}"
        for step in range(n_steps)
        for channel, lags in channels
        if step < len(lags)
    )


def read_lag_names(names: Iterable[str]) -> dict[str, dict[int, int]] | None:
    """Map each channel to ``{lag: column position}``; None unless every name is a lag name."""
    channels: dict[str, dict[int, int]] = {}
    for position, name in enumerate(names):
        if not (match := _LAG_NAME.fullmatch(name)):
            return None
        channels.setdefault(match[1], {})[int(match[2])] = position
    return channels


def named_channels(names: list[str]) -> list[dict[int, int]]:
    """For each channel on the grid, the position of each lag, oldest first."""
    positions = [place for place, name in enumerate(names) if read_lag_names([name])]
    channels = list((read_lag_names([names[place] for place in positions]) or {}).values())
    n_steps = max(map(len, [lags for lags in channels if min(lags)] or channels), default=0)
    return [
        {lag: positions[lags[lag]] for lag in sorted(lags)[n_steps - 1 :: -1]}
        for lags in channels
        if len(lags) >= n_steps
    ]
