"""Cuts a statement into fragments that DuckDB can parse as a SELECT.

DuckDB gives a syntax tree for no other kind of statement. So the condition of
`DELETE FROM t WHERE a = b` is parsed as `FROM t WHERE a = b`, and is later printed on its own and
put back in the statement's text.
"""

import re
from collections.abc import Iterator

from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.fragments import Fragment, Span, Store
from exactcmp.duckdb._tokens import Token, split

# A value that compares nothing, and that no column can lose.
_HARMLESS = re.compile(r"(?is)'.*'|NULL|DEFAULT|TRUE|FALSE|\d{1,7}|(\d*\.|\d+e)[-+\de]*\d")
_QUERIES = {"SELECT", "FROM", "VALUES", "WITH", "TABLE", "PIVOT", "UNPIVOT"}
_CHANGES = {"INSERT", "UPDATE", "DELETE", "MERGE"}
# Any of these in a statement without a syntax tree may be part of a comparison.
_COMPARING = {"=", "==", "<>", "!=", "<", "<=", ">", ">=", "IN", "BETWEEN", "CASE", "NULLIF"}
_COMPARING |= {"DISTINCT", "SELECT"}
# Statements that start with these words have no expression that is evaluated on rows.
_PLAIN = {"ABORT", "ANALYZE", "ATTACH", "BEGIN", "CHECKPOINT", "COMMENT", "COMMIT", "DEALLOCATE"}
_PLAIN |= {"DESC", "DESCRIBE", "DETACH", "DROP", "END", "EXPORT", "FORCE", "IMPORT", "INSTALL"}
_PLAIN |= {"LOAD", "PRAGMA", "RESET", "ROLLBACK", "SHOW", "START", "TRUNCATE", "USE", "VACUUM"}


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


def _span(tokens: list[Token]) -> list[Span]:
    return [Span(tokens[0].start, tokens[-1].end)]


def _whole(tokens: list[Token]) -> Fragment:
    return Fragment("query", _span(tokens))


def _listed(tokens: list[Token]) -> list[list[Token]]:
    """The items of a list with commas."""
    return split(tokens, lambda token: token.text == "," and token.depth == tokens[0].depth)


def _is_bracketed(tokens: list[Token]) -> bool:
    return tokens[0].text == "(" and all(it.depth > tokens[0].depth for it in tokens[1:-1])


