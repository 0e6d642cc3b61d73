"""An audit reads every number of a table, or says that it cannot."""

import json
import subprocess
import sys
from collections.abc import Mapping
from decimal import Decimal

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import P

import duckdb

ROWS = [
    {"user": {"id": 1, "name": "Ada", "tags": ["a"]}, "refs": [[1, 2], []], "words": ["x"]},
    {"user": None, "refs": None, "words": None},
    {"user": {"id": P + 1, "name": "Cy", "tags": []}, "refs": [[3], [P, P + 1]], "words": []},
]


def in_parquet(folder):
    pq.write_table(pa.Table.from_pylist(ROWS), folder / "t.parquet", row_group_size=2)
    return folder / "t.parquet"


def in_json(folder):
    (folder / "t.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    return folder / "t.jsonl"


def in_csv(folder):
    duckdb.sql(f"COPY (SELECT *, true AS yes FROM '{in_parquet(folder)}') TO '{folder}/t.csv'")
    return folder / "t.csv"


@pytest.mark.parametrize(
    "make",
    [
        lambda _: pa.Table.from_pylist(ROWS),
        lambda _: pl.DataFrame(ROWS),
        lambda _: pd.DataFrame(ROWS),
        lambda _: duckdb.from_arrow(pa.Table.from_pylist(ROWS)),
        in_parquet,
        in_json,
        in_csv,
    ],
)
def test_numbers_inside_structs_and_lists(tmp_path, make):
    report = xc.audit(make(tmp_path))
    keys = ("exact_values", "lost_in_float64", "colliding_in_float64")
    found = {name: tuple(column[key] for key in keys) for name, column in report["columns"].items()}
    assert found == {"user.id": (2, 1, 0), "refs[][]": (5, 1, 2)}
    assert (report["ok"], report["rows"], report["not_numeric"][0]) == (False, 3, "words")
    for column in report["columns"].values():
        assert [(each["row"], each["value"]) for each in column["examples"]] == [(2, str(P + 1))]


@pytest.mark.parametrize(
    ("column", "name"),
    [
        (pa.array([[(P + 1, 0.5)]], pa.map_(pa.int64(), pa.float64())), "x[].key"),
        (pa.array([[("k", P + 1)]], pa.map_(pa.string(), pa.uint64())), "x[].value"),
        (pa.array([[P + 1]], pa.list_(pa.int64(), 1)), "x[]"),
        (pa.array([[P + 1]], pa.large_list_view(pa.int64())), "x[]"),
        (pa.array([[{"n": Decimal("1234567890123456.7891")}]]), "x[].n"),
        (pa.DictionaryArray.from_arrays([0], pa.array([[P + 1]])), "x[]"),
        (pl.Series([[2**100 + 1]], dtype=pl.List(pl.Int128)), "x[]"),
        (
            pa.UnionArray.from_sparse(pa.array([1], "int8"), [pa.array(["a"]), pa.array([P + 1])]),
            "x.Int64",
        ),
    ],
)
def test_every_kind_of_container(column, name):
    report = xc.audit({"x": column})
    assert (report["ok"], report["columns"][name]["lost_in_float64"]) == (False, 1)


def test_what_is_stored_outside_the_rows_does_not_count():
    hidden = pa.StructArray.from_arrays(
        [pa.array([P + 1, 1])], ["id"], mask=pa.array([True, False])
    )
    report = xc.audit({"s": hidden, "l": pa.array([[P + 1], [1], [2]]).slice(1)})
    assert report["ok"]
    assert [column["exact_values"] for column in report["columns"].values()] == [1, 2]


def test_members_are_judged_apart_and_keep_clear_of_columns():
    report = xc.audit({"a": [{"id": 2.0**60, "price": 0.5}], "a.id": [1]})
    rounded = {name: column["looks_rounded"] for name, column in report["columns"].items()}
    assert rounded == {"a.id (2)": True, "a.price": False, "a.id": False}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["[" * 110 + "1" + "]" * 110], "line 1 is nested over 100 deep"),
        ([f'{{"k{n}": 1}}' for n in range(10_001)], "limit of 10,000 different nested keys"),
    ],
)
def test_json_past_a_limit_is_refused(tmp_path, values, cause):
    (tmp_path / "t.jsonl").write_text("".join(f'{{"x": {value}}}\n' for value in values))
    with pytest.raises(ValueError, match=cause):
        xc.audit(tmp_path / "t.jsonl")


class Wrapped:
    def __float__(self):
        return float(P)


