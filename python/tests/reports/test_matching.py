"""The options `rename` and `types`, and the report's suggestions."""

import json
from decimal import Decimal

import exactcmp as xc
import polars as pl
import pyarrow as pa
import pytest
from command_support import run
from support import P

OLD = {"order_id": [P, P + 1], "total": [1, 2]}
NEW = {"OrderID": [P + 1, P], "sum": [2, 5]}
RENAME = {"order_id": "OrderID", "total": "sum"}


@pytest.fixture
def files(tmp_path):
    for name, table in (("old", OLD), ("new", NEW)):
        pl.DataFrame(table).write_csv(tmp_path / f"{name}.csv")
    return [str(tmp_path / name) for name in ("old.csv", "new.csv")]


def test_keys_and_columns_are_paired_under_their_left_names(files):
    for tables in ((OLD, NEW), files, (OLD, files[1])):
        found = xc.differences(*tables, "order_id", rename=RENAME).to_pylist()
        assert [(str(it["order_id"]), it["column"], it["right"]) for it in found] == [
            (str(P), "total", "5")
        ]
        xc.assert_frame_equal(*tables, "order_id", rename=RENAME, abs_tol={"total": 4})


def test_the_command_pairs_them_too(files, tmp_path):
    flags = ["--rename", "order_id=OrderID", "--rename", "total=sum", "--on", "order_id"]
    report = json.loads(run("diff", *files, "--json", *flags).stdout)
    assert (report["rows_compared"], report["columns"]["total"]["different"]) == (2, 1)

    damaged, mended = tmp_path / "damaged.csv", tmp_path / "mended.csv"
    damaged.write_text(f"order_id,total\n{float(P)},2\n")
    run("recover", str(damaged), files[1], "-o", str(mended), *flags, "--also", "total")
    assert mended.read_text().splitlines()[1].split(",")[2:] == [str(P + 1), "1"]
    assert "one = between" in run("diff", *files, "--rename", "total").stderr


def test_recover_pairs_its_columns():
    damaged = {"order_id": [float(P)], "total": [2]}
    found = xc.recover(damaged, NEW, "order_id", also="total", rename=RENAME)
    assert found["order_id_recovered"] == [P + 1]


def test_two_names_may_be_exchanged_and_a_displaced_column_is_extra():
    left = {"a": [1], "b": [2]}
    assert xc.diff(left, {"a": [2], "b": [1]}, rename={"a": "b", "b": "a"})["ok"]
    report = xc.diff({"a": [1]}, {"a": [1], "b": [2]}, rename={"a": "b"})
    assert report["columns"]["a"]["different"] == 1
    assert report["right"]["extra_columns"] == ["a (right)"]


@pytest.mark.parametrize(
    ("rename", "cause"),
    [
        ({"sum": "total"}, 'cannot pair "sum" with "total": the left table has no column "sum"'),
        ({"total": "Sum"}, 'the right table has no column "Sum"'),
        ({"total": "sum", "order_id": "sum"}, '"sum" is paired with two columns'),
    ],
)
def test_a_pair_that_cannot_be_made_is_an_error(rename, cause):
    with pytest.raises(ValueError, match=cause):
        xc.diff(OLD, NEW, rename=rename)


def test_alike_names_are_suggested_and_not_paired():
    report = xc.diff(OLD, NEW)
    assert (report["ok"], report["columns"]) == (False, {})
    assert 'punctuation: "order_id" with "OrderID". To pair them' in str(report)
    assert "punctuation" not in str(xc.diff({"ab": [1]}, {"A_B": [1], "a.b": [1]}))
    with pytest.raises(ValueError, match='"order_id" with "OrderID"'):
        xc.diff(OLD, NEW, "order_id")


def test_types_read_the_text_of_files_and_frames(tmp_path):
    long = "0.1234567890123456789"
    (tmp_path / "prices.csv").write_text(f"price\n0.1\n{long}\n")
    decimals = {"cost": [Decimal("0.1"), Decimal(long)]}
    strings = {"price": ["0.10", long]}
    assert "One side has text" in str(xc.diff(decimals, strings, rename={"cost": "price"}))
    for texts in (tmp_path / "prices.csv", strings, pa.table(strings), pl.LazyFrame(strings)):
        for name in ("cost", "price"):
            xc.assert_frame_equal(
                decimals, texts, rename={"cost": "price"}, types={name: "decimal"}
            )
        column = xc.audit(texts, types={"price": "decimal"})["columns"]["price"]
        assert (column["exact_values"], column["lost_in_float64"]) == (2, 1)


@pytest.mark.parametrize(
    ("cells", "types", "cause"),
    [
        (["1", "x"], {"a": "integer"}, 'the table: row 1, column "a"'),
        ([1], {"a": "decimal"}, "types= says how to read text"),
        (["1", 2], {"a": "decimal"}, "holds numbers too"),
        (["1"], {"a": "money"}, "no type"),
        (["1"], {"b": "text"}, 'no column "b"'),
    ],
)
def test_a_type_that_cannot_apply_is_an_error(cells, types, cause):
    with pytest.raises(ValueError, match=cause):
        xc.audit({"a": cells}, types=types)
