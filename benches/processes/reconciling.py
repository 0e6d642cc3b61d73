"""`diff --on`, `recover` and `audit` beside DuckDB's full join, all within one limit on memory."""

import json
import sys
from pathlib import Path
from statistics import median

from .runs import Run, elsewhere, require, run

MEMORY = "1GB"
#: One row in so many has a wrong amount.
EVERY = 1000
# The IDs are scattered, and too far apart to share a float.
TABLE = """SELECT range AS key,
    (1234567890123456789 + (range * 2654435761 % 268435456 << 34) + range)::BIGINT AS id,
    (range % 1000003 * 0.01)::DECIMAL(18, 2) AS amount,
    'customer ' || range * 7919 % 5000011 AS name
    FROM range({rows})"""
JOIN = """SELECT count(*) FILTER (a.key IS NULL OR b.key IS NULL),
    count(*) FILTER (a.id IS DISTINCT FROM b.id),
    count(*) FILTER (a.amount IS DISTINCT FROM b.amount),
    count(*) FILTER (a.name IS DISTINCT FROM b.name)
    FROM 'left.parquet' AS a FULL JOIN 'right.parquet' AS b ON a.key = b.key"""


def write(folder: Path, rows: int) -> None:
    """`right` is shuffled, with some amounts changed. `damaged` is that with floats for IDs."""
    import duckdb

    table = TABLE.format(rows=rows)
    changed = f"(amount + (key % {EVERY} = 0)::INTEGER)::DECIMAL(18, 2) AS amount"
    with duckdb.connect(config={"temp_directory": str(folder)}) as connection:
        connection.execute("SET enable_progress_bar = false")
        for name, query in {
            "left": table,
            "right": f"SELECT * REPLACE ({changed}) FROM ({table}) ORDER BY hash(key)",
            "damaged": f"SELECT * REPLACE (id::DOUBLE AS id) FROM '{folder}/right.parquet'",
        }.items():
            connection.sql(query).write_parquet(str(folder / f"{name}.parquet"))


def reconcile(binary: Path, folder: Path, rows: int, rounds: int) -> list[str]:
    elsewhere(write, folder, rows)
    left, right, damaged = (folder / f"{name}.parquet" for name in ("left", "right", "damaged"))
    options = "--json", "--memory", MEMORY
    commands: dict[str, tuple[object, ...]] = {
        "DuckDB's full join": (sys.executable, "-m", __name__, folder),
        "`diff --on`": (binary, "diff", left, right, "--on", "key", *options),
        "`recover`": (binary, "recover", damaged, left, "--on", "id", *options),
        "`audit`": (binary, "audit", right, *options),
    }
    runs: dict[str, list[Run]] = {job: [] for job in commands}
    for _ in range(rounds):
        for job, command in commands.items():
            runs[job].append(run(*command))
    joined, diff, recovery, audit = (each[0].output for each in runs.values())
    wrong = [0, 0, -(-rows // EVERY), 0]
    require(joined["counts"], wrong, "DuckDB")
    found = [column["different"] for column in diff["columns"].values()]
    require([rows - diff["rows_compared"], *found], wrong, "diff")
    require(recovery["recovered"], rows, "recover")
    require(audit["columns"]["id"]["distinct"], rows, "audit")
    seconds = {job: median(one.seconds for one in each) for job, each in runs.items()}
    return [
        f"| {rows:,} | {job} | {seconds[job]:.1f} | {max(one.megabytes for one in each):,.0f} |"
        for job, each in runs.items()
    ]


if __name__ == "__main__":
    import os

    import duckdb

    os.chdir(sys.argv[1])
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": MEMORY,
        "preserve_insertion_order": False,
    }
    connection = duckdb.connect(config=settings)
    connection.execute("SET enable_progress_bar = false")
    print(json.dumps({"counts": connection.execute(JOIN).fetchone()}))
