"""`xc.audit` against counts made with `Fraction`."""

import csv
import math
import random
from collections import Counter
from decimal import Decimal

import exactcmp as xc
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from support import KINDS, TYPES, P, native_column, near_tie_columns, shared_data


def expected(values, type_name):
    exact = [value for value in values if isinstance(value, int | Decimal)]
    floats = [value for value in values if isinstance(value, float)]
    finite = list(filter(math.isfinite, floats))
    limit = 2 ** oracle.FLOAT_FORMATS.get(type_name, (53,))[0]
    counts = {
        "null": values.count(None),
        "exact_values": len(exact),
        "distinct": len(set(exact)),
        "floats": len(floats),
        "fractions": sum(not value.is_integer() for value in finite),
        "beyond_exact_range": sum(abs(value) >= limit for value in finite),
    }
    counts["looks_rounded"] = counts["beyond_exact_range"] > 0 and not counts["fractions"]
    counts["lost_in_float64"] = sum(map(oracle.is_lost, exact))
    for name in ("float64", "float32"):
        nearest = {value: nearest_float(value, name) for value in set(exact)}
        shares = Counter(nearest.values())
        counts[f"changed_by_{name}"] = sum(nearest[value] != value for value in exact)
        counts[f"distinct_after_{name}"] = len(shares)
        counts[f"colliding_in_{name}"] = sum(count for count in shares.values() if count > 1)
    return counts


def nearest_float(value, name):
    return oracle.nearest_float(value, name) if value else 0.0


def check(column, values, type_name):
    report, counts = xc.audit({"x": column}), expected(values, type_name)
    found = report["columns"]["x"]
    assert {key: found[key] for key in counts} == counts
    assert report["rows"] == len(values)
    assert report["ok"] == (not counts["lost_in_float64"] and not counts["looks_rounded"])
    for example in found["examples"]:
        value = values[example["row"]]
        assert type(value)(example["value"]) == value
        if example["finding"] != "beyond_exact_range":
            name = example["finding"].removeprefix("changed_by_")
            assert example["becomes"] == repr(nearest_float(value, name))
    assert (found["collision"] is None) == (counts["colliding_in_float64"] == 0)
    if found["collision"]:
        first, second = map(Decimal, found["collision"]["values"])
        assert first != second and {first, second} <= set(values)
        assert float(first) == float(second) == float(found["collision"]["float64"])


@pytest.mark.parametrize("type_name", TYPES)
def test_every_type(type_name):
    first, second = near_tie_columns(random.Random(type_name), type_name, type_name, rows=150)
    check(native_column(first + second, type_name), first + second, type_name)


@pytest.mark.parametrize("name", KINDS)
def test_every_kind_of_column(name):
    kind = KINDS[name]
    first, second = near_tie_columns(
        random.Random(name), "int64", "int64", rows=30, nulls=kind.nulls
    )
    check(kind.build(first + second, "int64"), first + second, "int64")


def test_float32_is_reached_in_one_rounding():
    midway = 2**60 + 2**36
    values = [midway - 1, midway, midway + 1, 2**60 + 2**37]
    check(values, values, "int64")


def test_collisions_and_rows_across_batches():
    ids = np.arange(70_000) + P - 40_000
    column = xc.audit(pa.table({"id": np.concatenate([ids, ids])}))["columns"]["id"]
    shares = Counter(map(float, ids.tolist()))
    assert (column["distinct"], column["distinct_after_float64"]) == (70_000, len(shares))
    assert column["colliding_in_float64"] == sum(n for n in shares.values() if n > 1)
    rows = [e["row"] for e in column["examples"] if e["finding"] == "changed_by_float64"]
    assert rows == [40_001, 40_003, 40_005]


@pytest.mark.parametrize(
    ("values", "verdict"),
    [([1.0, float(P), math.nan], True), ([0.5, 1e18], False), ([P - 1.0, math.inf], False)],
)
def test_looks_rounded(values, verdict):
    report = xc.audit({"x": values})
    assert (report["columns"]["x"]["looks_rounded"], report["ok"]) == (verdict, not verdict)


def test_columns_without_numbers_cannot_fail_it():
    frame = pd.DataFrame(
        {"s": ["a", "b"], "o": [object(), {"tag"}], "b": True, "m": [P + 1, "n/a"]}
    )
    report = xc.audit(frame.set_index(pd.Index([1, 2], name="id")))
    assert (list(report["columns"]), report["not_numeric"]) == (["id", "m"], ["s", "o", "b"])
    assert (report["columns"]["m"]["text"], report["columns"]["m"]["changed_by_float64"]) == (1, 1)


@pytest.mark.parametrize("value", [[1], pd.Series([1]), pl.Series([1]), pa.chunked_array([[1]])])
def test_a_column_is_not_a_table(value):
    with pytest.raises(TypeError, match="is not a table"):
        xc.audit(value)


def integers_of(name, index):
    with shared_data(name).open(newline="") as file:
        return [int(row[index]) for row in list(csv.reader(file))[1:]]


def test_known_answers():
    def audited(values):
        return xc.audit({"x": values})["columns"]["x"]

    ids = audited(pd.read_csv(shared_data("sdss_dr14_ids_paired.csv"))["objid"])
    assert (ids["changed_by_float64"], ids["distinct_after_float64"]) == (9990, 5174)
    times = audited(integers_of("tumvi_room4_mocap_ns.csv", 0))
    assert (times["changed_by_float64"], times["colliding_in_float64"]) == (13_075, 0)
    assert audited(integers_of("eth_genesis_wei.csv", -1))["changed_by_float64"] == 1219
    assert audited(integers_of("eth_token_transfer_values.csv", -1))["changed_by_float64"] == 111
    packed = xc.audit(pa.parquet.read_table(shared_data("formats/delta_binary_packed.parquet")))
    assert sum(column["changed_by_float64"] for column in packed["columns"].values()) == 2218
