"""Helpers for the tests of Parquet and Arrow files."""

import exactcmp as xc
import pytest
from command_support import run_command

import duckdb


def equal(left, right, **options):
    return xc.diff(left, right, **options)["ok"]


def from_duckdb(path, value):
    duckdb.sql(f"COPY (SELECT 1 AS id, {value} AS x) TO '{path}'")
    return path


def run_filter(source, out, condition):
    return run_command(["filter", str(source), *condition.split(), "-o", str(out)])


def filtered(source, name, condition="id ge 0"):
    out = source.parent / name
    assert run_filter(source, out, condition) == 0
    return out


def refusal(source, name, capfd):
    """What `filter` says as it refuses, with nothing written."""
    out = source.parent / name
    assert run_filter(source, out, "id ge 0") == 2
    assert not out.exists()
    return capfd.readouterr().err


def refused(path, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        xc.diff(path, path)
    assert "corrupt" not in str(caught.value).replace(str(path), "")
