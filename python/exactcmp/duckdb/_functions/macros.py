"""The exact SQL functions as macros, for a connection without the native extension.

Each function is a macro that picks a method by its arguments' types while the query is planned.
Floats and most integers are compared exactly by DuckDB's own expressions. For the other types, the
macro calls a Python function, which passes the columns to the Rust core through Arrow.
"""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

import pyarrow as pa

import duckdb
from exactcmp import _native
from exactcmp._common.conditions import MIRRORED, OPERATORS, WORDS

_FLOATS = "'FLOAT', 'DOUBLE'"
_NARROW = "'TINYINT', 'SMALLINT', 'INTEGER', 'UTINYINT', 'USMALLINT', 'UINTEGER'"
_IN_DOUBLE = f"{_FLOATS}, {_NARROW}"
_IN_BIGINT = f"{_NARROW}, 'BIGINT'"
_IN_HUGEINT = f"{_IN_BIGINT}, 'UBIGINT', 'HUGEINT'"
_NUMBERS = f"{_IN_HUGEINT}, {_FLOATS}, 'UHUGEINT', 'BIGNUM', '\"NULL\"'"
_ADVICE = "'; cast what is not a number to an integer, decimal or float type first'"
_INT64 = _native.type_named("int64")


def register(connection: duckdb.DuckDBPyConnection) -> None:
    """Adds these functions to a connection that lacks the extension. Each cursor needs them too.

    - `exact_eq`, `exact_ne`, `exact_lt`, `exact_le`, `exact_gt` and `exact_ge` take two numbers of
      any types. NaN equals NaN and is above every number, as elsewhere in DuckDB.
    - `exact_key(x)` is equal for two numbers exactly when they are. Join on it.
    - `exact_bigint(x)` is the same value as a BIGINT, or NULL if there is none. It is the faster
      key where the other side is a BIGINT already.

    >>> connection = duckdb.connect()
    >>> register(connection)
    >>> connection.sql("SELECT exact_eq(9007199254740993, 9007199254740992e0)").fetchall()
    [(False,)]
    """
    if has_extension(connection):
        return
    # A Python function's name is shared by the whole database, but the function stops working when
    # its connection closes. So each connection registers them under names of its own.
    prefix = f"exactcmp_{uuid4().hex[:8]}"
    functions: list[tuple[str, Callable[..., Any], str]] = [
        ("compare", _compare, "TINYINT"),
        ("compare_unsigned", _compare_unsigned, "TINYINT"),
        ("bigint", _bigint, "BIGINT"),
        ("key", _key, "BLOB"),
        ("double", _converter("float64"), "DOUBLE"),
        ("float", _converter("float32"), "FLOAT"),
        *((word, _printed_comparison(operator), "BOOLEAN") for operator, word in WORDS.items()),
    ]
    for name, function, result in functions:
        # With declared parameters, DuckDB would cast the arguments.
        settings: dict[str, Any] = {"type": "arrow", "null_handling": "special"}
        connection.create_function(
            f"{prefix}_{name}", function, None, duckdb.sqltype(result), **settings
        )

    macros = {
        f"exact_{name}(a, b)": _comparison(operator, f"{prefix}_compare")
        for operator, name in WORDS.items()
    }
    macros["exact_bigint(x)"] = _as_bigint(f"{prefix}_bigint")
    macros["exact_key(x)"] = _as_key(f"{prefix}_key")
    # The rest are for `rewrite`. duckdb/src/functions.rs says what they do.
    for word in WORDS.values():
        arguments = f"{_without_statistics('a')}, {_without_statistics('b')}"
        macros[f"exactcmp_{word}(a, b)"] = f"{prefix}_{word}({arguments})"
    for word in ("double", "float"):
        macros[f"exactcmp_{word}(x)"] = _as_float(f"{prefix}_{word}", word)
    macros["exactcmp_lost(x)"] = "x IS NOT NULL AND exactcmp_double(x) IS NULL"
    for signature, body in macros.items():
        connection.execute(f"CREATE OR REPLACE TEMPORARY MACRO {signature} AS {body}")


def has_extension(connection: duckdb.DuckDBPyConnection) -> bool:
    query = "FROM duckdb_functions() WHERE function_name = 'exact_key' AND function_type = 'scalar'"
    return bool(connection.execute(query).fetchall())


def _without_statistics(name: str) -> str:
    """The same value, with no statistics for DuckDB to go by.

    pyarrow and Polars leave NaN out of a row group's minimum and maximum, by which DuckDB skips
    groups and folds expressions, `isnan` included. DuckDB carries those statistics through
    arithmetic and lists, but not through a union.
    """
    return f"union_extract(union_value(number := {name}), 'number')"


def _argument(name: str) -> str:
    """A value, and whether it is a UHUGEINT. By default, Arrow gets that type as a HUGEINT."""
    return f"{_without_statistics(name)}, typeof({name}) = 'UHUGEINT'"


def _as_double(name: str) -> str:
    return _without_statistics(f"{name}::DOUBLE")


def _is_number(name: str) -> str:
    return f"(typeof({name}) IN ({_NUMBERS}) OR typeof({name}) LIKE 'DECIMAL(%)')"


