"""What the native extension does that the macros do not. test_duckdb.py has its answers."""

import os
import subprocess
import sys

import exactcmp as xc
import pytest
from duckdb_support import HAS_EXTENSION
from support import P

import duckdb

QUERY = f"SELECT exact_gt({P + 1}, {P}e0), exact_eq(0.5::DECIMAL(4, 1), 5e-1)"
needs_extension = pytest.mark.skipif(not HAS_EXTENSION, reason="the extension needs DuckDB 2.0")


@pytest.mark.skipif(HAS_EXTENSION, reason="this DuckDB takes the extension")
def test_an_older_duckdb_is_told_the_version():
    with pytest.raises(ImportError, match=r"needs duckdb 2\.0"):
        xc.duckdb.connect()


@needs_extension
def test_a_wrong_type_is_an_error_with_no_rows():
    with pytest.raises(duckdb.BinderException, match="cannot compare VARCHAR with DOUBLE"):
        xc.duckdb.connect().execute(
            "EXPLAIN SELECT exact_eq(x, 1e0) FROM (SELECT 'a' AS x LIMIT 0)"
        )


@needs_extension
def test_every_connection_of_the_database_has_it_and_nothing_is_stored(tmp_path):
    path = tmp_path / "ids.duckdb"
    with xc.duckdb.connect(path, config={"threads": 2}) as first:
        with xc.duckdb.connect(path, config={"threads": 2}) as second:
            assert second.execute(QUERY).fetchall() == [(True, True)]
        assert first.cursor().execute(QUERY).fetchall() == [(True, True)]
    with xc.duckdb.connect(path, read_only=True) as read_only:
        assert read_only.execute(QUERY).fetchall() == [(True, True)]
    with duckdb.connect(path) as plain, pytest.raises(duckdb.CatalogException):
        plain.execute(QUERY)


@needs_extension
@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({}, (False, False)),
        ({"allow_unsigned_extensions": "false"}, (False, False)),
        ({"ALLOW_UNSIGNED_EXTENSIONS": True}, (True, False)),
        ({"lock_configuration": True}, (False, True)),
    ],
)
def test_unsigned_extensions_are_left_off_unless_asked_for(tmp_path, config, expected):
    asked = "current_setting('allow_unsigned_extensions'), current_setting('lock_configuration')"
    path = tmp_path / "ids.duckdb"
    with xc.duckdb.connect(path, config=config) as first:
        second = xc.duckdb.connect(path, config=config)
        for connection in (first, second, first.cursor(), xc.duckdb.connect(path)):
            assert connection.execute(f"{QUERY}, {asked}").fetchall() == [(True, True, *expected)]


@needs_extension
def test_many_chunks_on_several_threads_with_nulls_in_some():
    rows = 300_000
    counts = xc.duckdb.connect().execute(f"""
        CREATE TABLE t AS SELECT CASE WHEN range % 5000 > 0 THEN range + {P} END AS id
            FROM range({rows});
        SELECT count(*) FILTER (exact_eq(id, id::DOUBLE)), count(exact_lt(id, 0.5)),
            count(DISTINCT exact_key(id::DOUBLE)), count(DISTINCT exact_key(id + 0.5)) FROM t
    """)
    ids = [P + n for n in range(rows) if n % 5000]
    expected = sum(n == float(n) for n in ids), len(ids), len(set(map(float, ids))), len(ids)
    assert counts.fetchall() == [expected]


def in_new_process(cache):
    code = f"import exactcmp as xc; print(xc.duckdb.connect().execute({QUERY!r}).fetchall())"
    environment = os.environ | {"EXACTCMP_CACHE_DIR": str(cache)}
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )


@needs_extension
def test_the_cache_may_have_any_name_but_must_be_private(tmp_path):
    cache = tmp_path / "it's here"
    assert in_new_process(cache).stdout == "[(True, True)]\n"
    if os.name == "posix":
        cache.chmod(0o777)
        assert "others can write to" in in_new_process(cache).stderr


@needs_extension
def test_the_file_for_other_clients():
    if not (path := os.environ.get("EXACTCMP_TEST_EXTENSION")):
        pytest.skip("EXACTCMP_TEST_EXTENSION does not name the file that `pack` wrote")
    connection = duckdb.connect(config={"allow_unsigned_extensions": True})
    connection.load_extension(path)
    assert connection.execute(QUERY).fetchall() == [(True, True)]
