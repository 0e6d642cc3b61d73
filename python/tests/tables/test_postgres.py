"""A real PostgreSQL, through ADBC, psycopg and SQLAlchemy, against Delta and Iceberg tables."""

import math
import runpy
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import exactcmp as xc
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lakes import delta_table, iceberg_table
from support import ROOT

adbc = pytest.importorskip("adbc_driver_postgresql.dbapi")
psycopg = pytest.importorskip("psycopg")
sa = pytest.importorskip("sqlalchemy")

ROWS = 600
START = datetime(2024, 3, 31, 0, 59, 59, 999_999)
# Each column's type in PostgreSQL and in a lake, and its value in a row.
COLUMNS = {
    "id": ("BIGINT", pa.int64(), lambda n: 2**60 + 1_000_003 * n + 1),
    "amount": (
        "NUMERIC(24, 4)",
        pa.decimal128(24, 4),
        lambda n: Decimal(10**20 + 7 * n + 1) / 10**4,
    ),
    "free": (
        "NUMERIC",
        pa.decimal128(38, 12),
        lambda n: Decimal(f"{10**19 + 7 ** (n + 30) % 10**19}e-{n % 9}"),
    ),
    "single": ("REAL", pa.float32(), lambda n: pa.scalar(n / 10 + 0.1, pa.float32()).as_py()),
    "double": ("DOUBLE PRECISION", pa.float64(), lambda n: n / 7 if n % 50 else math.nan),
    "clock": ("TIMESTAMP", pa.timestamp("us"), lambda n: START + timedelta(minutes=n)),
    "instant": (
        "TIMESTAMPTZ",
        pa.timestamp("us", "UTC"),
        lambda n: START.replace(tzinfo=UTC) + timedelta(minutes=n),
    ),
    "day": ("DATE", pa.date32(), lambda n: START.date() + timedelta(n)),
    "flag": ("BOOLEAN", pa.bool_(), lambda n: n % 3 == 0),
    "uuid": ("UUID", pa.string(), lambda n: str(UUID(int=7**40 + n))),
    "bytes": ("BYTEA", pa.binary(), lambda n: bytes([0, 255, n % 256])),
    "json": ("JSON", pa.string(), lambda n: f'{{"b":  0.12345678901234567891, "a": {n}}}'),
    "jsonb": ("JSONB", pa.string(), lambda n: f'[{n}.10, "\N{SNOWMAN}"]' if n % 5 else "null"),
    "ids": ("BIGINT[]", pa.list_(pa.int64()), lambda n: [2**60 + n, None][: n // 200]),
    "prices": ("NUMERIC[]", pa.list_(pa.decimal128(9, 3)), lambda n: [Decimal(n) / 8]),
    "singles": ("REAL[]", pa.list_(pa.float32()), lambda n: [pa.scalar(0.1, pa.float32()).as_py()]),
    "late": ("TEXT", pa.string(), lambda n: "\N{SNOWMAN}" if n > 500 else None),
}
VALUES = {"k": list(range(ROWS))} | {
    name: [None if n % 17 == 16 else value(n) for n in range(ROWS)]
    for name, (_, _, value) in COLUMNS.items()
}
TYPES = {"k": pa.int64()} | {name: column[1] for name, column in COLUMNS.items()}
# For each column: a damage to its values, their type after it, and what a report must say.
DAMAGES = {
    "id": (float, pa.float64(), "lost", "float64"),
    "amount": (float, pa.float64(), "lost", "float64"),
    "free": (lambda it: Decimal(f"{it:.14e}"), None, "different", "digits_15"),
    "single": (lambda it: it * 1.000001, None, "different", None),
    "double": (lambda it: it, pa.float32(), "rounded", "float32"),
    "clock": (lambda it: it.replace(microsecond=999_000), None, "different", None),
    "instant": (lambda it: it + timedelta(hours=2), None, "different", None),
    "day": (lambda it: it - timedelta(1), None, "different", None),
    "flag": (lambda it: it or None, None, "null_against_value", None),
    "uuid": (lambda it: "f" + it[1:], None, "different", None),
    "bytes": (lambda it: it[1:], None, "different", None),
    "json": (lambda it: it.replace("567891", "568"), None, "different", None),
    "jsonb": (lambda it: None if it == "null" else it, None, "null_against_value", None),
    "ids": (lambda it: [id_ and int(float(id_)) for id_ in it], None, "different", None),
    "prices": (lambda it: [round(it[0], 2)], None, "different", None),
}


def copy_of(values, types):
    return pa.table({name: pa.array(values[name], types[name]) for name in types})[::-1]


@pytest.fixture(scope="module")
def uri():
    with runpy.run_path(ROOT / "datasets" / "postgres.py")["server"]() as uri:
        with psycopg.connect(uri) as connection:
            columns = ", ".join(f'"{name}" {column[0]}' for name, column in COLUMNS.items())
            connection.execute(f"CREATE TABLE t (k INTEGER, {columns})")
            connection.execute("ALTER DATABASE postgres SET timezone = 'Europe/Paris'")
            with connection.cursor().copy("COPY t FROM STDIN") as copy:
                for row in zip(*VALUES.values(), strict=True):
                    copy.write_row(row)
        yield uri


@pytest.fixture(params=["ADBC", "psycopg", "psycopg, binary, on the server", "SQLAlchemy"])
def query(request, uri):
    """Runs a query on a connection of its own, and gives its cursor."""
    with ExitStack() as stack:

        def run(sql):
            if request.param == "SQLAlchemy":
                connect = lambda: psycopg.connect(uri)  # noqa: E731
                engine = sa.create_engine("postgresql+psycopg://", creator=connect)
                stack.callback(engine.dispose)
                return stack.enter_context(engine.connect()).execute(sa.text(sql))
            driver = adbc if request.param == "ADBC" else psycopg
            options = {"name": "rows", "binary": True} if "server" in request.param else {}
            cursor = stack.enter_context(stack.enter_context(driver.connect(uri)).cursor(**options))
            cursor.execute(sql)
            return cursor

        yield run


@pytest.fixture(scope="module", params=[delta_table, iceberg_table])
def lake(request, tmp_path_factory):
    """A faithful copy, and one with every damage and a row too few."""
    types = dict(TYPES)
    values = dict(VALUES)
    if request.param is iceberg_table:
        types["uuid"] = pa.uuid()
    for name, (spoil, *_) in DAMAGES.items():
        values[name] = [None if it is None else spoil(it) for it in VALUES[name]]
    tables = []
    for own, own_types in (
        (VALUES, types),
        (values, types | {name: it[1] for name, it in DAMAGES.items() if it[1]}),
    ):
        if request.param is iceberg_table:
            own = own | {"uuid": [it and UUID(it).bytes for it in own["uuid"]]}
        tables.append(copy_of(own, own_types))
    tables[1] = tables[1].slice(1)
    return [request.param(tmp_path_factory.mktemp("lake"), table) for table in tables]


def test_a_faithful_copy_is_equal_with_no_option(query, lake):
    xc.assert_frame_equal(query("SELECT * FROM t"), lake[0], "k")
    xc.assert_frame_equal(lake[0], query("SELECT * FROM t WHERE k >= 0"), "k")


def test_each_damage_is_found(query, lake):
    report = xc.diff(query("SELECT * FROM t"), lake[1], "k")
    assert report["left"]["extra_row_examples"][0]["key"] == [str(ROWS - 1)]
    for name, (_, _, finding, damage) in DAMAGES.items():
        column = report["columns"][name]
        assert column[finding] > 100, name
        assert damage in (None, column["damage"]), name


def test_numeric_has_its_nan_its_infinities_and_every_digit(query):
    texts = ["NaN", "Infinity", "-Infinity", "1e-40", "-" + "9" * 60, "1.50"]
    rows = ", ".join(f"('{text}'::numeric)" for text in texts)
    sql = f"SELECT x, ARRAY[x] AS list FROM (VALUES {rows}) t(x)"
    column = xc.diff(query(sql), {"x": list(map(Decimal, texts))})["columns"]["x"]
    assert column["equal"] == len(texts)
    assert xc.diff(query(sql), query(sql + " ORDER BY x"), "x")["ok"]
    columns = xc.audit(query(sql))["columns"]
    assert [(it["floats"], it["lost_in_float64"]) for it in columns.values()] == [(3, 1)] * 2


def test_numeric_ids_are_audited_and_recovered(query):
    ids = "SELECT k, id::numeric AS id FROM t WHERE id IS NOT NULL"
    intact = [it for it in VALUES["id"] if it]
    lost = sum(float(it) != it for it in intact)
    assert xc.audit(query(ids))["columns"]["id"]["lost_in_float64"] == lost
    found = xc.recover(query(ids.replace("numeric", "float8")), query(ids), "id")
    assert pa.array(found["id_recovered"]).to_pylist() == intact


@pytest.mark.filterwarnings("ignore:the left table gave no rows")
def test_an_empty_result_has_its_columns(query):
    report = xc.diff(query("SELECT * FROM t WHERE false"), copy_of(VALUES, TYPES)[:0], "k")
    assert report["ok"] and list(report["columns"]) == list(COLUMNS)


def test_a_cursor_that_was_read_is_an_error(query):
    ours, theirs = query("SELECT k FROM t"), query("SELECT k FROM t")
    xc.audit(ours)
    theirs.fetchone()
    for cursor in (ours, theirs):
        with pytest.raises(ValueError, match="has been read already"):
            xc.audit(cursor)


def test_a_query_that_fails_halfway_is_an_error(query):
    sql = "SELECT repeat('x', 1000) AS text, 1 / (30000 - k) AS k FROM generate_series(1, 40000) k"
    with pytest.raises(Exception, match="division by zero"):
        xc.audit(query(sql))


def test_what_was_saved_from_adbc_is_still_numeric(uri, tmp_path):
    with adbc.connect(uri) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT k, amount, free FROM t")
        table = cursor.fetch_arrow_table()
    pq.write_table(table, tmp_path / "t.parquet")
    expected = copy_of(VALUES, TYPES).select(table.column_names)
    for saved in (table, tmp_path / "t.parquet", table.to_pandas(types_mapper=pd.ArrowDtype)):
        xc.assert_frame_equal(saved, expected, "k")
        assert list(xc.audit(saved)["columns"]) == table.column_names
    (tmp_path / "t.csv").write_text("k,amount,free\n1,1.01,0.1\n")
    prices = [pa.array([text]).cast(table["amount"].type) for text in ("1.01", "0.1")]
    pq.write_table(pa.table([[1], *prices], table.column_names), tmp_path / "t.parquet")
    xc.assert_frame_equal(tmp_path / "t.csv", tmp_path / "t.parquet", "amount")


def test_numeric_with_a_nan_against_its_csv(query, tmp_path):
    (tmp_path / "t.csv").write_text("x\nNaN\n19.99\n")
    xc.assert_frame_equal(query("SELECT unnest('{NaN,19.99}'::numeric[]) x"), tmp_path / "t.csv")


def test_a_uuid_is_shown_as_its_text(query):
    found = xc.differences(query("SELECT uuid FROM t WHERE k = 0"), {"uuid": ["other"]}, "uuid")
    assert found["uuid"].to_pylist() == [VALUES["uuid"][0], "other"]


@pytest.mark.parametrize(
    ("driver", "value"),
    [(adbc, "1.5::money"), (psycopg, "interval '1 month'"), (psycopg, "'10.0.0.1'::inet")],
    ids=["money", "interval", "inet"],
)
def test_what_a_driver_would_change_is_refused(driver, value, uri):
    with driver.connect(uri) as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT {value} AS x")
        with pytest.raises(TypeError, match=r"column 'x'.*cast it to \w+ in the query"):
            xc.audit(cursor)


def test_sqlalchemy_on_a_server_side_cursor(uri):
    engine = sa.create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(uri))
    with engine.connect().execution_options(stream_results=True) as connection:
        assert xc.audit(connection.execute(sa.text("SELECT k FROM t")))["rows"] == ROWS
        result = connection.execute(sa.text("SELECT json FROM t"))
        with result, pytest.raises(TypeError, match=r"'json'.*cast it to text"):
            xc.audit(result)
    engine.dispose()
