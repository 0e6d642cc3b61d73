"""Typed syntax trees, and their conversion from and to SQL with DuckDB's own parser."""
