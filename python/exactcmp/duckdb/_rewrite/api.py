"""`xc.duckdb.check` and `xc.duckdb.rewrite`."""

import sys

import duckdb
from exactcmp._common.query_findings import QueryFinding
from exactcmp.duckdb._rewrite.database.binder import Binder
from exactcmp.duckdb._rewrite.rules.context import Parameters
from exactcmp.duckdb._rewrite.script import Script


def check(
    connection: duckdb.DuckDBPyConnection, sql: str, parameters: Parameters = None
) -> list[QueryFinding]:
    """The comparisons and conversions in `sql` that can round a value. Nothing is run.

    Each has `text`, `operation`, `left_type`, `right_type` and `position`, an index into `sql`.
    What cannot be checked is a `ValueError` that names the place.

    Args:
        parameters: The values for `?` or `$name`, which are read as literals.

    >>> print(*check(duckdb.connect(), "FROM range(3) t(id) WHERE id = id::DOUBLE"))
    id = CAST(id AS DOUBLE) can round: it compares BIGINT with DOUBLE, at position 26
    """
    script = Script(Binder(connection, sys._getframe(1)), sql, parameters)
    return [found for statement in script.statements for found in script.check(statement)]


def rewrite(connection: duckdb.DuckDBPyConnection, sql: str) -> str:
    """`sql` with its comparisons made exact, or as it was if there is nothing to fix.

    The result fails if a conversion that DuckDB makes on its own loses a value.
    `sql` is not run. If the result calls an exact function, such as `exact_eq`, and the connection
    lacks it, the functions are registered. What cannot be fixed is a `ValueError` that names the
    place.

    >>> print(rewrite(duckdb.connect(), "FROM range(3) t(id) WHERE id > 1e18"))
    SELECT * FROM ... WHERE (id > CAST('1000000000000000000' AS BIGINT))
    """
    return Script(Binder(connection, sys._getframe(1)), sql, None).rewrite()
