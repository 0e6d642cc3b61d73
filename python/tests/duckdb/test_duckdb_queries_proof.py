"""Rewritten queries against CPython's vectors, and against SQLite, which compares exactly."""

import math
import random
import sqlite3
from collections import Counter, defaultdict
from decimal import Decimal

import exactcmp as xc
import oracle
import pytest
from duckdb_support import connect_for_rewriting
from sql_cases import exact_sql
from support import ROOT, P

OPERATORS = {"=": "eq", "<>": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
RANGES = {
    "INTEGER": (-(2**31), 2**31),
    "BIGINT": (-(2**63), 2**63),
    "UBIGINT": (0, 2**64),
    "HUGEINT": (-(2**127), 2**127),
    "UHUGEINT": (0, 2**128),
    "BIGNUM": (-math.inf, math.inf),
}
ORDERS = {"<": -1, "(": -1, "=": 0, ">": 1, ")": 1}


@pytest.fixture(params=["macros", "extension"])
def db(request):
    with connect_for_rewriting(request.param) as connection:
        yield connection


def typed(kind, text):
    """Each SQL type that holds the number, with the number's text for it."""
    if kind == "int":
        return [(name, text) for name, (low, high) in RANGES.items() if low <= Decimal(text) < high]
    if kind != "decimal":
        return [("DOUBLE", text)] + [("FLOAT", text)] * (kind != "f64")
    value = Decimal(text)
    fits = [s for s in (2, 20) if value.as_tuple().exponent >= -s and value.adjusted() < 38 - s]
    return [(f"DECIMAL(38,{scale})", f"{value:f}") for scale in fits]


@pytest.fixture(scope="module")
def vectors():
    """The rows of each type, and the order of each two numbers of a group. NaN is greatest."""
    rows, orders = defaultdict(list), {}
    groups = (ROOT / "datasets/conformance_order.txt").read_text().strip().split("\n\n")[1:]
    for group, lines in enumerate(groups):
        numbers = [line.split() for line in lines.splitlines()]
        for n, (kind, text, _, marks, _) in enumerate(numbers):
            for name, digits in typed(kind, text):
                rows[name].append((group, n, digits))
            for m, mark in enumerate(marks):
                orders[group, n, m] = ORDERS.get(mark, ("nan" in text) - ("nan" in numbers[m][1]))
    return rows, orders


def store(db, table, name, rows):
    values = ", ".join(map(str, rows))
    db.execute(
        f"CREATE TABLE {table} AS SELECT g, n, v::{name} v FROM (VALUES {values}) t(g, n, v)"
    )


@pytest.mark.parametrize("real", ["FLOAT", "DOUBLE"])
@pytest.mark.parametrize("name", [*RANGES, "DECIMAL(38,2)", "DECIMAL(38,20)"])
def test_conformance(db, vectors, name, real):
    rows, orders = vectors
    store(db, "a", name, rows[name])
    store(db, "b", real, rows[real])

    def run(sql):
        return db.sql(xc.duckdb.rewrite(db, sql)).fetchall()

    # Against a decimal, a float counts as what it prints as.
    ranks = {}
    for own in (name, real) if "DECIMAL" in name else ():
        other = exact_sql.value("0", real if own == name else name)
        ranks |= {(own, g, n): exact_sql.value(text, own).rank(other) for g, n, text in rows[own]}

    def expected(group, n, m, left=name, right=real):
        order = orders[group, n, m]
        if ranks:
            a, b = ranks[left, group, n], ranks[right, group, m]
            order = (a > b) - (a < b)
        return [oracle.OPERATORS[word](order, 0) for word in OPERATORS.values()]

    tests = ", ".join(f"a.v {symbol} b.v" for symbol in OPERATORS)
    pairs = run(f"SELECT g, a.n, b.n, {tests} FROM a JOIN b USING (g)")
    assert pairs
    assert [list(row[3:]) for row in pairs] == [expected(*row[:3]) for row in pairs]
    equal = sorted(row[:3] for row in pairs if row[3])
    assert sorted(run("SELECT g, a.n, b.n FROM a JOIN b USING (g, v)")) == equal

    # A seeded sample of each side as constants, against the other side's column.
    chance = random.Random(name + real)
    for table, own, other in (("a", name, real), ("b", real, name)):
        groups = {group for group, _, _ in rows[own]}
        constants = chance.choices([row for row in rows[other] if row[0] in groups], k=3)
        for group, m, text in constants:
            tests = ", ".join(f"v {symbol} '{text}'::{other}" for symbol in OPERATORS)
            for n, *answers in run(f"SELECT n, {tests} FROM {table} WHERE g = {group}"):
                assert answers == expected(group, n, m, own, other), (text, other)


INTEGERS = [0, 1, 2, 2**24, 2**24 + 1, P - 1, P, P + 1, P + 2, -P, -P - 1, 2**63 - 1, -(2**63)]
FLOATS = [0.0, 1.5, 2.0, 2.0**24, P - 1.0, float(P), P + 2.0, float(-P), 2.0**63, -(2.0**63)]


def load(db, chance):
    sqlite = sqlite3.connect(":memory:")
    for table, key in (("a", "BIGINT"), ("b", "DOUBLE"), ("c", "BIGINT")):
        pools = [INTEGERS, [*FLOATS, -0.0, math.inf], [0, 2, 2**24, 2**24 + 1]]
        pools += [[0.0, 1.5, 2.0**24, 2.0 * P, 2.0**63], FLOATS if table == "b" else INTEGERS]
        rows = [
            [n, *(chance.choice(pool) if chance.random() < 0.88 else None for pool in pools)]
            for n in range(24)
        ]
        sqlite.execute(f"CREATE TABLE {table} (id, i, f, s, g, k)")
        db.execute(f"CREATE TABLE {table} (id INT, i BIGINT, f DOUBLE, s INT, g FLOAT, k {key})")
        for engine in (sqlite, db):
            engine.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?)", rows)
    return sqlite


