"""The peer of `diff --on`: DuckDB's full join of two files in a folder, within 1 GB."""

import json
import os
import sys

import duckdb

JOIN = """SELECT count(*) FILTER (a.key IS NULL OR b.key IS NULL),
    count(*) FILTER (a.id IS DISTINCT FROM b.id),
    count(*) FILTER (a.amount IS DISTINCT FROM b.amount),
    count(*) FILTER (a.name IS DISTINCT FROM b.name)
    FROM 'left.parquet' AS a FULL JOIN 'right.parquet' AS b ON a.key = b.key"""

os.chdir(sys.argv[1])
connection = duckdb.connect(config={"memory_limit": "1GB", "preserve_insertion_order": False})
connection.execute("SET enable_progress_bar = false")
print(json.dumps(connection.execute(JOIN).fetchone()))
