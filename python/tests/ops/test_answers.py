"""Every function against CPython, over every pair of types and every pair of kinds."""

import math
from decimal import Decimal
from itertools import product
from random import Random

import exactcmp as xc
import numpy as np
import oracle
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    ARROW_TYPES,
    KINDS,
    NUMPY_TYPES,
    TYPES,
    P,
    call,
    native_column,
    near_tie_columns,
    near_ties,
    to_list,
)

NAN_RULES = ("ieee", "greatest")
STRATEGIES = ("auto", "cascade")


def test_the_generated_rows_reach_every_branch_and_fool_promotion():
    left, right = near_tie_columns(Random(0), "float64", "bigint", rows=600, nulls=False)
    assert len(set(oracle.answers("classify", left, right))) == 6
    left, right = near_tie_columns(Random(0), "float64", "int64", rows=600, nulls=False)
    assert sum((a == b) != (a == float(b)) for a, b in zip(left, right, strict=True)) > 20


@pytest.mark.parametrize("left_type", TYPES)
def test_every_type_against_every_other(left_type):
    for right_type in TYPES:
        types = (left_type, right_type)
        values = near_tie_columns(Random(str(types)), *types, rows=70)
        a, b = map(native_column, values, types)
        for function, nan in product(oracle.FUNCTIONS, NAN_RULES):
            expected = oracle.answers(function, *values, nan, types)
            for strategy in STRATEGIES:
                actual = to_list(call(function, a, b, nan, strategy))
                assert actual == expected, (function, types, nan, strategy)


@pytest.mark.parametrize("left_kind", KINDS)
def test_every_kind_against_every_other(left_kind):
    for right_kind in KINDS:
        random = Random(left_kind + right_kind)
        left, right = KINDS[left_kind], KINDS[right_kind]
        types = (random.choice(left.types), random.choice(right.types))
        values = near_tie_columns(random, *types, rows=30, nulls=left.nulls and right.nulls)
        a, b = left.build(values[0], types[0]), right.build(values[1], types[1])
        for function in ("lt", "distinct", "compare", "classify", "eq_rounded"):
            result = call(function, a, b)
            assert isinstance(result, left.result), (function, right_kind)
            expected = oracle.answers(function, *values, types=types)
            assert to_list(result) == expected, (function, right_kind, types)


@pytest.mark.parametrize("name", KINDS)
@given(data=st.data(), function=st.sampled_from(oracle.FUNCTIONS), nan=st.sampled_from(NAN_RULES))
def test_each_kind_on_near_ties(name, data, function, nan):
    kind = KINDS[name]
    types = (data.draw(st.sampled_from(kind.types)), data.draw(st.sampled_from(TYPES)))
    values = data.draw(near_ties(*types, nulls=kind.nulls))
    a, b = kind.build(values[0], types[0]), native_column(values[1], types[1])
    assert to_list(call(function, a, b, nan)) == oracle.answers(function, *values, nan, types)


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_when_empty(name):
    kind = KINDS[name]
    for function in oracle.FUNCTIONS:
        result = call(function, kind.build([], "int64"), 1.5)
        assert isinstance(result, kind.result)
        assert to_list(result) == []


@pytest.mark.parametrize("name", KINDS)
def test_a_scalar_on_either_side_gives_the_columns_kind(name):
    kind, values = KINDS[name], [P - 1, P, P + 1]
    column = kind.build(values, "int64")
    for scalar in (float(P), P, Decimal(P), np.float32(P), np.array(P), pa.scalar(float(P))):
        forward, backward = xc.compare(column, scalar), xc.compare(scalar, column)
        assert isinstance(forward, kind.result) and isinstance(backward, kind.result)
        assert (to_list(forward), to_list(backward)) == ([-1, 0, 1], [1, 0, -1])


SCALARS = {
    "python": (KINDS["list"].types, lambda value, _: value),
    "numpy": (NUMPY_TYPES, lambda value, name: np.dtype(name).type(value)),
    "pyarrow": (ARROW_TYPES, lambda value, name: native_column([value], name)[0]),
}


