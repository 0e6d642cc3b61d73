"""`recover`, against candidates that are found by trying every pair."""

import csv
import json
import os
import random
from collections import Counter
from decimal import Decimal
from pathlib import Path

import exactcmp as xc
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from command_support import run
from damages import DAMAGES, some_ids

DATA = os.environ.get("EXACTCMP_TEST_DATA")


def crowded(name):
    """IDs in runs so close that some have a neighbour in their window."""
    reach = {"digits_15": 40_000, "digits_6": 4 * 10**13, "float32": 2**38}.get(name, 600)
    seed = random.Random(name)
    return sorted({n + seed.randrange(reach) for n in some_ids(300) for _ in range(2)})


@pytest.mark.parametrize("name", DAMAGES)
def test_candidates(name):
    ids = crowded(name)
    damaged = [*map(DAMAGES[name], ids)]
    unit = {"digits_15": 10**4, "digits_6": 10**13}.get(name)
    expected = [
        [n for n, as_damaged in zip(ids, damaged, strict=True) if as_damaged == x]
        if unit is None
        else [n for n in ids if abs(n - x) <= unit or x <= float(n) < x + unit]
        for x in damaged
    ]
    assert {1, 2} <= set(map(len, expected))
    for sign in 1, -1:
        tables = {"id": [sign * x for x in damaged]}, {"id": [sign * n for n in ids] * 2}
        found = xc.recover(*tables, "id")
        assert found["candidates"] == list(map(len, expected))
        assert found["id_recovered"] == [sign * x[0] if len(x) == 1 else None for x in expected]


def test_rows_with_different_damage_get_no_wrong_id():
    ids = crowded("digits_15")
    for kinds in ("digits_15", "float64", None), ("digits_15", "float64"):
        damaged = [DAMAGES.get(kinds[at % len(kinds)], int)(n) for at, n in enumerate(ids)]
        column = damaged if None in kinds else [*map(float, damaged)]
        found = xc.recover({"id": column}, {"id": ids}, "id")
        assert all(x in (None, n) for x, n in zip(found["id_recovered"], ids, strict=True))
        assert 0 not in found["candidates"]
        assert found["candidates"].count(1) > 200


def dense(start, width):
    return [start + step for step in random.Random(start).sample(range(width), 2000)]


def to_16_digits(n):
    return float(f"{Decimal(n):.15e}")


