"""What comparisons and conversions have in common."""

from dataclasses import dataclass, field

from exactcmp.duckdb._rewrite.syntax.nodes import Expression, Node


@dataclass(kw_only=True)
class Site:
    """An expression whose operands DuckDB converts to one type."""

    node: Expression
    #: What a finding calls it, such as `<`, `IN` or `coalesce`.
    operation: str
    operands: list[Node]
    #: The expression that a finding quotes, such as `node` with the NOT before it.
    quoted: Expression
    #: The types of `probed`, from `find_types`. It is empty if they cannot round, and has several
    #: lists if `COLUMNS(...)` makes several expressions of this one.
    types: list[list[str]] = field(default_factory=list)
    #: Whether a NULL result has the same effect as false, as in WHERE.
    is_condition: bool = False
    #: The key of a GROUP BY that it repeats, if any.
    group_key: "Site | None" = None

    @property
    def probed(self) -> list[Node]:
        return self.operands
