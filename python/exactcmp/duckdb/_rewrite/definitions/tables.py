"""Expands a name in FROM, which may be a table, a view, a Python object or a file."""

import duckdb
from exactcmp.duckdb._rewrite.analysis.relevance import may_round
from exactcmp.duckdb._rewrite.database.catalog import StoredTable
from exactcmp.duckdb._rewrite.database.frames import find_variable
from exactcmp.duckdb._rewrite.database.sources import safe_to_bind
from exactcmp.duckdb._rewrite.definitions.scope import (
    Scope,
    catalog_is_unreadable,
    is_unsafe_as_stored,
)
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.syntax.nodes import NamedTable, Table
from exactcmp.duckdb._rewrite.syntax.serialization import REBINDS_RELATIONS
from exactcmp.duckdb._rewrite.syntax.templates import null_row, table
from exactcmp.duckdb._rewrite.syntax.traversal import substituted
from exactcmp.duckdb._tokens import tokenize

_USE_A_TABLE = "check the query on a table with the same columns"


def expand_table(scope: Scope, reference: NamedTable) -> Table:
    """The node that takes the reference's place, which is often the reference itself."""
    name = reference.name
    if len(reference.path) == 1 and name.lower() in scope.ctes:
        return reference
    if name.lower() in scope.catalog.functions().tables_that_call:
        reference.unbindable = (
            f"DuckDB might call a function to bind the generated columns of {name}: {_USE_A_TABLE}"
        )
    if not scope.binder.may_read_catalog:
        kind = scope.binder.kind_of(reference.path)
        if kind == "view":
            raise catalog_is_unreadable(name, reference.position)
        return _expand_object_or_file(scope, reference) if kind == "absent" else reference
    stored = _look_up(scope, reference)
    if stored is None:
        return _expand_object_or_file(scope, reference)
    if scope.view_schema:  # The name must mean the same once the body is inlined in another schema.
        reference.alias, reference.path = reference.alias or name, tuple(stored.path)
    if stored.view_sql is None:
        return reference
    if stored.view_sql:
        return _expand_view(scope, reference, stored.path[:2], stored.view_sql)
    if stored.path[0] == "temp":  # A registered Python object.
        return _stand_in(reference, scope.catalog.temporary_columns(stored.path[2]))
    reason = f"DuckDB keeps no SQL for the view {name}: define it with CREATE VIEW"
    raise Refusal(reason, reference.position)


def _look_up(scope: Scope, reference: NamedTable) -> StoredTable | None:
    """The table or view that DuckDB would pick for the name."""
    *qualifiers, name = (part.lower() for part in reference.path)
    home = scope.view_schema
    candidates = []
    for stored in scope.catalog.tables():
        database, schema, stored_name = (part.lower() for part in stored.path)
        is_in_view_schema = stored.path[:2] == home
        is_visible = (
            qualifiers in ([database, schema], [schema])
            or (qualifiers == [database] and schema == "main")
            or (not qualifiers and (stored.is_on_search_path or is_in_view_schema))
        )
        if stored_name == name and is_visible:
            is_in_view_database = home is not None and stored.path[0] == home[0]
            is_temporary = database == "temp"
            rank = (is_temporary, is_in_view_schema, is_in_view_database, stored.is_on_search_path)
            candidates.append((rank, stored))
    best_rank = max((rank for rank, _ in candidates), default=None)
    best = [stored for rank, stored in candidates if rank == best_rank]
    # A tie between plain tables does not matter, unless the name is to be qualified.
    if len(best) > 1 and (home or any(stored.view_sql is not None for stored in best)):
        raise Refusal(f"several schemas have {name}: qualify it", reference.position)
    return best[0] if best else None


def _expand_view(scope: Scope, reference: NamedTable, schema: list[str], sql: str) -> Table:
    """`sql` is `CREATE VIEW name (columns) AS query`."""
    tokens = list(tokenize(sql))
    start = next(token.end for token in tokens if token.word == "AS" and not token.depth)
    origin = f"view {reference.name}"
    body = scope.for_view(schema).expanded_body(sql[start:], origin, reference.position)
    if not may_round(body) and not is_unsafe_as_stored(body):
        return reference
    declared = [t.name for t in tokens if t.end < start and t.depth and t.text != ","]
    inlined = _substitute(reference, table("_0", body))
    inlined.column_aliases += tuple(declared[len(inlined.column_aliases) :])
    return inlined


def _expand_object_or_file(scope: Scope, reference: NamedTable) -> Table:
    """A name that the catalog lacks is a Python variable, or else a file if it has a dot."""
    name = ".".join(reference.path)
    value = find_variable(scope.binder.frame, name)
    if value is None:
        if "." in name:
            scope.file_sources.append(reference)
    elif isinstance(value, duckdb.DuckDBPyRelation):
        return _expand_relation(scope, reference, value)
    elif (safe := safe_to_bind(value)) is not None:
        scope.binder.variables[name] = safe
    else:
        reference.unbindable = (
            f"DuckDB would read {name}, a {type(value).__name__}, to learn its columns: "
            f"{_USE_A_TABLE}"
        )
    return reference


def _expand_relation(
    scope: Scope, reference: NamedTable, relation: duckdb.DuckDBPyRelation
) -> Table:
    """A relation is never inlined. Its SQL is read only to tell whether it is safe to bind."""
    if not REBINDS_RELATIONS:
        types = map(str, relation.types)
        return _stand_in(reference, list(zip(relation.columns, types, strict=True)))
    name, sql = reference.name, relation.sql_query()
    body = scope.for_view(None).expanded_body(sql, f"relation {name}", reference.position)
    if is_unsafe_as_stored(body):
        reference.unbindable = (
            f"DuckDB might call a function to bind the relation {name}: {_USE_A_TABLE}"
        )
    else:
        scope.binder.variables[name] = relation
    return reference


def _stand_in(reference: NamedTable, columns: list[tuple[str, str]]) -> Table:
    """One row of NULLs with the given types, in place of a table whose query cannot be seen."""
    row = _substitute(reference, null_row(columns))
    row.is_stand_in = True
    return row


def _substitute(reference: NamedTable, new: Table) -> Table:
    """`new` in the reference's place, under the same name."""
    new.alias = reference.alias or reference.name
    new.column_aliases, new.sample = reference.column_aliases, reference.sample
    return substituted(reference, new)
