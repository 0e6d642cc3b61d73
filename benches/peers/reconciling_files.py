"""The files that are reconciled: a key, an ID, a decimal and a string."""

from pathlib import Path

import duckdb

#: One row in so many has a wrong amount.
EVERY = 1000
# The IDs are scattered, and too far apart to share a float.
TABLE = """SELECT range AS key,
    (1234567890123456789 + (range * 2654435761 % 268435456 << 34) + range)::BIGINT AS id,
    (range % 1000003 * 0.01)::DECIMAL(18, 2) AS amount,
    'customer ' || range * 7919 % 5000011 AS name
    FROM range({rows})"""


def write(folder: Path, rows: int) -> None:
    """`right` is shuffled, with some amounts changed. `damaged` is that with floats for IDs."""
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
