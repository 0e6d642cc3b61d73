"""IDs against their float copies in Spark: its own answers, and the exact ones.

Needs Java 17 or later and the extra `spark`. Run it with `python examples/spark_ids.py`.
"""

import os
import sys

import exactcmp as xc
from pyspark.sql import DataFrame, SparkSession


def show(title: str, frame: DataFrame) -> None:
    print(f"{title:<26}", sorted(row.id for row in frame.collect()))


def main(spark: SparkSession) -> None:
    xc.spark.register(spark)
    orders = spark.range(2**53, 2**53 + 2)
    # Only the first order was paid for, and its ID came back as a double.
    paid = float(2**53)
    payments = spark.sql(f"SELECT {paid}d AS order_id")

    show("filter, Spark's own:", orders.filter(orders.id == paid))
    show("filter, exact:", xc.spark.filter(orders, "id", "==", paid))
    show("filter, exact, in SQL:", orders.filter(f"exact_eq(id, {paid}d)"))
    show("join, Spark's own:", orders.join(payments, orders.id == payments.order_id))
    show("join, exact:", xc.spark.join(orders, payments, left_on="id", right_on="order_id"))


if __name__ == "__main__":
    # Spark's workers must run a Python that has exactcmp.
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
    }
    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
        main(session)
