"""`recover`: finds the true value of each ID that has lost digits."""

import os
from collections.abc import Mapping
from typing import Any

from exactcmp import _native
from exactcmp._columns.kinds import kind_of
from exactcmp._columns.registry import library_named
from exactcmp._common.file_advice import advising_read
from exactcmp._ops.read import read
from exactcmp._reports.engines import engine_for
from exactcmp._tables import spread
from exactcmp._tables.gate import Columns, names_in
from exactcmp._tables.inputs import read_input, result_library


def recover(damaged: Any, intact: object, on: str, *, also: Columns = ()) -> Any:
    """Finds the true value of each ID in `damaged` that has lost digits, among those in `intact`.

    Gives `damaged` with two more columns. `candidates` counts the intact IDs that could have become
    the damaged one. `<on>_recovered` is the true ID, or null if that is not certain. Even a single
    candidate is not certain if the true ID may be missing from `intact`, with the candidate only
    close to it; a warning then says so. The result is a frame of the same library as `damaged`, or
    a pyarrow table for a file or a stream.

    Args:
        damaged, intact: Tables as for `audit`.
        on: The column of IDs, which have lost digits in `damaged`.
        also: Columns that must be equal too.

    >>> recover({"id": [2.0**60, 2.0**61]}, {"id": [2**60, 2**60 + 1, 2**61 + 9]}, "id")
    {'id': [...], 'id_recovered': [None, 2305843009213693961], 'candidates': [2, 1]}
    """
    if isinstance(on, list | tuple):
        raise TypeError("on is the one column of IDs; pass other columns as `also`")
    names = [str(on), *names_in(also)]
    if engine := engine_for(damaged, intact):
        return spread.recover(engine, damaged, intact, names)
    if kind_of(damaged).depth > 1:
        raise TypeError(
            f"recover takes no {kind_of(damaged).describe(damaged)}; pass a frame of it"
        )
    name = result_library(damaged)
    library = library_named(name) if not isinstance(damaged, Mapping) else None
    if isinstance(damaged, str | os.PathLike):
        with advising_read():
            damaged = read(damaged)
    elif library is not None:
        damaged = library.collected(damaged)
    with advising_read():
        added, _ = _native.recover(read_input(damaged), read_input(intact), names, None, None)
    if library is None:
        return {**damaged, **{name: column.pending().to_list() for name, column in added}}
    return library.extended(damaged, {name: library.column_from(column) for name, column in added})
