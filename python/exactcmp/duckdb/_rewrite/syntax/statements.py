"""Cuts a statement into fragments that DuckDB can parse as a SELECT.

DuckDB gives a syntax tree for no other kind of statement. So the condition of
`DELETE FROM t WHERE a = b` is parsed as `FROM t WHERE a = b`, and is later printed on its own and
put back in the statement's text.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import (
    DerivedTable,
    Expression,
    Join,
    Query,
    Select,
    expect,
)
from exactcmp.duckdb._rewrite.syntax.serialization import parse, to_sql
from exactcmp.duckdb._rewrite.syntax.templates import expression_to_sql, select, table
from exactcmp.duckdb._tokens import Token, quoted, split

_QUERIES = {"SELECT", "FROM", "VALUES", "WITH", "TABLE", "PIVOT", "UNPIVOT"}
_CHANGES = {"INSERT", "UPDATE", "DELETE", "MERGE"}
# Any of these in a statement without a syntax tree may be part of a comparison.
_COMPARING = {"=", "==", "<>", "!=", "<", "<=", ">", ">=", "IN", "BETWEEN", "CASE", "NULLIF"}
_COMPARING |= {"DISTINCT", "SELECT"}
# Statements that start with these words have no expression that is evaluated on rows.
_PLAIN = {"ABORT", "ANALYZE", "ATTACH", "BEGIN", "CHECKPOINT", "COMMENT", "COMMIT", "DEALLOCATE"}
_PLAIN |= {"DESC", "DESCRIBE", "DETACH", "DROP", "END", "EXPORT", "FORCE", "IMPORT", "INSTALL"}
_PLAIN |= {"LOAD", "PRAGMA", "RESET", "ROLLBACK", "SHOW", "START", "TRUNCATE", "USE", "VACUUM"}


@dataclass
class Fragment:
    """The text from `start` to `end`, which is a SELECT once `before` and `after` are added.

    The added text is only context: it gives the fragment's names their meaning. The roles are:

    - `query`: a whole query, with no context.
    - `subquery`: the query of an INSERT that comes after a WITH.
    - `table`: the table of `COPY table TO`, which may be a view.
    - `with`: the WITH before an INSERT, UPDATE or DELETE.
    - `items`: the list after RETURNING.
    - `value`: the right side of an assignment after SET.
    - `from`: the tables after an UPDATE's FROM or a DELETE's USING.
    - `where`: the condition after WHERE.
    """

    role: Literal["query", "subquery", "table", "with", "items", "value", "from", "where"]
    start: int
    end: int
    before: str = ""
    after: str = ""

    @property
    def names_columns(self) -> bool:
        """Whether the user sees the names of its result columns."""
        return self.role in ("query", "subquery", "items", "table")

    def parse(self, sql: str) -> Query:
        def locate(index: int) -> int | None:
            index += self.start - len(self.before)
            return index if self.start <= index < self.end else None

        query = parse(self.before + sql[self.start : self.end] + self.after, locate)
        if self.role == "with":  # DuckDB binds only the CTEs that are used, so use them all.
            names = (quoted(cte.name) for cte in query.ctes)
            expect(query, Select).source = table(", ".join(names))
        return query

    def without_context(self, query: Query) -> Query:
        """A query that has only the fragment's own clause of `query`, and shares its nodes."""
        if self.role == "query":
            return query
        whole, own = expect(query, Select), select("SELECT 1")
        if self.role in ("items", "value"):
            own.items = whole.items
        elif self.role == "with":
            own.ctes = whole.ctes
        elif self.role == "where":
            own.where = whole.where
        else:
            own.source = whole.source
        return own

    def to_sql(self, query: Query) -> str:
        """The text that replaces the fragment, now that its tree is `query`."""
        if self.role == "query":
            return to_sql(query)
        own = expect(self.without_context(query), Select)
        match self.role:
            case "with":
                return to_sql(own).removesuffix("SELECT 1")
            case "items":
                return to_sql(own).removeprefix("SELECT ")
            case "value":
                return f"({expression_to_sql(own.items[0])})"
            case "where":
                return f"({expression_to_sql(expect(own.where, Expression))})"
            case "subquery":
                return to_sql(expect(own.source, DerivedTable).query)
            case "table":
                return f"({to_sql(select('FROM _0', own.source))})"
            case "from":  # The right side of this join is the statement's target.
                own.source = expect(own.source, Join).left
                return to_sql(own).removeprefix("SELECT 1 FROM ")


