"""Reads a connection's catalog. These fixed queries are all that a check runs on it."""

from collections import Counter
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import duckdb
from exactcmp.duckdb._rewrite.trees import evaluate
from exactcmp.duckdb._tokens import tokenize

_FUNCTIONS = """
    SELECT lower(function_name), function_type, internal, stability = 'VOLATILE',
        parameters, parameter_types, macro_definition
    FROM system.main.duckdb_functions()"""
_TABLES = """
    SELECT [database_name, schema_name, view_name], sql,
        in_search_path(database_name, schema_name)
    FROM system.main.duckdb_views() WHERE NOT internal
    UNION ALL
    SELECT [database_name, schema_name, table_name], NULL,
        in_search_path(database_name, schema_name)
    FROM system.main.duckdb_tables()"""
_GENERATED = """
    SELECT lower(table_name), sql FROM system.main.duckdb_tables()
    WHERE contains(sql, 'GENERATED ALWAYS AS')"""
_TEMPORARY_COLUMNS = """
    SELECT table_name, column_name, data_type FROM system.main.duckdb_columns()
    WHERE database_name = 'temp' ORDER BY column_index"""


class Macro(NamedTuple):
    gives_table: bool
    parameters: list[str]
    types: list[str | None]
    sql: str


class Functions(NamedTuple):
    """What the user has added to DuckDB's own functions."""

    macros: dict[str, list[Macro]]
    #: The names that have a scalar function of the user's, perhaps beside DuckDB's own.
    scalars: set[str]
    #: The tables with a generated column that may call one of those, itself or through a macro.
    callers: set[str]


@cache
def _built_in_rows() -> list[Any]:
    return evaluate(_FUNCTIONS)


@cache
def built_in_functions() -> dict[str, bool]:
    """Whether each is volatile."""
    rows = _built_in_rows()
    volatile = {name for name, _, _, is_volatile, *_ in rows if is_volatile} - {"error"}
    # It binds any text that it is given, and so may call any function.
    volatile.add("json_serialize_plan")
    volatile |= {
        name
        for name, *_, body in rows
        if body and any(token.name.lower() in volatile for token in tokenize(body))
    }
    return {name: name in volatile for name, *_ in rows}


def _scalars(rows: list[Any]) -> Counter[str]:
    return Counter(name for name, kind, *_ in rows if kind == "scalar")


def functions(connection: duckdb.DuckDBPyConnection) -> Functions:
    rows = connection.sql(_FUNCTIONS).fetchall()
    macros: dict[str, list[Macro]] = {}
    for name, kind, is_internal, _, parameters, types, body in rows:
        if body is not None and not is_internal:
            macros.setdefault(name, []).append(
                Macro(kind == "table_macro", parameters, types, body)
            )
    scalars = set(_scalars(rows) - _scalars(_built_in_rows()))
    generated = connection.sql(_GENERATED).fetchall() if scalars else []
    callers = {name for name, sql in generated if _calls(sql) & {*scalars, *macros}}
    return Functions(macros, scalars, callers)


def _calls(sql: str) -> set[str]:
    return {name.name.lower() for name, after in pairwise(tokenize(sql)) if after.text == "("}


def tables(connection: duckdb.DuckDBPyConnection) -> list[Any]:
    """Each table and view: its path, its SQL if a view, and whether a bare name finds it."""
    return connection.sql(_TABLES).fetchall()


def temporary_columns(connection: duckdb.DuckDBPyConnection, table: str) -> list[tuple[str, str]]:
    """The names and types of a temporary table's or view's columns."""
    rows = connection.sql(_TEMPORARY_COLUMNS).fetchall()
    return [(name, kind) for owner, name, kind in rows if owner == table]
