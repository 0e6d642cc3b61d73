"""Finds the columns that an INSERT, UPDATE or COPY fills, and the conversions that this takes."""

from collections.abc import Iterator

from exactcmp.duckdb._rewrite.analysis.conversions import Conversion, may_be_lost
from exactcmp.duckdb._rewrite.analysis.merged_columns import MergedColumn, losing_columns
from exactcmp.duckdb._rewrite.database.probes import Columns, columns_of
from exactcmp.duckdb._rewrite.definitions.expand import expand
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.rules.refuse_redefined_names import earlier_statement
from exactcmp.duckdb._rewrite.syntax.fragments import Store
from exactcmp.duckdb._rewrite.syntax.nodes import NamedTable, Select, expect
from exactcmp.duckdb._rewrite.syntax.serialization import parse
from exactcmp.duckdb._rewrite.syntax.templates import expression


def _has_float(sql_type: str) -> bool:
    """Only these columns count. To round to a declared scale is what SQL's assignment is for."""
    return "FLOAT" in sql_type or "DOUBLE" in sql_type


def find_targets(context: Context) -> None:
    if (store := context.fragment.store) is None or context.skips_conversions:
        return
    query = expect(parse(f"FROM {store.table}"), Select)
    if {"*", expect(query.source, NamedTable).name.lower()} & context.redefined_names:
        raise earlier_statement(context)
    columns = context.binder.result_columns(expand(context.binder, context.catalog, query)[0])
    types = {name.lower(): sql_type for name, sql_type in columns}
    columns = [(name, types.get(name.lower(), "")) for name in store.columns] or columns
    if any(_has_float(sql_type) for _, sql_type in columns):
        context.targets = columns
    if context.targets and store.verb == "COPY":
        raise Refusal("COPY does not show the types in its file: write INSERT INTO ... FROM 'file'")


def _in_order(context: Context, store: Store, width: int) -> Columns:
    """The columns that so many values fill."""
    if width == len(context.targets):
        return context.targets
    return [it for it in context.targets if not context.binder.is_generated(store.table, it[0])]


def _by_name(context: Context, name: str) -> tuple[str, str]:
    return next((it for it in context.targets if it[0].lower() == name.lower()), (name, ""))


def _text(store: Store, column: str) -> str:
    return f"{'INSERT INTO' if store.verb == 'INSERT' else store.verb} {store.table} ({column})"


def stored_values(context: Context) -> Iterator[Conversion]:
    """A conversion for each value after SET, or in an INSERT's VALUES, that goes into a float."""
    fragment, store = context.fragment, context.fragment.store
    if not (store and context.targets and fragment.role == "values"):
        return
    in_order = dict(enumerate(_in_order(context, store, store.width))) if store.width else {}
    for (*_, key), item in zip(fragment.spans, expect(context.query, Select).items, strict=True):
        name, target = (
            _by_name(context, key) if isinstance(key, str) else in_order.get(key or 0, ("", ""))
        )
        if _has_float(target) and may_be_lost(item):
            yield Conversion(
                node=item,
                operation=store.verb,
                operands=[item],
                quoted=item,
                result=expression(f"CAST(NULL AS {target})"),
                text=_text(store, name),
            )


def stored_columns(context: Context) -> Iterator[MergedColumn]:
    """The columns of an INSERT's query that can lose a value in a float."""
    store, part = context.fragment.store, context.own_part()
    if not (store and context.targets and context.fragment.role != "values"):
        return
    own = columns_of(context.binder, context.query, [part])[part]
    if store.is_by_name:
        targets = [_by_name(context, name) for name, _ in own]
    else:
        targets = _in_order(context, store, len(own))
    floats = [sql_type if _has_float(sql_type) else "" for _, sql_type in targets]
    for place, operand in losing_columns(part, own, floats):
        text = _text(store, targets[place][0])
        yield MergedColumn(part, store.verb, text, part, own[place][0], operand, floats[place])
