"""What the traversal knows at one node, and what it collects."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.database.catalog import Catalog
from exactcmp.duckdb._rewrite.database.sources import FileSource
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import Node, Query, expect
from exactcmp.duckdb._rewrite.syntax.serialization import parse_definition
from exactcmp.duckdb._rewrite.syntax.traversal import walk


@dataclass(frozen=True)
class Scope:
    binder: Binder
    catalog: Catalog
    #: The traversal itself, by which a body is expanded in turn.
    visit: "Callable[[Scope, Node], Node]"
    #: Collects each node that may open files, after those in its arguments.
    file_sources: list[FileSource]
    #: The lower-case names of the visible CTEs, which hide tables.
    ctes: frozenset[str] = frozenset()
    #: Within a view's body, the view's database and schema, where names are looked up first.
    view_schema: list[str] | None = None
    #: How many bodies enclose the node.
    depth: int = 0

    def with_cte(self, name: str) -> "Scope":
        return replace(self, ctes=self.ctes | {name.lower()})

    def for_view(self, schema: list[str] | None) -> "Scope":
        """A view or relation cannot see the CTEs of the query that names it. A macro can."""
        return replace(self, ctes=frozenset(), view_schema=schema)

    def expanded_body(self, sql: str, origin: str, position: int | None) -> Query:
        """Parses a stored definition, and expands the names within it."""
        body = parse_definition(sql, origin, position)
        return expect(self.visit(replace(self, depth=self.depth + 1), body), Query)


def is_unsafe_as_stored(body: Query) -> bool:
    """Whether an expanded body has guards or stand-ins, which its stored definition would lack."""
    return any(node.has_effect or node.unbindable or node.is_stand_in for node in walk(body))


def catalog_is_unreadable(name: str, position: int | None) -> Refusal:
    reason = f"a result or transaction is open, so {name} was not read: fetch or commit it first"
    return Refusal(reason, position)
