"""Diffs of text: "equal" means that nothing was lost."""

import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random
from uuid import UUID

import exactcmp as xc
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest

FINDINGS = ("equal", "rounded", "different", "null_against_value")
NINE = datetime(2024, 3, 28, 9)
ID = UUID("123e4567-e89b-12d3-a456-426614174000")


def csv(*cells):
    quoted = ('"' + cell.replace('"', '""') + '"' if "," in cell else cell for cell in cells)
    return "csv", "k,v\n" + "".join(f"{k},{cell}\n" for k, cell in enumerate(quoted))


def jsonl(*values):
    return "jsonl", "".join(f'{{"k": {k}, "v": {value}}}\n' for k, value in enumerate(values))


def typed(value, dtype=None):
    return pa.table({"k": [0], "v": pa.array([value], dtype)})


def saved(side, path):
    if isinstance(side, pa.Table):
        return side
    path = path.with_suffix(f".{side[0]}")
    path.write_text(side[1], encoding="utf-8")
    return path


KEYS = [
    (csv("123456790"), typed(123456790.0, pa.float32()), "rounded"),
    (csv("1e-9999999999999999999999"), csv("0"), "different"),
    (csv("\N{MINUS SIGN}00501"), csv("-501"), "different"),
    (csv("+5"), typed(5), "equal"),
    (csv("'NA"), csv(""), "null_against_value"),
    (jsonl('"12E3"'), typed(12000), "different"),
    (csv("PT"), typed(timedelta(0)), "different"),
    (csv("90071992547409.93"), csv("90071992547409.94"), "different"),
    (csv("0.1"), csv("0.10000000000000001"), "equal"),
    (csv("0.1"), csv("0.10000000000000002"), "different"),
    (csv("0.1"), jsonl("0.100000000000000001"), "different"),
    (csv("9007199254740993.00"), jsonl("9.007199254740993e15"), "equal"),
    (csv("9007199254740993.00"), csv("9007199254740993"), "equal"),
    (csv("9007199254740993.00"), csv("9007199254740992"), "different"),
    (csv("9007199254740993.00"), typed(2.0**53), "rounded"),
    (csv("9007199254740993"), csv("9007199254740992.0"), "rounded"),
    (csv("1e400"), csv("1e500"), "different"),
    (csv("1e-400"), csv("0"), "different"),
    (csv("00501"), csv("501"), "different"),
    (csv("00501"), typed(501), "different"),
    (csv("00501"), csv("0501"), "different"),
    (csv("+15551234"), typed(15551234), "different"),
    (csv("00501"), jsonl('"00501"'), "equal"),
    (jsonl('"00501"'), jsonl("501"), "different"),
    (jsonl('"501"'), jsonl("501"), "equal"),
    (jsonl('"501"'), typed(501), "equal"),
    (jsonl('"1 501"'), jsonl("1501"), "different"),
    (jsonl('"1.1"'), jsonl('"1.10"'), "different"),
    (jsonl('"true"'), jsonl("true"), "different"),
    (jsonl('"true"'), typed(True), "different"),
    (jsonl('"[1]"'), jsonl("[1]"), "different"),
    (jsonl('"None"'), jsonl('""'), "different"),
    (jsonl('"NA"'), typed(None, pa.int64()), "null_against_value"),
    (jsonl('""'), jsonl("null"), "null_against_value"),
    (jsonl('""'), csv(""), "null_against_value"),
    (csv(""), typed(""), "null_against_value"),
    (csv('""'), typed(""), "equal"),
    (csv(""), typed(None, pa.string()), "equal"),
    (csv("1234567.90"), typed(1234567.875, pa.float32()), "rounded"),
    (csv("1234567.9"), typed(1234567.875, pa.float32()), "equal"),
    (csv("1234567.88"), typed(1234567.875, pa.float32()), "equal"),
    (csv("123456790.00"), typed(123456792.0, pa.float32()), "rounded"),
    (csv("123456790.0"), typed(123456792.0, pa.float32()), "equal"),
    (csv("19.990000000000000000"), typed(19.99), "rounded"),
    (csv("19.990000000000000000"), typed(Decimal("19.99")), "equal"),
    (csv("1.100000000000000000"), csv("1.100000000000000089"), "different"),
    (csv("2024-03-28 09:00:00+00"), typed(NINE), "different"),
    (csv("2024-03-28T09:00:00Z"), typed(NINE), "different"),
    (csv("2024-03-28 09:00:00"), typed(NINE), "equal"),
    (csv("2024-03-28 09:00:00"), typed(NINE.replace(tzinfo=UTC)), "different"),
    (csv("2024-03-28 09:00:00+00"), typed(NINE.replace(tzinfo=UTC)), "equal"),
    (csv("2024-03-28"), typed(datetime(2024, 3, 28, tzinfo=UTC)), "different"),
    (csv("NA"), csv(""), "null_against_value"),
    (csv("NA"), typed(None, pa.int64()), "equal"),
    (csv("NA"), typed("NA"), "equal"),
    (csv("None"), typed(None, pa.string()), "null_against_value"),
    (csv("41629.96"), typed(Decimal("41629.96")), "equal"),
    (csv("0.10000000000000001"), typed(Decimal("0.10")), "rounded"),
    (csv("90071992547409.94"), typed(Decimal("90071992547409.9375")), "rounded"),
    (csv("41629.97"), typed(Decimal("41629.96")), "different"),
    (csv("0.7"), typed(0.7, pa.float32()), "equal"),
    (csv("0.699999988079071"), typed(0.7, pa.float32()), "equal"),
    (csv("0.70000001"), typed(0.7, pa.float32()), "rounded"),
    (csv("16777217"), typed(2.0**24, pa.float32()), "rounded"),
    (csv("1.10"), typed("1.1"), "different"),
    (csv(str(ID)), typed(ID.bytes, pa.binary(16)), "equal"),
    (csv(str(ID)[:-1] + "1"), typed(ID.bytes, pa.binary(16)), "different"),
    (csv("2020-01-01T02:00:00+02:00"), typed(datetime(2020, 1, 1, tzinfo=UTC)), "equal"),
    (csv("2020-01-01T02:00:00+02:00"), typed(datetime(2020, 1, 1)), "different"),
    (csv("2020-01-01 00:00:00.0000000001"), typed(datetime(2020, 1, 1)), "different"),
    (csv("-1 days +23:59:58.5"), typed(timedelta(seconds=-1.5)), "equal"),
    (csv("-PT1.5S"), typed(timedelta(seconds=-1.5)), "equal"),
    (csv("PT1.5S"), typed(timedelta(seconds=-1.5)), "different"),
]
CASES = [
    *KEYS,
    (csv("1.100000000000000000"), csv("1.1"), "equal"),
    (jsonl('"[1]"'), typed([1]), "different"),
    (jsonl("[100000000000000000000.0, 1e-07]"), typed([1e20, 1e-7]), "equal"),
    (jsonl("[100000000000000000000.0, 1e-07]"), jsonl("[1e20,1E-7]"), "equal"),
    (jsonl("[9007199254740993]"), typed([2.0**53]), "different"),
    (jsonl("[NaN, null]"), typed([float("nan"), None]), "equal"),
    (jsonl("[[]]"), typed([None], pa.list_(pa.int8())), "different"),
    (jsonl('{"w":2,"ref":1}'), typed({"ref": 1, "w": 2}), "equal"),
    (jsonl('{"w":2,"ref":1}'), jsonl('{"ref": 1.0, "w": 2}'), "equal"),
    (jsonl('{"w":2,"ref":1,"x":0}'), typed({"ref": 1, "w": 2}), "different"),
    (csv('{"w":1,"w":2}'), typed({"w": 2}), "different"),
    (jsonl(r'["\u00e9"]'), typed(["é"]), "equal"),
    (jsonl(r'["\u00e9"]'), jsonl('["é"]'), "equal"),
    (jsonl('["a b"]'), jsonl('["ab"]'), "different"),
    (jsonl('["1.0"]'), jsonl('["1"]'), "different"),
    (csv("{'a': [1, NULL], 'b': x y}"), typed({"a": [1, None], "b": "x y"}), "equal"),
    (csv("['a', None]"), typed(["a", None]), "equal"),
    (csv("['a', None]"), typed(["a", "None"]), "different"),
    (csv("[a, None]"), typed(["a", None]), "different"),
    (csv("[" * 5000 + "]" * 5000), typed([1]), "different"),
]


