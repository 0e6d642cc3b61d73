"""Seeded random queries in an exact session. SQLite compares an integer with a float exactly."""

import math
import random
import sqlite3
from collections import Counter

import pyarrow as pa
import pytest
from spark_support import INTERPRETED, PLAIN, SHUFFLED, columns_of, configured, frame_of
from support import P

SPARK_IS_EXACT = True
pytestmark = pytest.mark.parametrize("ansi", ["true", "false"])

ROWS = 24
INTEGERS = [0, 1, 2, 2**24, 2**24 + 1, P - 1, P, P + 1, P + 2, -P, -P - 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, 1.5, 2.0, 2.0**24, P - 1.0, float(P), P + 2.0, -float(P), 2.0**63, -(2.0**63)]
OPERATORS = ["=", "<>", "<", "<=", ">", ">="]
COLUMNS = {
    "i": (pa.int64(), INTEGERS),
    "d": (pa.decimal128(21, 2), INTEGERS),
    "f": (pa.float64(), [*FLOATS, -0.0, math.inf]),
    "s": (pa.int32(), [0, 2, 2**24, 2**24 + 1]),
    # SQLite has no float32 to round a literal to, so none rounds to one of these.
    "g": (pa.float32(), [0.0, 1.5, 2.0**24, 2.0**54, 2.0**63]),
}


@pytest.fixture(scope="module")
def sqlite(spark):
    """Tables `a` and `b`, in both engines. `k` is an integer in one, and a float in the other."""
    rng, connection = random.Random(1), sqlite3.connect(":memory:")
    for table, key in {"a": "i", "b": "f"}.items():
        cells = {
            name: [rng.choice(values) if rng.random() < 0.88 else None for _ in range(ROWS)]
            for name, (_, values) in COLUMNS.items()
        }
        # With no declared types, SQLite converts nothing.
        connection.execute(f"CREATE TABLE {table} (id, k, {', '.join(cells)})")
        rows = zip(range(ROWS), cells[key], *cells.values(), strict=True)
        connection.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        arrays = {name: pa.array(cells[name], to) for name, (to, _) in COLUMNS.items()}
        frame = frame_of(spark, {"id": range(ROWS), "k": arrays[key], **arrays})
        frame.coalesce(1).localCheckpoint().createOrReplaceTempView(table)
    yield connection
    connection.close()


