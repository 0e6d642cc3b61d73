"""Finds the pieces of a statement that compare, each as a SELECT: DuckDB gives no other tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from exactcmp.duckdb._rewrite.trees import Node, Refusal, parse, select, sql_of, table, text_of
from exactcmp.duckdb._tokens import Token, quoted, split

_QUERIES = {"SELECT", "FROM", "VALUES", "WITH", "TABLE", "PIVOT", "UNPIVOT"}
_CHANGES = {"INSERT", "UPDATE", "DELETE", "MERGE"}
_COMPARING = {"=", "==", "<>", "!=", "<", "<=", ">", ">=", "IN", "BETWEEN", "CASE", "NULLIF"}
_COMPARING |= {"DISTINCT", "SELECT"}
# They hold no expression that runs on rows.
_PLAIN = {"ABORT", "ANALYZE", "ATTACH", "BEGIN", "CHECKPOINT", "COMMENT", "COMMIT", "DEALLOCATE"}
_PLAIN |= {"DESC", "DESCRIBE", "DETACH", "DROP", "END", "EXPORT", "FORCE", "IMPORT", "INSTALL"}
_PLAIN |= {"LOAD", "PRAGMA", "RESET", "ROLLBACK", "SHOW", "START", "TRUNCATE", "USE", "VACUUM"}


@dataclass
class Piece:
    """The text from `start` to `end`, which is a SELECT between `before` and `after`."""

    role: Literal["query", "subquery", "table", "with", "items", "value", "from", "where"]
    start: int
    end: int
    before: str = ""
    after: str = ""

    def parse(self, sql: str) -> Node:
        def place(at: int) -> int | None:
            at += self.start - len(self.before)
            return at if self.start <= at < self.end else None

        query = parse(self.before + sql[self.start : self.end] + self.after, place)
        if self.role == "with":  # DuckDB binds only those that are used.
            names = (quoted(entry["key"]) for entry in query["cte_map"]["map"])
            query["from_table"] = table(", ".join(names))
        return query

    def own_part(self, query: Node) -> Node:
        """The part of its tree that is not context."""
        if self.role == "query":
            return query
        if self.role in ("items", "value"):
            return {"select_list": query["select_list"]}
        key = {"with": "cte_map", "where": "where_clause"}.get(self.role, "from_table")
        return {key: query[key]}

    def text(self, query: Node) -> str:
        if self.role == "query":
            return sql_of(query)
        if self.role == "with":
            return sql_of(select("SELECT 1") | self.own_part(query)).removesuffix("SELECT 1")
        if self.role in ("value", "where"):
            value = query["where_clause"] if self.role == "where" else query["select_list"][0]
            return f"({text_of(value)})"
        if self.role == "items":
            return sql_of(select("SELECT 1") | self.own_part(query)).removeprefix("SELECT ")
        source = query["from_table"]
        if self.role == "subquery":
            return sql_of(source["subquery"]["node"])
        if self.role == "table":
            return f"({sql_of(select('FROM _0', source))})"
        return sql_of(select("SELECT 1 FROM _0", source["left"])).removeprefix("SELECT 1 FROM ")


def _find(tokens: list[Token], *words: str) -> int:
    """The first of these keywords outside brackets and CASE, or else the end."""
    for index, token in enumerate(tokens):
        if token.word in words and token.depth == tokens[0].depth:
            previous = tokens[index - 1].word if index else ""
            if previous != "." and (previous, token.word) != ("DISTINCT", "FROM"):
                return index
    return len(tokens)


def _text(sql: str, tokens: list[Token]) -> str:
    return sql[tokens[0].start : tokens[-1].end] if tokens else ""


def _whole(tokens: list[Token]) -> Piece:
    return Piece("query", tokens[0].start, tokens[-1].end)


def _refuse_comparisons(tokens: list[Token], where: str) -> None:
    for token in tokens:
        if token.word in _COMPARING:
            raise Refusal(f"DuckDB gives no syntax tree for {where}", token.start)


def _starts_query(tokens: list[Token]) -> bool:
    return next((token.word for token in tokens if token.text != "("), "") in _QUERIES


def pieces(sql: str, tokens: list[Token]) -> Iterator[Piece]:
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
        yield from pieces(sql, tokens[first:]) if tokens[first:] else ()
    elif verb == "COPY":
        if (to := _find(tokens, "TO", "FROM")) < len(tokens) and tokens[to].word == "TO":
            if tokens[1].text == "(":
                yield _whole(tokens[2 : to - 1])
            else:
                yield Piece("table", tokens[1].start, tokens[to - 1].end, "FROM ")
    elif verb == "SET":
        if tokens[1].word == "VARIABLE":
            yield Piece("value", tokens[4].start, tokens[-1].end, "SELECT ")
    elif verb == "CREATE":
        yield from _of_creation(tokens)
    elif verb == "EXECUTE":
        raise Refusal("the text of a prepared statement is not at hand", tokens[0].start)
    elif verb not in _PLAIN:
        _refuse_comparisons(tokens, verb)


def _of_creation(tokens: list[Token]) -> Iterator[Piece]:
    kinds = ("TABLE", "VIEW", "MACRO", "FUNCTION", "SECRET", "TYPE")
    kind = next((token.word for token in tokens[:6] if token.word in kinds), "")
    body = tokens[_find(tokens, "AS") + 1 :]
    if kind in ("TABLE", "VIEW") and body:
        if body[-1].word == "DATA" and body[-2].word in ("WITH", "NO"):
            body = body[: -2 if body[-2].word == "WITH" else -3]
        yield _whole(body)
    elif kind not in ("MACRO", "FUNCTION", "SECRET"):  # A macro has types only where it is called.
        _refuse_comparisons(tokens, "a definition")


def _of_change(sql: str, ctes: list[Token], tokens: list[Token]) -> Iterator[Piece]:
    verb, context = tokens[0].word, _text(sql, ctes) + " "
    if verb == "MERGE":
        raise Refusal("DuckDB gives no syntax tree for MERGE", tokens[0].start)
    if ctes:
        yield Piece("with", ctes[0].start, ctes[-1].end, after=" SELECT 1")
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
            yield Piece("subquery", rows.start, rows.end, f"{context}FROM (", ")") if ctes else rows
        # A bare name there is the target's, so `excluded` is in an outer query.
        name = _text(sql, tokens[: _find(tokens, "(", "BY", "AS", *_QUERIES)])
        source = f"{name} AS excluded, {target}"
        yield from _of_clauses(tokens[end:], context, source)
    else:
        tokens = tokens[1 if verb == "UPDATE" else 2 :]
        source = target = _text(sql, tokens[: _find(tokens, "SET", "USING", "WHERE")])
        others = tokens[_find(tokens, "FROM", "USING") + 1 : _find(tokens, "WHERE")]
        if others:
            yield Piece("from", others[0].start, others[-1].end, f"{context}FROM ", f", {target}")
            source = f"{_text(sql, others)}, {target}"
        yield from _of_clauses(tokens, context, source)
    if returned:
        yield Piece(
            "items", returned[0].start, returned[-1].end, f"{context}SELECT ", f" FROM {target}"
        )


def _of_clauses(tokens: list[Token], context: str, source: str) -> Iterator[Piece]:
    """SET and WHERE."""
    settings = tokens[_find(tokens, "SET") + 1 :]
    settings = settings[: _find(settings, "FROM", "WHERE")]
    for setting in split(settings, lambda token: token.text == "," and not token.depth):
        value = setting[_find(setting, "=") + 1 :]
        if [token.word for token in value] != ["DEFAULT"]:
            start, end = value[0].start, value[-1].end
            yield Piece("value", start, end, f"{context}SELECT ", f" FROM {source}")
    if test := tokens[_find(tokens, "WHERE") + 1 :]:
        yield Piece("where", test[0].start, test[-1].end, f"{context}FROM {source} WHERE ")


def redefined(tokens: list[Token]) -> set[str]:
    """The names that may mean something else after the statement. `*` stands for all."""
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
