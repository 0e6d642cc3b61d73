"""SQLAlchemy's results."""

from functools import partial
from typing import Any

from sqlalchemy import CursorResult, Result

from exactcmp._columns.base import Library
from exactcmp._columns.streams import Cursor, already_read

_NAME = "SQLAlchemy result"


class _SqlAlchemy(Library):
    def stream_of(self, table: Any) -> Cursor | None:
        # A session's result wraps that of its connection.
        result = getattr(table, "raw", table) if isinstance(table, Result) else None
        if not isinstance(result, CursorResult):
            return None
        if not result.returns_rows:
            raise ValueError(f"this {_NAME} has no rows; execute a query that gives some")
        if result.cursor is None:
            raise already_read(_NAME)
        # These are the driver's rows. SQLAlchemy's Numeric would pass them through a float.
        fetch = partial(_fetch, result)
        buffered = len(getattr(result.cursor_strategy, "_rowbuffer", ()))
        return Cursor(f"{_NAME} from {result.dialect.name}", result.cursor, fetch, buffered)


def _fetch(result: Any, rows: int) -> Any:
    return result.cursor_strategy.fetchmany(result, result.cursor, rows)


LIBRARY = _SqlAlchemy()
