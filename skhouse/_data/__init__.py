"""What a table, a column and a target are. Each is read here, for the whole package."""

from skhouse._data._cells import Column, as_text, unless_labels
from skhouse._data._checks import check_finite, check_weights
from skhouse._data._columns import read_columns, settle_columns
from skhouse._data._date_text import ORDERS, UNMISTAKABLE, is_date_text, parse_dates, read_date_text
from skhouse._data._frames import as_pandas, numeric_columns
from skhouse._data._number_text import DECIMAL_MARKS, parse_numbers
from skhouse._data._tables import (
    as_list,
    as_table,
    column_labels,
    find_column,
    get_column,
    holds_numbers,
    input_names,
    like_input,
    read_numbers,
    take_rows,
    to_floats,
    with_column,
)
from skhouse._data._target_column import is_leak, match_target, target_evidence, warn_if_leaked
from skhouse._data._targets import (
    as_columns,
    check_same_scale,
    numeric_targets,
    read_series_target,
    read_targets,
)

__all__ = [
    "DECIMAL_MARKS",
    "ORDERS",
    "UNMISTAKABLE",
    "Column",
    "as_columns",
    "as_list",
    "as_pandas",
    "as_table",
    "as_text",
    "check_finite",
    "check_same_scale",
    "check_weights",
    "column_labels",
    "find_column",
    "get_column",
    "holds_numbers",
    "input_names",
    "is_date_text",
    "is_leak",
    "like_input",
    "match_target",
    "numeric_columns",
    "numeric_targets",
    "parse_dates",
    "parse_numbers",
    "read_columns",
    "read_date_text",
    "read_numbers",
    "read_series_target",
    "read_targets",
    "settle_columns",
    "take_rows",
    "target_evidence",
    "to_floats",
    "unless_labels",
    "warn_if_leaked",
    "with_column",
]
