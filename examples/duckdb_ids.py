"""DuckDB's own answers beside the exact ones, for IDs that one double cannot tell apart.

Needs exactcmp's `duckdb` extra. Run: python examples/duckdb_ids.py
"""

import exactcmp as xc

import duckdb

connection = duckdb.connect()
xc.duckdb.register(connection)
connection.execute("""
    CREATE TABLE users (id BIGINT, name VARCHAR);
    INSERT INTO users VALUES (9007199254740992, 'Ada'), (9007199254740993, 'Bob');
    CREATE TABLE payments (user_id DOUBLE);
    INSERT INTO payments VALUES (9007199254740992);
""")

# Only Ada has this ID, and only Ada has paid.
QUERIES = {
    "filter, DuckDB": "WHERE id = 9007199254740992::DOUBLE",
    "filter, exact": "WHERE exact_eq(id, 9007199254740992::DOUBLE)",
    "join, DuckDB": "JOIN payments ON id = user_id",
    "join, exact": "JOIN payments ON exact_key(id) = exact_key(user_id)",
}
for label, clause in QUERIES.items():
    rows = connection.execute(f"SELECT name FROM users {clause} ORDER BY name").fetchall()
    print(f"{label + ':':16}", [name for (name,) in rows])
