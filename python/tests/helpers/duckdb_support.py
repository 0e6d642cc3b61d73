"""What the DuckDB tests share: connections, type names, and numbers as text."""

import math
from decimal import Decimal

import exactcmp as xc
import pytest

import duckdb

HAS_EXTENSION = not duckdb.__version__.startswith("1.")
_INTEGERS = {"8": "TINYINT", "16": "SMALLINT", "32": "INTEGER", "64": "BIGINT", "128": "HUGEINT"}
SQL_TYPES = {
    **{f"int{bits}": name for bits, name in _INTEGERS.items()},
    **{f"uint{bits}": f"U{name}" for bits, name in _INTEGERS.items()},
    "float32": "FLOAT",
    "float64": "DOUBLE",
    "decimal32": "DECIMAL(9, 2)",
    "decimal64": "DECIMAL(18, 1)",
    "decimal128": "DECIMAL(38, 4)",
    "bigint": "BIGNUM",
}


def text(value):
    """A number as text that DuckDB can cast to its type without rounding."""
    if isinstance(value, float) and math.isnan(value):
        return "-nan" if math.copysign(1, value) < 0 else "nan"
    return None if value is None else f"{value:f}" if isinstance(value, Decimal) else repr(value)


def connect_for_rewriting(way):
    """A connection with the extension, or a plain one on which `rewrite` must add the macros."""
    if way == "extension" and not HAS_EXTENSION:
        pytest.skip("the extension needs DuckDB 2.0")
    connect = xc.duckdb.connect if way == "extension" else duckdb.connect
    return connect(config={"threads": 1})


def connected(way):
    """A connection that has the exact functions: by "macros", "lossless" macros or "extension"."""
    if way == "extension" and not HAS_EXTENSION:
        pytest.skip("the extension needs DuckDB 2.0")
    connection = xc.duckdb.connect() if way == "extension" else duckdb.connect()
    connection.execute(f"SET threads = 1; SET arrow_lossless_conversion = {way == 'lossless'}")
    xc.duckdb.register(connection)
    return connection