class Queries(random.Random):
    """Each method for a query gives one for both engines, or DuckDB's and then SQLite's."""

    def pick(self, *choices):
        return self.choice(choices)

    def mixed(self, left, right):
        ours, theirs = self.pick("if", "fi", "sg", "gi")
        return f"{left}.{ours}", f"{right}.{theirs}"

    def literal(self):
        return self.pick("NULL", *map(str, INTEGERS), *(f"{x:.1f}e0" for x in FLOATS))

    def condition(self, table, depth):
        x, y, z = (f"{table}.{self.choice('iiffsg')}" for _ in range(3))
        y, z = self.pick(y, self.literal()), self.pick(z, self.literal())
        no, symbol = self.pick("", "NOT "), self.pick(*OPERATORS)
        if depth and self.random() < 0.4:
            p, q = self.condition(table, depth - 1), self.condition(table, depth - 1)
            return self.pick(f"NOT ({p})", f"(({p}) AND ({q}))", f"(({p}) OR ({q}))")
        return self.pick(
            f"{x} {symbol} {y}",
            f"{y} {symbol} {x}",
            f"({x} IS {no}DISTINCT FROM {y})",
            f"{x} {no}BETWEEN {y} AND {z}",
            f"{x} {no}IN ({y}, {z})",
            f"{x} {no}IN ({', '.join(self.literal() for _ in range(self.randint(1, 7)))})",
            f"CASE {x} WHEN {y} THEN 1 WHEN {z} THEN 2 END = {self.pick(1, 2)}",
            f"NULLIF({x}, {y}) {symbol} {z}",
        )

    def on_one_table(self):
        test = self.condition("a", 2)
        return self.pick(
            f"SELECT id FROM a WHERE {test}",
            f"SELECT id, {test} FROM a",
            f"SELECT {test}, count(*) FROM a GROUP BY {test}",
        )

    def join(self):
        (x, y), (u, v) = self.mixed("a", "b"), self.mixed("b", "c")
        side, symbol = self.pick("", "LEFT", "RIGHT", "FULL"), self.pick(*OPERATORS)
        join = f"SELECT a.id, b.id FROM a {side} JOIN b"
        return self.pick(
            f"{join} ON {x} = {y}",
            f"{join} ON {x} = {y} AND a.i {symbol} {u}",
            f"{join} ON {x} {symbol} {y} OR {self.condition('b', 0)}",
            f"{join} ON ({x} IS NOT DISTINCT FROM {y})",
            f"{join} ON NOT ({x} = {y} AND a.id < 12)",
            f"{join} USING (k)",
            f"SELECT l, r FROM (SELECT id AS l, {x} AS v FROM a) p "
            f"NATURAL {side} JOIN (SELECT id AS r, {y} AS v FROM b) q",
            f"SELECT a.id, b.id, c.id FROM a, c, b WHERE {x} = {y} AND {u} = {v}",
        )

    def subquery(self):
        (x, y), (u, v) = self.mixed("a", "b"), self.mixed("a", "b")
        no, symbol = self.pick("", "NOT "), self.pick(*OPERATORS)
        rows = "FROM b WHERE " + self.pick("b.id < 3", "b.id >= 0", "b.id < 0", f"{y} IS NOT NULL")
        where, some = "SELECT id FROM a WHERE", f"EXISTS (SELECT 1 {rows} AND ({x} {symbol} {y})"
        operation = self.pick("INTERSECT", "EXCEPT")
        return self.pick(
            (f"{where} {x} {symbol} ANY (SELECT {y} {rows})", f"{where} {some})"),
            (f"{where} {x} {symbol} ALL (SELECT {y} {rows})", f"{where} NOT {some} IS NOT TRUE)"),
            f"{where} {x} {no}IN (SELECT {y} {rows})",
            f"SELECT id, {x} {no}IN (SELECT {y} {rows}) FROM a",
            f"{where} {no}EXISTS (SELECT 1 {rows} AND {x} = {y})",
            f"SELECT id, (SELECT count(*) {rows} AND {y} = {x}) FROM a",
            f"{where} {x} {symbol} (SELECT max({y}) {rows})",
            f"{where} {x} IN (SELECT {y} {rows} AND {u} = {v})",
            f"SELECT {x}, {u} FROM a {operation} SELECT {y}, {v} {rows}",
            (
                f"SELECT a.id, {y} FROM a ASOF JOIN b ON {x} >= {y}",
                f"SELECT a.id, max({y}) FROM a JOIN b ON {x} >= {y} GROUP BY a.id",
            ),
        )


@pytest.mark.parametrize(("form", "count"), [("on_one_table", 150), ("join", 60), ("subquery", 80)])
def test_against_sqlite(db, form, count):
    queries = Queries(form)
    sqlite, wrong_as_written = load(db, queries), 0
    for _ in range(count):
        query = getattr(queries, form)()
        sql, for_sqlite = (query, query) if isinstance(query, str) else query
        expected = Counter(sqlite.execute(for_sqlite))
        exact = xc.duckdb.rewrite(db, sql)
        assert Counter(db.sql(exact).fetchall()) == expected, (sql, exact)
        if wrong_as_written < 10 and Counter(db.sql(sql).fetchall()) != expected:
            assert xc.duckdb.check(db, sql), sql
            wrong_as_written += 1
    sqlite.close()
    assert wrong_as_written == 10, "the data has too few near ties"
