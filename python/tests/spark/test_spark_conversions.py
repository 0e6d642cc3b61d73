"""The conversions that Spark makes on its own, in the forms that the shared cases do not have."""

import math
import random
from decimal import Decimal
from fractions import Fraction

import exactcmp as xc
import pyarrow as pa
import pytest
from pyspark.sql import functions as F
from spark_support import INTERPRETED, PLAIN, RELEASE, configured, error_of, frame_of, since
from support import P

SPARK_IS_EXACT = True
LOST = f"exactcmp: {P + 1} would be rounded to {P} in "


@pytest.fixture(scope="module", autouse=True)
def table(spark):
    """`fits` has the columns of `t`, with IDs that a double holds."""
    for name, number in {"t": P + 1, "fits": P + 2}.items():
        columns = {
            "id": [number],
            "x": pa.array([None], pa.float64()),
            "copy": [float(P)],
            "whole": pa.array([1], pa.decimal128(38, 0)),
            "fine": pa.array([Decimal("0.25")], pa.decimal128(38, 30)),
        }
        frame_of(spark, columns).coalesce(1).localCheckpoint().createOrReplaceTempView(name)
    with configured(spark, {"spark.sql.codegen.fallback": "false"}):
        yield
    spark.sql("DROP TABLE IF EXISTS stored")


@pytest.fixture
def stored(spark):
    spark.sql("DROP TABLE IF EXISTS stored")
    spark.sql("CREATE TABLE stored (v DOUBLE) USING parquet")


def value_of(spark, query):
    [(value,)] = spark.sql(query).collect()
    return value


@pytest.mark.parametrize(
    ("expression", "operation"),
    [
        ("nvl(x, id)", "coalesce"),
        ("nvl2(x, x, id)", "if"),
        ("if(id > 0, id, x)", "if"),
        ("CASE WHEN id > 0 THEN id ELSE x END", "CASE"),
        ("nanvl(double('nan'), id)", "nanvl"),
        ("greatest(id, copy, whole, x)", "greatest"),
        ("array(x, id)", "array"),
        ("map(1, x, 2, id)", "map"),
        ("concat(array(x), array(id))", "concat"),
        ("array_contains(array(copy), id)", "array_contains"),
        ("array_append(array(copy), id)", "array_append"),
        ("try_element_at(map(copy, 1), id)", "element_at"),
        ("if(id > 0, map('a', struct(id AS v)), map('a', struct(x AS v)))", "if"),
        ("struct(id AS v) = struct(copy AS v)", "="),
        ("lag(x, 1, id) OVER (ORDER BY id)", "lag"),
    ],
)
def test_a_function_fails_only_if_it_loses_a_value(spark, expression, operation):
    query = f"SELECT {expression} FROM "
    message = error_of(lambda: value_of(spark, query + "t"))
    assert message.startswith(LOST)
    assert {found.operation for found in xc.spark.check(query + "t")} == {operation}
    exact = value_of(spark, query + "fits")
    with configured(spark, PLAIN | INTERPRETED):
        assert exact == value_of(spark, query + "fits")


def test_the_message_and_the_finding(spark):
    query = "SELECT 1 + coalesce(x, id) FROM t"
    advice = "coalesce(x, id). If rounding is meant, write CAST(id AS DOUBLE)"
    assert error_of(lambda: value_of(spark, query)) == LOST + advice
    assert error_of(spark.table("t").select(F.coalesce("x", "id")).collect) == LOST + advice
    [found] = xc.spark.check(query)
    assert (found.text, found.position) == ("coalesce(x, id)", query.index("coalesce"))
    assert (found.left_type, found.right_type) == ("bigint", "double")


def test_arithmetic_casts_and_losers_are_left_alone(spark):
    expressions = [
        "id + copy, id / 3, sqrt(id), pow(id, 1), try_add(id, copy), id > 1.5d, id IN (1.5d, 2d)",
        "stddev(id) OVER (), avg(id) OVER (), coalesce(copy, id), coalesce(x, double(id))",
        "least(id, copy), least(id, copy, whole), greatest(id + 2, copy + 4)",
        "1d IN (SELECT id FROM t), id / float(copy), nullif(id, 1d)",
        "coalesce(array(copy), array(0.1234567890123456789)), fine = '1'",
    ]
    ids = spark.table("t").select("id")
    frames = [
        spark.sql(f"SELECT {', '.join(expressions)} FROM t"),
        spark.sql("SELECT stddev(id), corr(id, copy), percentile(id, array(0.5)) FROM t"),
        spark.sql("SELECT 0.1234567890123456789 UNION ALL SELECT 2 UNION ALL SELECT copy FROM t"),
        spark.sql("SELECT 3.14159265358979323846, count(*) FROM t UNION ALL SELECT x, 1 FROM t"),
        spark.sql("SELECT if(id > 0, whole * 1e6BD / 7, x) FROM t"),
        spark.sql("SELECT coalesce(x, q) FROM (SELECT x, decimal(1e6) / (id % 10) AS q FROM t)"),
        spark.table("t").groupBy("x").pivot("whole", [1]).agg(F.stddev("id"), F.collect_list("id")),
        spark.sql("SELECT coalesce(x, id) FROM t GROUP BY coalesce(x, CAST(id AS DOUBLE))"),
        spark.table("t").select(F.coalesce("x", F.call_function("double", F.col("id")))),
        ids.to(ids.selectExpr("double(id) AS id").schema),
    ]
    exact = [frame.collect() for frame in frames]
    with configured(spark, PLAIN | INTERPRETED):
        assert exact == [frame.select("*").collect() for frame in frames]


