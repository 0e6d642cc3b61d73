"""Partial diffs add up to the diff of the whole. Spark merges them so, but is not needed here."""

import json
from decimal import Decimal

import pyarrow as pa
import pytest
from damages import DAMAGES, some_ids
from exactcmp import _native
from exactcmp._tables.gate import Gate
from exactcmp._tables.inputs import read_input
from exactcmp._tables.matching import Matching

# A pair of cells for each count. The float 0.1 prints as the decimal that it was rounded from.
PAIRS = {
    "equal": (5, 5.0),
    "rounded": (Decimal("0.1"), 0.1),
    "lost": (2**61 + 12_345_678_901, float(2**61 + 12_345_678_901)),
    "different": (5, 9.0),
    "null_against_value": (5, None),
}


def partial(left, right, **options):
    tables = read_input(left), read_input(right)
    return _native.diff(*tables, Gate.of(**options).rules("k"), Matching.of(), False)[0]


def merged(parts, **options):
    """Merges as Spark does: first within each of two partitions, and then the partitions."""
    empty = partial(*(side.slice(0, 0) for side in parts[0]), **options)
    reports = [partial(*part, **options) for part in parts]
    halves = [_native.merge_diffs(empty, it, False)[0] for it in (reports[:1], reports[1:])]
    return json.loads(_native.merge_diffs(empty, halves, True)[0])


def part(first_key, kinds):
    keys = range(first_key, first_key + len(kinds))
    cells = zip(*(PAIRS[kind] for kind in kinds), strict=True)
    types = pa.decimal128(25, 1), pa.float64()
    return [pa.table({"k": keys, "x": pa.array(*it)}) for it in zip(cells, types, strict=True)]


def test_the_counts_of_cells_add_up():
    kinds = [kind for times, kind in enumerate(PAIRS, 1) for _ in range(times)]
    report = merged([part(key, kinds) for key in (0, 100, 200)])
    expected = {kind: 3 * kinds.count(kind) for kind in PAIRS}
    expected["rounded"] += expected["lost"]
    assert {kind: report["columns"]["x"][kind] for kind in PAIRS} == expected
    assert (report["ok"], report["rows_compared"]) == (False, 3 * len(kinds))


def test_the_cells_within_a_tolerance_add_up():
    report = merged([part(10 * rows, ["different"] * rows) for rows in (1, 2, 4)], abs_tol=4)
    assert (report["ok"], report["columns"]["x"]["within_tolerance"]) == (True, 7)


@pytest.mark.parametrize("kind", ["rounded", "lost", "different", "null_against_value"])
@pytest.mark.parametrize("at", range(3))
def test_one_cell_in_any_part_decides_the_verdict(kind, at):
    parts = [part(key, [kind if key == at else "equal"]) for key in range(3)]
    gates = {}, {"as_printed": True}, {"allow_rounded": True}
    expected = [False, kind == "rounded", kind in ("rounded", "lost")]
    assert [merged(parts, **gate)["ok"] for gate in gates] == expected


def test_each_finding_keeps_its_first_three_examples_without_row_numbers():
    kinds = [["different"] * 2, ["different"] * 2, ["different", "null_against_value"]]
    examples = merged([part(10 * at, it) for at, it in enumerate(kinds)])["columns"]["x"][
        "examples"
    ]
    assert [(it["finding"], it["key"], it["left_row"], it["right_row"]) for it in examples] == [
        *(("different", [key], None, None) for key in ("0", "1", "10")),
        ("null_against_value", ["21"], None, None),
    ]


def test_the_damage_is_named_from_all_parts():
    parts = [part(0, ["equal"]), part(10, ["lost"] * 2), part(20, ["lost"] * 3)]
    column = merged(parts)["columns"]["x"]
    assert (column["damage"], column["damaged"]) == ("float64", 5)


@pytest.mark.parametrize(("side", "other"), [("left", "right"), ("right", "left")])
def test_extra_rows_and_duplicate_keys_add_up(side, other):
    def keyed(key):
        keys = {side: [key, key, key + 1], other: [key]}
        return [pa.table({"k": keys[name]}) for name in ("left", "right")]

    report = merged([keyed(key) for key in (0, 10, 20, 30)])
    counts = "rows", "extra_rows", "duplicate_keys"
    assert [[report[it][name] for name in counts] for it in (side, other)] == [
        [12, 8, 4],
        [4, 0, 0],
    ]
    for name, keys in ("extra_row_examples", [0, 1, 10]), ("duplicate_key_examples", [0, 10, 20]):
        assert report[side][name] == [{"row": None, "key": [str(key)]} for key in keys]
    assert not report["ok"]


def test_a_damaged_key_is_named_though_it_is_in_another_part_than_its_original():
    ids = [n | 1 for n in some_ids(20)]
    left, right = pa.table({"k": ids}), pa.table({"k": [*map(DAMAGES["digits_15"], ids)]})
    found = merged([(left, right.slice(0, 0)), (left.slice(0, 0), right)])["key_damage"]
    assert found == {"column": "k", "side": "right", "damage": "digits_15"}


def test_diffs_of_different_columns_are_refused():
    one, other = (partial(*[pa.table({"k": [1], name: [1]})] * 2) for name in "xy")
    with pytest.raises(ValueError, match="different columns"):
        _native.merge_diffs(one, [other], True)
