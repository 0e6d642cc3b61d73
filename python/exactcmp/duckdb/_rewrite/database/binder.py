"""Asks a connection for the types within a query, in a way that cannot run the query.

To *bind* a query is to resolve its names and work out its types, which DuckDB does before it plans.

The user's SQL reaches their connection only through `Binder._bind`, and only as a string.
That string is the argument of `json_serialize_plan`, which binds a statement, has no way to run it,
and returns any error as JSON. The call itself stands where the binder wants a column's name, so our
own statement ends in a binder error that repeats the JSON. No statement ever starts, and a binder
error neither ends a transaction nor closes an open result.

The binder does evaluate some expressions: a table function's arguments, LIMIT, and any constant
argument of a function. So each call that might have a side effect is put behind a *guard*, which
has the call's type and fails if it is evaluated. `definitions` marks those calls with `has_effect`.

Since only errors come back, answers travel in errors. A *probe* is an expression that looks up a
key that a struct does not have. The key is computed while binding, for example by `typeof(x)`, and
the binder's error repeats it. Binding stops at the first error, so each bind gives one answer.
`probes` has a quicker way to get many.
"""

import json
import re
from dataclasses import dataclass, field
from types import FrameType
from typing import Literal, NewType

import duckdb
from exactcmp.duckdb._rewrite.database.frames import call_with
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Expression, Node, Query, function_name
from exactcmp.duckdb._rewrite.syntax.printing import to_sql
from exactcmp.duckdb._rewrite.syntax.serialization import MARKER, error_message
from exactcmp.duckdb._rewrite.syntax.templates import expression, select
from exactcmp.duckdb._rewrite.syntax.traversal import copy_with, walk
from exactcmp.duckdb._tokens import members, quoted, string

#: The answer of the probe that is bound last, which shows that no earlier probe had one.
_END = "end"

#: SQL in which the binder can evaluate nothing that has a side effect. `guarded` makes it.
Guarded = NewType("Guarded", str)


def _encoded(answer: str) -> str:
    """SQL that spells the value of `answer` so that `_decoded` can find it in an error message."""
    return f"'{MARKER}x' || hex({answer}) || 'x'"


def _all_decoded(error: str) -> list[str]:
    found = dict.fromkeys(re.findall(f"{MARKER}x([0-9a-fA-F]+)x", error))
    return [bytes.fromhex(digits).decode() for digits in found]


def _decoded(error: str) -> str | None:
    return next(iter(_all_decoded(error)), None)


def probe(answer: str, condition: str = "true") -> str:
    """SQL that fails to bind, with `answer` in its error, if `condition` holds. Else it is true.

    Both arguments are SQL that the binder can evaluate.
    """
    key = f"CASE WHEN {condition} THEN {_encoded(answer)} ELSE 'ok' END"
    return f"struct_extract({{'ok': true}}, {key})"


def plan_probe(answer: str, condition: str = "true") -> str:
    """SQL that binds, and has `answer` in its plan, as the name of a struct's member."""
    key = f"CASE WHEN {condition} THEN {_encoded(answer)} ELSE 'ok' END"
    return f"""json_transform('null', '{{"' || {key} || '": "INT"}}') IS NULL"""


def _guard(call: Node) -> Node:
    failing = f"CAST('{MARKER}call{function_name(call).encode().hex()}' AS BOOLEAN)"
    return expression(f"CASE WHEN {failing} THEN _0 END", call)


def guarded(query: Query) -> Guarded:
    """The query's SQL with its guards. A query that has an unbindable node is refused."""
    calls = []
    for node in walk(query):
        if node.unbindable is not None:
            raise Refusal(node.unbindable, node.position)
        if node.has_effect:
            calls.append(node)
    return Guarded(to_sql(copy_with(query, ((it, _guard) for it in calls)) if calls else query))


