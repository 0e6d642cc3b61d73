"""Timestamps that passed through a float, and coarse clocks that did not."""

import csv

import exactcmp as xc
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import shared_data

START = 1_700_000_000 * 10**9
RANDOM = np.random.default_rng(0)
NS = START + np.sort(RANDOM.integers(0, 10**15, 3000))
DAMAGES = {
    "nanoseconds": ("float64", lambda ns: ns.astype(float).astype("int64")),
    "seconds, multiplied": ("float64", lambda ns: (ns / 1e9 * 1e9).astype("int64")),
    "seconds, by pandas": (
        "float64",
        lambda ns: pd.to_datetime(ns / 1e9, unit="s").as_unit("ns").asi8,
    ),
    "milliseconds": ("float64", lambda ns: pd.to_datetime(ns / 1e6, unit="ms").as_unit("ns").asi8),
    "float32 nanoseconds": ("float32", lambda ns: ns.astype("float32").astype("int64")),
    "float32 seconds": ("float32", lambda ns: (ns / 1e9).astype("float32").astype("int64") * 10**9),
}
TICKS = [
    1,
    100,
    250,
    512,
    1000,
    1024,
    12_800,
    10**6,
    4 * 10**6,
    15_625_000,
    10**9,
    60 * 10**9,
    256 * 10**9,
    86_400 * 10**9,
]


def table(ns):
    return {"t": np.asarray(ns).view("M8[ns]")}


@pytest.mark.parametrize("name", DAMAGES)
def test_damage_is_named(name):
    damage, spoil = DAMAGES[name]
    report = xc.audit(table(spoil(NS)))
    assert (report["ok"], report["columns"]["t"]["damage"], report["not_numeric"]) == (
        False,
        damage,
        [],
    )
    assert f"t: has the damage {damage}" in str(report)

    edited = spoil(NS)[:300].tolist() + (NS[300:] + 3600 * 10**9).tolist()
    column = xc.diff(table(NS), table(edited))["columns"]["t"]
    changed = np.count_nonzero(spoil(NS)[:300] != NS[:300])
    assert (column["damage"], column["damaged"], column["different"]) == (
        damage,
        changed,
        changed + 2700,
    )


@pytest.mark.parametrize("tick", TICKS)
def test_a_coarse_clock_is_no_damage(tick):
    for ns in (NS, START + np.arange(3000) * tick, NS[:12]):
        coarse = ns // tick * tick
        report = xc.audit({**table(coarse), "span": (coarse - coarse[0]).view("m8[ns]")})
        assert (report["ok"], report["not_numeric"], report["notes"]) == (True, ["t", "span"], [])
    if tick not in (512, 256 * 10**9):
        assert xc.diff(table(NS), table(NS // tick * tick))["columns"]["t"]["damage"] is None


def test_a_binary_clock_and_small_edits_are_no_damage():
    assert xc.audit(table([it * 1024 // 10**9 * 10**9 // 1024 for it in NS.tolist()]))["ok"]
    edited = NS + RANDOM.integers(1, 300, len(NS))
    assert xc.diff(table(NS), table(edited))["columns"]["t"]["damage"] is None


def test_other_units_zones_and_nested_times():
    seconds = DAMAGES["float32 seconds"][1](NS) // 10**9
    zoned = pa.array(seconds * 10**6).cast(pa.timestamp("us", "UTC"))
    nested = pa.StructArray.from_arrays([zoned], ["at"])
    columns = xc.audit(pa.table({"zoned": zoned, "event": nested}))["columns"]
    assert {name: it["damage"] for name, it in columns.items()} == {
        "zoned": "float32",
        "event.at": "float32",
    }


def test_real_timestamps():
    with shared_data("tumvi_room4_mocap_ns.csv").open() as file:
        ns = np.array([int(row[0]) for row in list(csv.reader(file))[1:]])
    assert xc.audit(table(ns))["ok"]
    for damage, spoil in list(DAMAGES.values())[:4]:
        assert xc.audit(table(spoil(ns)))["columns"]["t"]["damage"] == damage
        column = xc.diff(table(ns), table(spoil(ns)))["columns"]["t"]
        assert (column["damage"], column["damaged"]) == (damage, column["different"])


def test_times_that_lie_on_a_grid_by_luck_are_no_damage():
    midnights = np.arange(19_000, 19_200) * 86_400 * 10**9
    pairs = [(midnights, midnights - 1), ([START], [START + 10**9]), (NS, NS // 125 * 125)]
    for left, right in pairs + [([it], [it + 1]) for it in NS[:200]]:
        assert xc.diff(table(left), table(right))["columns"]["t"]["damage"] is None
