"""Exact queries in DuckDB, beside its own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import exactcmp as xc
import numpy as np

import duckdb

from .case import Case, Line
from .engines import counting, make_copies, make_gaps, make_table
from .harness import Contender, Race

NATIVE = "DuckDB's own"
# Quarters are floats exactly, and in half of the rows `price` is below `limit`.
PRICES = """(id // 512 % 4000000 * 0.25)::DECIMAL(18, 2) AS price,
    price::DOUBLE + (id < rounded)::INTEGER AS "limit" """
FILTERS = {
    "BIGINT < DOUBLE": ("id", "rounded"),
    "DECIMAL(18, 2) < DOUBLE": ("price", '"limit"'),
    "DECIMAL(20, 0) < DOUBLE": ("amount", "rounded"),
}


def query(name: str, connection: duckdb.DuckDBPyConnection, sql: str) -> Contender:
    return counting(name, lambda: connection.execute(sql).fetchall()[0][0], name != NATIVE)


@contextmanager
def filters(rows: int) -> Iterator[Sequence[Race]]:
    with xc.duckdb.connect() as connection:
        connection.from_arrow(make_table(rows)).project(f"*, {PRICES}").create("t")
        count = "SELECT count(*) FROM t WHERE"
        yield [
            Race(
                job,
                np.array([rows // 2]),
                [
                    query("exact_lt", connection, f"{count} exact_lt({a}, {b})"),
                    query("exact_lt = true", connection, f"{count} exact_lt({a}, {b}) = true"),
                    query(NATIVE, connection, f"{count} {a} < {b}"),
                ],
            )
            for job, (a, b) in FILTERS.items()
        ]


COUNT = "SELECT count(*) FROM"
UNION = "(SELECT id FROM gaps WHERE x IS NULL UNION ALL SELECT x FROM gaps)"
#: Each job's query, which counts half of the rows.
REWRITTEN = {
    "Filter, BIGINT < DOUBLE, every ID rounded": f"{COUNT} copies WHERE id < rounded",
    "Filter, DECIMAL(18, 2) < DOUBLE, after `rewrite`": f'{COUNT} t WHERE price < "limit"',
    "coalesce(DOUBLE, BIGINT)": f"{COUNT} gaps WHERE coalesce(x, id) > 1e0",
    "BIGINT UNION ALL DOUBLE, summed": f"SELECT sum(sign(id)) FROM {UNION}",
    "BIGINT UNION ALL DOUBLE, filtered": f"{COUNT} {UNION} WHERE id > 1e0",
}


@contextmanager
def rewritten(rows: int) -> Iterator[Sequence[Race]]:
    with xc.duckdb.connect() as connection:
        connection.from_arrow(make_table(rows)).project(PRICES).create("t")
        connection.from_arrow(make_copies(rows)).create("copies")
        connection.from_arrow(make_gaps(rows)).create("gaps")
        races = []
        for job, plain in REWRITTEN.items():
            exact = query("rewrite", connection, xc.duckdb.rewrite(connection, plain))
            races.append(
                Race(job, np.array([rows // 2]), [exact, query(NATIVE, connection, plain)])
            )
        yield races


@contextmanager
def join(rows: int) -> Iterator[Sequence[Race]]:
    with xc.duckdb.connect() as connection:
        connection.from_arrow(make_table(rows)).project("id, shuffled").create("t")
        count = "SELECT count(*) FROM t AS a JOIN t AS b ON"
        plain = f"{count} a.id = b.shuffled"
        contenders = [
            query("rewrite", connection, xc.duckdb.rewrite(connection, plain)),
            query("exact_key", connection, f"{count} exact_key(a.id) = exact_key(b.shuffled)"),
            query(NATIVE, connection, plain),
        ]
        yield [Race("BIGINT = DOUBLE", np.array([rows]), contenders)]


CASES = [
    Case(2**24, filters, [Line("Filter, {job}", ["exact_lt", "exact_lt = true"], [NATIVE])], 15),
    Case(2**24, rewritten, [Line("{job}", ["rewrite"], [NATIVE])], 15),
    Case(
        2**24,
        join,
        [
            Line("Join, after `rewrite`", ["rewrite"], [NATIVE]),
            Line("Join, on `exact_key`", ["exact_key"], [NATIVE]),
        ],
        5,
    ),
]
