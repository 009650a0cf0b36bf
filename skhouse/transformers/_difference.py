"""Replace one of two overlapping columns with their difference."""

from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skhouse._base import PlainEstimator, all_or_nothing, check_columns
from skhouse._data import (
    as_table,
    column_labels,
    find_column,
    input_names,
    read_numbers,
    take_rows,
)

_DROPPED = {"minuend": (0,), "subtrahend": (1,), "both": (0, 1), None: ()}


def _read(X: Any, positions: list[int]) -> list[np.ndarray]:
    """Check columns one at a time, which copies none that is float64."""
    fix = "Convert it with pd.to_numeric, or choose another column."
    return [read_numbers(X, [position], fix)[:, 0] for position in positions]


def _as_frame(X: Any, names: list[str]) -> nw.DataFrame:
    """Any table as a frame with the given column names, so that one code path serves all."""
    if isinstance(X, np.ndarray):
        X = pd.DataFrame(X, columns=names, dtype=X.dtype if X.dtype == object else None)
    elif isinstance(X, pd.DataFrame) and X.columns.tolist() != names:
        X = X.set_axis(names, axis=1)
    frame = nw.from_native(X)
    if frame.columns == names:
        return frame
    return frame.rename(dict(zip(frame.columns, names, strict=True)))


def _as_input(frame: nw.DataFrame, X: Any) -> Any:
    native = frame.to_native()
    return native.to_numpy(copy=True) if isinstance(X, np.ndarray) else native


def _widen(frame: nw.DataFrame, names: list[str]) -> list[nw.Series]:
    """Two columns in a type that holds their sum and their difference."""
    positions = [frame.columns.index(name) for name in names]
    values = _read(frame.to_native(), positions)
    columns = [frame[name] for name in names]
    whole = all(column.dtype.is_integer() or column.dtype == nw.Boolean for column in columns)
    wide = (
        nw.Int64 if whole and not any((np.abs(v) >= 2.0**62).any() for v in values) else nw.Float64
    )
    for place, column in enumerate(columns):
        if column.dtype == nw.Object:  # Numbers among None or pd.NA, which pandas will not cast.
            floats = pd.Series(values[place], index=column.to_native().index)
            columns[place] = nw.from_native(floats, series_only=True)
    return [column if column.dtype == wide else column.cast(wide) for column in columns]


def _narrow(column: nw.Series, dtype: str | None) -> nw.Series:
    """Give a restored column its fitted type, unless that would change its values."""
    if dtype is None:
        return column
    if not dtype.startswith("Float"):
        limits = np.iinfo("uint8" if dtype == "Boolean" else dtype.lower())
        highest = 1 if dtype == "Boolean" else limits.max
        if not (column.dtype.is_integer() and column.is_between(limits.min, highest).all()):
            return column
    return column.cast(getattr(nw, dtype))


class DifferenceFeature(TransformerMixin, PlainEstimator):
    """Append ``minuend - subtrahend``, and drop what it replaces.

    Where one column contains another, as a total contains a part, the difference holds the same
    information with less correlation. Other columns may hold anything and are left alone.

    Parameters
    ----------
    minuend, subtrahend : str or int
        Columns, by name or position. Integers are subtracted as int64, so that they do not wrap
        around; anything else, and integers beyond ``2**62``, as float64.
    name : str, optional
        The new column's name. By default ``"<minuend> - <subtrahend>"``.
    drop : {"minuend", "subtrahend", "both", None}, default="minuend"
        What to leave out of the result.

    Attributes
    ----------
    operands_ : list of int
        The positions of the minuend and the subtrahend.
    dtypes_ : list of str or None
        Their types, for `inverse_transform`.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Only if X had column names.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"total": [34, 67], "free": [11, 25]})
    >>> DifferenceFeature("total", "free", name="bound").fit_transform(X)
       free  bound
    0    11     23
    1    25     42
    """

    def __init__(
        self,
        minuend: str | int,
        subtrahend: str | int,
        *,
        name: str | None = None,
        drop: str | None = "minuend",
    ) -> None:
        self.minuend = minuend
        self.subtrahend = subtrahend
        self.name = name
        self.drop = drop

    @all_or_nothing
    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the two columns in X, of shape (n_samples, n_features). `y` is ignored."""
        if self.drop not in list(_DROPPED):
            raise ValueError(f"drop must be one of {list(_DROPPED)}, but got {self.drop!r}.")
        if not isinstance(self.name, str | None):
            raise ValueError(f"name must be a string or None, but got {self.name!r}.")
        X = as_table(X)
        check_columns(self, X, reset=True)
        self.operands_ = [
            find_column(X, self.minuend, "minuend"),
            find_column(X, self.subtrahend, "subtrahend"),
        ]
        if self.operands_[0] == self.operands_[1]:
            raise ValueError(
                f"minuend and subtrahend must differ, but both are {self.minuend!r}. "
                "Name two columns."
            )
        _read(X, self.operands_)
        *kept, name = self.get_feature_names_out()
        if name in kept:
            raise ValueError(
                f"The new column needs a name of its own, but X has {name!r}. Pass another name=."
            )
        frame = _as_frame(take_rows(X, slice(1)), input_names(self))
        dtypes = [frame[:, position].dtype for position in self.operands_]
        self.dtypes_ = [
            str(dtype) if dtype.is_integer() or dtype.is_float() or dtype == nw.Boolean else None
            for dtype in dtypes
        ]
        return self

    def transform(self, X: Any) -> Any:
        """Return X's kind of table, with the difference as its last column."""
        names = input_names(self)
        X = as_table(X, self)
        check_columns(self, X, reset=False)
        frame = _as_frame(X, names)
        minuend, subtrahend = _widen(frame, [names[position] for position in self.operands_])
        frame = frame.with_columns((minuend - subtrahend).alias(name := self._name(names)))
        dropped = [names[position] for position in self._dropped() if names[position] != name]
        if dropped:
            frame = frame.drop(dropped)
        if name in names:
            frame = frame[:, self.get_feature_names_out().tolist()]
        return _as_input(frame, X)

    def inverse_transform(self, X: Any) -> Any:
        """Restore the input of `transform`. A dropped value is NaN where the other one was."""
        names, names_out = input_names(self), self.get_feature_names_out().tolist()
        if self.drop == "both":
            raise ValueError(
                "inverse_transform needs one of the two columns, but drop='both' kept neither. "
                "Use drop='minuend'."
            )
        X = as_table(X)
        labels = column_labels(X)
        if len(labels) != len(names_out) or (isinstance(labels[0], str) and labels != names_out):
            raise ValueError(
                f"inverse_transform needs the columns {names_out}, but got {labels}. "
                "Pass what transform returned."
            )
        frame = _as_frame(X, names_out)
        if self.drop is not None:
            (lost,) = _DROPPED[self.drop]
            kept, difference = _widen(frame, [names[self.operands_[1 - lost]], names_out[-1]])
            restored = kept + difference if self.drop == "minuend" else kept - difference
            restored = _narrow(restored, self.dtypes_[lost])
            frame = frame.with_columns(restored.alias(names[self.operands_[lost]]))
        return _as_input(frame[:, names], X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the kept columns, then that of the difference."""
        names, dropped = input_names(self, input_features), self._dropped()
        kept = [name for position, name in enumerate(names) if position not in dropped]
        return np.array([*kept, self._name(names)], dtype=object)

    def _name(self, names: list[str]) -> str:
        return self.name or " - ".join(names[position] for position in self.operands_)

    def _dropped(self) -> list[int]:
        check_is_fitted(self)
        return [self.operands_[operand] for operand in _DROPPED[self.drop]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
