"""A private, empty database, for work that must leave the user's connection as it is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import duckdb
from exactcmp._common.forks import new_lock

_LOCK = new_lock()


@cache
def _connect(process_id: int) -> duckdb.DuckDBPyConnection:
    """The process ID is the cache's key, so that a forked child opens a database of its own."""
    return duckdb.connect(config={"threads": 1})


@contextmanager
def scratch_database() -> Iterator[duckdb.DuckDBPyConnection]:
    """Lends the connection to one thread at a time. Fetch the result before leaving the block."""
    with _LOCK:
        yield _connect(os.getpid())