def _comparison(operator: str, core: str) -> str:
    def both(types: str, cast: str) -> str:
        a, b = (_as_double(name) if cast == "DOUBLE" else f"{name}::{cast}" for name in "ab")
        return f"WHEN typeof(a) IN ({types}) AND typeof(b) IN ({types}) THEN {a} {operator} {b}"

    def mixed(integer: str, floating: str, operator: str, name: str) -> str:
        exact = _integer_against_float(f"{integer}::{name}", _as_double(floating), operator, name)
        return (
            f"WHEN typeof({integer}) = '{name}' AND typeof({floating}) IN ({_FLOATS}) THEN {exact}"
        )

    mirrored = MIRRORED[operator]
    cases = [both(_IN_BIGINT, "BIGINT"), both(_IN_DOUBLE, "DOUBLE"), both(_IN_HUGEINT, "HUGEINT")]
    for name in ("BIGINT", "UBIGINT"):
        cases += [mixed("a", "b", operator, name), mixed("b", "a", mirrored, name)]
    numbers = f"{_is_number('a')} AND {_is_number('b')}"
    return f"""CASE {" ".join(cases)}
        WHEN 'UHUGEINT' IN (typeof(a), typeof(b)) AND {numbers}
            THEN {core}_unsigned({_argument("a")}, {_argument("b")}) {operator} 0
        WHEN {numbers}
            THEN {core}({_without_statistics("a")}, {_without_statistics("b")}) {operator} 0
        ELSE error('cannot compare ' || typeof(a) || ' with ' || typeof(b) || {_ADVICE})
    END"""


def _integer_against_float(integer: str, floating: str, operator: str, name: str) -> str:
    """The exact comparison of an integer, whose type is `name`, with a DOUBLE.

    Rounding keeps order, so comparing both as DOUBLEs is wrong only when they come out equal. The
    float is then a whole number, and is compared as an integer. If the integer's type cannot hold
    it, it is just above that type's range, and so is the greater of the two.
    """
    on_tie = (
        f"coalesce({integer} {operator} TRY_CAST({floating} AS {name}), "
        f"{OPERATORS[operator](0, 1)})"
    )
    promoted = f"{integer}::DOUBLE"
    return (
        f"CASE WHEN {promoted} = {floating} THEN {on_tie} ELSE {promoted} {operator} {floating} END"
    )


def _as_bigint(core: str) -> str:
    double = _as_double("x")
    return f"""CASE
        WHEN typeof(x) IN ({_IN_HUGEINT}, 'UHUGEINT') THEN TRY_CAST(x AS BIGINT)
        WHEN typeof(x) IN ({_FLOATS})
            THEN CASE WHEN {double} = floor({double}) THEN TRY_CAST({double} AS BIGINT) END
        WHEN {_is_number("x")} THEN {core}({_argument("x")})
        ELSE error('cannot make a key of ' || typeof(x) || {_ADVICE})
    END"""


def _as_key(core: str) -> str:
    """The body of `exact_key`. A number that fits a BIGINT, as most do, needs no call to Python."""
    return f"""CASE WHEN x IS NOT NULL THEN struct_pack(
        whole := coalesce(exact_bigint(x), 0),
        other := CASE WHEN exact_bigint(x) IS NULL THEN {core}({_argument("x")}) ELSE ''::BLOB END
    ) END"""


def _as_float(core: str, float_type: str) -> str:
    return f"""CASE WHEN typeof(x) IN ({_IN_BIGINT})
        THEN CASE WHEN x::BIGINT = TRY_CAST(x::{float_type} AS BIGINT) THEN x::{float_type} END
        ELSE {core}({_argument("x")})
    END"""


def _read(column: Any, is_uhugeint: Any) -> _native.Column:
    may_be = type(column.type) is pa.Decimal128Type and len(column) > 0
    return _native.from_duckdb(column, may_be and is_uhugeint[0].as_py())


def _order(left: _native.Column, right: _native.Column) -> Any:
    """-1, 0 or 1 for each row. DuckDB reads those bytes faster than it reads a boolean's bits."""
    return pa.chunked_array(_native.compare("compare", left, right, "greatest", "auto").to_arrow())


def _compare(a: Any, b: Any) -> Any:
    """Takes no UHUGEINT flags, because passing an argument costs more than the comparison does."""
    return _order(_native.from_duckdb(a, False), _native.from_duckdb(b, False))


def _compare_unsigned(a: Any, a_is_uhugeint: Any, b: Any, b_is_uhugeint: Any) -> Any:
    return _order(_read(a, a_is_uhugeint), _read(b, b_is_uhugeint))


def _bigint(x: Any, is_uhugeint: Any) -> Any:
    return pa.array(_native.cast(_read(x, is_uhugeint), _INT64, False).to_arrow())


def _key(x: Any, is_uhugeint: Any) -> Any:
    return pa.array(_native.key(_read(x, is_uhugeint)).to_arrow())


def _printed_comparison(operator: str) -> Callable[[Any, Any], Any]:
    def compare(a: Any, b: Any) -> Any:
        left, right = _native.from_duckdb(a, False), _native.from_duckdb(b, False)
        return pa.chunked_array(_native.compare_printed(operator, left, right).to_arrow())

    return compare


def _converter(dtype: str) -> Callable[[Any, Any], Any]:
    def convert(x: Any, is_uhugeint: Any) -> Any:
        floats = _native.floats_unless_lost(_read(x, is_uhugeint), _native.type_named(dtype))
        return pa.array(floats.to_arrow())

    return convert
