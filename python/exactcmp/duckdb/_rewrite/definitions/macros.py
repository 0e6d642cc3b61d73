"""Replaces a call of a user's macro by the macro's body."""

from typing import NamedTuple

from exactcmp.duckdb._rewrite.analysis.relevance import may_round
from exactcmp.duckdb._rewrite.database.catalog import Macro
from exactcmp.duckdb._rewrite.definitions.scope import Scope, is_unsafe_as_stored
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import (
    Column,
    Expression,
    Function,
    Lambda,
    Node,
    Query,
    Select,
    Subquery,
    TableFunction,
    expect,
)
from exactcmp.duckdb._rewrite.syntax.templates import expression, table
from exactcmp.duckdb._rewrite.syntax.traversal import (
    contains,
    deep_copy,
    find_all,
    in_place_of,
    substituted,
    transform,
    transform_query,
    walk,
)
from exactcmp.duckdb._tokens import string


class _Overload(NamedTuple):
    macro: Macro
    #: The expanded body. A scalar macro's is a SELECT of its one expression.
    body: Query

    def is_unsafe_as_stored(self) -> bool:
        # A table function in the body may get a file's name from a parameter.
        may_open_files = self.macro.parameters and any(find_all(self.body, TableFunction))
        return bool(may_open_files) or is_unsafe_as_stored(self.body)


def inline_macro(scope: Scope, node: Function | TableFunction, macros: list[Macro]) -> Node:
    """The body of the overload that `node` calls, or `node` itself if the body is of no concern."""
    call = node.call if isinstance(node, TableFunction) else node
    overloads = []
    for macro in macros:
        if len(macro.parameters) >= len(call.arguments):
            sql = macro.sql if macro.is_table_macro else f"SELECT {macro.sql}"
            body = scope.expanded_body(sql, f"macro {call.name}", node.position)
            overloads.append(_Overload(macro, body))
    rounds = any(may_round(overload.body) for overload in overloads)
    if not rounds and not any(overload.is_unsafe_as_stored() for overload in overloads):
        return node
    fitting = [each for each in overloads if len(each.macro.parameters) == len(call.arguments)]
    if obstacle := _obstacle(call, fitting):
        if rounds:
            raise Refusal(obstacle, node.position)
        node.unbindable = obstacle
        return node
    body = _with_arguments(fitting[0], call.arguments)
    if isinstance(node, TableFunction):
        inlined = table("_0", body)
        inlined.alias, inlined.column_aliases = node.alias or call.name, node.column_aliases
        return substituted(node, inlined)
    return substituted(node, expression("_0", expect(body, Select).items[0]))


def _obstacle(call: Function, fitting: list[_Overload]) -> str | None:
    """Why the call cannot be inlined, if it cannot."""
    if len(fitting) != 1:
        return f"macro {call.name} has defaults or overloads: pass every argument"
    # Within a subquery or a lambda, a bare name could come to mean another column.
    macro, body = fitting[0]
    has_own_scope = macro.is_table_macro or contains(body, Subquery, Lambda)
    columns = (node for node in walk(*call.arguments) if isinstance(node, Column))
    if has_own_scope and any(len(column.names) == 1 for column in columns):
        return f"qualify the columns that are passed to macro {call.name}"
    return None


def _with_arguments(overload: _Overload, arguments: list[Expression]) -> Query:
    """The body, with each use of a parameter replaced by its argument."""
    parameters = [name.lower() for name in overload.macro.parameters]
    types = dict(zip(parameters, overload.macro.types, strict=False))
    values = {}
    for parameter, argument in zip(parameters, arguments, strict=True):
        name = argument.alias.lower() or parameter
        template = f"CAST(_0 AS {types[name]})" if types.get(name) else "_0"
        values[name] = expression(template, argument)

    def substitute(node: Node) -> Node:
        # An inner macro's call may be put back later, and must then have the arguments too.
        if node.stands_for is not None:
            node.stands_for = transform(deep_copy(node.stands_for), substitute)
        if not isinstance(node, Column) or node.names[0].lower() not in values:
            return node
        parameter, *fields = node.names
        template = "(_0)" + "".join(f"[{string(field)}]" for field in fields)
        return in_place_of(node, expression(template, deep_copy(values[parameter.lower()])))

    return transform_query(overload.body, substitute)
