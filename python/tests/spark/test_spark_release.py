"""Version 0.1.0's SQL functions on Spark. If this fails, mend the package."""

import oracle


def test_spark_keeps_its_functions(spark):
    cases = [(name, left) for name in oracle.OPERATORS for left in (1, 2, 3)]
    calls = ", ".join(f"exact_{name}({left}, 2e0)" for name, left in cases)
    expected = [oracle.apply(name, left, 2) for name, left in cases]
    assert list(spark.sql(f"SELECT {calls}").first()) == expected
