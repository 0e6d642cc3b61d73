"""Recognises the tables that are not in memory, and refuses those that were read before."""

from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from exactcmp._columns.registry import ask, packages_of
from exactcmp._columns.streams import Cursor, Stream, already_read
from exactcmp._tables import postgres

#: The sources that we have read. A cursor has the `description` of the result that it had then.
_READ: WeakKeyDictionary[Any, object] = WeakKeyDictionary()


def describe(table: object) -> str:
    """Such as "pandas DataFrame"."""
    package, name = type(table).__module__.partition(".")[0].lstrip("_"), type(table).__name__
    return name if package in ("builtins", "main__") else f"{package} {name}"


def may_be_spent(table: object) -> bool:
    """Whether it could seem empty because it was read before."""
    if _is_cursor(table):
        return getattr(table, "rownumber", None) is None
    return hasattr(type(table), "__arrow_c_stream__") and "duckdb" not in packages_of(table)


def _is_reader(table: object) -> bool:
    cls = type(table)
    is_iterator = hasattr(cls, "__next__") or hasattr(cls, "read_next_batch")
    return is_iterator and hasattr(cls, "__arrow_c_stream__")


def _is_cursor(table: object) -> bool:
    # A relation of DuckDB 1.4 has a cursor's methods too.
    has = [hasattr(type(table), name) for name in ("execute", "fetchmany", "__arrow_c_stream__")]
    return has == [True, True, False]


def _claim(table: Any, result: object) -> None:
    # Some cursors take no weak reference.
    with suppress(TypeError):
        if table in _READ and _READ[table] is result:
            raise already_read(describe(table))
        _READ[table] = result


def source_of(table: Any) -> Stream | Cursor | None:
    """`None` for what is in memory, or is no table. A source can be asked for only once."""
    source = ask(type(table), lambda library: library.stream_of(table))
    if _is_reader(table):
        _claim(table, None)
        return source or Stream(describe(table), table)
    if source is None and _is_cursor(table):
        source = _of_cursor(table)
    if isinstance(source, Cursor):
        if (getattr(source.own, "rownumber", None) or 0) > source.buffered_rows:
            raise already_read(source.description)
        _claim(source.own, source.own.description)
    return source


def _of_cursor(cursor: Any) -> Stream | Cursor:
    if "duckdb" in packages_of(cursor):
        raise TypeError("a DuckDB connection is not a table; pass connection.sql(query)")
    is_adbc = "adbc_driver_manager" in packages_of(cursor)
    name = "ADBC cursor" if is_adbc else describe(cursor)
    if (cursor.rownumber if is_adbc else cursor.description) is None:
        raise ValueError(f"this {name} has no result; execute a query on it first")
    if not is_adbc:
        return Cursor(name, cursor, cursor.fetchmany)
    try:
        stream = cursor.fetch_arrow()
    except cursor.connection.ProgrammingError:
        raise already_read(name) from None
    postgres.require_faithful(stream)
    return Stream(name, stream)
