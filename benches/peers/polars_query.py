"""The peer: Polars' lazy query for the counts that `exactcmp compare` starts with."""

import json
import sys

import polars as pl

path = sys.argv[1]
schema = pl.Schema({"id": pl.Int64, "rounded": pl.Float64})
frame = pl.scan_csv(path, schema=schema) if path.endswith(".csv") else pl.scan_parquet(path)
left, right = pl.col("id"), pl.col("rounded")
query = frame.select(
    less=(left < right).sum(), equal=(left == right).sum(), greater=(left > right).sum()
)
counts = query.collect(engine="streaming").row(0, named=True)
print(json.dumps(counts))
