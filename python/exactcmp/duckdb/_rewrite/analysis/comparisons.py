"""Finds the expressions that compare values."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from exactcmp.duckdb._rewrite.analysis.sites import Site
from exactcmp.duckdb._rewrite.syntax.nodes import (
    AndOr,
    AnySubquery,
    Between,
    BinaryComparison,
    Constant,
    Expression,
    Function,
    InList,
    Join,
    Node,
    Not,
    Select,
    Star,
    Subscript,
    TableFunction,
    When,
)
from exactcmp.duckdb._rewrite.syntax.traversal import children

Form: TypeAlias = Literal[
    "binary", "between", "in_list", "subquery", "nullif", "list_search", "map_search"
]

#: Functions that look for a value in a list. DuckDB parses `x IN list` as `contains(list, x)`.
LIST_SEARCHES = {"contains", "list_contains", "list_has", "array_contains", "array_has"}
LIST_SEARCHES |= {"list_position", "list_indexof", "array_position", "array_indexof"}
#: Functions that look for a value among a map's keys or values.
_MAP_SEARCHES = re.compile(r"map_(contains|extract)\w*|element_at")
#: Functions that compare the items of two lists, or the keys of maps.
_MATCHES = re.compile(r"(list|array)_(has_any|has_all|intersect)|&&|@>|<@|map_concat")


@dataclass(kw_only=True)
class Comparison(Site):
    """An expression that compares values, such as `a < b`, `a IN (b, c)` or `nullif(a, b)`.

    The first operand is compared with each of the others. The second may be a query, or a list.
    In a search of a map, the map comes first.
    """

    form: Form
    #: Whether it is a condition of an ASOF join.
    is_in_asof: bool


class _Shape(NamedTuple):
    form: Form
    operation: str
    operands: list[Node]


def _is_string(node: Node) -> bool:
    return isinstance(node, Constant) and node.kind == "string"


def _shape(node: Expression, parent: Node | None) -> _Shape | None:
    """How the expression compares, or None if it does not compare numbers."""
    match node:
        case BinaryComparison() if not _is_string(node.left) and not _is_string(node.right):
            is_case = node.is_implicit and isinstance(parent, When)
            return _Shape("binary", "CASE" if is_case else node.symbol, [node.left, node.right])
        case Between():
            return _Shape("between", "BETWEEN", [node.operand, node.lower, node.upper])
        case InList():
            return _Shape("in_list", "IN", [*node.operands])
        case AnySubquery():
            word = "IN" if node.symbol == "=" else "ALL" if isinstance(parent, Not) else "ANY"
            return _Shape("subquery", word, [node.left, node.query])
        case Function(name="nullif", arguments=[first, second]):
            return _Shape("nullif", "NULLIF", [first, second])
        case Function(name=name, arguments=[items, sought]) if name in LIST_SEARCHES:
            operation = "IN" if name == "contains" else name
            return None if _is_string(sought) else _Shape("list_search", operation, [sought, items])
        case Function(name=name, arguments=[_, _, *_]) if _MATCHES.fullmatch(name):
            return _Shape("binary", name, [*node.arguments])
        case Function(name=name, arguments=[items, *sought]) if _MAP_SEARCHES.fullmatch(name):
            return _Shape("map_search", name, [items, *sought])
        case Subscript(other_children=[items, sought]) if not _is_string(sought):
            is_small = isinstance(sought, Constant) and sought.kind == "small"
            return None if is_small else _Shape("map_search", "map_extract", [items, sought])
    return None


def _conditions(node: Node) -> tuple[Expression | None, ...]:
    """The node's children in which NULL has the same effect as false."""
    match node:
        case Function():
            return (node.filter,)
        case When() | Join():
            return (node.condition,)
        case Select():
            return (node.where, node.having, node.qualify)
    return ()


def find_comparisons(root: Node) -> list[Comparison]:
    """The comparisons in the tree, each after those within it."""
    found: list[Comparison] = []
    # In a table function's arguments, `header = true` sets an option.
    options: set[Node] = set()

    def visit(node: Node, parent: Node | None, is_condition: bool, is_in_asof: bool) -> None:
        if isinstance(node, TableFunction):
            options.update(
                argument
                for argument in node.call.arguments
                if isinstance(argument, BinaryComparison) and argument.symbol == "="
            )
        conditions, is_asof = _conditions(node), isinstance(node, Join) and node.is_asof
        for child in children(node):
            if isinstance(node, AndOr):
                visit(child, node, is_condition, is_in_asof)
            elif not (isinstance(node, Star) and child is node.selector):
                visit(child, node, child in conditions, is_asof and child in conditions)
        if isinstance(node, Expression) and node not in options and (shape := _shape(node, parent)):
            comparison = Comparison(
                node=node,
                quoted=parent if isinstance(parent, Not) else node,
                is_condition=is_condition,
                is_in_asof=is_in_asof,
                **shape._asdict(),
            )
            found.append(comparison)

    visit(root, None, False, False)
    return found
