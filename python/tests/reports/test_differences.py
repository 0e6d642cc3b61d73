"""The gate, the table of every difference, and budgets of memory."""

import json
import os
import random
import subprocess
import sys
from decimal import Decimal

import exactcmp as xc
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_support import COMMAND, run
from damages import some_ids

BIG = 2**60 + 1
LEFT = {"k": [1, 2, 3], "id": [BIG, 5, 6], "x": [0.1 + 0.2, 1.0, 7.0], "at": ["a", "b", "c"]}
RIGHT = {"k": [4, 2, 1], "id": [6.0, None, float(BIG)], "x": [7.0, 1.5, 0.3], "new": [0, 0, 0]}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_row_for_each_bad_cell_row_and_column(frame):
    found = xc.differences(frame(LEFT), pa.table(RIGHT), "k")
    assert type(found) is type(frame(LEFT))
    assert [tuple(row.values()) for row in pa.table(found).to_pylist()] == [
        (None, "at", "only_left", None, None),
        (None, "new", "only_right", None, None),
        (1, "id", "rounded", str(BIG), repr(float(BIG))),
        (1, "x", "different", repr(0.1 + 0.2), "0.3"),
        (2, "id", "null_against_value", "5", None),
        (2, "x", "different", "1.0", "1.5"),
        (3, None, "only_left", None, None),
        (4, None, "only_right", None, None),
    ]


def test_what_the_gate_allows_is_counted_and_not_listed():
    gate = {"ignore": ["at", "new"], "abs_tol": 0.001, "allow_rounded": ["id"]}
    report = xc.diff(LEFT, RIGHT, "k", **gate)
    counts = [report["columns"]["x"][key] for key in ("equal", "within_tolerance", "different")]
    assert (counts, report["ignored"]) == ([0, 1, 1], ["at", "new"])
    assert xc.differences(LEFT, RIGHT, "k", **gate)["k"].to_pylist() == [2, 2, 3, 4]
    one_row = {name: cells[:1] for name, cells in LEFT.items()}
    other = {name: cells[2:] for name, cells in RIGHT.items()}
    xc.assert_frame_equal(one_row, other, "k", **gate)
    assert xc.diff(one_row, other, **gate)["ok"]
    with pytest.raises(AssertionError, match="by rounding alone"):
        xc.assert_frame_equal(one_row, other, "k", **gate | {"allow_rounded": ["x"]})


@pytest.mark.parametrize(
    ("right", "options", "ending"),
    [
        ({}, {"abs_tol": 1, "allow_rounded": ["id"]}, ""),
        ({"day": [2]}, {"ignore": ["day"]}, ' Ignored: "day".'),
        ({"x": [1.75]}, {"abs_tol": 1}, ' Within tolerance: "x".'),
        ({"id": [float(BIG)]}, {"allow_rounded": ["id"]}, ' Rounding allowed: "id".'),
        (
            {"day": [2], "x": [1.75], "id": [float(BIG)]},
            {"ignore": ["day"], "abs_tol": {"x": 1}, "allow_rounded": ["id"]},
            ' Ignored: "day". Within tolerance: "x". Rounding allowed: "id".',
        ),
    ],
)
def test_the_last_line_names_what_was_allowed(right, options, ending):
    left = {"day": [1], "x": [1.5], "id": [BIG]}
    text = str(xc.diff(left, left | right, **options))
    assert text.splitlines()[-1] == "The tables are equal." + ending
    assert text.count("Ignored") == ending.count("Ignored")


def test_a_general_tolerance_leaves_integers_exact(tmp_path):
    (tmp_path / "a.csv").write_text(f"id,price\n{BIG},100\n7,2.5\n")
    (tmp_path / "b.csv").write_text(f"id,price\n{BIG + 1},100.00000001\n7,2.5\n")
    files = tmp_path / "a.csv", tmp_path / "b.csv"
    for tables in files, map(xc.read, files), (xc.read(files[0]), files[1]):
        left, right = tables
        assert xc.differences(left, right, rel_tol=1e-9)["column"].to_pylist() == ["id"]
        assert xc.diff(left, right, rel_tol=1e-9, abs_tol={"id": 1})["ok"]
    assert not xc.diff({"id": [BIG]}, {"id": [float(BIG)]}, rel_tol=1e-9)["ok"]


@pytest.mark.parametrize("gap", ["NaN", "inf"])
def test_a_gap_does_not_make_a_column_of_integers_tolerant(tmp_path, gap):
    ids = [1301234567890123457, 1301234567890124457]
    for name, number in zip("ab", ids, strict=True):
        (tmp_path / f"{name}.csv").write_text(f"k,id\n1,{number}\n2,{gap}\n")
    assert not xc.diff(tmp_path / "a.csv", tmp_path / "b.csv", "k", rel_tol=1e-9)["ok"]
    assert not xc.diff(*({"id": [number, float(gap)]} for number in ids), rel_tol=1e-9)["ok"]


