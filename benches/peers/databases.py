"""DuckDB and ClickHouse, each with the input loaded into an in-memory table of its own.

Only a count of the matching rows is timed. That is their fastest form, and spares them handing a
column to Python, which every other contender does.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Protocol

import pyarrow as pa

import duckdb

from .harness import Contender

DUCKDB = "DuckDB"
CLICKHOUSE = "ClickHouse"
HAS_CLICKHOUSE = find_spec("chdb") is not None


class Database(Protocol):
    def contender(self, condition: str) -> Contender: ...


@dataclass(frozen=True)
class DuckDb:
    connection: duckdb.DuckDBPyConnection

    def contender(self, condition: str) -> Contender:
        count, select = f"SELECT count_if({condition}) FROM ids", f"SELECT {condition} FROM ids"
        return Contender(
            DUCKDB,
            lambda: self.connection.execute(count).fetchall(),
            lambda: self.connection.sql(select).to_arrow_table().column(0),
        )


@dataclass(frozen=True)
class ClickHouse:
    session: Any

    def contender(self, condition: str) -> Contender:
        count = f"SELECT countIf({condition}) FROM ids"
        # One thread keeps the rows in order.
        select = f"SELECT {condition} FROM ids SETTINGS max_threads = 1"
        return Contender(
            CLICKHOUSE,
            lambda: self.session.query(count),
            lambda: self.session.query(select, "ArrowTable").column(0),
        )


@contextmanager
def databases(source: pa.Table) -> Iterator[list[Database]]:
    with duckdb.connect() as connection:
        connection.from_arrow(source).create("ids")
        if not HAS_CLICKHOUSE:
            yield [DuckDb(connection)]
            return

        from chdb.session import Session

        with closing(Session()) as session:
            session.query("CREATE TABLE ids (rounded Float64, id Int64) ENGINE = Memory")
            # `Python(source)` finds this function's argument by its name.
            session.query("INSERT INTO ids SELECT * FROM Python(source) SETTINGS max_threads = 1")
            yield [DuckDb(connection), ClickHouse(session)]
            session.query("DROP TABLE ids")
