"""Gates, differences, damage and recovery on Spark's executors."""

import random
from collections import Counter
from datetime import datetime
from decimal import Decimal

import exactcmp as xc
import pyarrow as pa
import pytest
from damages import DAMAGES, some_ids
from spark_support import ODD, configured, counts_of, frame_of

SMALL_BATCHES = {"spark.sql.execution.arrow.maxRecordsPerBatch": "70"}


def test_differences_under_a_gate(spark):
    ids, keys = some_ids(300), range(300)
    left = {"k": keys, "id": ids, "sum": [k / 10 for k in keys], "at": keys, "old": keys}
    right = {
        "k": [*keys[:-1], 999],
        "id": [DAMAGES["digits_15"](n) for n in ids],
        "sum": [k * 0.1 + (k == 7) for k in keys],
        "at": [0] * 300,
    }
    gate = {"on": "k", "ignore": ["at"], "rel_tol": Decimal("1e-9")}
    frames = frame_of(spark, left), frame_of(spark, right)
    expected = [
        (None, "old", "only_left", None, None),
        (7, "sum", "different", repr(0.7), repr(7 * 0.1 + 1)),
        (299, None, "only_left", None, None),
        (999, None, "only_right", None, None),
    ]
    for k in keys[:-1]:
        if ids[k] != right["id"][k]:
            expected.append((k, "id", "different", str(ids[k]), str(right["id"][k])))
    found = xc.differences(*frames, **gate)
    assert found.columns == ["k", "column", "finding", "left", "right"]
    assert Counter(map(tuple, found.collect())) == Counter(expected)

    report = xc.diff(*frames, **gate)
    assert report["columns"]["id"]["damage"] == "digits_15"
    assert report["columns"]["sum"]["within_tolerance"] == sum(
        k / 10 != k * 0.1 for k in keys[:-1] if k != 7
    )
    assert counts_of(report) == counts_of(xc.diff(pa.table(left), pa.table(right), **gate))
    with pytest.raises(ValueError, match="neither table has"):
        xc.differences(*frames, on="k", ignore=["nowhere"])


def test_a_damaged_key_and_damaged_digits_are_named(spark):
    ids = some_ids(300)
    cut = [DAMAGES["digits_15"](n) for n in ids]
    report = xc.diff(frame_of(spark, {"id": ids}), frame_of(spark, {"id": cut}), "id")
    assert report["key_damage"] == {"column": "id", "side": "right", "damage": "digits_15"}
    frame = frame_of(spark, {"name": ["x"] * 300, "cut": list(map(str, cut)), "id": ids})
    with configured(spark, SMALL_BATCHES):
        columns = xc.audit(frame)["columns"]
    assert {name: it["damage"] for name, it in columns.items()} == {"cut": "digits_15", "id": None}
    assert columns["id"]["distinct"] == 300


@pytest.mark.parametrize(("damage", "written"), [("float64", float), ("digits_15", str)])
def test_recover(spark, damage, written):
    ids = some_ids(200)
    # Twins, which only their names tell apart.
    twins = [n + 1 for n in ids[:20] if DAMAGES[damage](n + 1) == DAMAGES[damage](n)]
    known = [*((n, "a") for n in ids), *((n, "b") for n in twins)]
    rows = random.Random(1).sample(known, len(known))
    damaged = {
        ODD: [*(written(DAMAGES[damage](n)) for n, _ in rows), None],
        "name": [*(name for _, name in rows), "a"],
        "order": [datetime(2020, 1, 1)] * (len(rows) + 1),
    }
    intact = {"name": [name for _, name in known], ODD: [n for n, _ in known]}
    frames = frame_of(spark, damaged), frame_of(spark, intact)
    with configured(spark, SMALL_BATCHES):
        alone = xc.recover(*frames, ODD).collect()
        narrowed = xc.recover(*frames, ODD, also=["name"])
        assert narrowed.columns == [*damaged, f"{ODD}_recovered", "candidates"]
        assert [row[3:] for row in narrowed.collect()] == [*((n, 1) for n, _ in rows), (None, 0)]
    assert [row[:2] for row in alone] == list(zip(damaged[ODD], damaged["name"], strict=True))
    expected = [(None, 2) if n in twins or n + 1 in twins else (n, 1) for n, _ in rows]
    assert [row[3:] for row in alone] == [*expected, (None, 0)]


def test_recover_has_the_doubts_of_one_process(spark):
    seed = random.Random(0)
    dense = [2**60 + step for step in seed.sample(range(300 * 1000), 1000)]
    ids = some_ids(1000) + dense
    tables = {"id": [*map(float, ids)]}, {"id": seed.sample(ids, 1000)}
    with pytest.warns(UserWarning, match="missing ID's neighbour") as alone:
        expected = xc.recover(*tables, "id")
    with configured(spark, SMALL_BATCHES), pytest.warns(UserWarning, match="neighbour") as warned:
        found = xc.recover(*(frame_of(spark, table) for table in tables), "id").collect()
    assert [*map(tuple, found)] == list(zip(*expected.values(), strict=True))
    assert str(alone[0].message) in [str(it.message) for it in warned]
    known = set(tables[1]["id"]) - set(dense)
    assert [row[1] for row in found] == [n if n in known else None for n in ids]


def test_recover_refuses_rounded_originals(spark):
    frame = frame_of(spark, {"id": [2.0**60]})
    with pytest.raises(Exception, match="in a row, a float that may have been rounded"):
        xc.recover(frame, frame, "id").collect()
    with pytest.raises(ValueError, match="no column 'k'"):
        xc.recover(frame, frame, "k")


def test_renamed_keys_and_columns(spark):
    ids = some_ids(20)
    old = frame_of(spark, {"id": ids, "total": range(20)})
    new = frame_of(spark, {"sum": range(20), "OrderID": ids, "ID": [0] * 20})
    rename = {"id": "OrderID", "total": "sum"}
    report = xc.diff(old, new, "id", rename=rename)
    assert (report["columns"]["total"]["equal"], report["right"]["extra_columns"]) == (20, ["ID"])
    assert "pyspark DataFrame" in report.to_html()
    damaged = frame_of(spark, {"id": list(map(float, ids)), "total": range(20)})
    found = xc.recover(damaged, new, "id", also="total", rename=rename)
    assert [row.id_recovered for row in found.collect()] == ids
