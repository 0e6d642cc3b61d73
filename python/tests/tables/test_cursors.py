"""DB-API cursors and SQLAlchemy's results, on SQLite and on a driver with typed columns."""

import sqlite3
from datetime import datetime
from decimal import Decimal

import exactcmp as xc
import pyarrow as pa
import pytest
from support import P

ROWS = 3000
# Each class first comes after several batches.
MIXED = [None] * 800 + [P + 1] * 1000 + [0.5] * 1000 + ["n/a"] * 199 + [b"\xff"]


@pytest.fixture
def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE t (k INTEGER, x)")
    connection.executemany("INSERT INTO t VALUES (?, ?)", enumerate(MIXED))
    yield connection
    connection.close()


class Cursor:
    """A driver whose columns have types. It fails where a row is an exception."""

    def __init__(self, cells):
        self.description, self.cells = [("k", "INT"), ("x", "ANY")], list(enumerate(cells))

    def execute(self, query):
        raise AssertionError("a report runs no query")

    def fetchmany(self, size):
        rows, self.cells = self.cells[:size], self.cells[size:]
        for _, cell, *_ in rows:
            if isinstance(cell, BaseException):
                raise cell
        return rows


def test_a_column_may_mix_integers_floats_and_text(database):
    same = "SELECT k, x FROM t ORDER BY k DESC"
    rounded = "SELECT k, CASE typeof(x) WHEN 'integer' THEN x + 0.0 ELSE x END AS x FROM t"
    assert xc.diff(database.execute("SELECT * FROM t"), database.execute(same), "k")["ok"]
    column = xc.diff(database.execute(same), database.execute(rounded), "k")["columns"]["x"]
    assert (column["equal"], column["lost"], column["damage"]) == (2000, 1000, "float64")
    column = xc.audit(database.execute(same))["columns"]["x"]
    assert [column[it] for it in ("null", "lost_in_float64", "floats", "text")] == [
        800,
        1000,
        1000,
        200,
    ]


@pytest.mark.parametrize(
    "factory", [sqlite3.Row, lambda cursor, row: dict(zip("kx", row, strict=True))]
)
def test_rows_with_names(database, factory):
    database.row_factory = factory
    assert xc.diff(database.execute("SELECT * FROM t LIMIT 1"), {"k": [0], "x": [None]})["ok"]


def test_rows_that_are_not_their_values_are_refused(database):
    database.row_factory = lambda cursor, row: "ab"
    with pytest.raises(TypeError, match="default row factory"):
        xc.audit(database.execute("SELECT * FROM t"))


@pytest.mark.filterwarnings("ignore:the left table gave no rows")
def test_an_empty_result_has_its_columns(database):
    report = xc.diff(database.execute("SELECT * FROM t WHERE 0"), {"k": [], "y": []})
    assert (report["left"]["extra_columns"], report["right"]["extra_columns"]) == (["x"], ["y"])


def test_a_cursor_is_read_once(database):
    cursor = database.cursor()
    with pytest.raises(ValueError, match="has no result"):
        xc.audit(cursor)
    for _ in range(2):
        assert xc.audit(cursor.execute("SELECT k FROM t"))["rows"] == ROWS
        with pytest.raises(ValueError, match="has been read already"):
            xc.audit(cursor)
    with pytest.raises(ValueError, match="has been read already"):
        xc.diff(cursor.execute("SELECT k FROM t"), cursor)
    cursor.execute("SELECT k FROM t").fetchall()
    with pytest.warns(UserWarning, match="gave no rows"):
        xc.audit(cursor)


@pytest.mark.parametrize("error", [ConnectionError("it hung up"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("on", [None, "k"])
def test_a_failure_halfway_is_raised(error, on):
    with pytest.raises(type(error)):
        xc.diff(Cursor([1] * 2000 + [error]), {"k": range(2000), "x": [1] * 2000}, on)


@pytest.mark.parametrize(
    ("early", "late"),
    [
        (None, datetime(2024, 1, 1, 1, 2, 3, 4)),
        (None, True),
        (None, "text"),
        ([], [Decimal("1.50"), None]),
        ([None], [[P + 1]]),
        (Decimal(1), Decimal("0.000001")),
    ],
    ids=repr,
)
def test_a_type_that_shows_late(early, late):
    cells = [early] * ROWS + [late]
    table = pa.table({"k": range(ROWS + 1), "x": cells})
    assert xc.diff(Cursor(cells), table[::-1], "k")["ok"]
    assert len(xc.differences(Cursor(cells[::-1]), table)) == 2


def test_columns_that_stay_null_are_read_ahead_into_a_file():
    cursor = Cursor(["x" * 100_000] * 800)
    cursor.description.append(("void", "ANY"))
    cursor.cells = [(*row, None) for row in cursor.cells]
    table = {"k": range(800), "x": ["x" * 100_000] * 799 + ["y"], "void": [None] * 800}
    assert xc.differences(cursor, table)["row"].to_pylist() == [799]


def test_a_typed_column_that_changes_is_refused():
    with pytest.raises(ValueError, match='column "x": its values change from Int64 to Boolean'):
        xc.audit(Cursor([1] * 256 + [True]))


def test_text_is_read_as_it_is_told(database):
    table = {"x": [Decimal("1234567890123456.7891")], "t": [datetime(2024, 1, 1, 10)]}
    cursor = database.execute("SELECT '1234567890123456.7891' AS x, '2024-01-01 10:00:00' AS t")
    xc.assert_frame_equal(cursor, table, types={"x": "decimal", "t": "text"})


def test_recover_on_either_side(database):
    damaged = database.execute(f"SELECT {2**60} + 0.0 AS id, 'a' AS note")
    found = xc.recover(damaged, database.execute(f"SELECT {2**60 + 1} AS id"), "id")
    assert (found["note"], found["id_recovered"]) == (["a"], [2**60 + 1])


@pytest.mark.parametrize("in_session", [False, True])
def test_sqlalchemy_passes_no_value_through_a_float(in_session):
    sa = pytest.importorskip("sqlalchemy")
    orm = pytest.importorskip("sqlalchemy.orm")

    class Base(orm.DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id = sa.Column(sa.Numeric(20, 0), primary_key=True)

    with sa.create_engine("sqlite://").connect() as connection:
        Base.metadata.create_all(connection)
        connection.exec_driver_sql(f"INSERT INTO orders VALUES ({P + 1})")
        runner = orm.Session(connection) if in_session else connection
        assert runner.execute(sa.select(Order.id)).scalar() == P
        result = runner.execute(sa.select(Order.id))
        assert xc.diff(result, {"id": [P + 1]})["ok"]
        with pytest.raises(ValueError, match="has been read already"):
            xc.audit(result)