class Queries(random.Random):
    def column(self, table):
        return f"{table}.{self.choice('iidffsg')}"

    def mixed(self):
        left, right = self.choice(["if", "fi", "sg", "gi", "df", "fd"])
        return f"a.{left}", f"b.{right}"

    def literal(self):
        floats = [f"{number:.1f}e0" for number in FLOATS]
        return self.choice(["NULL", "1.5", *map(str, INTEGERS), *floats])

    def value(self, table):
        return self.column(table) if self.random() < 0.5 else self.literal()

    def condition(self, table, depth):
        x, y, z = self.column(table), self.value(table), self.value(table)
        no, operator = self.choice(["", "NOT "]), self.choice(OPERATORS)
        items = ", ".join(self.literal() for _ in range(self.choice([1, 3, 14])))
        forms = [
            f"{x} {operator} {y}",
            f"{y} {operator} {x}",
            f"{x} IS {no}DISTINCT FROM {y}",
            f"{x} {no}BETWEEN {y} AND {z}",
            f"{y} {no}BETWEEN {x} AND {self.column(table)}",
            f"{x} {no}IN ({y}, {z})",
            f"{x} {no}IN ({items})",
            f"CASE {x} WHEN {y} THEN 1 WHEN {z} THEN 2 END = {self.choice([1, 2])}",
            f"NULLIF({x}, {y}) IS {no}NULL",
            f"NULLIF({x}, {y}) {operator} {z}",
        ]
        if depth and self.random() < 0.3:
            first, second = (self.condition(table, depth - 1) for _ in range(2))
            return f"{no}(({first}) {self.choice(['AND', 'OR'])} ({second}))"
        return self.choice(forms)

    def joins(self):
        (x, y), (u, v), operator = self.mixed(), self.mixed(), self.choice(OPERATORS)
        for on in [
            f"ON {x} = {y}",
            f"ON {x} = {y} AND {u} {operator} {v}",
            f"ON {x} {operator} {y} OR {self.condition('b', 0)}",
            f"ON ({u} IS NOT DISTINCT FROM {v})",
            f"ON NOT ({x} = {y} AND a.id < 12)",
            f"ON {u} = {v} WHERE {self.condition('b', 0)}",
            "USING (k)",
        ]:
            side = self.choice(["", "LEFT", "RIGHT", "FULL"])
            yield f"SELECT a.id AS l, b.id AS r FROM a {side} JOIN b {on}"
        yield f"SELECT a.id AS l, b.id AS r FROM a, b WHERE {u} = {v}"
        yield "SELECT l, r FROM (SELECT id l, i v FROM a) NATURAL JOIN (SELECT id r, f v FROM b)"

    def subqueries(self):
        for form in [
            "{x} IN (SELECT {y} {rows})",
            "{x} NOT IN (SELECT {y} {rows} AND {y} IS NOT NULL)",
            "{x} NOT IN (SELECT {y} {rows})",
            "a.id = 0 OR {x} IN (SELECT {y} {rows})",
            "({x}, {u}) IN (SELECT {y}, {v} {rows})",
            "{no}EXISTS (SELECT 1 {rows} AND {x} = {y})",
            "(SELECT count(*) {rows} AND {y} = {x}) > 1",
            "{x} {operator} (SELECT max({y}) {rows})",
            "{x} IN (SELECT {y} {rows} AND {u} = {v})",
        ]:
            yield "SELECT id, 0 FROM a WHERE " + self.filled(form)
        for form in [
            "SELECT {x} FROM a INTERSECT SELECT {y} {rows}",
            "SELECT {x} AS p, {u} AS q FROM a EXCEPT SELECT {y} AS p, {v} AS q {rows}",
            "SELECT i FROM a EXCEPT SELECT 1.5e0 EXCEPT SELECT f {rows}",
        ]:
            yield f"SELECT count(*), 0 FROM ({self.filled(form)})"

    def filled(self, form):
        (x, y), (u, v) = self.mixed(), self.mixed()
        rows = "FROM b WHERE " + self.choice(["b.id < 9", "b.id >= 0"])
        no, operator = self.choice(["", "NOT "]), self.choice(OPERATORS)
        return form.format(x=x, y=y, u=u, v=v, rows=rows, no=no, operator=operator)


def test_conditions(spark, sqlite, ansi):
    queries = Queries(ansi)
    tests = [f"CAST(({queries.condition('a', 2)}) AS INTEGER)" for _ in range(300)]
    expected = [[cell for (cell,) in sqlite.execute(f"SELECT {test} FROM a")] for test in tests]
    with configured(spark, {"spark.sql.ansi.enabled": ansi, **INTERPRETED}):
        for test, *both in zip(tests, columns_of(spark.table("a"), tests), expected, strict=True):
            assert both[0] == both[1], test
        with configured(spark, PLAIN):
            own = columns_of(spark.table("a"), tests[:100])
    assert sum(a != b for a, b in zip(own, expected, strict=False)) >= 5, "too few near ties"


@pytest.mark.parametrize("kind", ["joins", "subqueries"])
def test_queries(spark, sqlite, ansi, kind):
    queries = list(getattr(Queries(ansi), kind)())
    whole = " UNION ALL ".join(f"SELECT {n}, * FROM ({query})" for n, query in enumerate(queries))
    joining = SHUFFLED if ansi == "true" else {"spark.sql.adaptive.enabled": "false"}
    with configured(spark, {"spark.sql.ansi.enabled": ansi, **joining, **INTERPRETED}):
        found = spark.sql(whole).collect()
    for number, query in enumerate(queries):
        rows = Counter(tuple(row[1:]) for row in found if row[0] == number)
        expected = sqlite.execute(query)
        assert rows == Counter(expected), query
