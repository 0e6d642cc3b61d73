"""`compare` and `filter` on timestamps, dates and durations."""

import json
from fractions import Fraction

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_support import run

START = 1_700_000_000_123_456_789
TICKS = [START + 97 * step for step in range(40)] + [START // 10**9 * 10**9]
SECONDS = [ticks / 1e9 for ticks in TICKS]
ORDERS = [
    (Fraction(ticks, 10**9) > float_) - (Fraction(ticks, 10**9) < float_)
    for ticks, float_ in zip(TICKS, SECONDS, strict=True)
]


@pytest.fixture(params=["parquet", "csv"])
def events(request, tmp_path):
    times, path = pa.array(TICKS, pa.timestamp("ns")), tmp_path / f"events.{request.param}"
    if request.param == "parquet":
        table = pa.table({"row": range(len(TICKS)), "time": times, "seconds": SECONDS})
        pq.write_table(table, path, row_group_size=10)
    else:
        rows = enumerate(zip(times.cast(pa.string()).to_pylist(), SECONDS, strict=True))
        path.write_text("row,time,seconds\n" + "".join(f"{n},{t},{s}\n" for n, (t, s) in rows))
    return str(path)


def kept_rows(*arguments):
    done = run("filter", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return [int(json.loads(line)["row"]) for line in done.stdout.splitlines()]


def test_compare_counts_the_exact_orders(events):
    report = json.loads(run("compare", events, "time", "seconds", "--unit", "s", "--json").stdout)
    assert [report[name] for name in ("less", "equal", "greater")] == [
        ORDERS.count(order) for order in (-1, 0, 1)
    ]


def test_filter_by_a_column(events):
    expected = [row for row, order in enumerate(ORDERS) if order < 0]
    assert kept_rows(events, "time", "lt", "seconds", "--unit", "s") == expected


@pytest.mark.parametrize(
    ("moment", "unit"),
    [
        ("1700000000.123458729", "s"),
        ("1700000000123.458729", "ms"),
        ("1700000000123458729", "ns"),
        ("2023-11-14T22:13:20.123458729", "s"),
    ],
)
def test_filter_by_a_moment(events, moment, unit):
    assert kept_rows(events, "time", "ge", moment, "--unit", unit) == list(range(20, 40))


def test_without_a_unit_the_error_asks_for_one(events):
    done = run("compare", events, "time", "seconds")
    assert (done.returncode, done.stdout) == (2, "")
    assert "--unit" in done.stderr


def test_times_of_two_units_need_none(tmp_path):
    path = tmp_path / "days.parquet"
    columns = {
        "row": [0, 1, 2],
        "day": pa.array([339_676, 0, None], pa.date32()),
        "time": pa.array([2**63 - 1, 1, 0], pa.timestamp("ns")),
        "zoned": pa.array([0, 0, 0], pa.timestamp("ms", "Europe/Paris")),
    }
    pq.write_table(pa.table(columns), path)
    assert kept_rows(str(path), "day", "gt", "time") == [0]
    assert kept_rows(str(path), "zoned", "eq", "1970-01-01T01:00:00+01:00") == [0, 1, 2]
    assert "one time has a zone" in run("compare", str(path), "time", "zoned").stderr


@pytest.mark.parametrize("question", [("compare", "a", "b"), ("filter", "a", "eq", "2020-01-01")])
def test_text_with_a_zone_against_text_without(question):
    text = "a,b\n2020-01-01T00:00:00Z,2020-01-01T00:00:00\n"
    done = run(question[0], "-", *question[1:], "--unit", "s", text=text)
    assert done.returncode == 2 and "one time has a zone" in done.stderr
