"""Puts a literal in place of each parameter, so that the query can be bound."""

import math
from collections.abc import Mapping
from decimal import Decimal

from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.scratch import scratch_database
from exactcmp.duckdb._rewrite.syntax.nodes import (
    Cast,
    Constant,
    Function,
    Modifier,
    Node,
    Parameter,
    Query,
    expect,
)
from exactcmp.duckdb._rewrite.syntax.templates import expression
from exactcmp.duckdb._rewrite.syntax.traversal import (
    children,
    find_all,
    substituted,
    transform_query,
    walk,
)
from exactcmp.duckdb._tokens import string


def fill_parameters(context: Context) -> None:
    """If no values were given, each parameter becomes a NULL that remembers its name."""
    if not any(find_all(context.query, Parameter)):
        return
    values = context.parameters
    given = values.items() if isinstance(values, Mapping) else enumerate(values or (), 1)
    by_name = {str(key).lower(): value for key, value in given}
    typed = _typed_by_use(context.query)

    def fill(node: Node) -> Node:
        if not isinstance(node, Parameter):
            return node
        name = node.name.lower()
        if values is None:
            null = expect(expression("NULL"), Constant)
            null.parameter, null.is_untyped = name, node not in typed
            return substituted(node, null)
        if name not in by_name:
            raise Refusal(f"${name} has no value: add one to the parameters", node.position)
        return substituted(node, expression(_literal(by_name[name])))

    context.query = transform_query(context.query, fill)


def _typed_by_use(query: Query) -> set[Node]:
    """The nodes whose own type does not matter: those in a cast, a LIMIT or a LIKE."""
    typed: set[Node] = set()
    for node in walk(query):
        is_limit = isinstance(node, Modifier) and node.kind == "LIMIT"
        is_like = isinstance(node, Function) and "~~" in node.name
        if is_limit or is_like or isinstance(node, Cast):
            typed.update(children(node))
    return typed


def _literal(value: object) -> str:
    """The SQL of a Python value. A float gets an exponent, which makes it a DOUBLE."""
    if value is None or isinstance(value, bool):
        return "NULL" if value is None else str(value)
    if isinstance(value, str):
        return string(value)
    if isinstance(value, float | Decimal) and not math.isfinite(value):
        return f"'{value}'::DOUBLE"
    if isinstance(value, float):
        return repr(float(value)) + "e0" * ("e" not in repr(float(value)))
    if isinstance(value, int | Decimal):
        return f"{Decimal(value):f}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    with scratch_database() as database:
        ((text, sql_type),) = database.execute("SELECT $1::VARCHAR, typeof($1)", [value]).fetchall()
    return "NULL" if text is None else f"CAST({string(text)} AS {sql_type})"
