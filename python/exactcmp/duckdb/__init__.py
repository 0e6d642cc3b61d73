"""Exact comparison and exact join keys in DuckDB's SQL."""

from exactcmp.duckdb._extension import connect
from exactcmp.duckdb._macros import register
from exactcmp.duckdb._queries import check, rewrite

__all__ = ["check", "connect", "register", "rewrite"]
