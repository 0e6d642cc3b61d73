"""Connections that have the functions, in each of the ways."""

import exactcmp as xc
import pytest

import duckdb

HAS_EXTENSION = not duckdb.__version__.startswith("1.")


def connected(way):
    if way == "extension" and not HAS_EXTENSION:
        pytest.skip("the extension needs DuckDB 2.0")
    connection = xc.duckdb.connect() if way == "extension" else duckdb.connect()
    connection.execute(f"SET threads = 1; SET arrow_lossless_conversion = {way == 'lossless'}")
    xc.duckdb.register(connection)
    return connection