@pytest.mark.parametrize(
    "table",
    [
        {"x": [{P + 1}]},
        {"x": [Wrapped()]},
        {"x": [[P + 1, 0.5]]},
        {"x": pl.Series([[2**127 - 1]], dtype=pl.List(pl.Int128))},
        "SELECT [1::UHUGEINT] AS x",
    ],
)
def test_numbers_that_cannot_be_read_are_refused(table):
    with pytest.raises((TypeError, ValueError), match="cannot read"):
        xc.audit(table if isinstance(table, Mapping) else duckdb.sql(table))


@pytest.mark.parametrize("is_lossless", [False, True])
@pytest.mark.parametrize("sql_type", ["HUGEINT", "BIGNUM"])
def test_duckdbs_wide_integers_inside_nested_types(sql_type, is_lossless):
    db = duckdb.connect(config={"arrow_lossless_conversion": is_lossless})
    sql = f"SELECT {{'ids': [{P + 1}::{sql_type}, NULL], 'yes': true}} AS x"
    assert xc.audit(db.sql(sql))["columns"]["x.ids[]"]["lost_in_float64"] == 1
    assert xc.diff(db.sql(sql), {"x": [{"ids": [P + 1, None], "yes": True}]})["ok"]


def test_an_unnamed_index_is_audited_unless_it_is_row_numbers():
    assert not xc.audit(pd.DataFrame({"v": [1]}, index=[P + 1]))["ok"]
    assert not xc.audit(pd.DataFrame({"v": [1]}, index=pd.Index([2.0**60], name="v")))["ok"]
    assert list(xc.audit(pd.DataFrame({"v": [1, 2]}, index=[7, 3]))["columns"]) == ["v"]


def audit(path, *flags):
    line = [sys.executable, "-m", "exactcmp", "audit", path, "--json", *flags]
    done = subprocess.run(line, capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout) if done.stdout else done.stderr


IDS = [1234567890123456789 + 1001 * n for n in range(20)]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["column_1", "column_2"]),
        ({"fmt": "%25d"}, ["column_1", "column_2"]),
        ({"header": "from the night of the third"}, ["column_1", "column_2"]),
        ({"header": "id flux", "footer": "the end"}, ["# id", "flux"]),
        ({"header": "id flux", "comments": "", "newline": " \r\n"}, ["id", "flux"]),
    ],
)
def test_numbers_between_spaces(tmp_path, options, names):
    np.savetxt(path := tmp_path / "stars.txt", np.c_[IDS, np.arange(20.0)], **options)
    code, message = audit(path)
    assert (code, "--separator space" in message) == (2, True)
    with pytest.raises(ValueError, match=r"pass separator='space'.*xc\.read"):
        xc.audit(path)
    code, report = audit(path, "--separator", "space")
    assert (code, report["rows"], list(report["columns"])) == (1, 20, names)
    table = xc.read(path, separator="space")
    assert table[names[0]].to_pylist() == [float(each) for each in IDS]


@pytest.mark.parametrize("mark", [":", "\x01"])
def test_long_numbers_between_other_marks_are_not_passed(tmp_path, mark):
    (tmp_path / "t.txt").write_text(f"id{mark}n\n{IDS[0]}{mark}3\n")
    with pytest.raises(ValueError, match="one column of text"):
        xc.audit(tmp_path / "t.txt")


def test_a_separator_is_obeyed(tmp_path):
    (path := tmp_path / "t.txt").write_text('name id\n"Ada L" 1\nBob 2\n"" 9007199254740993\n')
    assert audit(path)[0] == 2
    assert xc.read(path, separator="space").to_pydict() == {
        "name": ["Ada L", "Bob", None],
        "id": [1, 2, P + 1],
    }
    path.write_text("address\n12 Main Street\n7 High Road\n")
    assert audit(path, "--separator", "comma")[1]["not_numeric"] == ["address"]
    for name, mark in {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}.items():
        path.write_text("a,b;c\td|e\nv,w;x\ty|z\n")
        assert xc.read(path, separator=name).column_names == "a,b;c\td|e".split(mark)
    with pytest.raises(ValueError, match="the separators are"):
        xc.read(path, separator=",")


@pytest.mark.parametrize(
    "text", ["n\n1 234\n5 678 901\n", "name\nAda King\nBob Ray\n", "a,b\nx 1,2\n"]
)
def test_other_spaces_are_no_cause_for_doubt(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert xc.audit(tmp_path / "t.csv")["ok"]
