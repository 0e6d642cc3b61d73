"""What every rule is given."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from exactcmp.duckdb._rewrite.analysis.relevance import compares_anything, may_round
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.database.catalog import Catalog
from exactcmp.duckdb._rewrite.database.probes import Columns
from exactcmp.duckdb._rewrite.database.sources import FileSource
from exactcmp.duckdb._rewrite.syntax.fragments import Fragment
from exactcmp.duckdb._rewrite.syntax.nodes import Function, Join, Node, Query, SetOperation
from exactcmp.duckdb._rewrite.syntax.traversal import find_all, positions, start_of
from exactcmp.duckdb._tokens import Token

Parameters: TypeAlias = Sequence[object] | Mapping[str, object] | None


class Finding(NamedTuple):
    """A place that can round. `Script` makes the user's `QueryFinding` of it."""

    text: str
    operation: str
    left_type: str
    right_type: str
    position: int
    is_conversion: bool


@dataclass
class Context:
    """One fragment of a statement, on its way through the rules."""

    binder: Binder
    catalog: Catalog
    parameters: Parameters
    #: The tokens of the whole statement.
    statement: list[Token]
    #: The names that earlier statements of the text redefine. `*` is every name.
    redefined_names: set[str]
    fragment: Fragment
    #: The fragment's tree, with its context. A rule edits it in place, or assigns a new one.
    query: Query
    #: The watch leaves conversions to its search by values.
    skips_conversions: bool

    #: The functions that the text itself calls, before any macro is inlined.
    called_names: set[str] = field(init=False)
    #: The nodes that may open files, from `inline_definitions`.
    file_sources: list[FileSource] = field(default_factory=list)
    #: The columns that its values may be stored in, if any of those can round, from `find_targets`.
    targets: Columns = field(default_factory=list)
    #: A copy of `query` from before the first fix, from `keep_original`.
    original: Query | None = None
    findings: list[Finding] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.called_names = {call.name for call in find_all(self.query, Function)}

    def own_part(self) -> Query:
        """The tree without its context. Only the comparisons in here are reported or fixed."""
        return self.fragment.without_context(self.query)

    def needs_binding(self) -> bool:
        if self.skips_conversions:
            return compares_anything(self.own_part())
        return bool(self.targets) or may_round(self.own_part())

    def position_of(self, node: Node) -> int:
        """The index in the text at which to report a comparison, a join or a set operation."""
        default = self.statement[0].start
        if isinstance(node, SetOperation) and node.origin is None:
            # DuckDB gives it no position, so find its keyword after the left side.
            left = max(positions(node.operands[0]), default=0)
            after = bisect_right(self.statement, left, key=lambda token: token.start)
            tokens = (self.statement[n] for n in range(after, len(self.statement)))
            return next((t.start for t in tokens if t.word == node.kind.partition("_")[0]), default)
        return (node.position if isinstance(node, Join) else None) or start_of(node) or default

    def report(
        self,
        node: Node,
        text: str,
        operation: str,
        types: tuple[str, str],
        *,
        converts: bool = False,
    ) -> None:
        text += f" in {node.origin}" if node.origin else ""
        self.findings.append(Finding(text, operation, *types, self.position_of(node), converts))
