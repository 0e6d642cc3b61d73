"""Timestamps, dates and durations, against numbers and against each other."""

import csv
import math
import operator
import pickle
import random
from bisect import bisect_left, bisect_right
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from support import shared_data
from times import MAKERS, TICKS, arrow_times, cells, counts, numpy_times

OPERATORS = ["eq", "ne", "lt", "le", "gt", "ge"]
NOW = 1_700_000_000
NS = NOW * 10**9


def expected(name, left, right):
    pairs = zip(left, right, strict=True)
    return [None if None in pair else getattr(operator, name)(*pair) for pair in pairs]


def ticks_near_now(unit, chance):
    """Whole seconds, halves and arbitrary ticks, before and after 1970, and a null."""
    second = TICKS[unit]
    ticks = [NOW * second + it for it in (0, 1, -1, second // 2, second // 4)]
    ticks += [chance.randrange(-NOW * second, NOW * second) for _ in range(140)]
    return [*ticks, 0, 1, None]


@pytest.mark.parametrize("library", MAKERS)
@pytest.mark.parametrize("own", TICKS)
def test_times_against_the_numbers_next_to_them(library, own):
    chance = random.Random(own)
    ticks = ticks_near_now(own, chance)
    times = MAKERS[library](ticks, own)
    for unit in TICKS:
        exact = counts(ticks, own, unit)
        known = [it or 0 for it in exact]
        floats = [math.nextafter(it, chance.choice([-1e99, it, 1e99])) for it in map(float, known)]
        integers = [math.floor(it) + chance.randrange(2) for it in known]
        decimals = [Decimal(math.floor(it * 1000)).scaleb(-3) for it in known]
        for numbers, column in (
            (floats, np.array(floats)),
            (integers, np.array(integers)),
            (decimals, pa.array(decimals, pa.decimal128(38, 3))),
        ):
            for name in OPERATORS:
                right = expected(name, exact, list(map(Fraction, numbers)))
                assert cells(getattr(xc, name)(times, column, unit=unit)) == right
                right = expected(name, exact, [Fraction(numbers[3])] * len(ticks))
                assert cells(getattr(xc, name)(times, numbers[3], unit=unit)) == right


@pytest.mark.parametrize("library", ["numpy", "pandas", "pyarrow"])
def test_times_in_any_two_units_do_not_overflow(library):
    year_2900 = int((datetime(2900, 1, 1) - datetime(1970, 1, 1)).total_seconds())
    for coarse, fine in [("s", "ns"), ("ms", "us"), ("s", "ms"), ("us", "us")]:
        ratio = TICKS[fine] // TICKS[coarse]
        left = [
            year_2900 * TICKS[coarse],
            -year_2900 * TICKS[coarse],
            5,
            5,
            5,
            None,
            2**63 // ratio - 1,
        ]
        right = [2**63 - 1, 1 - 2**63, 5 * ratio - 1, 5 * ratio, 5 * ratio + 1, 0, 2**63 - 1]
        a, b = MAKERS[library](left, coarse), MAKERS[library](right, fine)
        exact = counts(left, coarse, "s"), counts(right, fine, "s")
        for name in OPERATORS:
            assert cells(getattr(xc, name)(a, b)) == expected(name, *exact)
            assert cells(getattr(xc, name)(b, a)) == expected(name, *exact[::-1])


def test_scalars_and_lists_of_times():
    times = numpy_times([NS - 1, NS, NS + 1, None], "ns")
    moment = datetime(1970, 1, 1) + timedelta(seconds=NOW)
    for scalar in (moment, pd.Timestamp(moment), np.datetime64(moment), pa.scalar(moment)):
        assert cells(xc.compare(times, scalar)) == [-1, 0, 1, None]
        assert cells(xc.isin(times, [scalar, None])) == [False, True, False, None]
        assert xc.eq(scalar, float(NOW), unit="s") is True
    assert xc.eq([pd.Timestamp(NS + 1), pd.NaT], NS + 1, unit="ns") == [True, None]
    assert cells(xc.lt(times, datetime(2900, 1, 1))) == [True, True, True, None]
    for missing in (pd.NaT, np.datetime64("NaT", "ns"), None):
        assert cells(xc.eq(times, missing)) == [None] * 4
    assert xc.distinct(times, times).tolist() == [False] * 4


def test_dates_and_durations():
    days = [0, 19_675, -1]
    dates = [date(1970, 1, 1) + timedelta(it) for it in days]
    seconds = np.array([0.0, 19_675 * 86_400 + 0.5, -86_400.5])
    for column in (
        dates,
        np.array(dates, "M8[D]"),
        pa.array(dates),
        pl.Series(dates),
        pd.Series(dates),
    ):
        assert cells(xc.compare(column, seconds, unit="s")) == [0, -1, 1]
        assert cells(xc.compare(column, numpy_times([1, 19_675 * 86_400 * 10**9, 0], "ns"))) == [
            -1,
            0,
            -1,
        ]
    spans = numpy_times([10**8, 2**60 + 1, None], "ns", "m")
    for column in (spans, pd.Series(spans), pa.array(spans, from_pandas=True)):
        # The float 0.1 is a little above a tenth.
        assert cells(xc.compare(column, 0.1, unit="s")) == [-1, 1, None]
        assert cells(xc.eq(column, timedelta(milliseconds=100))) == [True, False, None]
    assert xc.eq(np.array([2], "m8[h]"), 7200, unit="s").tolist() == [True]


def test_a_zone_changes_no_instant():
    tokyo, utc = (arrow_times([NS], "ns", zone) for zone in ("Asia/Tokyo", "UTC"))
    assert cells(xc.eq(tokyo, utc)) == cells(xc.eq(tokyo, NOW, unit="s")) == [True]
    assert cells(xc.eq(tokyo, datetime.fromtimestamp(NOW, UTC))) == [True]


NAIVE, ZONED = arrow_times([1], "s"), arrow_times([1], "s", "UTC")


@pytest.mark.parametrize(
    "call",
    [xc.lt, xc.isin, xc.searchsorted, xc.join_indices, xc.clip, lambda a, b: xc.between(a, b, b)],
)
def test_what_has_no_order_is_refused(call):
    for other, reason in (
        (pa.array([1.0]), 'give unit="s", "ms", "us" or "ns"'),
        (ZONED, "one time has a zone and the other has none"),
        (pa.array([1], pa.duration("s")), "a duration has no order with a timestamp"),
    ):
        with pytest.raises(TypeError, match=reason):
            call(NAIVE, other)


def test_other_refusals():
    with pytest.raises(ValueError, match="unknown unit"):
        xc.lt(NAIVE, 1, unit="days")
    with pytest.raises(TypeError, match="give unit="):
        xc.isclose(NAIVE, NAIVE)
    for far in (np.array([1], "M8[ps]"), np.array([2**62], "M8[h]")):
        with pytest.raises(TypeError, match="no unit from s to ns holds"):
            xc.lt(far, 1, unit="s")
    for call in (xc.hash, lambda it: xc.cast(it, "int64"), lambda it: xc.concat([it, it])):
        with pytest.raises(TypeError, match="is not a number"):
            call(NAIVE)


@pytest.mark.parametrize("library", MAKERS)
def test_membership_search_and_join_keys(library):
    ticks = [NS - 1, NS, NS + 1, NS + 250_000_000, NS + 333_333_333]
    times, exact = MAKERS[library](ticks, "ns"), counts(ticks, "ns", "s")
    floats = np.array([NOW + 0.25, NOW, NOW + 1 / 3])
    assert cells(xc.isin(times, floats, unit="s")) == [it in floats.tolist() for it in exact]
    assert cells(xc.isin(floats, times, unit="s")) == [True, True, False]
    wanted = pickle.loads(pickle.dumps(xc.ValueSet(times, unit="s")))
    assert cells(xc.isin(floats, wanted)) == [True, True, False]
    for side, search in (("left", bisect_left), ("right", bisect_right)):
        places = [search(exact, it) for it in floats.tolist()]
        assert cells(xc.searchsorted(times, floats, side, unit="s")) == places
    assert list(map(cells, xc.join_indices(times, floats, unit="s"))) == [[1, 3], [1, 0]]
    coarse = MAKERS[library]([NOW * 1000 + 250, 30 * 10**12], "ms")
    assert list(map(cells, xc.join_indices(times, coarse))) == [[3], [0]]
    assert cells(xc.isin(times, coarse)) == [False, False, False, True, False]
    assert cells(xc.isin(coarse, times)) == [True, False]
    close = xc.isclose(times, float(NOW), rel_tol=0, abs_tol=Decimal("1e-9"), unit="s")
    assert cells(close) == [True, True, True, False, False]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_merge_on_times(frame):
    left = frame({"t": numpy_times([NS, NS + 1], "ns"), "a": [0, 1]})
    for key, unit in ((np.array([float(NOW)]), "s"), (numpy_times([NOW * 1000], "ms"), None)):
        joined = xc.merge(left, frame({"t": key, "b": [7]}), "t", unit=unit)
        joined = joined.collect() if frame is pl.LazyFrame else joined
        assert (cells(joined["a"]), cells(joined["b"])) == ([0], [7])
    _, rounded = xc.merge(left, frame({"t": [float(NOW)]}), "t", unit="s", report_rounded=True)
    assert rounded.pairs == 1


def test_polars_expressions():
    frame = pl.DataFrame({"t": arrow_times([NS - 1, NS, NS + 1, None], "ns"), "s": float(NOW)})
    t, moment = pl.col("t"), pd.Timestamp(NS)
    found = frame.lazy().select(
        a=xc.compare(t, pl.col("s"), unit="s"),
        b=xc.compare(t, moment),
        c=xc.between(t, moment, NOW + 0.5, unit="s"),
        d=xc.isin(t, [float(NOW)], unit="s"),
        e=xc.isin(t, [moment]),
        f=xc.isin(t, [float(NOW)], unit="ms"),
    )
    assert found.collect().rows() == [
        (-1, -1, False, False, False, False),
        (0, 0, True, True, True, False),
        (1, 1, True, False, False, False),
        (None,) * 6,
    ]
    with pytest.raises(pl.exceptions.ComputeError, match='give unit="s"'):
        frame.select(xc.lt(t, 1.0))


@pytest.mark.parametrize("symbol", ["==", "!=", "<", "<=", ">", ">="])
def test_predicates(symbol):
    name = OPERATORS[["==", "!=", "<", "<=", ">", ">="].index(symbol)]
    days, ticks = [19_674, 19_675, 19_676, None], [NS - 1, NS, NS + 239, None]
    table = pa.table(
        {"t": arrow_times(ticks, "ns", "UTC"), "d": pa.array(days, pa.date32()), "n": range(4)}
    )
    frame = pl.from_arrow(table)
    exact = {"t": counts(ticks, "ns", "s"), "d": [it and it * 86_400 for it in days]}
    for column in exact:
        for value in (NOW, math.nextafter(NOW, 1e99), 19_675 * 86_400, 19_675 * 86_400 - 0.5, 1e30):
            kept = [n for n, it in enumerate(expected(name, exact[column], [value] * 4)) if it]
            test = xc.predicate(frame.schema, column, symbol, value, unit="s")
            assert frame.filter(test)["n"].to_list() == kept
            test = xc.predicate(table.schema, column, symbol, value, unit="s")
            assert ds.dataset(table).to_table(filter=test)["n"].to_pylist() == kept
    test = xc.predicate(frame.schema, "d", symbol, datetime(2023, 11, 14, 12))
    kept = expected(name, days, [19_675.5] * 4)
    assert frame.select(test).to_series().to_list() == kept


def test_a_window_of_real_timestamps_between_float_seconds():
    with shared_data("tumvi_room4_mocap_ns.csv").open() as file:
        ticks = [int(row[0]) for row in list(csv.reader(file))[1:]]
    times, exact = numpy_times(ticks, "ns"), counts(ticks, "ns", "s")
    seconds = np.array(ticks) / 1e9
    right = [low <= it <= low + 1 for it, low in zip(exact, seconds.tolist(), strict=True)]
    assert xc.between(times, seconds, seconds + 1, unit="s").tolist() == right
    assert (times.view("i8") >= seconds * 1e9).tolist() != right


@pytest.mark.parametrize("kind", ["M8[us]", "m8[ns]"])
def test_a_late_nat_among_many_times_of_one_unit(kind):
    ticks = np.arange(200_000)
    times, others = ticks.view(kind).copy(), (ticks ^ 1).view(kind)
    assert np.array_equal(xc.lt(times, others), ticks % 2 == 0)
    times[-3] = "NaT"
    for result in (xc.lt(times, others), xc.gt(others, times)):
        assert np.flatnonzero(result.mask).tolist() == [199_997]
        assert result.sum() == 100_000


def test_durations_with_no_unit_or_beyond_pythons_own():
    with pytest.raises(TypeError, match="has no unit"):
        xc.eq(np.array([1], "m8[ns]"), np.timedelta64(1))
    assert xc.eq(pd.Timedelta(np.timedelta64(2**60, "s")), 2**60, unit="s")
    assert xc.eq(timedelta(days=999_999_999), 999_999_999 * 86_400, unit="s")
    with pytest.raises(ValueError, match="no one unit holds"):
        xc.eq(timedelta.max, 1, unit="s")
