"""Naming the damage: with the original in a diff, and without it in an audit."""

import os
import random
from decimal import Decimal
from pathlib import Path

import exactcmp as xc
import pandas as pd
import pyarrow as pa
import pytest
from damages import DAMAGES, some_ids

IDS = some_ids(2000)
DATA = os.environ.get("EXACTCMP_TEST_DATA")


@pytest.mark.parametrize("name", DAMAGES)
def test_a_diff_names_it_on_either_side_among_real_errors(name):
    damaged = [*map(DAMAGES[name], IDS[:-25]), *some_ids(25, seed=1)]
    changed = sum(a != b for a, b in zip(IDS[:-25], damaged, strict=False))
    for left, right in (IDS, damaged), (damaged, IDS), ([*map(str, IDS)], [*map(str, damaged)]):
        column = xc.diff({"id": left}, {"id": right})["columns"]["id"]
        assert (column["damage"], column["damaged"]) == (name, changed)


def test_one_cell_is_enough():
    report = xc.diff({"id": [1301234567890123457]}, {"id": [1301234567890120000]})
    assert "digits_15 (cut to 15 digits, as a spreadsheet does) explains 1 " in str(report)


@pytest.mark.parametrize(
    "pairs",
    [[(n, n + 1) for n in range(1_234_000, 1_235_000)], [(Decimal("10.25"), Decimal("10.26"))]],
)
def test_slips_are_not_damage(pairs):
    left, right = zip(*pairs, strict=True)
    assert xc.diff({"x": left}, {"x": right})["columns"]["x"]["damage"] is None


@pytest.mark.parametrize("ids", [IDS, range(2**62 + 1, 2**62 + 9000, 3)], ids=["sparse", "dense"])
@pytest.mark.parametrize("name", ["float64", "digits_15"])
def test_a_damaged_key(ids, name):
    tables = {"id": list(ids)}, {"id": [*map(DAMAGES[name], ids)]}
    report = xc.diff(*tables, on="id")
    assert report["key_damage"] == {"column": "id", "side": "right", "damage": name}
    assert "`recover`" in str(report)
    assert xc.diff(*tables[::-1], on="id")["key_damage"]["side"] == "left"


def test_keys_that_are_only_missing_are_not_damaged():
    odd, even = (range(start, 20_009_000, 2) for start in (20_000_001, 20_000_000))
    for left, right in (IDS, some_ids(2000, seed=1)), (odd, even):
        assert xc.diff({"id": list(left)}, {"id": list(right)}, on="id")["key_damage"] is None


@pytest.mark.parametrize("name", DAMAGES)
def test_an_audit_spots_it_in_integers_strings_and_floats(name):
    damaged = [*map(DAMAGES[name], IDS)]
    digits = [*map(str, damaged), None]
    columns = [damaged, digits, pa.array(digits), pd.Series(digits, dtype=object)]
    # As floats, the shortest digits are just the floats.
    for column in columns + [[*map(float, damaged)]] * (name != "shortest_digits"):
        report = xc.audit({"id": column})
        assert (report["ok"], report["columns"]["id"]["damage"]) == (False, name)
        assert report["columns"]["id"]["evidence"] in str(report)
        assert report["not_numeric"] == []


def test_an_audit_spots_a_spreadsheets_notation_among_short_ids():
    ids = [n % 10**12 for n in IDS]
    shown = [n if n < 10**11 else DAMAGES["digits_6"](n) for n in ids]
    assert xc.audit({"id": shown})["columns"]["id"]["damage"] == "digits_6"


def test_noise_in_the_last_digit_is_no_float32():
    assert xc.diff({"x": [0.1 + 0.2]}, {"x": [0.3]})["columns"]["x"]["damage"] != "float32"


def ticks(unit, now=1_700_000_000_000_000_000):
    steps = random.Random(unit).sample(range(10**6 if unit < 10**10 else 3000), 2000)
    return [(now // unit + step) * unit for step in steps]


INTACT = {
    "random": IDS,
    "snowflakes": [n >> 12 << 12 for n in IDS],
    "snowflakes with a sequence": [n >> 12 << 12 | (n % 97 == 0) for n in IDS],
    "one value, repeated": [DAMAGES["float64"](n) for n in IDS[:1]] * 2000,
    "days in seconds": ticks(86_400, now=1_700_000_000),
    "days in nanoseconds": ticks(86_400 * 10**9),
    "whole ether": [n % 500 * 10**18 for n in IDS],
    "whole millions": [n % 10**6 * 10**6 for n in IDS],
    "pages of 4 KB": [n % 2**24 * 4096 for n in IDS],
    "counts": list(range(16_000_000, 16_002_000)),
    **{f"a clock of 10^{n} ns": ticks(10**n) for n in range(1, 10)},
}


@pytest.mark.parametrize("name", INTACT)
def test_an_audit_accuses_nothing_intact(name):
    report = xc.audit({"x": INTACT[name], "digits": [*map(str, INTACT[name])]})
    assert (report["columns"]["x"]["damage"], report["not_numeric"]) == (None, ["digits"])


@pytest.mark.skipif(not DATA, reason="EXACTCMP_TEST_DATA is not set")
@pytest.mark.filterwarnings("ignore")
def test_real_files():
    others = "aggregate_test_100.csv", "byte_stream_split_extended.gzip.parquet"
    found = {
        (path.name, name): column["damage"]
        for path in [*Path(DATA).glob("*.csv"), *(Path(DATA, "formats", name) for name in others)]
        for name, column in xc.audit(path)["columns"].items()
        if column["damage"]
    }
    assert found == {
        **{("sdss_dr14_damaged_15digits.csv", id): "digits_15" for id in ("objid", "specobjid")},
        **{("sdss_dr14_ids_paired.csv", f"{id}_15d"): "digits_15" for id in ("objid", "specobjid")},
        # `objid_6d` is one value throughout, which proves nothing.
        ("sdss_dr14_ids_paired.csv", "specobjid_6d"): "digits_6",
    }
    files = [Path(DATA, f"sdss_dr14_{name}.csv") for name in ("intact", "damaged_15digits")]
    column = xc.diff(*files)["columns"]["objid"]
    assert (column["damage"], column["damaged"]) == ("digits_15", 10_000)
    assert xc.diff(*files, on="objid")["key_damage"]["damage"] == "digits_15"
