"""The files that are reconciled: a key, an ID, a decimal and a string."""

from pathlib import Path

import duckdb

#: One row in so many has a wrong amount.
EVERY = 1000
# The IDs are scattered, and too far apart to share a float.
TABLE = """(SELECT range AS key,
    (1234567890123456789 + (range * 2654435761 % 268435456 << 34) + range)::BIGINT AS id,
    (range % 1000003 * 0.01)::DECIMAL(18, 2) AS amount,
    'customer ' || range * 7919 % 5000011 AS name
    FROM range({rows}))"""
CHANGED = f"(amount + (key % {EVERY} = 0)::INTEGER)::DECIMAL(18, 2) AS amount"
# The keys count up, as a database's own do. These are as many, spread over the positive int64s.
SCATTERED = "(key::HUGEINT * 6364136223846793005 % 9223372036854775808)::BIGINT AS key"
QUERIES = {
    "left": f"FROM {TABLE}",
    "changed": f"SELECT * REPLACE ({CHANGED}) FROM {TABLE}",
    "shuffled": f"SELECT * REPLACE ({CHANGED}) FROM {TABLE} ORDER BY hash(key)",
    "damaged": f"SELECT * REPLACE ({CHANGED}, id::DOUBLE AS id) FROM {TABLE} ORDER BY hash(key)",
}
QUERIES |= {
    f"{name}_scattered": f"SELECT * REPLACE ({SCATTERED}) FROM ({QUERIES[name]})"
    for name in ("left", "damaged")
}


def write(folder: Path, rows: int, name: str) -> Path:
    """The name's stem is one of `QUERIES`, and its suffix gives the format."""
    path = folder / name
    with duckdb.connect(config={"temp_directory": str(folder)}) as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"COPY ({QUERIES[path.stem].format(rows=rows)}) TO '{path}'")
    return path


def lost_ids(rows: int) -> int:
    """How many IDs do not come back from a float."""
    query = f"SELECT count(*) FROM {TABLE.format(rows=rows)} WHERE id::DOUBLE::BIGINT <> id"
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        return int(connection.execute(query).fetchall()[0][0])
