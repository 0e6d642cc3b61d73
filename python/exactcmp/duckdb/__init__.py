"""Exact comparison and exact join keys in DuckDB's SQL."""

from exactcmp.duckdb._macros import register

__all__ = ["register"]
