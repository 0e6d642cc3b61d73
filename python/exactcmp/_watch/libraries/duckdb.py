"""Checks DuckDB's queries by their types, and leads the search by values to their tables."""

import re
import sys
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import duckdb
from exactcmp import _native
from exactcmp._watch.operation import Operation, Sequel
from exactcmp._watch.origins import origin_of
from exactcmp._watch.queries import Stored, check_hand_over, report_comparisons
from exactcmp._watch.sources import Sources
from exactcmp._watch.statistics import STATISTIC
from exactcmp._watch.values import is_data
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.script import Script
from exactcmp.duckdb._tokens import quoted, tokenize

_LAZY, _PARAMETERS = ("sql", "query", "from_query"), ("params", "parameters")
_TO_NUMPY = ("df", "to_df", "fetchdf", "fetch_df", "fetch_df_chunk", "fetchnumpy")
_FETCHES = re.compile(r"fetch\w+|to_arrow\w+|arrow|df|pl|tf|torch")
_NUMERIC = re.compile(r"INT\b|INTEGER|DECIMAL|DOUBLE|FLOAT")
_MOST_ROWS = 100
#: Each name, a table's path or a definition, and whether to read it takes too long or runs code.
_CATALOG = """
    SELECT table_name, [database_name, schema_name, table_name], NULL,
        estimated_size > 1e8 OR contains(sql, 'GENERATED ALWAYS AS') FROM duckdb_tables()
    UNION ALL SELECT view_name, NULL, sql, sql = '' FROM duckdb_views() WHERE NOT internal
    UNION ALL SELECT function_name, NULL, macro_definition, false FROM duckdb_functions()
    WHERE macro_definition IS NOT NULL AND NOT internal"""
#: Each connection's registered frames, which a cursor cannot see. DuckDB keeps them alive.
_REGISTERED = weakref.WeakKeyDictionary[Any, weakref.WeakValueDictionary[str, object]]()
# DuckDB drops the Python object of its default connection between calls, and with it the origin.
_default: object = None


def observe(operation: Operation) -> Sequel | None:
    global _default
    if operation.site.kind != "call":
        return None
    # DuckDB 2.0 defines `sql` as `_connection_sql`, and as `module_sql`.
    name = operation.name = re.sub("^(connection|module)_", "", operation.name)
    owner = operation.argument(0)
    if isinstance(owner, duckdb.DuckDBPyRelation):
        _add_tables(operation, owner)
    elif hasattr(duckdb.DuckDBPyConnection, name):
        if not isinstance(owner, duckdb.DuckDBPyConnection):
            if (owner := operation.kwargs.get("connection")) is None:
                owner = _default = duckdb.default_connection()
            operation.args = (owner, *operation.args)
        if not _FETCHES.fullmatch(name):
            return _observe_statement(operation, owner)
    if name not in _TO_NUMPY or (name == "df" and is_data(operation.argument(1, "df"))):
        return None
    call = operation.name = operation.site.name or name
    to_arrow = "to_arrow_table" if hasattr(owner, "to_arrow_table") else "fetch_arrow_table"
    fix = f"use {to_arrow}().to_pandas(types_mapper=pd.ArrowDtype) in place of {call}()"
    return lambda result: check_hand_over(operation, result, owner.description, fix)


def _observe_statement(operation: Operation, connection: Any) -> Sequel | None:
    name, text = operation.name, operation.argument(1, "query", "table_name", "view_name")
    text = text.query if isinstance(text, duckdb.Statement) else text if type(text) is str else ""
    # The result then comes from the tables, and not from the connection's last query.
    operation.args = (_Tables(connection, text), *operation.args[1:])
    if name == "register" and is_data(frame := operation.argument(2, "python_object")):
        _REGISTERED.setdefault(connection, weakref.WeakValueDictionary())[text.lower()] = frame
    if name not in ("execute", "executemany", *_LAZY):
        return None
    binder, values = Binder(connection, operation.frame), operation.argument(2, *_PARAMETERS)
    if name in _LAZY:
        binder.may_read_catalog = binder.is_idle()
    else:
        # This call is about to close an open result, which would keep the catalog from being read.
        with suppress(duckdb.Error):
            connection.execute("SELECT 1").fetchall()
    gaps = [*_check(operation, binder, text, None if name == "executemany" else values)]
    if name == "executemany" and gaps and isinstance(values, Sequence):
        gaps = [gap for row in values[:_MOST_ROWS] for gap in _check(operation, binder, text, row)]
        gaps += [f"only {_MOST_ROWS} rows of parameters were checked"] * (len(values) > _MOST_ROWS)
    # A query that fails has hidden nothing, so the gaps wait for its result.
    return (lambda _: operation.note_unwatched("; ".join(dict.fromkeys(gaps)))) if gaps else None


