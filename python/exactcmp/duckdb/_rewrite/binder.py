"""Asks a connection for the types within a query, which it binds and cannot run.

The user's SQL reaches their connection only through `Binder._error`, and only as a string. That
string is the argument of `json_serialize_plan`, which binds a statement, has no way to run it, and
returns any error as JSON. The call itself stands where the binder wants a column's name, so our own
statement ends in a binder error that repeats the JSON. No statement ever starts, and a binder error
neither ends a transaction nor closes an open result.

The binder does evaluate some expressions: a table function's arguments, LIMIT, and any constant
argument of a function. So each call that might have an effect is put behind a guard, which has the
call's type and fails if it is evaluated. `_definitions` tells which calls those are.

A probe looks up a struct's key that spells out some types, and the error repeats the key.
"""

import json
import re
from dataclasses import dataclass, field
from types import FrameType
from typing import Literal, NewType

import duckdb
from exactcmp.duckdb._rewrite import trees
from exactcmp.duckdb._rewrite.scope import call_with
from exactcmp.duckdb._rewrite.trees import MARK, Node, Refusal, function_of, walk
from exactcmp.duckdb._tokens import members, quoted, string

SEPARATOR = "\x1f"
_END = "end"

#: A query in which the binder can evaluate nothing that has an effect.
Guarded = NewType("Guarded", str)


def _marked(message: str) -> str:
    return f"'{MARK}x' || hex({message}) || 'x'"


def _unmarked(error: Node) -> str | None:
    found = re.search(f"{MARK}x([0-9a-fA-F]+)x", error["error_message"])
    return bytes.fromhex(found[1]).decode() if found else None


def probe(message: str, condition: str = "true") -> str:
    """SQL that is true, unless the condition holds. Then binding it gives the message."""
    key = f"CASE WHEN {condition} THEN {_marked(message)} ELSE 'ok' END"
    return f"struct_extract({{'ok': true}}, {key})"


def _guard(call: Node) -> Node:
    failing = f"CAST('{MARK}call{function_of(call).encode().hex()}' AS BOOLEAN)"
    return trees.expression(f"CASE WHEN {failing} THEN _0 END", call)


def guarded(query: Node) -> Guarded:
    for node in walk(query):
        if "unbindable" in node:
            raise Refusal(node["unbindable"], node.get("at"))
    swaps = {id(node): _guard for node in walk(query) if "has_effect" in node}
    return Guarded(trees.sql_of(trees.rebuilt(query, swaps)))


@dataclass
class Binder:
    connection: duckdb.DuckDBPyConnection
    #: Its variables are the data frames that a query may name.
    frame: FrameType
    #: Whether the catalog may be read, which would close an open result.
    may_read: bool = True
    #: The only Python objects that DuckDB sees while it binds.
    variables: dict[str, object] = field(default_factory=dict)

    def _error(self, sql: str) -> Node:
        """Binds a statement that was built not to bind, and gives DuckDB's error."""
        name = f"system.main.json_serialize_plan({string(sql)})::VARCHAR"
        try:
            call_with(
                self.variables, self.connection.sql, f"SELECT COLUMNS([{name}]) FROM range(0)"
            )
        except duckdb.BinderException as error:
            if (start := str(error).find('{"error":true')) >= 0:
                found: Node = json.JSONDecoder().raw_decode(str(error), start)[0]
                return found
        raise Refusal("DuckDB did not tell how it binds")

    def _first_probe(self, sql: str) -> str:
        error = self._error(sql)
        if (message := _unmarked(error)) is not None:
            return message
        if call := re.search(f"{MARK}call([0-9a-f]+)", error["error_message"]):
            raise Refusal(f"DuckDB would call {bytes.fromhex(call[1]).decode()}() to bind it")
        raise Refusal(error["error_message"].partition("\n")[0])

    def message(self, query: Guarded) -> str | None:
        """The message of the query's first probe that gives one."""
        message = self._first_probe(f"SELECT {probe(string(_END))} FROM ({query})")
        return None if message == _END else message

    def names(self, query: Node) -> list[str]:
        """The names of the query's columns."""
        asking = f"SELECT {probe(f'typeof({MARK})')} FROM ({guarded(query)}) AS {MARK}"
        return [name for name, _ in members(self._first_probe(asking))]

    def columns(self, query: Node, part: Node) -> list[tuple[str, str]]:
        """The names and types of a table or query within `query`. None, if nothing uses it."""
        asking = f"SELECT {probe(f'typeof({MARK})')} FROM "

        def ask(copy: Node) -> Node:
            if "modifiers" in copy:
                return trees.select(f"{asking} _0 AS {MARK}", copy)
            return trees.table(f"({asking} (FROM _0) AS {MARK})", copy)

        return members(self.message(guarded(trees.rebuilt(query, {id(part): ask}))) or "")

    def strings(self, argument: Node) -> list[str]:
        """The string or list of strings that a table function would get for this argument.

        There are none if it is of another type, or if the binder cannot evaluate it.
        """
        value = "CASE WHEN typeof(_0) IN ('VARCHAR', 'VARCHAR[]') THEN to_json(_0) END"
        call = f"repeat(CAST({_marked(f'({value})::VARCHAR')} AS BIGINT), 1)"
        query = trees.select(f"SELECT {MARK} FROM {call}", argument)
        found = json.loads(_unmarked(self._error(guarded(query))) or "[]")
        return [found] if isinstance(found, str) else list(filter(None, found))

    def kind_of(self, path: list[str]) -> Literal["table", "view", "absent"]:
        """What a name is, without reading the catalog, and without binding it if it is a view."""
        error = self._error(f"INSERT INTO {quoted(*path)} ({MARK}) VALUES (NULL)")
        if MARK in error["error_message"]:
            return "table"
        return "absent" if "does not exist" in error["error_message"] else "view"

    def has_functions(self) -> bool:
        """Whether `exact_eq` and its kin are there."""
        return _unmarked(self._error(f"SELECT {probe('typeof(exact_bigint(1))')}")) is not None

    def is_idle(self) -> bool:
        """Whether no result and no transaction is open: each statement then has a new one."""
        sql = f"SELECT {probe('txid_current()::VARCHAR')}"
        return self._first_probe(sql) != self._first_probe(sql)
