"""Read and build pandas frames, polars frames and arrays, with columns taken by position."""

from collections.abc import Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from narwhals.dependencies import is_into_dataframe, is_into_series
from scipy.sparse import issparse
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

FEW_ROWS = 16


def as_table(X: Any, estimator: Any = None) -> Any:
    """X itself if it is a frame, a frame if it is a list of records, else a 2-D array; never empty.

    The keys of records have no order, so they take that of a fitted `estimator`'s columns.
    """
    if isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
        X = _from_records(X, getattr(estimator, "feature_names_in_", ()))
    if isinstance(X, pd.DataFrame) or is_into_dataframe(X):
        if 0 in X.shape:
            raise ValueError(
                f"X needs at least one row and one column, but its shape is {X.shape}. "
                "Check the filter or split that made it."
            )
        return X
    if is_into_series(X):
        raise ValueError(
            "X must be a table, but it is a Series. Pass X.to_frame(), or X.to_frame().T if it is "
            "one row."
        )
    if isinstance(X, Mapping) and not issparse(X):
        raise ValueError(
            "X must be a table, but it is a dict. Pass [X] if it is one record, or pd.DataFrame(X) "
            "if it holds columns."
        )
    # A list of mixed rows would otherwise become all text.
    is_mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U"
    return check_array(
        X, dtype=object if is_mixed else None, ensure_all_finite=False, input_name="X"
    )


def _from_records(records: Sequence[Any], names: Any) -> pd.DataFrame:
    for row, record in enumerate(records):
        if not isinstance(record, Mapping):
            raise ValueError(f"Each record of X must be a dict, but row {row} is {record!r}.")
    keys = dict.fromkeys(chain.from_iterable(records))
    columns = list(dict.fromkeys([*(name for name in names if name in keys), *keys]))
    return pd.DataFrame([[record.get(key) for key in columns] for record in records], None, columns)


def as_list(columns: Any) -> list[Any]:
    """An argument that names no column, one or several, as a list."""
    if columns is None:
        return []
    return list(columns) if pd.api.types.is_list_like(columns) else [columns]


def column_labels(X: Any) -> list[Any]:
    """The labels of a frame's columns, or the positions of an array's."""
    if isinstance(X, np.ndarray):
        return list(range(X.shape[1]))
    return X.columns.tolist() if isinstance(X, pd.DataFrame) else nw.from_native(X).columns


def find_column(X: Any, column: Any, argument: str) -> int:
    """The position of the column that `argument` gives by label or by position."""
    labels = column_labels(X)
    if not isinstance(column, bool):
        if column in labels:
            return labels.index(column)
        if isinstance(column, Integral) and -len(labels) <= int(column) < len(labels):
            return int(column) % len(labels)
    hint = (
        "X is an array, so give a position; if an earlier step made it, call "
        "set_output(transform='pandas') on that step."
        if isinstance(X, np.ndarray)
        else f"Choose from {labels[:30]}."
    )
    raise ValueError(
        f"{argument} must be one of the {len(labels)} feature(s) of X, but got {column!r}. {hint}"
    )


def input_names(estimator: Any, input_features: Any = None) -> list[str]:
    """The names of a fitted transformer's input columns: ``x0``, ``x1``... if it saw none."""
    check_is_fitted(estimator)
    fitted = getattr(estimator, "feature_names_in_", None)
    count = estimator.n_features_in_
    if input_features is None:
        return [f"x{i}" for i in range(count)] if fitted is None else fitted.tolist()
    if fitted is not None and list(input_features) != fitted.tolist():
        raise ValueError(
            f"input_features is not equal to feature_names_in_: expected {fitted.tolist()}, "
            f"got {list(input_features)}. Leave it out to use the fitted names."
        )
    if len(input_features) != count:
        raise ValueError(
            f"input_features should have length equal to the number of features ({count}), "
            f"got {len(input_features)}. Give one name for each column."
        )
    return list(input_features)


def get_column(X: Any, position: int) -> Any:
    """One column, as a pandas Series, a narwhals Series or a 1-D array."""
    if isinstance(X, pd.DataFrame):
        return X[X.columns[position]]
    return X[:, position] if isinstance(X, np.ndarray) else nw.from_native(X)[:, position]


def holds_numbers(column: Any) -> bool:
    """Whether a column from `get_column` holds real numbers or booleans, missing ones aside."""
    if isinstance(column, nw.Series):
        return column.dtype.is_numeric() or column.dtype == nw.Boolean or column.is_null().all()
    if column.dtype == object:
        kinds = ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty")
        return pd.api.types.infer_dtype(column) in kinds
    return column.dtype.kind in "biuf"


