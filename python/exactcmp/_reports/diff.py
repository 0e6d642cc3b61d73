"""`diff`, `differences` and `assert_frame_equal`: how two tables differ."""

import sys
from typing import Any

from exactcmp import _native
from exactcmp._columns.registry import library_named, packages_of
from exactcmp._common.file_advice import advising_read
from exactcmp._common.names import Keys
from exactcmp._reports.engines import engine_for
from exactcmp._reports.progress import showing_progress
from exactcmp._tables import spread
from exactcmp._tables.gate import Columns, Gate, Tolerance
from exactcmp._tables.inputs import Opened, read_input, result_library
from exactcmp._tables.matching import Matching, Renames, Types
from exactcmp._tables.report_types import DiffReport


def _may_query_duckdb(table: object) -> bool:
    is_lazy = hasattr(type(table), "collect")
    return "duckdb" in packages_of(table) or (is_lazy and "duckdb" in sys.modules)


def _read_both(left: object, right: object) -> tuple[Opened | str, Opened | str]:
    opened = read_input(left)
    # A DuckDB connection serves one result at a time, so reading the right table could cut the left
    # one short. Then, and if both sides are one object, read the whole left table first.
    must_finish = (_may_query_duckdb(left) and _may_query_duckdb(right)) or left is right
    if must_finish and isinstance(opened, Opened) and opened.is_streamed:
        opened = opened._replace(table=opened.table.collected())
    return opened, read_input(right)


def diff(
    left: object,
    right: object,
    on: Keys = None,
    *,
    ignore: Columns = (),
    rel_tol: Tolerance = 0,
    abs_tol: Tolerance = 0,
    allow_rounded: bool | Columns = False,
    as_printed: bool | Columns = False,
    empty_is_null: bool = False,
    rename: Renames = None,
    types: Types = None,
) -> DiffReport:
    """How two tables differ. Numbers compare exactly, and NaN matches NaN.

    Args:
        left, right: Tables as for `audit`, of the same library or not.
        on: The key column, or a list of them. Without it, rows pair up by position.
        ignore: Columns to leave out.
        rel_tol, abs_tol: As for `isclose`: `{column: number}`, or one number for all columns but
            those of integers.
        allow_rounded: Accepts a float that is the nearest of its type to the other side's value,
            in all columns or in those listed.
        as_printed: Like `allow_rounded`, but only if the float prints as the other side's value.
            That accepts 19.99 held as a float, but no ID that has lost digits.
        empty_is_null: Counts an empty string as a null.
        rename: `{left name: right name}`, for columns and keys whose names differ. The other
            arguments and the report use the left names.
        types: How to read some columns of text, as for `read`.

    >>> column = diff({"id": [1, 2**60 + 1]}, {"id": [1.0, 2.0**60]})["columns"]["id"]
    >>> column["equal"], column["rounded"], column["different"], column["damage"]
    (1, 1, 0, 'float64')
    """
    gate = Gate.of(ignore, rel_tol, abs_tol, allow_rounded, as_printed, empty_is_null)
    matching = Matching.of(rename, types)
    if engine := engine_for(left, right):
        return spread.diff(engine, left, right, on, gate, matching)
    with advising_read(), showing_progress("diff"):
        return DiffReport._of(
            _native.diff(*_read_both(left, right), gate.rules(on), matching, True)
        )


def differences(
    left: object,
    right: object,
    on: Keys = None,
    *,
    ignore: Columns = (),
    rel_tol: Tolerance = 0,
    abs_tol: Tolerance = 0,
    allow_rounded: bool | Columns = False,
    as_printed: bool | Columns = False,
    empty_is_null: bool = False,
    rename: Renames = None,
    types: Types = None,
) -> Any:
    """A frame with a row for each cell, row and column that makes `diff` not `ok`.

    Its columns are the keys (or `row`, with no keys), `column`, `finding`, and the two values as
    text in `left` and `right`. It is a frame of the tables' own library, or else a pyarrow table.
    Takes the arguments of `diff`.

    >>> differences({"id": [1, 2**60 + 1]}, {"id": [1, 2**60]}).to_pylist()
    [{'row': 1, 'column': 'id', 'finding': 'different', 'left': '1152921504606846977',
      'right': '1152921504606846976'}]
    """
    gate = Gate.of(ignore, rel_tol, abs_tol, allow_rounded, as_printed, empty_is_null)
    matching = Matching.of(rename, types)
    if engine := engine_for(left, right):
        return spread.differences(engine, left, right, on, gate, matching)
    library = library_named(result_library(left, right))
    with advising_read(), showing_progress("differences"):
        columns = _native.differences(*_read_both(left, right), gate.rules(on), matching)
    return library.frame_from({name: library.column_from(column) for name, column in columns})


def assert_frame_equal(
    left: object,
    right: object,
    on: Keys = None,
    *,
    ignore: Columns = (),
    rel_tol: Tolerance = 0,
    abs_tol: Tolerance = 0,
    allow_rounded: bool | Columns = False,
    as_printed: bool | Columns = False,
    empty_is_null: bool = False,
    rename: Renames = None,
    types: Types = None,
) -> None:
    """Raises `AssertionError`, with the report, unless `diff` with these arguments is `ok`.

    The types and the order of the columns do not matter.

    >>> assert_frame_equal({"id": [2**60 + 1]}, {"id": [2.0**60]}, allow_rounded=True)
    """
    __tracebackhide__ = True
    report = diff(
        left,
        right,
        on,
        ignore=ignore,
        rel_tol=rel_tol,
        abs_tol=abs_tol,
        allow_rounded=allow_rounded,
        as_printed=as_printed,
        empty_is_null=empty_is_null,
        rename=rename,
        types=types,
    )
    if not report["ok"]:
        raise AssertionError(str(report))
