"""A diff of PostgreSQL against Parquet, beside fetching the rows and a diff of two files.

Each job runs in a process of its own, which prints its seconds without its start-up.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import exactcmp as xc

from datasets.postgres import server

from .harness import WrongAnswerError
from .report import rounded, row

ROWS = 10**7
QUERY = "SELECT * FROM orders"
# The columns are given in the SQL that PostgreSQL and DuckDB share.
COLUMNS = """
    k,
    1200000000000000001 + k * 1024 AS id,
    (k % 1000003 * 0.01)::NUMERIC(12, 2) AS total,
    TIMESTAMP '2024-01-01' + k * INTERVAL '1 second' AS placed,
    'order ' || k % 1000 AS note
"""
DRIVERS = ("ADBC", "psycopg")


def cursor_of(driver: str, uri: str) -> Any:
    """psycopg's is on the server, since the other kind holds the whole result."""
    if driver == "ADBC":
        cursor = import_module("adbc_driver_postgresql.dbapi").connect(uri).cursor()
    else:
        cursor = import_module("psycopg").connect(uri).cursor("rows", binary=True)
    return cursor


def fetch(driver: str, cursor: Any) -> int:
    if driver == "ADBC":
        return sum(batch.num_rows for batch in cursor.fetch_record_batch())
    return sum(map(len, iter(lambda: cursor.fetchmany(10_000), [])))


def run_job(job: str, source: str, uri: str, copy: str) -> None:
    """Prints the seconds, the peak megabytes, and the rows that were fetched or found lost."""
    import_module("pyarrow")
    cursor = cursor_of(source, uri) if source in DRIVERS else None
    start = time.perf_counter()
    if cursor is not None:
        cursor.execute(QUERY)
    if job == "fetch":
        rows = fetch(source, cursor)
    else:
        report = xc.diff(cursor or source, copy, "k")
        others = all(it["equal"] == ROWS for name, it in report["columns"].items() if name != "id")
        rows = report["columns"]["id"]["lost"] if others else -1
    seconds = time.perf_counter() - start
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(seconds, int(peak) * 1024 / 1e6, rows)


def measured(job: str, source: str, uri: str, copy: Path, right: int) -> tuple[float, float]:
    command = [sys.executable, "-m", __name__, job, source, uri, str(copy)]
    seconds, megabytes, rows = map(float, subprocess.check_output(command, text=True).split())
    if rows != right:
        raise WrongAnswerError(f"{job} of {source}: {rows:,.0f} rows, not {right:,}")
    return seconds, megabytes


def table() -> Iterator[str]:
    headings = "Seconds", "Peak MB", "Fetching", "A diff of two files", "Times their sum"
    yield row("PostgreSQL against Parquet", *headings)
    yield "|---|--:|--:|--:|--:|--:|"
    duckdb = import_module("duckdb")
    with server() as uri, tempfile.TemporaryDirectory() as folder:
        with import_module("psycopg").connect(uri, autocommit=True) as connection:
            rows = f"SELECT {COLUMNS} FROM generate_series(1, {ROWS}::BIGINT) t(k)"
            connection.execute(f"CREATE UNLOGGED TABLE orders AS {rows}")
            connection.execute("VACUUM FREEZE orders")
        original, copy = Path(folder, "original.parquet"), Path(folder, "copy.parquet")
        duckdb.sql(rows).write_parquet(str(original))
        for case, ids, lost in (("equal", "id", 0), ("IDs rounded", "id::DOUBLE", ROWS)):
            shuffled = f"SELECT * REPLACE ({ids} AS id) FROM '{original}' ORDER BY hash(k)"
            duckdb.sql(shuffled).write_parquet(str(copy))
            files, _ = measured("diff", str(original), uri, copy, lost)
            for driver in DRIVERS if lost else DRIVERS[:1]:
                fetching, _ = measured("fetch", driver, uri, copy, ROWS)
                seconds, megabytes = measured("diff", driver, uri, copy, lost)
                figures = seconds, megabytes, fetching, files, seconds / (fetching + files)
                yield row(f"{driver}, {case}", *map(rounded, figures))


if __name__ == "__main__":
    run_job(*sys.argv[1:])
