"""Finds the comparisons of a query that can round, and makes them exact."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import duckdb
from exactcmp._common.errors import printable
from exactcmp._common.query_findings import QueryFinding
from exactcmp.duckdb._functions.macros import register
from exactcmp.duckdb._rewrite import matching, trees
from exactcmp.duckdb._rewrite.binder import Binder
from exactcmp.duckdb._rewrite.definitions import Definitions, fill_parameters, restore
from exactcmp.duckdb._rewrite.fixes import fixed
from exactcmp.duckdb._rewrite.rounding import groups_of, rounding_pair, untyped
from exactcmp.duckdb._rewrite.sites import Site, find_sites, find_types, spell_out_calls
from exactcmp.duckdb._rewrite.sources import refuse_streams
from exactcmp.duckdb._rewrite.statements import Piece, pieces, redefined
from exactcmp.duckdb._rewrite.trees import Node, Refusal, walk
from exactcmp.duckdb._tokens import Token, split, tokenize

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any] | None


def check(
    connection: duckdb.DuckDBPyConnection, sql: str, parameters: Parameters = None
) -> list[QueryFinding]:
    """The comparisons in `sql` whose types let DuckDB round a value. Nothing is run.

    Each has `text`, `operation`, `left_type`, `right_type` and `position`, an index into `sql`.
    What cannot be checked is a `ValueError` that names the place.

    Args:
        parameters: The values for `?` or `$name`, which are read as literals.

    >>> print(*check(duckdb.connect(), "FROM range(3) t(id) WHERE id = id::DOUBLE"))
    id = CAST(id AS DOUBLE) can round: it compares BIGINT with DOUBLE, at position 26
    """
    script = Script(Binder(connection, sys._getframe(1)), sql, parameters)
    return [found for statement in script.statements for found in script.check(statement)]


def rewrite(connection: duckdb.DuckDBPyConnection, sql: str) -> str:
    """`sql` with what `check` finds made exact, or as it was if there is nothing to fix.

    `sql` is not run. If the result calls `exact_eq` or its kin and the connection lacks them, they
    are registered.
    What cannot be fixed is a `ValueError` that names the place.

    >>> print(rewrite(duckdb.connect(), "FROM range(3) t(id) WHERE id > 1e18"))
    SELECT * FROM ... WHERE (id > CAST('1000000000000000000' AS BIGINT))
    """
    script = Script(Binder(connection, sys._getframe(1)), sql, None)
    edits = [edit for statement in script.statements for edit in script.fix(statement)]
    if not edits:
        return sql
    exact = script.text
    for piece, text in sorted(edits, key=lambda edit: -edit[0].start):
        exact = exact[: piece.start] + text + exact[piece.end :]
    return exact


@dataclass
class Script:
    """Some statements, to be checked or fixed in order."""

    binder: Binder
    sql: str
    parameters: Parameters
    _redefined: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        if not isinstance(self.sql, str):
            raise TypeError(f"expected SQL as a str, not {type(self.sql).__name__}")
        if not isinstance(self.binder.connection, duckdb.DuckDBPyConnection):
            kind = type(self.binder.connection).__name__
            raise TypeError(f"expected a DuckDB connection, not {kind}")
        # Each `?` gets its number, since a rewrite may move or repeat it.
        self.text, self._growth, end = "", [], 0
        for statement in _statements(self.sql):
            count = 0
            for token in statement:
                if token.text[0] in "?$" and token.text[1:].isdigit():
                    count = max(count, int(token.text[1:]))
                elif token.text == "?":
                    count += 1
                    self.text += f"{self.sql[end : token.start]}${count} "
                    self._growth.append((len(self.text), len(str(count)) + 1))
                    end = token.end
        self.text += self.sql[end:]
        self.statements = _statements(self.text)
        self._definitions = Definitions(self.binder)

    def _position(self, at: int) -> int:
        return at - sum(extra for end, extra in self._growth if end <= at)

    @contextmanager
    def _naming(self, action: str, default: int | None) -> Iterator[None]:
        try:
            yield
        except (Refusal, duckdb.Error, RecursionError) as error:
            reason = error.reason if isinstance(error, Refusal) else str(error).partition("\n")[0]
            at = self._position(getattr(error, "at", None) or default or 0)
            line, excerpt = self.sql.count("\n", 0, at) + 1, self.sql[at:].partition("\n")[0][:40]
            message = f"cannot {action} {excerpt!r} (line {line}, position {at}): {reason}"
            raise ValueError(printable(message)) from error

    def _queries(self, statement: list[Token]) -> Iterator[tuple[Piece, Node]]:
        """Each piece that compares something, as a tree that can be bound."""
        stale, self._redefined = self._redefined, self._redefined | redefined(statement)
        try:
            found = list(pieces(self.text, statement))
        except (IndexError, StopIteration, RuntimeError):
            raise Refusal("the statement is incomplete") from None
        if not found:
            trees.require_syntax(self.text[statement[0].start : statement[-1].end])
        for piece in found:
            query = piece.parse(self.text)
            called = {trees.function_of(node) for node in walk(query)}
            fill_parameters(query, self.parameters)
            sources = self._definitions.expand(query)
            spell_out_calls(query)
            part = piece.own_part(query)
            sites = find_sites(part)
            compares = sites or any(map(trees.matches_rows, walk(part)))
            names = {node.get("table_name", "").lower() for node in walk(query)} - {""}
            if stale and compares:
                names |= {t.name.strip("'").lower() for t in statement if t.text[0] == "'"}
            if called & stale or (compares and ("*" in stale or names & stale)):
                reason = "it depends on an earlier statement: run that one first"
                raise Refusal(reason, piece.start)
            operands = {id(operand) for site in sites for operand in site.operands}
            operands -= {id(site.operands[1]) for site in sites if site.form == "search"}
            for node in walk(query) if compares else ():
                if "untyped" in node and "at" in node and id(node) not in operands:
                    raise untyped(node)
            if compares:
                refuse_streams(self.binder, sources)
                yield piece, query

    def _sites(self, piece: Piece, query: Node) -> list[Site]:
        sites = find_sites(piece.own_part(query))
        if sites:
            find_types(self.binder, query, sites)
        return sites

    def _start(self, node: Node, statement: list[Token]) -> int:
        if "setop_type" in node and "origin" not in node:
            left = max((part.get("at", 0) for part in walk(trees.sides(node)[0])), default=0)
            words = (t.start for t in statement if t.start > left and t.word == node["setop_type"])
            return next(words, statement[0].start)
        at = node.get("at") if node["type"] == "JOIN" else None
        return at or trees.start_of(node) or statement[0].start

    def check(self, statement: list[Token]) -> list[QueryFinding]:
        findings = []

        def add(node: Node, text: str, operation: str, left: str, right: str) -> None:
            text += f" in {node['origin']}" if "origin" in node else ""
            at = self._position(self._start(node, statement))
            findings.append(QueryFinding(text, operation, left, right, at))

        with self._naming("check", statement[0].start):
            for piece, query in self._queries(statement):
                for node in filter(trees.matches_rows, walk(piece.own_part(query))):
                    operation = matching.operation_of(node)
                    for name, left, right, rounds in matching.matches(self.binder, query, node):
                        if rounds:
                            add(node, f"{operation} ({name})", operation, left, right)
                for site in self._sites(piece, query):
                    for group in (g for types in site.types for g in groups_of(site, types)):
                        if pair := rounding_pair(site, group):
                            shown = trees.rebuilt(site.shown)
                            restore({"within": list(shown.values())})
                            text = trees.text_of(shown)
                            add(site.node, text, site.operation, pair[0].type, pair[1].type)
        return sorted(dict.fromkeys(findings), key=lambda found: found.position or 0)

    def fix(self, statement: list[Token]) -> Iterator[tuple[Piece, str]]:
        with self._naming("rewrite", statement[0].start):
            for piece, query in self._queries(statement):
                before = trees.rebuilt(query)
                if not self._fix_query(piece, query, statement):
                    continue
                # A form that DuckDB does not take must fail here, and not for the user.
                names = self.binder.names(query)
                has_names = piece.role in ("query", "subquery", "items", "table")
                if has_names and names != self.binder.names(before):
                    raise Refusal("its columns' names would change: give them aliases", piece.start)
                restore(query)
                yield piece, piece.text(query)

    def _fix_query(self, piece: Piece, query: Node, statement: list[Token]) -> bool:
        # Inner ones first, since a fix may change the types that an outer one sees.
        for node in reversed(list(walk(piece.own_part(query)))):
            if trees.matches_rows(node):
                with self._naming("rewrite", self._start(node, statement)):
                    columns = matching.matches(self.binder, query, node)
                    if any(column.rounds for column in columns) and "setop_type" in node:
                        matching.fix_set_operation(node, columns)
                        self._provide_functions(node)
                    elif any(column.rounds for column in columns):
                        matching.spell_out_joins(self.binder, query, node)
        sites = self._sites(piece, query)
        analysed = [(site, [groups_of(site, types) for types in site.types]) for site in sites]
        for site, readings in analysed:
            with self._naming("rewrite", self._start(site.node, statement)):
                if any(rounding_pair(site, group) for groups in readings for group in groups):
                    if len(readings) > 1 or trees.has(site.node, "STAR"):
                        raise Refusal("it stands for several comparisons: write them out")
                    trees.become(site.node, fixed(site, readings[0]), changed=True)
        self._provide_functions(query)
        return trees.notes(query, "changed")

    def _provide_functions(self, tree: Node) -> None:
        is_needed = any(trees.function_of(node).startswith("exact_") for node in walk(tree))
        if is_needed and not self.binder.has_functions():
            register(self.binder.connection)


def _statements(sql: str) -> list[list[Token]]:
    return split(list(tokenize(sql)), lambda token: token.text == ";")