@dataclass
class Binder:
    connection: duckdb.DuckDBPyConnection
    #: The user's Python frame, whose variables are the data frames that a query may name.
    frame: FrameType
    #: Whether the catalog may be read. That takes a real query, which would close an open result.
    may_read_catalog: bool = True
    #: The only Python objects that DuckDB sees while it binds.
    variables: dict[str, object] = field(default_factory=dict)

    def _bind(self, sql: str) -> str:
        """Binds a statement, and returns a text that quotes the JSON of its plan or its error."""
        name = f"system.main.json_serialize_plan({string(sql)})::VARCHAR"
        try:
            call_with(
                self.variables, self.connection.sql, f"SELECT COLUMNS([{name}]) FROM range(0)"
            )
        except duckdb.BinderException as error:
            return str(error)
        return ""

    def _bind_error(self, sql: str) -> str:
        """Binds a statement that was built to fail, and returns DuckDB's error message."""
        if (message := error_message(self._bind(sql))) is None:
            raise Refusal("DuckDB did not report the result of binding it")
        return message

    def _ask(self, sql: str) -> str:
        """The answer of the first probe in `sql` that has one. Any other error is a refusal."""
        error = self._bind_error(sql)
        if (answer := _decoded(error)) is not None:
            return answer
        if call := re.search(f"{MARKER}call([0-9a-f]+)", error):
            name = bytes.fromhex(call[1]).decode()
            raise Refusal(f"DuckDB would call {name}() to bind it: pass the call's value instead")
        raise Refusal(error.partition("\n")[0])

    def first_answer(self, query: Guarded) -> str | None:
        """The answer of the first probe in the query that has one, or None if none has."""
        answer = self._ask(f"SELECT {probe(string(_END))} FROM ({query})")
        return None if answer == _END else answer

    def answers_in_plan(self, query: Guarded) -> list[str] | None:
        """The answers of its `plan_probe`s, or None if DuckDB cannot give the plan."""
        plan = self._bind(f"FROM ({query})")
        return _all_decoded(plan) if error_message(plan) is None else None

    def result_columns(self, query: Query) -> list[tuple[str, str]]:
        """The name and type of each column of a query that stands by itself."""
        row_type = probe(f"typeof({MARKER})")
        return members(self._ask(f"SELECT {row_type} FROM ({guarded(query)}) AS {MARKER}"))

    def is_generated(self, table: str, column: str) -> bool:
        sql = f"INSERT INTO {table} ({quoted(column)}, {MARKER}) VALUES (NULL, NULL)"
        return MARKER not in self._bind_error(sql)

    def strings(self, argument: Expression) -> list[str]:
        """The string or list of strings that a table function would get for this argument.

        The list is empty if the argument has another type, or if the binder cannot evaluate it.
        """
        value = "CASE WHEN typeof(_0) IN ('VARCHAR', 'VARCHAR[]') THEN to_json(_0) END"
        call = f"repeat(CAST({_encoded(f'({value})::VARCHAR')} AS BIGINT), 1)"
        query = select(f"SELECT {MARKER} FROM {call}", argument)
        found = json.loads(_decoded(self._bind_error(guarded(query))) or "[]")
        return [found] if isinstance(found, str) else list(filter(None, found))

    def kind_of(self, path: tuple[str, ...]) -> Literal["table", "view", "absent"]:
        """What a name is, without reading the catalog, and without binding it if it is a view."""
        error = self._bind_error(f"INSERT INTO {quoted(*path)} ({MARKER}) VALUES (NULL)")
        if MARKER in error:
            return "table"
        return "absent" if "does not exist" in error else "view"

    def has_exact_functions(self) -> bool:
        """Whether the connection has `exact_eq` and the other exact functions."""
        error = self._bind_error(f"SELECT {probe('typeof(exact_bigint(1))')}")
        return _decoded(error) is not None

    def is_idle(self) -> bool:
        """Whether no result or transaction is open. Only then does each statement get a new ID."""
        sql = f"SELECT {probe('txid_current()::VARCHAR')}"
        return self._ask(sql) != self._ask(sql)