@pytest.mark.parametrize(
    ("query", "place"),
    [
        ("SELECT id FROM t EXCEPT SELECT copy FROM t", "EXCEPT"),
        ("SELECT v FROM t UNPIVOT (v FOR name IN (id, copy))", "UNPIVOT"),
        ("SELECT array(id) FROM t UNION ALL SELECT array(x) FROM t", "UNION"),
        (f"VALUES ({P + 1}, current_date), (1d, current_date)", "VALUES"),
        (f"VALUES (abs(-{P + 1})), (1d)", "VALUES"),
        (f"VALUES (coalesce({P + 1}, 1d))", f"coalesce({P + 1}, 1d)"),
    ],
)
def test_queries(spark, query, place):
    assert error_of(lambda: spark.sql(query).collect()).startswith(f"{LOST}{place}. ")
    assert len(xc.spark.check(query)) == 1


def test_a_comparison_inside_values_is_exact(spark):
    rows = spark.sql(f"VALUES (1, {P + 1} = {P}d), (2, {P} <= {P}d)").collect()
    assert list(map(tuple, rows)) == [(1, False), (2, True)]


def test_a_common_decimal_with_fewer_digits(spark):
    """Spark 4 gives up places, and Spark 3.5 whole digits."""
    lost, kept = ("fine", "whole") if RELEASE >= (4, 0) else ("decimal(id % 1e9) * 1000", "fine")
    message = "exactcmp: 0.25 would be rounded to 0 in " if RELEASE >= (4, 0) else "would overflow"
    other = f"if(id > 0, NULL, {kept})"
    for query in (
        f"SELECT coalesce({other}, {lost}) FROM t",
        f"SELECT greatest({other}, {lost}) FROM t",
        f"SELECT {lost} FROM t UNION ALL SELECT {kept} FROM t",
    ):
        assert message in error_of(spark.sql(query).collect)
    assert value_of(spark, "SELECT coalesce(whole, fine) FROM t") == 1
    assert value_of(spark, "SELECT greatest(whole, fine) FROM t") == 1


@pytest.mark.parametrize("policy", ["ANSI", "LEGACY"])
def test_writes(spark, stored, policy):
    ids = spark.table("t").select(F.col("id").alias("v"))
    with configured(spark, {"spark.sql.storeAssignmentPolicy": policy}):
        for write in (
            lambda: ids.write.insertInto("stored"),
            lambda: ids.write.saveAsTable("stored", mode="append"),
            lambda: spark.sql(f"INSERT INTO stored VALUES (0.5), ({P + 1})"),
        ):
            assert error_of(write).startswith(f"{LOST}INSERT. ")
        spark.sql("INSERT INTO stored VALUES (12345678901234567.89), (5)")
        assert sorted(spark.table("stored").collect()) == [(5,), (12345678901234567.89,)]
        spark.sql("DROP TABLE stored")
        spark.sql("CREATE TABLE stored (d DECIMAL(3, 1), n INT) USING parquet")
        spark.sql("INSERT INTO stored SELECT fine, fine FROM t")
        assert spark.table("stored").collect() == [(Decimal("0.3"), 0)]


def test_a_default(spark, stored):
    for statement in (
        f"CREATE TABLE other (v DOUBLE DEFAULT {P + 1}) USING parquet",
        f"ALTER TABLE stored ADD COLUMN w DOUBLE DEFAULT {P + 1}",
        f"ALTER TABLE stored ALTER COLUMN v SET DEFAULT {P + 1}",
    ):
        assert error_of(lambda sql=statement: spark.sql(sql)).startswith(f"{LOST}DEFAULT. ")
        assert [found.operation for found in xc.spark.check(statement)] == ["DEFAULT"]
    add = "ALTER TABLE stored ADD COLUMNS "
    compared = f"{add} (same BOOLEAN DEFAULT {P + 1} = {P}d)"
    assert "exact_eq" in error_of(lambda: spark.sql(compared))
    spark.sql(f"{add} (a DOUBLE DEFAULT {P + 2}, b DOUBLE DEFAULT CAST({P + 1} AS DOUBLE))")
    spark.sql("INSERT INTO stored VALUES (1, DEFAULT, DEFAULT)")
    assert spark.table("stored").collect() == [(1, P + 2, P)]