@pytest.mark.parametrize(
    ("ids", "damage"),
    [
        (dense(5 * 10**16, 10**5), to_16_digits),
        ([1301234567890123457, 1301234567890124000], to_16_digits),
        ([12345678901, 1234567890123, 1234570000007], lambda n: n if n < 10**11 else 1.23457e12),
        (dense(4000123412340000, 10**5), lambda n: n - n % 10 * (n // 10 % 2)),
        (dense(1234567890123450000, 10**8), lambda n: int(float(n)) // 10**4 * 10**4),
        ([844297261340346510, 844297249344192512], lambda n: float(DAMAGES["float32"](n))),
    ],
)
@pytest.mark.filterwarnings("ignore:left 1 row")
def test_damage_that_leaves_little_trace_gets_no_wrong_id(ids, damage):
    for some in ids, ids[:1], ids[:2]:
        found = xc.recover({"id": [*map(damage, some)]}, {"id": ids}, "id")
        assert all(x in (None, n) for x, n in zip(found["id_recovered"], some, strict=True))
        assert 0 not in found["candidates"]


def test_a_damaged_table_is_not_taken_for_intact_in_silence():
    table = {"id": [*map(DAMAGES["digits_15"], some_ids(20))]}
    with pytest.warns(UserWarning, match="intact table's .id. looks damaged too: digits_15"):
        xc.recover(table, table, "id")


def test_an_exact_match_is_only_a_candidate_and_also_narrows():
    intact = {"id": [2**60, 2**60 + 1, 7], "who": ["Ada", "Ben", "Cy"]}
    damaged = {"id": [2.0**60, 7.0, 7.5, None, 2.0**60], "who": ["Ben", "Cy", "Cy", "Cy", "Di"]}
    assert xc.recover(damaged, intact, "id")["candidates"] == [2, 1, 0, 0, 2]
    found = xc.recover(damaged, intact, "id", also="who")
    assert found["id_recovered"] == [2**60 + 1, 7, None, None, None]


def test_each_kind_of_frame_comes_back():
    damaged, intact = {"id": [2.0**63, 5.0]}, pa.table({"id": pa.array([2**63 + 1], pa.uint64())})
    frame = xc.recover(pd.DataFrame(damaged, index=["a", "b"]), intact, "id")
    assert frame["id_recovered"].to_dict() == {"a": 2**63 + 1, "b": None}
    for table in pl.DataFrame(damaged), pl.LazyFrame(damaged), pa.table(damaged):
        frame = pl.DataFrame(xc.recover(table, intact, "id"))
        assert frame.rows() == [(2.0**63, 2**63 + 1, 1), (5.0, None, 0)]


def test_many_candidates_are_counted_and_not_listed():
    rows = 50_000
    tables = {"id": [1.23765e18] * rows}, {"id": range(1237650 * 10**12, 1237650 * 10**12 + rows)}
    assert set(xc.recover(*tables, "id")["candidates"]) == {rows}


@pytest.mark.parametrize(
    ("damaged", "intact", "cause"),
    [
        ({"id": [1]}, {"id": [1, 2.0**60]}, "in row 1, a float that may have been rounded"),
        ({"id": [1]}, {"id": [0.5]}, "not a whole number"),
        ({"id": [1]}, {"key": [1]}, "the intact table has no column"),
        ({"id": [1], "candidates": [1]}, {"id": [1]}, "already"),
        ({"id": [True]}, {"id": [1]}, "IDs are numbers"),
    ],
)
def test_refusals(damaged, intact, cause):
    with pytest.raises(ValueError, match=cause):
        xc.recover(damaged, intact, "id")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "arrow"])
def test_the_command_keeps_every_row_and_cell(tmp_path, suffix):
    ids = some_ids(20_000)
    pl.DataFrame({"ID": ids[1:]}).write_parquet(intact := tmp_path / "intact.parquet")
    text = "id,code\n" + "".join(f"{Decimal(n):.14E},00{at}\n" for at, n in enumerate(ids))
    out = tmp_path / f"out.{suffix}"
    options = "--on", "id", "--json", "--memory", "1MB", "-o", out
    done = run("recover", "-", intact, *options, text=text)
    counts = {"rows": 20_000, "recovered": 19_999, "doubtful": 0, "ambiguous": 0, "unmatched": 1}
    assert json.loads(done.stdout) == counts | {"damage": "digits_15", "notes": []}
    assert done.returncode == 1
    written = xc.read(out).to_pydict()
    assert written["id_recovered"] == [None, *ids[1:]]
    assert written["code"] == [f"00{at}" for at in range(20_000)]


@pytest.mark.skipif(not DATA, reason="EXACTCMP_TEST_DATA is not set")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("on", "also", "sure"),
    [
        ("specobjid", [], 10_000),
        ("objid", [], 1046),
        ("objid", ["plate", "mjd", "fiberid"], 10_000),
    ],
)
def test_the_sky_survey(on, also, sure):
    damaged, intact = (Path(DATA, f"sdss_dr14_{n}.csv") for n in ("damaged_15digits", "intact"))
    true = [int(row[on]) for row in csv.DictReader(intact.read_text().splitlines()[1:])]
    found = xc.recover(damaged, intact, on, also=also).to_pydict()
    outcomes = Counter(found["candidates"])
    assert (outcomes[0], outcomes[1]) == (0, sure)
    assert all(x in (None, n) for x, n in zip(found[f"{on}_recovered"], true, strict=True))
    assert len(true) - found[f"{on}_recovered"].count(None) == sure
    done = run("recover", damaged, intact, "--on", on, *(["--also", *also] if also else []))
    assert done.returncode == (sure < 10_000)


@pytest.mark.skipif(not DATA, reason="EXACTCMP_TEST_DATA is not set")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("on", "fewest"), [("specobjid", 5000), ("objid", 0)])
def test_the_sky_survey_with_half_of_its_ids_missing(on, fewest):
    lines = Path(DATA, "sdss_dr14_intact.csv").read_text().splitlines()[1:]
    true = [int(row[on]) for row in csv.DictReader(lines)]
    intact = {on: random.Random(0).sample(true, 5000)}
    found = xc.recover(Path(DATA, "sdss_dr14_damaged_15digits.csv"), intact, on).to_pydict()
    mended = [x == n for x, n in zip(found[f"{on}_recovered"], true, strict=True) if x]
    assert all(mended) and len(mended) >= fewest


@pytest.mark.parametrize("strings", [0, 1, 10, 20])
def test_strings_of_digits_among_numbers_are_ids_on_either_side(strings):
    def mixed(ids):
        return {"id": [*map(str, ids[:strings]), *ids[strings:], 7, None]}

    ids = some_ids(20)
    found = xc.recover(mixed([*map(DAMAGES["digits_15"], ids)]), mixed(ids), "id")
    assert found["id_recovered"] == [*ids, 7, None]


def test_a_dictionary_gets_back_ids_that_are_text():
    ids = [str(2**60 + 1), str(2**61 + 1)]
    mended = xc.recover({"x": [float(it) for it in ids]}, {"x": ids}, "x")
    assert mended["x_recovered"] == ids
