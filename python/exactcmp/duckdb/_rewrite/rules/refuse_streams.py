"""Refuses a query that reads a pipe or a device, since binding it would use up the first rows."""

from exactcmp.duckdb._rewrite.database.sources import find_stream
from exactcmp.duckdb._rewrite.refusal import Refusal
from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.syntax.traversal import start_of


def refuse_streams(context: Context) -> None:
    # Looking at a source binds its arguments. Any source within those comes earlier in the list.
    for source in context.file_sources:
        if (path := find_stream(context.binder, source)) is not None:
            reason = (
                f"{path} is a pipe or a device, which can be read only once: "
                "check the query on a file with the same columns"
            )
            raise Refusal(reason, start_of(source))
