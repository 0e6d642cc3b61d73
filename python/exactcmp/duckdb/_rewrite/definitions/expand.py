"""The traversal that expands each name in a query, innermost first."""

from functools import partial

from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.database.catalog import Catalog
from exactcmp.duckdb._rewrite.database.sources import FileSource
from exactcmp.duckdb._rewrite.definitions.calls import expand_call
from exactcmp.duckdb._rewrite.definitions.scope import Scope
from exactcmp.duckdb._rewrite.definitions.tables import expand_table
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import (
    Function,
    NamedTable,
    Node,
    Query,
    RecursiveQuery,
    Show,
    TableFunction,
    WritingQuery,
    expect,
)
from exactcmp.duckdb._rewrite.syntax.traversal import replace_children

_MAX_DEPTH = 40


def expand(binder: Binder, catalog: Catalog, query: Query) -> tuple[Query, list[FileSource]]:
    """The expanded query, and the nodes by which it or any of its bodies may open files."""
    scope = Scope(binder, catalog, _visit, file_sources=[])
    return expect(_visit(scope, query), Query), scope.file_sources


def _visit(scope: Scope, node: Node) -> Node:
    if scope.depth > _MAX_DEPTH:
        reason = f"its views or macros refer to themselves, or nest more than {_MAX_DEPTH} deep"
        raise Refusal(reason, node.position)
    if isinstance(node, Query):
        _visit_clauses(scope, node)
    elif isinstance(node, TableFunction):
        # Its call must not be taken for a scalar call, so only what is within that is visited.
        call = node.call
        replace_children(call, partial(_visit, scope))
        replace_children(node, lambda child: child if child is call else _visit(scope, child))
    else:
        replace_children(node, partial(_visit, scope))
    match node:
        case NamedTable():
            return expand_table(scope, node)
        case TableFunction() | Function(is_operator=False):
            return expand_call(scope, node)
        case Show(query=None):
            node.unbindable = "SHOW binds SQL that is not in the text: use DESCRIBE with a SELECT"
        case WritingQuery():
            node.unbindable = f"it has {node.verb} within WITH: check each condition in a SELECT"
    return node


def _visit_clauses(scope: Scope, query: Query) -> None:
    """Each CTE sees those before it, and the rest of the query sees them all."""
    ctes, query.ctes = query.ctes, []
    for cte in ctes:
        replace_children(cte, partial(_visit, scope))
        scope = scope.with_cte(cte.name)
    if isinstance(query, RecursiveQuery):
        scope = scope.with_cte(query.name)
    replace_children(query, partial(_visit, scope))
    query.ctes = ctes
