"""`LagWindower` of formats 1 and 2."""

from typing import Any


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    return state
