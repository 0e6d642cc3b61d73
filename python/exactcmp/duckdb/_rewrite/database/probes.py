"""Puts many probes into one query, and collects their answers in a few binds."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple, TypeAlias

from exactcmp.duckdb._rewrite.database.binder import Binder, Guarded, guarded, plan_probe, probe
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import (
    Cte,
    NamedTable,
    Node,
    Query,
    Select,
    SetOperation,
    Table,
    TableFunction,
    expect,
)
from exactcmp.duckdb._rewrite.syntax.serialization import MARKER, parse
from exactcmp.duckdb._rewrite.syntax.templates import expression, null_row, select
from exactcmp.duckdb._rewrite.syntax.traversal import copy_with, find_all, walk, walk_scope
from exactcmp.duckdb._tokens import members

#: The name and type of each column.
Columns: TypeAlias = list[tuple[str, str]]
#: Gives the SQL of a probe, from that of its answer and of the condition for giving it.
Ask: TypeAlias = Callable[[str, str], str]
_Edit: TypeAlias = tuple[Node, Callable[[Node], Node]]

#: So many answers are got one at a time, before the plan is asked for the rest.
_FEW = 2


class Question(NamedTuple):
    #: Questions with the same number get the same probe.
    number: int
    node: Node
    #: Gives what takes the place of the node's copy, with a probe in it.
    with_probe: Callable[[Ask, Node], Node]


def answers(binder: Binder, query: Query, questions: list[Question]) -> dict[int, list[str]]:
    """The different answers to each question. There are none if DuckDB does not bind its node.

    A probe fails to bind until its answer is known, so the query is bound until none does. That
    would take time in the square of its size. So most answers are read from its plan instead, which
    lacks only those in what the binder evaluates itself, such as a LIMIT.
    """

    def edits(make: Callable[[int, str, str], str]) -> list[_Edit]:
        return [(it.node, partial(it.with_probe, partial(make, it.number))) for it in questions]

    def failing(number: int, answer: str, condition: str) -> str:
        answer = f"'{number} ' || {answer}"
        # DuckDB allows no NOT beside `*COLUMNS(...)`.
        is_new = f"contains('{MARKER}seen{number};', ';' || hex({answer}) || ';') = false"
        return probe(answer, f"{condition} AND {is_new}")

    def in_plan(number: int, answer: str, condition: str) -> str:
        return plan_probe(f"'{number} ' || {answer}", condition)

    found: dict[int, list[str]] = {it.number: [] for it in questions}

    def with_known(match: re.Match[str]) -> str:
        known = (f"{match[1]} {it}".encode().hex().upper() for it in found[int(match[1])])
        return match[0] + "".join(f"{digits};" for digits in known)

    sql, count = questions and guarded(copy_with(query, edits(failing))), 0
    while sql and (
        first := binder.first_answer(Guarded(re.sub(rf"{MARKER}seen(\d+);", with_known, sql)))
    ):
        count += 1
        more = _read_plan(binder, copy_with(query, edits(in_plan))) if count == _FEW else []
        for number, _, answer in (it.partition(" ") for it in (first, *more)):
            found[int(number)] += [answer] * (answer not in found[int(number)])
    return found


def _read_plan(binder: Binder, query: Query) -> list[str]:
    found = binder.answers_in_plan(guarded(query))
    if found is None:
        found = binder.answers_in_plan(guarded(copy_with(query, _stand_ins(binder, query))))
    return found or []


def _stand_ins(binder: Binder, query: Query) -> Iterator[_Edit]:
    """Puts a row of NULLs for each source, since a plan that reads a file cannot be had."""
    ctes = {cte.name.lower() for cte in find_all(query, Cte)}
    bound = cache(lambda sql: binder.result_columns(parse(sql)))
    for node in walk(query):
        name = node.name if isinstance(node, NamedTable) else ""
        if isinstance(node, NamedTable | TableFunction) and name.lower() not in ctes:
            with suppress(Refusal):  # It may name a column of another table.
                row = null_row(bound(guarded(select("FROM _0", node))))
                name = node.call.name if isinstance(node, TableFunction) else name
                row.alias = node.alias or name.rpartition("/")[2].partition(".")[0]
                yield node, partial(lambda row, _: row, row)


def columns_of(binder: Binder, query: Query, parts: Iterable[Query | Table]) -> dict[Node, Columns]:
    """The columns of each of these nodes within `query`. One that is never bound has none."""

    def around(ask: Ask, copy: Node) -> Node:
        return select(f"FROM _0 AS {MARKER} WHERE {ask(f'typeof({MARKER})', 'true')}", copy)

    def beside(table: Table, ask: Ask, copy: Node) -> Node:
        """A table cannot be wrapped without hiding its name, so its SELECT binds it again."""
        owner = expect(copy, Select)
        test = f"EXISTS (FROM (FROM _0) AS {MARKER} WHERE {ask(f'typeof({MARKER})', 'true')})"
        own = owner.where or expression("true")
        owner.where = expression(f"{test} AND _1", table, own)
        return owner

    def unordered(ask: Ask, copy: Node) -> Node:
        """Its ORDER BY may name an expression of an operand, which is now hidden."""
        operation = expect(copy, SetOperation)
        operation.modifiers = [it for it in operation.modifiers if it.kind != "ORDER BY"]
        return operation

    numbered = list(enumerate(dict.fromkeys(parts)))
    if not numbered:
        return {}
    owners = {node: it for it in find_all(query, Select) for node in walk_scope(it.source)}
    questions = [Question(-1, it, unordered) for it in find_all(query, SetOperation)]
    questions += [
        Question(n, owners[it], partial(beside, it)) for n, it in numbered if isinstance(it, Table)
    ]
    questions += [Question(n, it, around) for n, it in numbered if isinstance(it, Query)]
    found = answers(binder, query, questions)
    return {part: members(found[n][0]) if found[n] else [] for n, part in numbered}
