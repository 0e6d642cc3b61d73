"""Asks a connection for the types within a query, which it binds and never runs.

A probe looks up a struct's key that spells out the types, and the binder's error repeats the key.
That comes before any optimiser, and neither ends a transaction nor closes an open result.
"""

import re
from dataclasses import dataclass
from types import FrameType
from typing import Any

import duckdb
from exactcmp.duckdb._scope import call_from
from exactcmp.duckdb._tokens import members
from exactcmp.duckdb._trees import MARK, Node, rebuilt, select, sql_of, table

SEPARATOR = "\x1f"


def probe(message: str, condition: str = "true") -> str:
    """SQL that is true, unless the condition holds. Then binding it gives the message."""
    key = f"CASE WHEN {condition} THEN '{MARK}x' || hex({message}) || 'x' ELSE 'ok' END"
    return f"struct_extract({{'ok': true}}, {key})"


@dataclass
class Binder:
    connection: duckdb.DuckDBPyConnection
    #: Its variables are the data frames that a query may name.
    frame: FrameType
    #: Whether the catalog may be read, which would close an open result.
    may_read: bool = True

    def names(self, sql: str) -> list[str]:
        return list(call_from(self.frame, self.connection.sql, sql).columns)

    def binds(self, sql: str) -> bool:
        try:
            self.connection.sql(sql)
        except (duckdb.BinderException, duckdb.CatalogException):
            return False
        return True

    def rows(self, sql: str) -> list[Any]:
        return self.connection.sql(sql).fetchall()

    def message(self, sql: str) -> str | None:
        """That of the first probe to give one."""
        try:
            self.names(sql)
        except duckdb.BinderException as error:
            if found := re.search(f"{MARK}x([0-9a-fA-F]+)x", str(error)):
                return bytes.fromhex(found[1]).decode()
            raise
        return None

    def is_idle(self) -> bool:
        """Whether no result and no transaction is open: each statement then has a new one."""
        sql = f"SELECT {probe('txid_current()::VARCHAR')}"
        return self.message(sql) != self.message(sql)

    def columns(self, query: Node, part: Node) -> list[tuple[str, str]]:
        """The names and types of a table or query within `query`. None, if nothing uses it."""
        asking = f"SELECT {probe(f'typeof({MARK})')} FROM "

        def ask(copy: Node) -> Node:
            if "modifiers" in copy:
                return select(f"{asking} _0 AS {MARK}", copy)
            return table(f"({asking} (FROM _0) AS {MARK})", copy)

        return members(self.message(sql_of(rebuilt(query, {id(part): ask}))) or "")