def test_the_commands_tolerance_is_as_written(tmp_path):
    pq.write_table(pa.table({"Price": [Decimal("1.00")]}), path := tmp_path / "a.parquet")
    for limit, code in ("price=0.03", 0), ("0.0299", 1), ("-1", 2), ("cost=1", 2), ("x", 2):
        assert run("diff", path, "-", "--abs-tol", limit, text="price\n1.03\n").returncode == code


@pytest.mark.parametrize(
    ("gate", "cause"),
    [
        ({"ignore": "nope"}, 'neither table has a column "nope"'),
        ({"allow_rounded": ["nope"]}, "neither table"),
        ({"rel_tol": {"nope": 1}}, "neither table"),
        ({"ignore": "k"}, "is a key"),
        ({"abs_tol": {"k": 1}}, "is a key"),
        ({"abs_tol": {"at": 1}}, "not a column of numbers"),
        ({"abs_tol": {"x": 1}, "ignore": "x"}, "not compared"),
        ({"rel_tol": -1}, "zero or more"),
    ],
)
def test_a_gate_that_cannot_apply_is_refused(gate, cause):
    with pytest.raises(ValueError, match=cause):
        xc.diff(LEFT, LEFT, "k", **gate)


def test_the_last_row_settles_what_is_listed(tmp_path):
    for last, expected in ("1", []), ("word", [0]):
        (tmp_path / "a.csv").write_text("k,x\n0,NA\n" + "1,1\n" * 20_000 + f"2,{last}\n")
        (tmp_path / "b.csv").write_text("k,x\n0,null\n" + "1,1\n" * 20_000 + f"2,{last}\n")
        assert xc.differences(tmp_path / "a.csv", tmp_path / "b.csv")["row"].to_pylist() == expected


@pytest.fixture(scope="module")
def migration(tmp_path_factory):
    """Two tables in two formats, and the keys of the rows that were changed."""
    folder, seed, rows = tmp_path_factory.mktemp("migration"), random.Random(0), 30_000
    # Some keys repeat, with the same cells.
    numbers = [*range(rows), *range(0, rows, 1000)]
    ids = some_ids(rows)
    left = pl.DataFrame(
        {"k": n, "id": ids[n], "amount": Decimal(n) / 100, "name": f"n{n}" if n % 7 else None}
        for n in numbers
    ).cast({"amount": pl.Decimal(18, 2)})
    changed = sorted(seed.sample([n for n in range(100, rows) if n % 1000], 72))
    right = left.with_columns(pl.col("id") + pl.col("k").is_in(changed)).filter(pl.col("k") != 5)
    for name, frame in ("a", left), ("b", right.sample(fraction=1, shuffle=True, seed=0)):
        frame.write_parquet(folder / f"{name}.parquet")
        frame.write_csv(folder / f"{name}.csv")
    return folder, changed


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_the_budget_changes_no_report_and_no_file(migration, suffix):
    folder, changed = migration
    outcomes = []
    for memory in "1MB", "1GB":
        options = "--json", "--memory", memory
        out = folder / f"{memory}.jsonl"
        diff = run(
            "diff", folder / "a.csv", folder / f"b.{suffix}", "--on", "k", "-o", out, *options
        )
        audit = run("audit", folder / f"b.{suffix}", *options)
        outcomes.append((json.loads(diff.stdout), json.loads(audit.stdout), out.read_text()))
    assert outcomes[0] == outcomes[1]
    diff, audit, rows = outcomes[0]
    assert [int(json.loads(row)["k"]) for row in rows.splitlines()] == [5, *changed]
    assert (diff["columns"]["id"]["different"], diff["right"]["duplicate_keys"]) == (72, 30)
    assert [example["row"] for example in diff["left"]["duplicate_key_examples"]] == [
        30_001,
        30_002,
        30_003,
    ]
    assert audit["columns"]["id"]["distinct"] == 29_999


@pytest.mark.skipif(sys.platform == "win32", reason="there is no limit on a file's size to set")
@pytest.mark.parametrize("command", ["diff", "recover", "audit"])
def test_a_full_disk_is_an_error_that_leaves_nothing(migration, tmp_path, command):
    import resource

    (out := tmp_path / "out.csv").write_text("old")
    files = [migration[0] / "a.parquet"]
    files += [] if command == "audit" else [migration[0] / "b.parquet", "--on", "id", "-o", out]
    done = subprocess.run(
        [*COMMAND, command, *files, "--memory", "1MB"],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert f"cannot write a temporary file in {tmp_path}" in done.stderr
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "old")
