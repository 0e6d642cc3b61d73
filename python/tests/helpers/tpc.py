"""The queries of TPC-H and TPC-DS, and small tables for them."""

import shutil
import subprocess

import pytest
from support import shared_data

SUITES = ["tpch", "tpcds"]


def queries(suite):
    """Each query's text, by its file's name."""
    return {path.stem: path.read_text() for path in sorted(shared_data(suite).glob("*.sql"))}


def tables(suite, folder):
    """Writes the tables as Parquet, and gives each one's path by its name."""
    if not shutil.which("tpcgen-cli"):
        pytest.skip("tpcgen-cli is not installed")
    subprocess.run(["tpcgen-cli", suite, "parquet", "-q", "-s", "0.01", "-o", folder], check=True)
    return {path.stem: path for path in folder.glob("*.parquet")}
