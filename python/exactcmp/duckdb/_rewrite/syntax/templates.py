"""Builds nodes from SQL templates, in which `_0`, `_1` and so on stand for given nodes.

`expression("_0 IS NOT NULL", node)` is a new tree around `node`. A part may be an expression, a
table or a query. It is copied shallowly, so the result shares the part's children.
"""

import re
from functools import lru_cache

from exactcmp.duckdb._rewrite.syntax.nodes import (
    Column,
    DerivedTable,
    Expression,
    NamedTable,
    Node,
    Query,
    Select,
    Subquery,
    Table,
    expect,
)
from exactcmp.duckdb._rewrite.syntax.printing import to_sql
from exactcmp.duckdb._rewrite.syntax.serialization import parse
from exactcmp.duckdb._rewrite.syntax.traversal import (
    deep_copy,
    replace_children,
    restore,
    shallow_copy,
)
from exactcmp.duckdb._tokens import quoted, tokenize

_PLACEHOLDER = re.compile(r"_\d+")
# The cached trees are only ever copied.
_parse_template = lru_cache(maxsize=256)(parse)


def _fill(placeholder: Column | NamedTable, part: Node) -> Node:
    if isinstance(part, Query):
        derived = expect(table("(SELECT 1)"), DerivedTable)
        derived.query, derived.alias = shallow_copy(part), placeholder.alias
        derived.column_aliases = expect(placeholder, NamedTable).column_aliases
        return derived
    part = shallow_copy(part)
    if isinstance(part, Expression):
        part.alias, part.as_parsed = placeholder.alias, None
    return part


def select(template: str, *parts: Node) -> Select:
    def build(node: Node) -> Node:
        if parts and isinstance(node, Column | NamedTable):
            name = ".".join(node.names) if isinstance(node, Column) else node.name
            if _PLACEHOLDER.fullmatch(name):
                return _fill(node, parts[int(name[1:])])
        node = shallow_copy(node)
        node.as_parsed = None
        replace_children(node, build)
        return node

    return expect(build(_parse_template(template)), Select)


def expression(template: str, *parts: Node) -> Expression:
    return select(f"SELECT {template}", *parts).items[0]


def table(template: str, *parts: Node) -> Table:
    return select(f"FROM {template}", *parts).source


def column(*names: str) -> Column:
    node = expect(expression("x"), Column)
    node.names = names
    return node


def null_row(columns: list[tuple[str, str]]) -> Table:
    """A table of one row of NULLs, with these names and types."""
    items = ", ".join(f"CAST(NULL AS {sql_type}) AS {quoted(name)}" for name, sql_type in columns)
    return table(f"(SELECT {items})")


def expression_to_sql(node: Expression, *, verify: bool = False) -> str:
    """Prints an expression, without the brackets that DuckDB puts around it."""
    text = to_sql(select("SELECT _0", node), verify=verify).removeprefix("SELECT ")
    is_bracketed = text[0] == "(" and sum(token.depth == 0 for token in tokenize(text)) == 2
    return text[1:-1] if is_bracketed and not isinstance(node, Subquery) else text


def as_written(node: Node) -> str:
    """An expression as SQL, with its parts as the user wrote them, such as `$1` for a value."""
    return expression_to_sql(expect(restore(deep_copy(node)), Expression))
