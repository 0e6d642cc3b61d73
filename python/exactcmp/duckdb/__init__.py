"""Exact comparison and exact join keys in DuckDB's SQL."""

from exactcmp.duckdb._functions.extension import connect
from exactcmp.duckdb._functions.macros import register
from exactcmp.duckdb._rewrite.api import check, rewrite

__all__ = ["check", "connect", "register", "rewrite"]