def to_floats(column: Any) -> np.ndarray:
    """A column that `holds_numbers`, as float64 with NaN where a value is missing."""
    if isinstance(column, nw.Series):
        return column.cast(nw.Float64).to_numpy()
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return np.asarray(column, dtype=np.float64)
    if column.dtype == object:
        return np.where(pd.isna(column), np.nan, column).astype(np.float64)
    return column.to_numpy(dtype=np.float64, na_value=np.nan)


def read_numbers(X: Any, positions: Sequence[int], fix: str) -> np.ndarray:
    """Columns as a float64 array that may share X's memory; `fix` mends one that is no number."""
    values = plain_numbers(X) if list(positions) == list(range(X.shape[1])) else None
    if values is None and len(positions) == 1:
        values = _read_column(X, positions[0], fix)[:, None]
    elif values is None:
        values = np.empty((len(X), len(positions)), order="F")
        for place, position in enumerate(positions):
            values[:, place] = _read_column(X, position, fix)
    if (infinite := np.isinf(values)).any():
        row, place = np.argwhere(infinite)[0]
        raise ValueError(
            f"Values must be finite or NaN, but column {column_labels(X)[positions[place]]!r} "
            f"holds infinity in row {row}. Replace it with NaN if it means missing."
        )
    return values.astype(float, copy=False)


def plain_numbers(X: Any) -> np.ndarray | None:
    """A table of nothing but numbers in one piece, which saves most of the time of one row."""
    if isinstance(X, np.ndarray):
        return X if X.dtype.kind in "biuf" else None
    if isinstance(X, pd.DataFrame):
        # Converting a row is quicker than asking for the dtypes.
        if len(X) > FEW_ROWS and X.iloc[:1].to_numpy().dtype.kind not in "biuf":
            return None
        values = X.to_numpy()
    else:
        frame = nw.from_native(X, eager_only=True)
        if not all(kind.is_float() or kind.is_integer() for kind in frame.schema.values()):
            return None
        values = frame.to_numpy()
    if values.dtype.kind not in "biuf":
        return None
    return values.astype(np.result_type(np.float32, values), copy=False)


def _read_column(X: Any, position: int, fix: str) -> np.ndarray:
    if holds_numbers(column := get_column(X, position)):
        return to_floats(column)
    label = column_labels(X)[position]
    cells = pd.Series(column.to_numpy() if isinstance(column, nw.Series) else column).dropna()
    odd = cells[pd.to_numeric(cells.astype(str), errors="coerce").isna()]
    cell = next(iter(odd), next(iter(cells), None))
    problem = f"Column {label!r} must hold numbers, but it holds {cell!r} ({column.dtype}). {fix}"
    if isinstance(cell, dict | list | set):  # scikit-learn's convention for what is no scalar.
        raise TypeError(f"{problem} Each cell of the argument must be a string or a number.")
    raise ValueError(problem)


def like_input(values: np.ndarray, names: Any, X: Any) -> Any:
    """`values` in the kind of table that X is, under X's index."""
    if isinstance(X, np.ndarray):
        return values
    if isinstance(X, pd.DataFrame):
        return pd.DataFrame(values, index=X.index, columns=names, copy=False)
    columns = dict(zip(names, values.T, strict=True))
    return nw.from_dict(columns, backend=nw.get_native_namespace(X)).to_native()


def take_rows(X: Any, rows: np.ndarray | slice | range) -> Any:
    """The rows of a table at the given positions; a view of them if those are a range."""
    if isinstance(rows, range):
        rows = slice(rows.start, rows.stop)
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows]
    return X[rows] if isinstance(X, np.ndarray) else nw.from_native(X)[rows].to_native()


def with_column(X: Any, position: int, values: Any) -> Any:
    """A table like X in which one column holds `values`: an array, or what `get_column` gives."""
    if isinstance(X, np.ndarray):
        X = X.astype(np.result_type(X, np.asarray(values)))
        X[:, position] = values
        return X
    if isinstance(X, pd.DataFrame):
        X = X.copy(deep=False)
        X.isetitem(position, values.array if isinstance(values, pd.Series) else values)
        return X
    frame = nw.from_native(X)
    name = frame.columns[position]
    if not isinstance(values, nw.Series):
        values = nw.new_series(name, np.asarray(values), backend=frame.implementation)
    return frame.with_columns(values.alias(name)).to_native()
