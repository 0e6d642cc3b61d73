"""`clip`, against exact rationals."""

import math
import random
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import P
from times import MAKERS, cells, numpy_times

NS = 1_700_000_000 * 10**9


def next_within(dtype, bound, is_low):
    """The value of the type that is nearest to the bound, on its inner side."""
    if pa.types.is_floating(dtype):
        kind = np.dtype(dtype.to_pandas_dtype()).type
        near = kind(float(bound))
        is_outside = Fraction(float(near)) < bound if is_low else Fraction(float(near)) > bound
        return float(
            np.nextafter(near, kind(math.inf if is_low else -math.inf)) if is_outside else near
        )
    step = Fraction(1, 10 ** getattr(dtype, "scale", 0))
    return (math.ceil if is_low else math.floor)(bound / step) * step


@pytest.mark.parametrize(
    ("dtype", "size"),
    [
        (pa.int8(), 100),
        (pa.int64(), 2**62),
        (pa.uint64(), 2**63),
        (pa.float32(), 2**40),
        (pa.float64(), 2**62),
        (pa.decimal128(30, 2), 10**20),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    "as_bound", [float, math.floor, lambda it: Decimal(math.floor(it * 1000)).scaleb(-3)]
)
def test_each_type_against_bounds_of_each_type(dtype, size, as_bound):
    chance = random.Random(size)

    def some(low, high):
        return [
            Fraction(chance.randrange(int(low * size * 7), int(high * size * 7)), 7)
            for _ in range(150)
        ]

    values = [next_within(dtype, it, True) for it in some(0, 1)]
    given = [
        Decimal(int(it * 100)).scaleb(-2) if pa.types.is_decimal(dtype) else it for it in values
    ]
    column = pa.array(
        [*(int(it) if pa.types.is_integer(dtype) else it for it in given), None], dtype
    )
    lows, highs = ([as_bound(it) for it in some(*span)] for span in ((0.1, 0.4), (0.6, 0.9)))

    def clipped(value, low, high):
        low, high = (
            next_within(dtype, Fraction(low), True),
            next_within(dtype, Fraction(high), False),
        )
        return min(max(value, low), high)

    def typed(bounds):
        return pa.array([*bounds, bounds[0]]) if max(bounds) < 2**63 else [*bounds, bounds[0]]

    for low, high, rows in (
        (lows[0], highs[0], [(lows[0], highs[0])] * 150),
        (typed(lows), typed(highs), zip(lows, highs, strict=True)),
        (lows[0], typed(highs), [(lows[0], it) for it in highs]),
    ):
        result = xc.clip(column, low, high)
        assert result.type == dtype
        right = [clipped(value, *bounds) for value, bounds in zip(values, rows, strict=True)]
        assert result.to_pylist() == [*right, None]


def test_a_value_inside_never_changes():
    ids = np.array([P + 1, 2**63 - 1, -(2**63)])
    for bounds in ((None, None), (-math.inf, math.inf), (-1e30, 10**400), (math.nan, None)):
        assert xc.clip(ids, *bounds).tolist() == ids.tolist()
    floats = xc.clip(np.array([math.nan, -0.0, math.inf]), 0, P + 1)
    assert list(map(repr, floats.tolist())) == ["nan", "-0.0", repr(float(P))]
    assert xc.clip(ids, np.array([math.nan, 0.5, 0.5]), pa.array([None, 7, None])).tolist() == [
        P + 1,
        7,
        1,
    ]


@pytest.mark.parametrize(
    ("column", "low", "high"),
    [
        (np.array([1]), 1.25, 1.75),
        (np.array([], np.int64), 2, 1),
        (np.array([1], np.uint8), 256, None),
        (np.array([1], np.uint8), None, -0.5),
        (np.array([1.0]), P + 1, P + 1),
        (pa.array([Decimal("1.00")], pa.decimal128(5, 2)), 1000, None),
        (np.array(["2020-01-01"], "M8[D]"), datetime(2020, 1, 1, 1), datetime(2020, 1, 1, 2)),
    ],
)
def test_bounds_with_no_value_between_them_are_refused(column, low, high):
    with pytest.raises(ValueError, match=r"no value of .* is at (least|most)"):
        xc.clip(column, low, high)


@pytest.mark.parametrize("dtype", ["int64", "int32"])
def test_the_error_names_the_row(dtype):
    lows = np.zeros(200_000)
    lows[150_000] = 1.25
    with pytest.raises(
        ValueError, match=r"row 150000 cannot be clipped.*at least 1.25 and at most 1.75"
    ):
        xc.clip(np.ones(200_000, dtype), lows, 1.75)


@pytest.mark.parametrize("dtype", ["int16", "Int64", "int64[pyarrow]", "Float32", object])
def test_pandas_keeps_its_dtype_and_labels(dtype):
    series = pd.Series([1, 5, 9], ["a", "b", "c"], dtype, "id")
    pd.testing.assert_series_equal(
        xc.clip(series, 2, 8), pd.Series([2, 5, 8], series.index, dtype, "id")
    )


def test_other_operands():
    assert xc.clip(7, 0.5, 3.5) == 3
    assert xc.clip([1, 2.75, 10**30], 1.5, 1e20) == [1.5, 2.75, 1e20]
    assert xc.clip(5, np.array([0.5, 6.5])).tolist() == [5, 7]
    assert xc.clip(np.array([[0], [9]]), np.array([0.5, 1.5])).tolist() == [[1, 2], [9, 9]]
    assert xc.clip(pa.array([0, 9, 0]).dictionary_encode(), 0.5).to_pylist() == [1, 9, 1]
    wide = xc.clip(pl.Series([2**100, 1], dtype=pl.Int128), 1.5, 2.0**99)
    assert (wide.dtype, wide.to_list()) == (pl.Int128, [2**99, 2])


def test_polars_expressions():
    frame = pl.DataFrame({"id": [0, P + 1, None], "low": [0.5, 1.0, 2.0]})
    frame = frame.with_columns(t=pl.col("id").cast(pl.Datetime("ns", "Asia/Tokyo")))
    query = frame.lazy().select(
        xc.clip(pl.col("id"), pl.col("low")), xc.clip(pl.col("t"), 1e-9, unit="s")
    )
    assert query.collect_schema() == frame.select("id", "t").schema
    assert query.collect().cast(pl.Int64).rows() == [(1, 2), (P + 1, P + 1), (None, None)]


@pytest.mark.parametrize("library", [it for it in MAKERS if "dictionary" not in it])
def test_times(library):
    low, high = 1_700_000_000.1, 1_700_000_000.9
    inner = math.ceil(Fraction(low) * 10**9), math.floor(Fraction(high) * 10**9)
    times = MAKERS[library]([NS, NS + 500_000_001, NS + 10**9, None], "ns")
    right = MAKERS[library]([inner[0], NS + 500_000_001, inner[1], None], "ns")
    for bounds in ((low, high), (np.full(4, low), np.full(4, high))):
        result = xc.clip(times, *bounds, unit="s")
        assert str(getattr(result, "dtype", "")) == str(getattr(times, "dtype", ""))
        assert cells(xc.not_distinct(result, right)) == [True] * 4


def test_dates_move_by_whole_days():
    days = [date(2020, 1, 1), date(2020, 1, 5), date(2020, 1, 9)]
    for column in (np.array(days, "M8[D]"), pa.array(days), pl.Series(days)):
        for low in (datetime(2020, 1, 2, 0, 0, 1), [datetime(2020, 1, 2, 0, 0, 1)] * 3):
            result = xc.clip(column, low, datetime(2020, 1, 7, 23))
            assert cells(result) == [date(2020, 1, 3), days[1], date(2020, 1, 7)]
    with pytest.raises(TypeError, match=r"cannot write times as datetime64\[h\]"):
        xc.clip(numpy_times([1], "h"), 0, unit="s")


def test_a_clipped_time_is_a_valid_one():
    days = pa.array([date(2020, 1, 1)], pa.date64())
    assert xc.clip(days, datetime(2021, 1, 1, 12)).equals(pa.array([date(2021, 1, 2)], pa.date64()))
    with pytest.raises(ValueError, match="takes for NaT"):
        xc.clip(np.array([0], "M8[ns]"), high=-(2**63), unit="ns")
