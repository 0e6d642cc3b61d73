"""Reads a connection's catalog. These fixed queries are all that a check runs on it."""

from collections import Counter
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import duckdb
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.scratch import scratch_database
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


class _FunctionRow(NamedTuple):
    name: str
    kind: str
    is_internal: bool
    is_volatile: bool | None
    parameters: list[str]
    types: list[str | None]
    macro_sql: str | None


class Macro(NamedTuple):
    """One overload of a user's macro."""

    is_table_macro: bool
    parameters: list[str]
    #: The declared type of each parameter, if it has one.
    types: list[str | None]
    sql: str


class UserFunctions(NamedTuple):
    """What the user, or an extension, has added to DuckDB's own functions."""

    macros: dict[str, list[Macro]]
    #: The names of added scalar functions, including overloads of DuckDB's own.
    scalars: set[str]
    #: The tables with a generated column that may call one of `scalars`, directly or by a macro.
    tables_that_call: set[str]


class StoredTable(NamedTuple):
    """A table or a view."""

    #: Its database, schema and name.
    path: list[str]
    #: None for a table. It is empty for a view whose SQL DuckDB does not keep.
    view_sql: str | None
    #: Whether its name finds it without a schema.
    is_on_search_path: bool


def _function_rows(connection: duckdb.DuckDBPyConnection) -> list[_FunctionRow]:
    return list(map(_FunctionRow._make, connection.sql(_FUNCTIONS).fetchall()))


@cache
def _built_in_rows() -> list[_FunctionRow]:
    with scratch_database() as database:
        return _function_rows(database)


@cache
def built_in_volatility() -> dict[str, bool]:
    """For each of DuckDB's own functions, whether it is volatile or is a macro that calls one."""
    rows = _built_in_rows()
    volatile = {row.name for row in rows if row.is_volatile} - {"error"}
    # This function binds any text that it is given, and so may call any function.
    volatile.add("json_serialize_plan")
    volatile |= {
        row.name
        for row in rows
        if any(token.name.lower() in volatile for token in tokenize(row.macro_sql or ""))
    }
    return {row.name: row.name in volatile for row in rows}


def _scalar_overloads(rows: list[_FunctionRow]) -> Counter[str]:
    return Counter(row.name for row in rows if row.kind == "scalar")


def _called_names(sql: str) -> set[str]:
    return {name.name.lower() for name, after in pairwise(tokenize(sql)) if after.text == "("}


def _user_functions(connection: duckdb.DuckDBPyConnection) -> UserFunctions:
    rows = _function_rows(connection)
    macros: dict[str, list[Macro]] = {}
    for row in rows:
        if row.macro_sql is not None and not row.is_internal:
            macro = Macro(row.kind == "table_macro", row.parameters, row.types, row.macro_sql)
            macros.setdefault(row.name, []).append(macro)
    scalars = set(_scalar_overloads(rows) - _scalar_overloads(_built_in_rows()))
    generated = connection.sql(_GENERATED).fetchall() if scalars else []
    tables = {name for name, sql in generated if _called_names(sql) & {*scalars, *macros}}
    return UserFunctions(macros, scalars, tables)


class Catalog:
    """The catalog of one connection. Its functions and tables are read once, when first needed."""

    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        # In Python 3.11, `cached_property` holds a lock that a forked child could inherit.
        self._functions: UserFunctions | None = None
        self._tables: list[StoredTable] | None = None

    def functions(self) -> UserFunctions:
        if self._functions is not None:
            return self._functions
        if self._binder.may_read_catalog:
            self._functions = _user_functions(self._binder.connection)
        else:
            # A cursor leaves the open result alone, but sees no temporary or uncommitted macros.
            with self._binder.connection.cursor() as cursor:
                self._functions = _user_functions(cursor)
        return self._functions

    def tables(self) -> list[StoredTable]:
        if self._tables is None:
            rows = self._binder.connection.sql(_TABLES).fetchall()
            self._tables = list(map(StoredTable._make, rows))
        return self._tables

    def temporary_columns(self, table: str) -> list[tuple[str, str]]:
        """The name and type of each column of a temporary table or view."""
        rows = self._binder.connection.sql(_TEMPORARY_COLUMNS).fetchall()
        return [(name, sql_type) for owner, name, sql_type in rows if owner == table]