@pytest.mark.parametrize("name", SCALARS)
@settings(max_examples=100)
@given(data=st.data(), nan=st.sampled_from(NAN_RULES), strategy=st.sampled_from(STRATEGIES))
def test_scalars_of_every_type(name, data, nan, strategy):
    scalar_types, build = SCALARS[name]
    types = (data.draw(st.sampled_from(TYPES)), data.draw(st.sampled_from(scalar_types)))
    values, (value, *_) = data.draw(near_ties(*types, nulls=False, min_rows=1, max_rows=8))
    column, scalar = native_column(values, types[0]), build(value, types[1])
    repeated = [value] * len(values)
    for function in oracle.FUNCTIONS:
        expected = oracle.answers(function, values, repeated, nan, types)
        assert to_list(call(function, column, scalar, nan, strategy)) == expected, function
        expected = oracle.answers(function, repeated, values, nan, types[::-1])
        assert to_list(call(function, scalar, column, nan, strategy)) == expected, function


NUMBERS = st.one_of(
    st.integers(), st.floats(), st.decimals(allow_nan=False, allow_infinity=False), st.none()
)


@settings(max_examples=200)
@given(a=NUMBERS, b=NUMBERS, nan=st.sampled_from(NAN_RULES))
def test_two_scalars_give_a_plain_value(a, b, nan):
    for function in oracle.FUNCTIONS:
        actual, expected = call(function, a, b, nan), oracle.answer(function, a, b, nan)
        assert (type(actual), actual) == (type(expected), expected), function


@pytest.mark.parametrize("null", [None, np.ma.masked, pa.scalar(None), pa.scalar(None, pa.int8())])
def test_a_null_scalar(null):
    assert xc.eq([1, None], null) == [None, None]
    assert xc.distinct(null, [1, None]) == [True, False]
    assert xc.eq([null, 1], 1) == [None, True]
    assert xc.eq(null, 1) is None


def test_extreme_objects():
    values = [10**5000, -(10**5000), 2**1024, 5e-324, math.inf, -math.inf, math.nan, 0, 0.1]
    texts = ("1E+5000", "1E+999999999", "-1E-999999999", "Infinity", "-Infinity", "NaN", "-0.00")
    values += [*map(Decimal, texts), Decimal("0." + "1" * 12000)]
    left, right = zip(*product(values, repeat=2), strict=True)
    for nan in NAN_RULES:
        assert xc.compare(left, right, nan=nan) == oracle.answers("compare", left, right, nan)


def test_subclasses_of_numbers_are_read_by_value():
    class Identifier(int):
        def __float__(self):
            return 0.0

    class Price(Decimal):
        def __str__(self):
            return "$"

    assert xc.compare([Identifier(P + 1), Price(P - 1)], float(P)) == [1, -1]


@given(
    values=near_ties("float64", "int64", min_rows=70),
    cuts=st.tuples(*[st.lists(st.integers(0, 70), max_size=6).map(sorted)] * 2),
)
def test_any_chunking_against_any_other(values, cuts):
    def chunked(array, ends):
        bounds = zip([0, *ends], [*ends, len(array)], strict=True)
        return pa.chunked_array([array[start:end] for start, end in bounds])

    a, b = map(chunked, map(native_column, values, ("float64", "int64")), cuts)
    for function in ("le", "compare", "classify"):
        assert to_list(call(function, a, b)) == oracle.answers(function, *values)


@pytest.mark.parametrize("name", ["numpy_masked", "pandas_nullable", "polars", "pyarrow", "list"])
def test_columns_long_enough_to_be_shared_among_threads(name):
    types, repeats = ("float64", "int64"), 1400
    values = near_tie_columns(Random(1), *types, rows=101)
    a = KINDS[name].build(values[0] * repeats, "float64")
    b = pa.array(values[1] * repeats, pa.int64())
    for other in (b, pa.chunked_array([b[:3], b[3:70_001], b[70_001:]])):
        for function in ("lt", "compare"):
            expected = oracle.answers(function, *values) * repeats
            assert np.array_equal(to_list(call(function, a, other)), expected)
