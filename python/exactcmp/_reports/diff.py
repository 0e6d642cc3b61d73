"""`diff`, `differences` and `assert_frame_equal`: how two tables differ."""

from typing import Any

from exactcmp import _native
from exactcmp._columns.registry import library_named, packages_of
from exactcmp._common.file_advice import advising_read
from exactcmp._common.names import Keys
from exactcmp._reports.engines import engine_for
from exactcmp._tables import spread
from exactcmp._tables.gate import Columns, Gate, Tolerance
from exactcmp._tables.inputs import read_input, result_library
from exactcmp._tables.report_types import DiffReport


def _read_both(left: object, right: object) -> tuple[_native.Table | str, _native.Table | str]:
    left_table = read_input(left)
    # A DuckDB connection serves one result at a time, so opening the right table could cut the left
    # one short. A lazy frame may be a query on that connection too. In those cases, and if both
    # sides are the same stream, read the whole left table first.
    may_query = "duckdb" in packages_of(right) or hasattr(type(right), "collect")
    must_finish = ("duckdb" in packages_of(left) and may_query) or left is right
    if must_finish and isinstance(left_table, _native.Table):
        left_table = left_table.collected()
    return left_table, read_input(right)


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

    >>> column = diff({"id": [1, 2**60 + 1]}, {"id": [1.0, 2.0**60]})["columns"]["id"]
    >>> column["equal"], column["rounded"], column["different"], column["damage"]
    (1, 1, 0, 'float64')
    """
    gate = Gate.of(ignore, rel_tol, abs_tol, allow_rounded, as_printed, empty_is_null)
    if engine := engine_for(left, right):
        return spread.diff(engine, left, right, on, gate)
    with advising_read():
        return DiffReport._of(_native.diff(*_read_both(left, right), gate.rules(on), True))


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
    if engine := engine_for(left, right):
        return spread.differences(engine, left, right, on, gate)
    library = library_named(result_library(left, right))
    with advising_read():
        columns = _native.differences(*_read_both(left, right), gate.rules(on))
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
    )
    if not report["ok"]:
        raise AssertionError(str(report))
