"""Exact comparison and exact join keys in DuckDB's SQL."""

from exactcmp.duckdb._extension import connect
from exactcmp.duckdb._macros import register

__all__ = ["connect", "register"]
