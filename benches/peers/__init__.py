"""Times exactcmp beside NumPy, pandas, pyarrow, Polars, DuckDB and ClickHouse."""
