"""Exact queries in DuckDB, beside its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import exactcmp as xc
import numpy as np

from .case import Case
from .engines import IDLE_UDF, PAIRS, counting, function_targets, idle_udf, make_table
from .harness import Contender, Race


@contextmanager
def duckdb_functions(rows: int) -> Iterator[Sequence[Race]]:
    with duckdb.connect() as connection:
        connection.from_arrow(make_table(rows)).create("t")
        xc.duckdb.register(connection)
        settings: dict[str, Any] = {"type": "arrow", "null_handling": "special"}
        connection.create_function("idle", idle_udf(), None, duckdb.sqltype("BOOL"), **settings)

        def where(name: str, condition: str, is_ours: bool = False) -> Contender:
            query = f"SELECT count(*) FROM t WHERE {condition}"
            return counting(name, lambda: connection.execute(query).fetchall()[0][0], is_ours)

        yield [
            Race(
                job,
                np.array([rows // 2]),
                [
                    where("exact_lt", f"exact_lt({column}, rounded)", is_ours=True),
                    where(IDLE_UDF, f"idle({column}, rounded)"),
                    where("native", f"{column} < rounded"),
                ],
            )
            for job, column in PAIRS.items()
        ]


CASES = [
    Case(
        "duckdb",
        "DuckDB functions, 2^24 rows",
        2**24,
        duckdb_functions,
        function_targets("exact_lt"),
        rounds=15,
    ),
]
