"""`recover`: finds the true value of each ID that has lost digits."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from exactcmp import _native
from exactcmp._columns.kinds import kind_of
from exactcmp._columns.registry import library_named, packages_of
from exactcmp._columns.streams import Cursor
from exactcmp._common.file_advice import advising_read
from exactcmp._common.names import require_column
from exactcmp._ops.read import read
from exactcmp._reports.engines import engine_for
from exactcmp._reports.progress import showing_progress
from exactcmp._tables import spread
from exactcmp._tables.cursors import Rows
from exactcmp._tables.gate import Columns, names_in
from exactcmp._tables.inputs import Opened, read_input, result_library
from exactcmp._tables.matching import Matching, Renames
from exactcmp._tables.sources import may_be_spent, source_of


def recover(
    damaged: Any, intact: object, on: str, *, also: Columns = (), rename: Renames = None
) -> Any:
    """Finds the true value of each ID in `damaged` that has lost digits, among those in `intact`.

    Gives `damaged` with two more columns. `candidates` counts the intact IDs that could have become
    the damaged one. `<on>_recovered` is the true ID, or null if that is not certain. Even a single
    candidate is not certain if the true ID may be missing from `intact`, with the candidate only
    close to it; a warning then says so. The result is a frame of the same library as `damaged`, a
    pyarrow table for a file or a stream, and a dict of lists for a DB-API cursor.

    Args:
        damaged, intact: Tables as for `audit`.
        on: The column of IDs, which have lost digits in `damaged`.
        also: Columns that must be equal too.
        rename: `{name in damaged: name in intact}`, for those whose names differ.

    >>> recover({"id": [2.0**60, 2.0**61]}, {"id": [2**60, 2**60 + 1, 2**61 + 9]}, "id")
    {'id': [...], 'id_recovered': [None, 2305843009213693961], 'candidates': [2, 1]}
    """
    if isinstance(on, list | tuple):
        raise TypeError("on is the one column of IDs; pass other columns as `also`")
    names, matching = [str(on), *names_in(also)], Matching.of(rename)
    if engine := engine_for(damaged, intact):
        return spread.recover(engine, damaged, intact, names, matching)
    if kind_of(damaged).depth > 1:
        raise TypeError(
            f"recover takes no {kind_of(damaged).describe(damaged)}; pass a frame of it"
        )
    with advising_read(), showing_progress("recover"):
        held, opened = _held(damaged)
        added, _ = _native.recover(opened, read_input(intact), names, matching, None, None)
    if isinstance(held, Mapping):
        return {**held, **{name: column.pending().to_list() for name, column in added}}
    library = library_named(result_library(held))
    return library.extended(held, {name: library.column_from(column) for name, column in added})


def _held(table: Any) -> tuple[Any, Opened | str]:
    """The damaged table in memory, since the result has its rows, and that table opened."""
    if isinstance(table, str | os.PathLike):
        table = read(table)
    elif "polars" in packages_of(table) and hasattr(table, "collect"):
        table = table.collect()
    elif isinstance(source := source_of(table), Cursor):
        rows = Rows.of(source)
        for name in rows.names:
            require_column(name, rows.names, "the damaged table")
        batches = list(rows.batches)
        columns = {
            name: [cell for batch in batches for cell in batch[place]]
            for place, name in enumerate(rows.names)
        }
        again = rows._replace(batches=iter(batches)).table()
        return columns, Opened(again, source.description, may_be_spent=may_be_spent(table))
    elif source is not None:
        pa = import_module("pyarrow")
        table = pa.concat_tables(map(pa.table, [source.head, *(source.parts or ())]))
    elif hasattr(table, "__arrow_c_stream__") and not {"pandas", "polars"} & packages_of(table):
        table = import_module("pyarrow").table(table)
    return table, read_input(table)
