"""Find objects within a model, and stand in for those of pandas, which skops cannot hold."""

import gc
from collections.abc import Callable, Iterator
from copy import deepcopy
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

_OFFSETS = {name: getattr(pd.offsets, name) for name in pd.offsets.__all__}
_PANDAS = {"Index": pd.Index, "Timedelta": pd.Timedelta, **_OFFSETS}


def walk(model: Any, is_wanted: Callable[[Any], bool]) -> Iterator[tuple[Any, Any]]:
    """Each wanted object in a model, with the nearest estimator that holds it."""
    seen, waiting = set(), [(model, model)]
    while waiting:
        item, owner = waiting.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        if is_wanted(item):
            yield item, owner
        elif not type(item).__module__.startswith(("keras.", "tensorflow.")):
            is_objects = isinstance(item, np.ndarray) and item.dtype == object
            parts = item.ravel() if is_objects else gc.get_referents(item)
            waiting += [
                (part, item if isinstance(item, BaseEstimator) else owner) for part in parts
            ]


class PandasObject:
    """How a saved file names an index, a duration or an offset: calling it makes that object."""

    _arguments: tuple[str, dict[str, Any]]

    def __new__(cls, kind: str, arguments: dict[str, Any]) -> Any:
        return _PANDAS[kind](**arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments


def _describe(item: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(item, pd.Index):
        data = item.astype(str) if item.dtype.kind in "mM" else item
        return "Index", {"data": data.tolist(), "dtype": str(item.dtype), "name": item.name}
    if isinstance(item, pd.Timedelta):
        return "Timedelta", {"value": str(item)}
    arguments = {"n": item.n, "normalize": item.normalize, **item.kwds}
    if (calendar := arguments.pop("calendar", None)) is not None:
        arguments["weekmask"] = "".join(str(int(is_open)) for is_open in calendar.weekmask)
        arguments["holidays"] = calendar.holidays.astype(str).tolist()
    return type(item).__name__, arguments


def without_pandas(model: Any) -> Any:
    """The model, or a copy of it in which each pandas object is a `PandasObject`."""
    stand_ins = {}
    kinds = pd.Index, pd.Timedelta, pd.offsets.BaseOffset
    for item, _ in walk(model, lambda item: isinstance(item, kinds)):
        stand_ins[id(item)] = stand_in = object.__new__(PandasObject)
        stand_in._arguments = _describe(item)
    return deepcopy(model, stand_ins) if stand_ins else model
