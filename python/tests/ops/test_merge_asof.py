"""`merge_asof`, against a search in exact rationals and against the libraries' own."""

import math
import random
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import P
from times import cells, counts, numpy_times

DIRECTIONS = ["backward", "forward", "nearest"]
FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "pyarrow": pa.table}
NS = 1_700_000_000 * 10**9


def partner(key, rows, direction, tolerance, takes_last):
    """`rows` has the key and the number of each right row of the group."""
    before = [it for it in rows if it[0] <= key][-1:]
    after = [it for it in rows if it[0] >= key][:1]
    found = {"backward": before, "forward": after}.get(
        direction, rows[::-1] if takes_last else before + after
    )
    best = min(found, key=lambda it: abs(it[0] - key), default=None)
    return best[1] if best and (tolerance is None or abs(best[0] - key) <= tolerance) else None


def ids(chance):
    return [2**60 + 64 * chance.randrange(200) + chance.randrange(-1, 2) for _ in range(60)]


def sides(name, chance):
    """Two ascending key columns, their exact values, and a tolerance that some pairs just meet."""
    left, right = sorted(ids(chance)), sorted(ids(chance))
    if name == "ids and floats":
        right = list(map(float, right))
        return [np.array(left), np.array(right)], [left, right], 128
    if name == "nanoseconds and seconds":
        right = [it / 10**9 for it in right]
        exact = [counts(left, "ns", "s"), right]
        return [numpy_times(left, "ns"), np.array(right)], exact, Decimal("1e-7")
    if name == "signed and unsigned":
        left, right = (
            [it - 2**60 - 6400 for it in left],
            [*(it - 2**60 + 1 for it in right), 2**64 - 1],
        )
        return [np.array(left), np.array(right, np.uint64)], [left, right], 64.5
    if name == "floats far apart":
        left, right = (
            sorted(chance.choice([-1, 1]) * 10.0 ** chance.randrange(-300, 300) for _ in it)
            for it in (left, right)
        )
        return [np.array(left), np.array(right)], [left, right], 1e-30
    left = [Decimal(it - 2**60).scaleb(-2) for it in left]
    right = np.array([(it - 2**60) / 100 for it in right], np.float32)
    return [left, right], [left, right.tolist()], Decimal("0.64")


@pytest.mark.parametrize("library", FRAMES)
@pytest.mark.parametrize(
    "name",
    [
        "ids and floats",
        "nanoseconds and seconds",
        "signed and unsigned",
        "floats far apart",
        "decimals",
    ],
)
def test_against_exact_rationals(library, name):
    chance = random.Random(name)
    columns, exact, limit = sides(name, chance)
    for (a, b), (ours, theirs) in ((columns, exact), (columns[::-1], exact[::-1])):
        groups = [
            [chance.choice("abcd"[: 4 - side]) for _ in it]
            for side, it in enumerate((ours, theirs))
        ]
        left = FRAMES[library]({"k": a, "g": groups[0]})
        right = FRAMES[library]({"k": b, "g": groups[1], "row": np.arange(len(theirs))})
        rows = list(zip(map(Fraction, theirs), range(len(theirs)), strict=True))
        for direction in DIRECTIONS:
            for by, tolerance in ((None, None), ("g", None), (None, limit), ("g", limit)):
                joined = xc.merge_asof(
                    left, right, "k", by=by, direction=direction, tolerance=tolerance, unit="s"
                )
                exact_limit = tolerance and Fraction(tolerance)
                assert cells(joined["row"]) == [
                    partner(
                        Fraction(key),
                        [it for it in rows if by is None or groups[1][it[1]] == group],
                        direction,
                        exact_limit,
                        library == "polars",
                    )
                    for key, group in zip(ours, groups[0], strict=True)
                ]


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("by", [None, "g"])
def test_the_libraries_own_rows_where_nothing_rounds(direction, by):
    random = np.random.default_rng(0)
    left, right = (
        {"k": np.sort(random.integers(0, 300_000, rows)), "g": random.integers(0, 50, rows)}
        for rows in (150_000, 140_000)
    )
    right["row"] = np.arange(140_000)
    options = {"by": by, "tolerance": 40}
    a, b = pd.DataFrame(left), pd.DataFrame(right)
    own = pd.merge_asof(a, b, on="k", direction=direction, **options)["row"].astype("Int64")
    assert cells(xc.merge_asof(a, b, "k", direction=direction, **options)["row"]) == cells(own)
    a, b = pl.DataFrame(left), pl.DataFrame(right)
    own = a.join_asof(b, on="k", strategy=direction, check_sortedness=False, **options)["row"]
    assert xc.merge_asof(a, b, "k", direction=direction, **options)["row"].equals(own)


