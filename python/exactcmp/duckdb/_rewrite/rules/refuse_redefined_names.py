"""Refuses a fragment whose meaning depends on an earlier statement, which has not been run."""

from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.syntax.nodes import NamedTable
from exactcmp.duckdb._rewrite.syntax.traversal import find_all


def refuse_redefined_names(context: Context) -> None:
    if context.redefined_names and _uses_redefined_name(context):
        raise earlier_statement(context)


def earlier_statement(context: Context) -> Refusal:
    reason = "it depends on an earlier statement: run that one first"
    return Refusal(reason, context.fragment.start)


def _uses_redefined_name(context: Context) -> bool:
    # A redefined macro may compare, even if the fragment seems to compare nothing today.
    if context.called_names & context.redefined_names:
        return True
    tables = {table.name.lower() for table in find_all(context.query, NamedTable)}
    # A string may name a file that an earlier COPY writes.
    strings = {t.text.strip("'").lower() for t in context.statement if t.text[0] == "'"}
    is_used = bool({"*", *tables, *strings} & context.redefined_names)
    return is_used and context.needs_binding()