@pytest.mark.parametrize(("left", "right", "finding"), CASES, ids=range(len(CASES)))
def test_a_pair_of_cells(tmp_path, left, right, finding):
    sides = [saved(left, tmp_path / "left"), saved(right, tmp_path / "right")]
    for ordered, on in ((sides, None), (sides[::-1], "k")):
        column = xc.diff(*ordered, on)["columns"]["v"]
        assert {name: column[name] for name in FINDINGS if column[name]} == {finding: 1}


@pytest.mark.parametrize(("left", "right", "finding"), KEYS, ids=range(len(KEYS)))
def test_keys_pair_just_where_cells_are_equal(tmp_path, left, right, finding):
    report = xc.diff(saved(left, tmp_path / "left"), saved(right, tmp_path / "right"), "v")
    assert report["rows_compared"] == (finding == "equal")


@pytest.mark.parametrize(("last", "findings"), [("7", 0), ("US", 1)])
def test_the_last_row_can_make_null_words_words(tmp_path, last, findings):
    rest = ["1"] * 40_000 + [last]
    left, right = saved(csv("NA", *rest), tmp_path / "a"), saved(csv("", *rest), tmp_path / "b")
    column = xc.diff(left, right)["columns"]["v"]
    assert column["null_against_value"] == findings
    assert [example["left"] for example in column["examples"]] == ["NA"] * findings


