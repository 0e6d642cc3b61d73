"""A diff's counts do not depend on how its rows are split into batches and groups."""

import json

import exactcmp as xc
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_support import run_command
from damages import DAMAGES, some_ids

ROWS = 20_000
COUNTS = "equal", "within_tolerance", "rounded", "lost", "different", "null_against_value"


def in_groups(capfd, *arguments):
    run_command(["diff", *map(str, arguments), "--on", "k", "--json", "--memory", "1MB"])
    return json.loads(capfd.readouterr().out)


def counts(report, name):
    return {key: report["columns"][name][key] for key in COUNTS if report["columns"][name][key]}


def test_the_counts_of_groups_add_up(tmp_path, capfd):
    keys = np.arange(ROWS)
    ids = 2**60 + 1 + keys * 2**20
    left = {"k": keys, "id": ids, "own": keys, "general": keys + 0.5}
    right = {"k": keys, "id": ids.astype(float), "own": keys + keys % 4, "general": keys + 0.75}
    paths = tmp_path / "left.parquet", tmp_path / "right.parquet"
    pq.write_table(pa.table(left).take(np.r_[keys, 100:130]), paths[0])
    pq.write_table(pa.table(right).take(keys[:49:-1]), paths[1])
    report = in_groups(capfd, *paths, "--abs-tol", "own=1", "--abs-tol", "0.25")

    paired = keys[50:]
    assert report["rows_compared"] == len(paired)
    sides = [report[side] for side in ("left", "right")]
    found = [(it["rows"], it["extra_rows"], it["duplicate_keys"]) for it in sides]
    assert found == [(ROWS + 30, 80, 30), (len(paired), 0, 0)]
    assert [it["row"] for it in sides[0]["extra_row_examples"]] == [1, 2, 3]
    assert [it["key"] for it in sides[0]["duplicate_key_examples"]] == [["100"], ["101"], ["102"]]
    same, close, *far = np.bincount(paired % 4)
    assert counts(report, "own") == {
        "equal": same,
        "within_tolerance": close,
        "different": sum(far),
    }
    assert counts(report, "general") == {"within_tolerance": len(paired)}
    column = report["columns"]["id"]
    assert (column["damage"], column["damaged"]) == ("float64", len(paired))
    assert [it["right_row"] for it in column["examples"]] == [1, 2, 3]


def test_one_cell_settles_its_column_in_every_group(tmp_path, capfd):
    def row(k, side):
        odd = k == 777
        return [
            k,
            1 if odd else ["NA", ""][side],
            "word" if odd else 1 if k % 2 else ["NA", ""][side],
            0.5 if odd else 10 + side,
            0.5 if odd and side else 10 + side,
        ]

    paths = tmp_path / "left.csv", tmp_path / "right.csv"
    for side, path in enumerate(paths):
        lines = (",".join(map(str, row(k, side))) + "\n" for k in range(ROWS))
        path.write_text("k,number,word,fractions,one_fraction\n" + "".join(lines))
    report = in_groups(capfd, *paths, "--abs-tol", "1")
    assert counts(report, "number") == {"equal": ROWS}
    assert counts(report, "word") == {"equal": ROWS // 2, "null_against_value": ROWS // 2}
    assert counts(report, "fractions") == {"equal": 1, "within_tolerance": ROWS - 1}
    assert counts(report, "one_fraction") == {"different": ROWS}


def test_a_damaged_key_is_named_from_all_groups(tmp_path, capfd):
    ids = some_ids(ROWS)
    paths = tmp_path / "left.parquet", tmp_path / "right.parquet"
    for path, keys in zip(paths, (ids, [*map(DAMAGES["digits_15"], ids)]), strict=True):
        pq.write_table(pa.table({"k": keys}), path)
    found = in_groups(capfd, *paths)["key_damage"]
    assert found == {"column": "k", "side": "right", "damage": "digits_15"}


@pytest.mark.parametrize("on", [None, "k"])
def test_each_listed_row_goes_by_its_own_column(on):
    def table(add):
        columns = {"k": [0, 1], "a": [1.5 + add, 2.5], "b": [1 + add, 2], "c": [1.5, 2.5 + add]}
        return pa.table(columns | {"d": [1, 2 + add]})

    listed = xc.differences(table(0), table(1), on, abs_tol=1)
    assert listed["column"].to_pylist() == ["b", "d"]


def test_damage_in_a_few_groups_is_weighed_against_errors_in_all(tmp_path, capfd):
    ids = [n | 1 for n in some_ids(ROWS)]
    errors = [n // 2 for n in ids[2:200]] + ids[200:]
    # Two floats are proof, but two cuts to ten digits may be chance.
    floats, cuts = [int(float(n)) for n in ids[:2]], [round(n, -9) for n in ids[:2]]
    paths = tmp_path / "left.parquet", tmp_path / "right.parquet"
    for path, (a, b) in zip(paths, [(ids, ids), (floats + errors, cuts + errors)], strict=True):
        pq.write_table(pa.table({"k": range(ROWS), "floats": a, "cuts": b}), path)
    columns = in_groups(capfd, *paths)["columns"].values()
    found = [(it["damage"], it["damaged"], it["different"]) for it in columns]
    assert found == [("float64", 2, 200), (None, 0, 200)]


def test_each_column_has_its_own_tolerance():
    left, right = {"a": [1, 1], "b": [1, 1]}, {"a": [2, 3], "b": [2, 3]}
    report = xc.diff(left, right, abs_tol={"a": 1, "b": 2})
    assert [it["within_tolerance"] for it in report["columns"].values()] == [1, 2]