def _find(tokens: list[Token], *words: str) -> int:
    """The index of the first of these keywords outside brackets, or else `len(tokens)`."""
    for index, token in enumerate(tokens):
        if token.word in words and token.depth == tokens[0].depth:
            previous = tokens[index - 1].word if index else ""
            if previous != "." and (previous, token.word) != ("DISTINCT", "FROM"):
                return index
    return len(tokens)


def _text(sql: str, tokens: list[Token]) -> str:
    return sql[tokens[0].start : tokens[-1].end] if tokens else ""


def _whole(tokens: list[Token]) -> Fragment:
    return Fragment("query", tokens[0].start, tokens[-1].end)


def _no_syntax_tree(what: str, position: int) -> Refusal:
    reason = f"DuckDB gives no syntax tree for {what}: check its conditions in a SELECT"
    return Refusal(reason, position)


def _refuse_comparisons(tokens: list[Token], where: str) -> None:
    for token in tokens:
        if token.word in _COMPARING:
            raise _no_syntax_tree(where, token.start)


def _starts_query(tokens: list[Token]) -> bool:
    return next((token.word for token in tokens if token.text != "("), "") in _QUERIES


def fragments_of(sql: str, statement: list[Token]) -> list[Fragment]:
    """The parts of a statement in which a comparison can be. `statement` has tokens of `sql`."""
    try:
        return list(_of_statement(sql, statement))
    except (IndexError, StopIteration, RuntimeError):
        raise Refusal("the statement is incomplete") from None


def _of_statement(sql: str, tokens: list[Token]) -> Iterator[Fragment]:
    verb = tokens[0].word
    change = _find(tokens, *_CHANGES, "SELECT", "FROM") if verb == "WITH" else 0
    if change < len(tokens) and tokens[change].word in _CHANGES:
        yield from _of_change(sql, tokens[:change], tokens[change:])
    elif _starts_query(tokens) or verb == "SUMMARIZE":
        yield _whole(tokens)
    elif verb in ("EXPLAIN", "PREPARE"):
        starts = (n for n, t in enumerate(tokens) if t.word in {*_QUERIES, *_CHANGES, "CREATE"})
        first = next(starts, len(tokens))
        while tokens[first - 1].text == "(":
            first -= 1
        yield from _of_statement(sql, tokens[first:]) if tokens[first:] else ()
    elif verb == "COPY":
        if (to := _find(tokens, "TO", "FROM")) < len(tokens) and tokens[to].word == "TO":
            if tokens[1].text == "(":
                yield _whole(tokens[2 : to - 1])
            else:
                yield Fragment("table", tokens[1].start, tokens[to - 1].end, "FROM ")
    elif verb == "SET":
        if tokens[1].word == "VARIABLE":
            yield Fragment("value", tokens[4].start, tokens[-1].end, "SELECT ")
    elif verb == "CREATE":
        yield from _of_creation(tokens)
    elif verb == "EXECUTE":
        reason = "EXECUTE does not show the prepared statement's text: check its PREPARE instead"
        raise Refusal(reason, tokens[0].start)
    elif verb not in _PLAIN:
        _refuse_comparisons(tokens, verb)


def _of_creation(tokens: list[Token]) -> Iterator[Fragment]:
    kinds = ("TABLE", "VIEW", "MACRO", "FUNCTION", "SECRET", "TYPE")
    kind = next((token.word for token in tokens[:6] if token.word in kinds), "")
    body = tokens[_find(tokens, "AS") + 1 :]
    if kind in ("TABLE", "VIEW") and body:
        if body[-1].word == "DATA" and body[-2].word in ("WITH", "NO"):
            body = body[: -2 if body[-2].word == "WITH" else -3]
        yield _whole(body)
    elif kind not in ("MACRO", "FUNCTION", "SECRET"):  # A macro has types only where it is called.
        _refuse_comparisons(tokens, "a definition")


