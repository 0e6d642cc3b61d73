"""UPDATE, MERGE and DELETE in an exact session, on the tables of MemoryCatalog.scala."""

from decimal import Decimal
from pathlib import Path

import exactcmp as xc
import pytest
from internals import internal
from spark_support import error_of
from support import P

SPARK_IS_EXACT = True
MERGE = "MERGE INTO memory.rewritten t USING (SELECT id AS n FROM range({0}, {0} + 1)) s ON "


@pytest.fixture(scope="module", autouse=True)
def catalog(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("catalog") / "memory.jar"
    internal("compile_to")(path, sources=[Path(__file__).with_name("MemoryCatalog.scala")])
    internal("load_on_driver")(spark._jvm, str(path))
    spark.sparkContext._jsc.addJar(str(path))
    spark.conf.set("spark.sql.catalog.memory", "exactcmp.tests.MemoryCatalog")


@pytest.fixture(autouse=True)
def rows(spark):
    spark.sql(f"INSERT INTO memory.rewritten VALUES ({P}, {P}d, 0, 0), ({P + 1}, {P}d, 0, 0)")


def cells(spark, name):
    return [row[name] for row in sorted(spark.table("memory.rewritten").collect())]


@pytest.mark.parametrize(
    ("statement", "operation"),
    [
        ("UPDATE memory.rewritten SET x = id", "UPDATE"),
        (MERGE.format(P + 1) + "id = n WHEN MATCHED THEN UPDATE SET x = n", "MERGE"),
        (MERGE.format(P + 1) + "false WHEN NOT MATCHED THEN INSERT (x) VALUES (n)", "INSERT"),
    ],
)
def test_a_lost_value_fails(spark, statement, operation):
    [found] = xc.spark.check(statement)
    assert (found.operation, found.left_type, found.right_type) == (operation, "bigint", "double")
    message = error_of(lambda: spark.sql(statement))
    assert message.startswith(f"exactcmp: {P + 1} would be rounded to {P} in {operation}. ")
    assert cells(spark, "id") == [P, P + 1]


def test_conditions_are_exact_and_other_rows_are_not_converted(spark):
    spark.sql("UPDATE memory.rewritten SET x = -id, price = id % 1000 / 7.0 WHERE id = x")
    assert cells(spark, "x") == [-P, P]
    assert cells(spark, "price") == [round(Decimal(P % 1000) / 7, 2), 0]
    spark.sql(MERGE.format(P + 1) + "x = n WHEN MATCHED THEN DELETE")
    spark.sql("DELETE FROM memory.rewritten WHERE id > abs(x)")
    assert cells(spark, "id") == [P]


def test_a_source_gets_a_delete_as_a_filter(spark):
    spark.sql("DELETE FROM memory.filtered WHERE f < 9.99")
    assert spark._jvm.System.getProperty("deleted") == "LessThan(f,9.99)"
