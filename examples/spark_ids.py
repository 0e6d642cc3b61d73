"""IDs against their float copies in Spark: its own answers, and the exact ones.

Needs Java 17 or later and the extra `spark`. Run it with `python examples/spark_ids.py`.
"""

import os

import exactcmp as xc
from pyspark.sql import DataFrame, SparkSession


def show(title: str, frame: DataFrame) -> None:
    print(f"{title:<26}", sorted(row.id for row in frame.collect()))


def main(spark: SparkSession) -> None:
    # Only the first order was paid for, and its ID came back as a double.
    paid = float(2**53)

    def queries() -> dict[str, DataFrame]:
        orders = spark.range(2**53, 2**53 + 2)
        payments = spark.sql(f"SELECT {paid}d AS order_id")
        return {
            "filter": orders.filter(orders.id == paid),
            "join": orders.join(payments, orders.id == payments.order_id),
        }

    for name, frame in queries().items():
        show(f"{name}, exact:", frame)

    spark.conf.set("spark.exactcmp.enabled", "false")
    for name, frame in queries().items():
        show(f"{name}, Spark's own:", frame)
    findings = [found.text for frame in queries().values() for found in xc.spark.check(frame)]
    print(f"{'can round:':<26}", findings)


if __name__ == "__main__":
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
    }
    builder = SparkSession.builder.master("local[2]").config(map=settings)
    with xc.spark.make_exact(builder).getOrCreate() as session:
        main(session)