@since(4, 0)
def test_variables_and_execute_immediate(spark):
    spark.sql("DECLARE OR REPLACE v DOUBLE DEFAULT 0.05")
    for statement in (
        f"DECLARE OR REPLACE w DOUBLE DEFAULT {P + 1}",
        "SET VAR v = (SELECT id FROM t)",
        "EXECUTE IMMEDIATE 'SELECT id FROM t' INTO v",
        f"EXECUTE IMMEDIATE 'SELECT coalesce(x, ?) FROM t' USING {P + 1}",
    ):
        assert error_of(lambda sql=statement: spark.sql(sql).collect()).startswith(LOST), statement
    spark.sql("DECLARE OR REPLACE rate DECIMAL(30, 20) DEFAULT 0.05")
    assert value_of(spark, "SELECT v = rate AND 0.05f = rate")
    assert not value_of(spark, f"EXECUTE IMMEDIATE 'SELECT id = ? FROM t' USING {P}d")


@since(4, 1)
def test_expressions_as_the_arguments_of_execute_immediate(spark):
    assert not value_of(spark, f"EXECUTE IMMEDIATE 'SELECT :a' USING {P + 1} = {P}d AS a")
    lossy = f"EXECUTE IMMEDIATE 'SELECT ?' USING coalesce({P + 1}, 1d)"
    assert error_of(lambda: value_of(spark, lossy)).startswith(LOST)


def test_check_runs_no_statement(spark, stored):
    insert = "INSERT INTO stored SELECT id FROM fits"
    [found] = xc.spark.check(insert)
    assert (found.operation, found.left_type, found.right_type) == ("INSERT", "bigint", "double")
    assert xc.spark.check("DROP TABLE stored") == []
    assert (
        len(xc.spark.check("CREATE TABLE other USING parquet AS SELECT nvl(x, id) v FROM t")) == 1
    )
    if RELEASE >= (4, 0):
        with pytest.raises(Exception, match="cannot check EXECUTE IMMEDIATE"):
            xc.spark.check(f"EXECUTE IMMEDIATE '{insert}'")
    assert (spark.table("stored").count(), spark.catalog.tableExists("other")) == (0, False)


@pytest.mark.parametrize("scale", [0, 2, 15])
def test_spark_rounds_a_decimal_of_15_digits_once(spark, scale):
    """That is why such a decimal against a DOUBLE needs no rewrite. CPython rounds correctly."""
    rng = random.Random(scale)
    units = [rng.randrange(10 ** rng.randint(1, 15)) for _ in range(20_000)]
    units += [edge + step for edge in (2, 2**24, 2**49, 10**14, 10**15 - 2) for step in (-1, 0, 1)]
    prices = [Decimal(unit * rng.choice([1, -1])).scaleb(-scale) for unit in units]
    nearest = [float(Fraction(price)) for price in prices]
    columns = {"price": pa.array(prices, pa.decimal128(15, scale)), "x": nearest}
    for name, end in {"below": -math.inf, "above": math.inf}.items():
        columns[name] = [math.nextafter(value, end) for value in nearest]
    frame = frame_of(spark, columns).where("below < price AND price = x AND price < above")
    assert (xc.spark.check(frame), frame.count()) == ([], len(prices))


@pytest.mark.parametrize(
    "rows",
    [
        "SELECT 3.14159265, id FROM t ORDER BY id LIMIT 1",
        "SELECT 3.14159265, count(*) FROM t",
        "VALUES (3.14159265, DEFAULT)",
    ],
)
def test_a_literal_with_a_fraction_is_stored_as_its_nearest_float(spark, rows):
    spark.sql("DROP TABLE IF EXISTS stored")
    spark.sql("CREATE TABLE stored (v FLOAT, k BIGINT) USING parquet")
    spark.sql(f"INSERT INTO stored {rows}")
    assert value_of(spark, "SELECT v FROM stored") == pa.scalar(3.14159265, pa.float32()).as_py()


def test_the_cure_for_a_union_names_the_column_and_not_its_alias(spark):
    union = spark.sql("SELECT id AS y FROM t UNION ALL SELECT x FROM t")
    assert error_of(union.collect).endswith("write CAST(id AS DOUBLE)")


def test_a_view_is_checked_where_it_is_defined(spark):
    found = xc.spark.check("CREATE TEMP VIEW v AS SELECT id = x e, coalesce(x, id) c FROM t")
    assert [it.operation for it in found] == ["=", "coalesce"]


def test_replace_and_fillna_fail_on_the_rows_that_a_rounded_number_would_change(spark):
    ids = frame_of(spark, {"id": [5, None, P, P + 1]})
    for method, frame in (
        ("replace", ids.replace(P + 1, -1)),
        ("replace", ids.replace(5, P + 1)),
        ("fillna", ids.fillna(P + 1)),
    ):
        assert error_of(frame.collect).startswith(f"exactcmp: {method} has rounded a number")
        assert [found.operation for found in xc.spark.check(frame)] == [method]
    cured = ids.replace(2**60, 0).replace(5, 6).fillna({"id": P + 3})
    cured = cured.select(F.when(F.col("id") == P + 1, -1).otherwise(F.col("id")).alias("id"))
    assert sorted(row.id for row in cured.collect()) == [-1, 6, P, P + 3]