def _values(
    cells: list[tuple[str | int, list[Token]]], store: Store, before: str, after: str = ""
) -> Iterator[Fragment]:
    """One fragment for the values that are stored, each of which comes with its column."""
    spans = [
        Span(cell[0].start, cell[-1].end, column)
        for column, cell in cells
        if len(cell) > 1 + (cell[0].text == "-") or not _HARMLESS.fullmatch(cell[-1].text)
    ]
    if spans:
        yield Fragment("values", spans, before, after, store=store)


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
    """The parts of a statement that can compare or convert. `statement` has tokens of `sql`."""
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
        to = _find(tokens, "TO", "FROM")
        if tokens[to:] and tokens[1].text == "(":
            yield _whole(tokens[2 : to - 1])
        elif tokens[to:] and tokens[to].word == "TO":
            yield Fragment("table", _span(tokens[1:to]), "FROM ")
        elif tokens[to:] and to > 1:
            name = tokens[1 : min(to, _find(tokens, "("))]
            columns = tuple(it[0].name for it in _listed(tokens[len(name) + 2 : to - 1]))
            yield Fragment(
                "table", _span(name), "FROM ", store=Store(verb, _text(sql, name), columns)
            )
    elif verb == "SET":
        if tokens[1].word == "VARIABLE":
            yield Fragment("values", _span(tokens[4:]), "SELECT ")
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
        yield Fragment("with", _span(ctes), after=" SELECT 1")
    end = _find(tokens, "RETURNING")
    tokens, returned = tokens[:end], tokens[end + 1 :]
    if verb == "INSERT":
        tokens = tokens[_find(tokens, "INTO") + 1 :]
        first = next(n for n in range(1, len(tokens)) if _starts_query(tokens[n:]))
        head = tokens[:first]
        target = _text(sql, head[: _find(head, "(", "BY", "DEFAULT")])
        name = _text(sql, head[: _find(head, "(", "BY", "AS", "DEFAULT")])
        ends = (n for n in range(first, len(tokens)) if tokens[n].word == "CONFLICT")
        end = next((n - 1 for n in ends if tokens[n - 1].word == "ON"), len(tokens))
        if head[-1].word != "DEFAULT":
            columns = tuple(it[0].name for it in _listed([it for it in head if it.depth]))
            is_by_name = [it.word for it in head[_find(head, "BY") :][:2]] == ["BY", "NAME"]
            yield from _of_rows(tokens[first:end], context, Store(verb, name, columns, is_by_name))
        # After ON CONFLICT, a bare name is the target's. So `excluded` is a struct of its columns.
        source = f"(SELECT excluded FROM {name} AS excluded), {target}"
        yield from _of_clauses(tokens[end:], context, source, name)
    else:
        tokens = tokens[1 if verb == "UPDATE" else 2 :]
        head = tokens[: _find(tokens, "SET", "USING", "WHERE")]
        source = target = _text(sql, head)
        others = tokens[_find(tokens, "FROM", "USING") + 1 : _find(tokens, "WHERE")]
        if others:
            yield Fragment("from", _span(others), f"{context}FROM ", f", {target}")
            source = f"{_text(sql, others)}, {target}"
        # An alias may follow the dotted name.
        name = _text(sql, head[: 1 + 2 * sum(it.text == "." for it in head)])
        yield from _of_clauses(tokens, context, source, name)
    if returned:
        yield Fragment("items", _span(returned), f"{context}SELECT ", f" FROM {target}")


def _of_rows(tokens: list[Token], context: str, store: Store) -> Iterator[Fragment]:
    """An INSERT's rows. The cells of a bare VALUES get their column's type, not a common one."""
    while _is_bracketed(tokens) and tokens[1].word == "VALUES":
        tokens = tokens[1:-1]
    rows = _listed(tokens[1:]) if tokens[0].word == "VALUES" else []
    if rows and all(map(_is_bracketed, rows)):
        cells: list[tuple[str | int, list[Token]]]
        cells = [cell for row in rows for cell in enumerate(_listed(row[1:-1]))]
        yield from _values(
            cells, store._replace(width=len(cells) // len(rows)), f"{context}SELECT "
        )
    elif context.strip():
        yield Fragment("subquery", _span(tokens), f"{context}FROM (", ")", store=store)
    else:
        yield Fragment("query", _span(tokens), store=store)


def _of_clauses(tokens: list[Token], context: str, source: str, table: str) -> Iterator[Fragment]:
    """The fragments of the SET and WHERE clauses, whose columns come from `source`."""
    settings = tokens[_find(tokens, "SET") + 1 :]
    cells: list[tuple[str | int, list[Token]]] = []
    for setting in _listed(settings[: _find(settings, "FROM", "WHERE")]):
        equals = _find(setting, "=")
        names, value = setting[:equals], setting[equals + 1 :]
        if names[0].text != "(":
            cells.append((names[-1].name, value))
            continue
        values = _listed(value[1 + (value[0].word == "ROW") : -1])
        columns = [it[0].name for it in _listed(names[1:-1])]
        if len(columns) != len(values) or _starts_query(value):
            raise Refusal(
                "it sets several columns to one value: set each by itself", names[0].start
            )
        cells += zip(columns, values, strict=True)
    yield from _values(cells, Store("UPDATE", table), f"{context}SELECT ", f" FROM {source}")
    if test := tokens[_find(tokens, "WHERE") + 1 :]:
        yield Fragment("where", _span(test), f"{context}FROM {source} WHERE ")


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