@pytest.mark.parametrize("library", FRAMES)
def test_the_columns_of_the_result(library):
    left = FRAMES[library]({"k": [1, 5], "g": ["a", "a"], "v": [0, 0]})
    right = FRAMES[library]({"k": [2.5], "g": ["a"], "v": [P + 1], "s": ["x"]})
    joined = pa.table(xc.merge_asof(left, right, "k", by="g"))
    assert joined.to_pylist() == [
        {"k": 1, "g": "a", "v": 0, "k_right": None, "v_right": None, "s": None},
        {"k": 5, "g": "a", "v": 0, "k_right": 2.5, "v_right": P + 1, "s": "x"},
    ]
    assert cells(xc.merge_asof(left, right[:0], "k")["v_right"]) == [None, None]
    assert len(xc.merge_asof(left[:0], right, "k")) == 0


def test_nulls_nan_and_infinities():
    left = pa.table({"k": [None, -math.inf, 1.0, math.nan, 9.0, math.inf]})
    right = pa.table({"k": [math.nan, 0.0, None, 8.0, math.inf], "row": range(5)})

    def rows(**options):
        return xc.merge_asof(left, right, "k", **options)["row"].to_pylist()

    assert rows() == [None, None, 1, None, 3, 4]
    assert rows(direction="forward") == [None, 1, 3, None, 4, 4]
    assert rows(direction="forward", tolerance=1e300) == [None, None, 3, None, None, 4]
    assert rows(direction="nearest", tolerance=math.inf) == [None, 1, 1, None, 3, 4]


def test_times_in_two_units_with_a_duration():
    left = pd.DataFrame({"t": numpy_times([NS + 10**6, NS + 10**6 + 1], "ns")})
    right = pd.DataFrame({"s": numpy_times([NS // 10**9, 30 * 10**9], "s"), "row": [0, 1]})
    for limit in (timedelta(milliseconds=1), pd.Timedelta("1ms"), np.timedelta64(10**6, "ns")):
        joined = xc.merge_asof(left, right, left_on="t", right_on="s", tolerance=limit)
        assert cells(joined["row"]) == [0, None]
    with pytest.raises(TypeError, match="give unit="):
        xc.merge_asof(left, right, left_on="t", right_on="s", tolerance=5)


@pytest.mark.parametrize("row", [1, 65_536, 199_999])
def test_unsorted_keys_name_the_row(row):
    keys = 2**60 + np.arange(200_000)
    ordered = pl.DataFrame({"k": keys.astype(float)})
    keys[row] -= 2
    with pytest.raises(
        ValueError, match=f"left keys are not sorted: row {row} is below row {row - 1}"
    ):
        xc.merge_asof(pl.DataFrame({"k": keys}), ordered, "k")
    with pytest.raises(ValueError, match=f"right keys are not sorted: row {row} is"):
        xc.merge_asof(ordered, pl.DataFrame({"k": keys}), "k")


def test_keys_need_an_order_only_within_their_group():
    frame = pl.DataFrame({"k": [5, 1, 6, 0], "g": ["a", "b", "a", "b"]})
    assert len(xc.merge_asof(frame[:3], frame[:3], "k", by="g")) == 3
    with pytest.raises(ValueError, match="row 3 is below row 1"):
        xc.merge_asof(frame, frame[:3], "k", by="g")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"on": "s"}, "not a number"),
        ({"on": ["k", "s"]}, "has one key"),
        ({"on": "k", "direction": "closest"}, "unknown direction"),
        ({"on": "k", "tolerance": -1}, "zero or more"),
        ({"on": "k", "tolerance": math.nan}, "zero or more"),
        ({"on": "k", "by": "missing"}, "has no column 'missing'"),
        ({"on": "vast"}, "span more than the limit"),
    ],
)
def test_refusals(options, reason):
    frame = pd.DataFrame({"k": [1], "s": ["a"], "vast": [Decimal("1e999999999")]})
    with pytest.raises((TypeError, ValueError), match=reason):
        xc.merge_asof(frame, frame, **options)


def test_pandas_intervals_and_objects_are_kept_where_a_row_has_no_partner():
    spans = pd.arrays.IntervalArray.from_breaks([0, 2**53 + 1])
    right = pd.DataFrame({"k": [1], "span": spans, "note": pd.Series(["a"], dtype=object)})
    joined = xc.merge_asof(pd.DataFrame({"k": [0, 5]}), right, on="k")
    assert (joined["span"][1].right, joined["note"].dtype) == (2**53 + 1, object)