@pytest.mark.parametrize(
    ("cells", "values", "findings"),
    [
        ('0,""\n1,\n', ["", None], 0),
        ('0,""\n1,\n', ["", ""], 1),
        ('0,""\n1,\n', [None, None], 1),
        ("0,\n1,\n", ["", None], 1),
        ('"0",""\n"1",""\n', [None, None], 0),
        ('"0",""\n"1",""\n', ["", None], 1),
        ('0,""\n1,5\n', [None, 5], 0),
    ],
)
def test_an_empty_string_is_no_null(tmp_path, cells, values, findings):
    path = saved(("csv", "k,v\n" + cells), tmp_path / "in")
    table = {"k": [0, 1], "v": pa.array(values, None if any(values) else "str")}
    report = xc.diff(path, table)
    assert report["columns"]["v"]["null_against_value"] == findings
    assert ("--empty-is-null" in str(report)) == bool(findings)
    assert xc.diff(path, table, empty_is_null=True)["ok"]


def test_a_table_of_quoted_strings_keeps_its_empty_ones(tmp_path):
    table = pa.table({"name": ["Ada", "Bob", "Cy"], "note": ["", None, "x"]})
    pyarrow.csv.write_csv(table, tmp_path / "t.csv")
    assert xc.diff(tmp_path / "t.csv", table)["ok"]


@pytest.mark.parametrize("encode", [pa.array, lambda cells: pa.array(cells).dictionary_encode()])
@pytest.mark.parametrize("on", [None, "v"])
def test_empty_is_null_for_typed_tables_and_keys_too(encode, on):
    left, right = {"v": encode(["", "a"])}, {"v": [None, "a"]}
    assert not xc.diff(left, right, on)["ok"]
    xc.assert_frame_equal(left, right, on, empty_is_null=True)
    assert not xc.diff({"v": encode([" ", "a"])}, right, on, empty_is_null=True)["ok"]


def test_a_float32_may_print_as_an_integer_among_floats(tmp_path):
    floats = {"k": [0, 1], "v": pa.array([123456790.0, 0.7], pa.float32())}
    assert xc.diff(saved(csv("123456790", "0.7"), tmp_path / "in"), floats)["ok"]


def test_an_unnamed_index_counts_if_both_files_have_one(tmp_path):
    frames = [pd.DataFrame({"v": [1, 2]}, index=[first, "b"]) for first in "ax"]
    paths = [tmp_path / "a.parquet", tmp_path / "x.parquet"]
    for frame, path in zip(frames, paths, strict=True):
        frame.to_parquet(path)
    assert xc.diff(*paths)["columns"]["__index_level_0__"]["different"] == 1
    with pytest.warns(UserWarning, match="unnamed index"):
        assert xc.diff(frames[0], paths[0])["ok"]


def test_what_a_folder_leaves_out_is_noted(tmp_path):
    frame = pd.DataFrame({"v": [1, 2], "p": [1, 2]}, index=pd.RangeIndex(101, 103, name="id"))
    frame.to_parquet(tmp_path, partition_cols=["p"])
    (tmp_path / "README.md").write_text("Orders")
    readme, index = notes_of("audit", tmp_path)
    assert "README.md is not read" in readme
    assert 'index "id" is left out' in index


def notes_of(*arguments):
    line = [sys.executable, "-m", "exactcmp", *arguments, "--json"]
    done = subprocess.run(line, capture_output=True, text=True)
    notes = json.loads(done.stdout)["notes"]
    assert done.stderr.splitlines() == [f"note: {note}" for note in notes]
    return notes


def test_every_command_gives_the_same_note_in_its_json(tmp_path):
    path = saved(("csv", "Orders\na,b\n1,2\n"), tmp_path / "in")
    (note,) = notes_of("diff", path, path)
    assert "line 2 is taken as the header" in note
    assert notes_of("audit", path) == [note]
    with pytest.warns(UserWarning, match="line 2"):
        assert xc.audit(path)["notes"] == [note]


def test_sparse_columns_pair_by_key(tmp_path):
    random = Random(0)
    rows = [
        {"k": k, f"c{random.randrange(300)}": random.choice([k, 0.5, "x"])} for k in range(3000)
    ]
    # It starts as a sparse column, and does not stay one.
    rows = [row | {"late": row["k"]} if row["k"] > 2000 else row for row in rows]
    others = [dict(row) for row in random.sample(rows, len(rows))]
    expected = Counter()
    for row in others[:40]:
        name = next(name for name in reversed(row) if name != "k")
        row[name] = random.choice([-1, None])
        expected[name, "different" if row[name] else "null_against_value"] += 1
    paths = [
        saved(("jsonl", "\n".join(map(json.dumps, side))), tmp_path / name)
        for side, name in ((rows, "a"), (others, "b"))
    ]
    columns = xc.diff(*paths, "k")["columns"]
    found = {(name, kind): columns[name][kind] for name in columns for kind in FINDINGS[1:]}
    assert +Counter(found) == expected
    assert {sum(column[kind] for kind in FINDINGS) for column in columns.values()} == {3000}
