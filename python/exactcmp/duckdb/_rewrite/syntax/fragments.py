"""A part of a statement that DuckDB can parse as a SELECT, and its way back into the text."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal, NamedTuple

from exactcmp.duckdb._rewrite.syntax.nodes import (
    DerivedTable,
    Expression,
    Join,
    Query,
    Select,
    expect,
)
from exactcmp.duckdb._rewrite.syntax.printing import to_sql
from exactcmp.duckdb._rewrite.syntax.serialization import parse
from exactcmp.duckdb._rewrite.syntax.templates import expression_to_sql, select, table
from exactcmp.duckdb._rewrite.syntax.traversal import has_changes
from exactcmp.duckdb._tokens import quoted


class Span(NamedTuple):
    start: int
    end: int
    #: For a value that is stored, its column's name, or its place in a row of VALUES.
    column: str | int | None = None


class Store(NamedTuple):
    """Where an INSERT, an UPDATE or a COPY puts a fragment's values."""

    verb: str
    #: The table's name, as SQL.
    table: str
    #: The names of the listed columns. With none, the values fill the columns in order.
    columns: tuple[str, ...] = ()
    is_by_name: bool = False
    #: How many values a row of VALUES has.
    width: int = 0


@dataclass
class Fragment:
    """The text of its spans, which is a SELECT once `before` and `after` are added.

    The added text is only context: it gives the fragment's names their meaning. The roles are:

    - `query`: a whole query, with no context.
    - `subquery`: the query of an INSERT that comes after a WITH.
    - `table`: the table of `COPY table TO`, which may be a view, or of `COPY table FROM`.
    - `with`: the WITH before an INSERT, UPDATE or DELETE.
    - `items`: the list after RETURNING.
    - `values`: the right sides after SET, or the cells of an INSERT's VALUES. Each has a span.
    - `from`: the tables after an UPDATE's FROM or a DELETE's USING.
    - `where`: the condition after WHERE.
    """

    role: Literal["query", "subquery", "table", "with", "items", "values", "from", "where"]
    spans: list[Span]
    before: str = ""
    after: str = ""
    store: Store | None = field(default=None, kw_only=True)

    @property
    def start(self) -> int:
        return self.spans[0].start

    @property
    def names_columns(self) -> bool:
        """Whether the user sees the names of its result columns."""
        return self.role in ("query", "subquery", "items", "table")

    def parse(self, sql: str) -> Query:
        texts = [sql[span.start : span.end] for span in self.spans]
        starts = list(accumulate((len(text) + 1 for text in texts), initial=len(self.before)))

        def locate(index: int) -> int | None:
            place = bisect_right(starts, index) - 1
            is_own = 0 <= place < len(texts) and index - starts[place] < len(texts[place])
            return self.spans[place].start + index - starts[place] if is_own else None

        query = parse(self.before + ",".join(texts) + self.after, locate)
        if self.role == "with":  # DuckDB binds only the CTEs that are used, so use them all.
            names = (quoted(cte.name) for cte in query.ctes)
            expect(query, Select).source = table(", ".join(names))
        return query

    def without_context(self, query: Query) -> Query:
        """A query that has only the fragment's own clause of `query`, and shares its nodes."""
        if self.role == "query":
            return query
        whole, own = expect(query, Select), select("SELECT 1")
        if self.role == "subquery":
            return expect(whole.source, DerivedTable).query
        if self.role in ("items", "values"):
            own.items = whole.items
        elif self.role == "with":
            own.ctes = whole.ctes
        elif self.role == "where":
            own.where = whole.where
        else:
            own.source = whole.source
        return own

    def edits(self, query: Query) -> Iterator[tuple[Span, str]]:
        """The text that replaces each span that has changed, now that the tree is `query`."""
        if self.role == "values":
            for span, item in zip(self.spans, expect(query, Select).items, strict=True):
                if has_changes(item):
                    yield span, f"({expression_to_sql(item, verify=True)})"
        elif has_changes(query):
            yield self.spans[0], self._to_sql(self.without_context(query))

    def _to_sql(self, query: Query) -> str:
        if self.role in ("query", "subquery"):
            return to_sql(query, verify=True)
        own = expect(query, Select)
        match self.role:
            case "with":
                return to_sql(own, verify=True).removesuffix("SELECT 1")
            case "items":
                return to_sql(own, verify=True).removeprefix("SELECT ")
            case "where":
                return f"({expression_to_sql(expect(own.where, Expression), verify=True)})"
            case "table":
                return f"({to_sql(select('FROM _0', own.source), verify=True)})"
            case _:  # The right side of this join is the statement's target.
                own.source = expect(own.source, Join).left
                return to_sql(own, verify=True).removeprefix("SELECT 1 FROM ")