def _check(operation: Operation, binder: Binder, sql: str, parameters: Any) -> Iterator[str]:
    """Reports the comparisons that can round, and gives what could not be checked."""
    # An iterator would be spent before the user's own call.
    values = parameters if isinstance(parameters, Sequence | Mapping) else None
    script = Script(binder, sql, values, skips_conversions=True)
    fix = f"pass xc.duckdb.rewrite(connection, sql) to {operation.name} in its place"
    for statement in script.statements:
        try:
            report_comparisons(operation, script.check(statement), fix)
        except ValueError as gap:
            yield str(gap)


def _add_tables(operation: Operation, relation: Any) -> None:
    """Adds the tables of a subquery among the arguments, or of a relation older than the watch."""
    known = [it for it in origin_of([relation]).data if isinstance(it, _Tables)]
    # DuckDB 1.4 does not tell a relation's connection.
    connection = known[0].connection() if known else getattr(relation, "_con", None)
    texts = [it for it in operation.args if type(it) is str and "from" in it.lower()]
    if connection is None:
        operation.sources.append(Stored())
    elif texts or not known:
        operation.args += (_Tables(connection, " ".join(texts) if known else relation.sql_query()),)


class _Tables(Stored):
    """What a query names. A cursor reads it, which leaves any result or transaction as it is."""

    def __init__(self, connection: Any, sql: str) -> None:
        self.connection, self._sql, self.is_unreadable = weakref.ref(connection), sql, False

    def parts(self, purpose: str) -> Iterator[tuple[object, object]]:
        if purpose != "source" or not (names := _names_in(self._sql)):
            return
        connection: Any = self.connection()
        registered = dict(_REGISTERED.get(connection, {}))
        yield from ((None, registered[name]) for name in names & registered.keys())
        binder = Binder(connection, sys._getframe())
        # A cursor sees nothing temporary, nor what an open transaction has written.
        hidden = ("temp",) if binder.is_idle() else ()
        kinds = (binder.kind_of((*hidden, name)) for name in names - registered.keys())
        self.is_unreadable = any(kind != "absent" for kind in kinds)
        with connection.cursor() as cursor:
            catalog = cursor.execute(_CATALOG).fetchall()
            while entry := next((it for it in catalog if it[0].lower() in names), None):
                _, path, definition, is_refused = catalog.pop(catalog.index(entry))
                self.is_unreadable |= bool(is_refused)
                if path and not is_refused:
                    yield from _columns(cursor.sql(f"FROM {quoted(*path)}"), names)
                elif definition and not STATISTIC.search(definition):
                    names |= _names_in(definition)
                    yield None, (files := Sources([definition], sys._getframe())).values
                    self.is_unreadable |= not files.is_complete


def _columns(table: Any, names: set[str]) -> Iterator[tuple[object, object]]:
    """The numeric columns in batches, and those that the query names, which may hold digits."""
    kept = [n for n, t, *_ in table.description if _NUMERIC.search(str(t)) or n.lower() in names]
    for batch in table.project(", ".join(map(quoted, kept))).arrow(100_000) if kept else ():
        yield from zip(kept, map(_native.from_arrow_any, batch.columns), strict=True)


def _names_in(sql: str) -> set[str]:
    return {it.name.lower() for it in tokenize(sql) if re.match(r'[^\W\d]|".+"', it.text)}
