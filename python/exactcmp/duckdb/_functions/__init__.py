"""`exact_eq` and its kin in DuckDB: as a native extension, or as macros."""
