"""Applies the rules to each statement of a text, and turns refusals into the user's errors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb
from exactcmp._common.errors import printable
from exactcmp._common.query_findings import QueryFinding
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.database.catalog import Catalog
from exactcmp.duckdb._rewrite.recursion import room_to_recurse
from exactcmp.duckdb._rewrite.refusal import Refusal, refusing_at
from exactcmp.duckdb._rewrite.rules.context import Context, Parameters
from exactcmp.duckdb._rewrite.rules.pipeline import CHECK, REWRITE, Rule, apply_rules
from exactcmp.duckdb._rewrite.syntax.fragments import Span
from exactcmp.duckdb._rewrite.syntax.serialization import require_valid_syntax
from exactcmp.duckdb._rewrite.syntax.statements import fragments_of, redefined_names
from exactcmp.duckdb._tokens import Token, split, tokenize


def _statements(sql: str) -> list[list[Token]]:
    return split(list(tokenize(sql)), lambda token: token.text == ";")


class _NumberedText:
    """The user's SQL with `$1`, `$2` and so on for `?`, which a rewrite may move or repeat."""

    def __init__(self, sql: str) -> None:
        self.text, end = "", 0
        #: For each `?`, where its replacement ends, and how many characters that added.
        self._insertions: list[tuple[int, int]] = []
        for statement in _statements(sql):
            count = 0
            for token in statement:
                if token.text[0] in "?$" and token.text[1:].isdigit():
                    count = max(count, int(token.text[1:]))
                elif token.text == "?":
                    count += 1
                    self.text += f"{sql[end : token.start]}${count} "
                    self._insertions.append((len(self.text), len(str(count)) + 1))
                    end = token.end
        self.text += sql[end:]

    def original_position(self, position: int) -> int:
        return position - sum(added for end, added in self._insertions if end <= position)


class Script:
    """A text of SQL statements, which must be checked or rewritten in order, and only once."""

    def __init__(
        self, binder: Binder, sql: str, parameters: Parameters, *, skips_conversions: bool = False
    ) -> None:
        if not isinstance(sql, str):
            raise TypeError(f"expected SQL as a str, not {type(sql).__name__}")
        if not isinstance(binder.connection, duckdb.DuckDBPyConnection):
            raise TypeError(f"expected a DuckDB connection, not {type(binder.connection).__name__}")
        self._binder, self._catalog = binder, Catalog(binder)
        self._sql, self._parameters, self._skips_conversions = sql, parameters, skips_conversions
        self._numbered = _NumberedText(sql)
        self._redefined_names: set[str] = set()
        self.statements = _statements(self._numbered.text)

    def check(self, statement: list[Token]) -> list[QueryFinding]:
        """The findings in one of `statements`, in the order of the text."""
        position = self._numbered.original_position
        with self._reporting_refusals("check", statement):
            findings = [
                QueryFinding(*it[:4], position(it.position), is_conversion=it.is_conversion)
                for context in self._apply(CHECK, statement)
                for it in context.findings
            ]
        return sorted(dict.fromkeys(findings), key=lambda found: found.position or 0)

    def rewrite(self) -> str:
        """The whole text, made exact."""
        edits: list[tuple[Span, str]] = []
        for statement in self.statements:
            with self._reporting_refusals("rewrite", statement):
                for context in self._apply(REWRITE, statement):
                    edits += context.fragment.edits(context.query)
        pieces, end = list[str](), 0
        for span, text in sorted(edits, key=lambda edit: edit[0].start):
            pieces += self._numbered.text[end : span.start], text
            end = span.end
        return "".join([*pieces, self._numbered.text[end:]]) if edits else self._sql

    def _apply(self, rules: Sequence[Rule], statement: list[Token]) -> Iterator[Context]:
        """Each fragment of the statement, once the rules have been applied to it."""
        text, redefined = self._numbered.text, self._redefined_names
        self._redefined_names = redefined | redefined_names(statement)
        fragments = fragments_of(text, statement)
        if all(it.role == "values" for it in fragments):
            require_valid_syntax(text[statement[0].start : statement[-1].end])
        for fragment in fragments:
            context = Context(
                binder=self._binder,
                catalog=self._catalog,
                parameters=self._parameters,
                statement=statement,
                redefined_names=redefined,
                fragment=fragment,
                query=fragment.parse(text),
                skips_conversions=self._skips_conversions,
            )
            apply_rules(context, rules)
            yield context

    @contextmanager
    def _reporting_refusals(self, action: str, statement: list[Token]) -> Iterator[None]:
        try:
            with room_to_recurse(), refusing_at(statement[0].start):
                yield
        except Refusal as refusal:
            at = self._numbered.original_position(refusal.position or 0)
            line, excerpt = self._sql.count("\n", 0, at) + 1, self._sql[at:].partition("\n")[0][:40]
            message = f"cannot {action} {excerpt!r} (line {line}, position {at}): {refusal.reason}"
            raise ValueError(printable(message)) from refusal.__cause__ or refusal
