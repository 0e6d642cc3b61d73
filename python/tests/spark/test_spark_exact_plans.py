"""What an exact session keeps of Spark's plans, and where else its rule reaches."""

import math
import re

import exactcmp as xc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from spark_support import PLAIN, SHUFFLED, builder_for, configured, plan_of, rows_of_each
from support import P

SPARK_IS_EXACT = True
IDS = [P, P + 1, P + 2, P + 3]


@pytest.fixture(scope="module", autouse=True)
def stored(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("spark") / "t.parquet"
    amounts = pa.array(IDS, pa.decimal128(20, 2))
    table = pa.table({"id": IDS, "amount": amounts, "x": [float(P), math.nan, P + 2.0, P + 4.0]})
    pq.write_table(table, path, row_group_size=2)
    spark.read.parquet(str(path)).createOrReplaceTempView("t")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM t a JOIN t b ON a.id = b.x",
        "SELECT * FROM t a FULL JOIN t b ON a.amount <=> b.x",
        "SELECT * FROM t a, t b WHERE NOT a.amount <> b.x",
        "SELECT * FROM (SELECT id FROM t) JOIN (SELECT x AS id FROM t) USING (id)",
        "SELECT * FROM t a JOIN t b ON a.amount = float(b.x)",
        "SELECT * FROM t WHERE id IN (SELECT x FROM t)",
        "SELECT * FROM t WHERE x NOT IN (SELECT id FROM t)",
        "SELECT * FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE a.id = b.x)",
        "SELECT id FROM t INTERSECT SELECT x FROM t",
        "SELECT x FROM t EXCEPT SELECT amount FROM t",
    ],
)
def test_joins_keep_their_kind_and_their_columns(spark, query):
    def outline():
        frame = spark.sql(query)
        plan = plan_of(frame)
        return plan, (frame.schema, re.findall(r"(\*\(\d+\) )?(\w+Join|Cartesian)", plan))

    with configured(spark, SHUFFLED):
        plan, exact = outline()
        with configured(spark, PLAIN):
            assert exact == outline()[1]
    assert "exact_" in plan
    assert re.search("SortMergeJoin|HashJoin", plan)


def test_a_filter_stays_in_generated_code(spark):
    frame = spark.sql("SELECT id < x FROM t WHERE amount <= x")
    assert frame.columns == ["(id < x)"]
    assert re.search(r"\*\(1\) Filter .*exact_order", plan_of(frame))
    with configured(spark, {"spark.sql.codegen.fallback": "false"}):
        assert [less for (less,) in frame.collect()] == [False, True, False, True]


def test_constants_are_pushed_down_and_lose_no_nan(spark):
    cases = {
        f"id > {P}d": (f"GreaterThan(id,{P})", IDS[1:]),
        f"amount = {P}d": (f"EqualTo(amount,{P}.00)", [P]),
        f"id IN ({P}d, {P + 3}, 0.5)": (f"In(id, [{P},{P + 3}])", [P, P + 3]),
        f"id BETWEEN 0.5 AND {P}d": (f"LessThanOrEqual(id,{P})", [P]),
        f"x < {P + 1}": ("LessThanOrEqual(x,9.007199254740992E15)", [P]),
        "amount < double(0.1) + 9007199254740992": (f"LessThan(amount,{P}.00)", []),
        "x <= 0.1000000000000000001 * 1": ("LessThanOrEqual(x,0.1)", []),
        f"x > {P + 1}": ("", IDS[1:]),
        f"NOT x <= {P + 1}": ("", IDS[1:]),
        f"x NOT IN ({P}, {P + 1})": ("", IDS[1:]),
    }
    frames = [spark.sql(f"SELECT id FROM t WHERE {test}") for test in cases]
    for (pushed, ids), frame, rows in zip(
        cases.values(), frames, rows_of_each(frames), strict=True
    ):
        assert pushed in plan_of(frame).partition("PushedFilters")[2]
        assert sorted(rows) == [(n,) for n in ids], pushed


def test_a_query_with_nothing_to_fix_keeps_its_plan(spark):
    def plan():
        query = "SELECT * FROM t WHERE x < 5 OR id > 1.5d OR amount = id OR x = 0.1 OR int(id) = x"
        return re.sub(r"#\d+", "", plan_of(spark.sql(query)))

    exact = plan()
    with configured(spark, PLAIN):
        assert plan() == exact


def test_views_caches_groups_and_writes(spark, tmp_path):
    spark.sql("CREATE OR REPLACE TEMP VIEW same AS SELECT id FROM t WHERE id = double(id)")
    cached = spark.sql("SELECT id FROM t WHERE amount = double(id)").cache()
    spark.sql(f"INSERT OVERWRITE DIRECTORY '{tmp_path / 'out'}' USING parquet TABLE same")
    frames = [
        spark.table("same"),
        cached,
        spark.read.parquet(str(tmp_path / "out")),
        spark.sql("SELECT id FROM t GROUP BY id HAVING max(id) = double(id)"),
        spark.sql("SELECT explode(filter(array(id), n -> n = double(n))) FROM t"),
        spark.sql("SELECT id FROM t EXCEPT ALL SELECT id FROM t WHERE id <> double(id)"),
    ]
    assert list(map(sorted, rows_of_each(frames))) == [[(P,), (P + 2,)]] * len(frames)
    assert "InMemoryTableScan" in plan_of(cached.select("id"))
    cached.unpersist()


def test_an_exact_session_can_be_asked_for_again(spark):
    assert xc.spark.make_exact(builder_for("local[2]")).getOrCreate() is spark
    assert not spark.newSession().sql(f"SELECT {P + 1} = {P}d").first()[0]


def test_a_mistyped_setting_is_an_error(spark):
    with (
        configured(spark, {"spark.exactcmp.enabled": "yes"}),
        pytest.raises(Exception, match="true or false"),
    ):
        spark.range(1).collect()