def _of_change(sql: str, ctes: list[Token], tokens: list[Token]) -> Iterator[Fragment]:
    """The fragments of an INSERT, UPDATE or DELETE. `ctes` is the WITH before it, if any."""
    verb, context = tokens[0].word, _text(sql, ctes) + " "
    if verb == "MERGE":
        raise _no_syntax_tree("MERGE", tokens[0].start)
    if ctes:
        yield Fragment("with", ctes[0].start, ctes[-1].end, after=" SELECT 1")
    end = _find(tokens, "RETURNING")
    tokens, returned = tokens[:end], tokens[end + 1 :]
    if verb == "INSERT":
        tokens = tokens[_find(tokens, "INTO") + 1 :]
        first = next(n for n in range(1, len(tokens)) if _starts_query(tokens[n:]))
        target = _text(sql, tokens[: _find(tokens, "(", "BY", "DEFAULT", *_QUERIES)])
        ends = (n for n in range(first, len(tokens)) if tokens[n].word == "CONFLICT")
        end = next((n - 1 for n in ends if tokens[n - 1].word == "ON"), len(tokens))
        if tokens[first - 1].word != "DEFAULT":
            rows = _whole(tokens[first:end])
            yield (
                Fragment("subquery", rows.start, rows.end, f"{context}FROM (", ")")
                if ctes
                else rows
            )
        # ON CONFLICT can name the target, and `excluded`, which has the target's columns.
        name = _text(sql, tokens[: _find(tokens, "(", "BY", "AS", *_QUERIES)])
        source = f"{name} AS excluded, {target}"
        yield from _of_clauses(tokens[end:], context, source)
    else:
        tokens = tokens[1 if verb == "UPDATE" else 2 :]
        source = target = _text(sql, tokens[: _find(tokens, "SET", "USING", "WHERE")])
        others = tokens[_find(tokens, "FROM", "USING") + 1 : _find(tokens, "WHERE")]
        if others:
            yield Fragment(
                "from", others[0].start, others[-1].end, f"{context}FROM ", f", {target}"
            )
            source = f"{_text(sql, others)}, {target}"
        yield from _of_clauses(tokens, context, source)
    if returned:
        yield Fragment(
            "items", returned[0].start, returned[-1].end, f"{context}SELECT ", f" FROM {target}"
        )


def _of_clauses(tokens: list[Token], context: str, source: str) -> Iterator[Fragment]:
    """The fragments of the SET and WHERE clauses, whose columns come from `source`."""
    settings = tokens[_find(tokens, "SET") + 1 :]
    settings = settings[: _find(settings, "FROM", "WHERE")]
    for setting in split(settings, lambda token: token.text == "," and not token.depth):
        value = setting[_find(setting, "=") + 1 :]
        if [token.word for token in value] != ["DEFAULT"]:
            start, end = value[0].start, value[-1].end
            yield Fragment("value", start, end, f"{context}SELECT ", f" FROM {source}")
    if test := tokens[_find(tokens, "WHERE") + 1 :]:
        yield Fragment("where", test[0].start, test[-1].end, f"{context}FROM {source} WHERE ")


def redefined_names(tokens: list[Token]) -> set[str]:
    """The names that may mean something else once the statement has run. `*` is every name."""
    verb, words = tokens[0].word, {token.name.upper() for token in tokens[:3]}
    if verb in ("CREATE", "ALTER", "DROP"):
        head = tokens[: _find(tokens, "AS", "(")]
        return {token.name.lower() for token in head if token.text != "*"}
    resolving = {"SCHEMA", "SEARCH_PATH", "INTEGER_DIVISION", "FILE_SEARCH_PATH"}
    if verb in ("SET", "RESET") and "VARIABLE" in words:
        return {"getvariable"}
    if verb in ("SET", "RESET", "PRAGMA"):
        return {"*"} if words & resolving else set()
    if verb == "COPY":
        return {t.text[1:-1].lower() for t in tokens[_find(tokens, "TO") :][1:2]}
    return {"*"} if verb in ("USE", "ATTACH", "DETACH", "IMPORT", "ROLLBACK", "ABORT") else set()
