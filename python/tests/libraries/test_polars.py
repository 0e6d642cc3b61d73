import math
import pickle
from datetime import date
from decimal import Decimal

import exactcmp as xc
import numpy as np
import oracle
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_series_equal
from support import KINDS, POLARS_TYPES, P, call, near_ties

A, B = pl.col("a"), pl.col("b")


@pytest.fixture(params=["in-memory", "streaming"], scope="module")
def collect(request):
    return lambda query: query.collect(engine=request.param)


def test_a_result_keeps_the_name_and_filters():
    ids = pl.Series("id", [P, None, P + 1])
    mask = xc.gt(ids, float(P))
    assert_series_equal(mask, pl.Series("id", [False, None, True]))
    assert ids.filter(mask).to_list() == [P + 1]


def test_nan_is_a_value_and_follows_pythons_rule_by_default():
    floats = pl.Series([math.nan, None])
    assert xc.eq(floats, floats).to_list() == [False, None]
    assert_series_equal(xc.eq(floats, floats, nan="greatest"), floats == floats)


def test_the_ends_of_the_128_bit_types():
    signed = pl.Series([-(2**127), -1, 2**127 - 1], dtype=pl.Int128)
    unsigned = pl.Series([2**127, 2**128 - 1, 2**127 - 1], dtype=pl.UInt128)
    assert xc.compare(signed, unsigned).to_list() == [-1, -1, 0]
    assert xc.compare(unsigned, 2.0**127).to_list() == [0, 1, -1]


def test_null_and_object_series():
    assert xc.distinct(pl.Series([None, None]), [1, None]).to_list() == [True, False]
    cells = pl.Series([10**40 + 1, 0.5, None], dtype=pl.Object)
    assert xc.gt(cells, 10**40).to_list() == [True, False, None]


@settings(max_examples=80)
@given(
    data=st.data(),
    types=st.tuples(*[st.sampled_from(POLARS_TYPES)] * 2),
    nan=st.sampled_from(["ieee", "greatest"]),
    strategy=st.sampled_from(["auto", "cascade"]),
)
def test_expressions_agree_with_cpython(collect, data, types, nan, strategy):
    values = data.draw(near_ties(*types))
    a = KINDS["polars_chunked"].build(values[0], types[0])
    b = KINDS["polars_sliced"].build(values[1], types[1])
    calls = {function: call(function, A, B, nan, strategy) for function in oracle.FUNCTIONS}
    query = pl.LazyFrame({"a": a, "b": b}).select(**calls)
    result = collect(query)
    assert result.schema == query.collect_schema()
    for function in oracle.FUNCTIONS:
        assert result[function].to_list() == oracle.answers(function, *values, nan, types), function


@pytest.mark.parametrize(
    "scalar",
    [P + 1, -(2**127) - 1, 10**400, 0.1, -0.0, math.nan, -math.inf, Decimal("0.1"), None],
    ids=lambda scalar: str(scalar)[:20],
)
def test_an_expression_against_any_scalar(collect, scalar):
    for values in ([0.1, float(P), -(2.0**127), math.inf, math.nan, None], [0, P, P + 1, None]):
        frame, repeated = pl.LazyFrame({"a": values}), [scalar] * len(values)
        for function in oracle.FUNCTIONS:
            query = frame.select(x=call(function, A, scalar), y=call(function, scalar, A))
            assert collect(query).to_dict(as_series=False) == {
                "x": oracle.answers(function, values, repeated),
                "y": oracle.answers(function, repeated, values),
            }, function


def test_a_scalar_keeps_its_float_width(collect):
    query = pl.LazyFrame({"a": [0.1]}).select(
        half=xc.eq_rounded(A, np.float16(0.1)),
        single=xc.eq_rounded(A, np.float32(0.1)),
        double=xc.eq_rounded(A, float(np.float32(0.1))),
    )
    assert collect(query).row(0) == (True, True, False)


def test_calls_that_differ_only_in_their_scalar_are_not_merged(collect):
    query = pl.LazyFrame({"a": [P]}).select(x=xc.eq(A, P), y=xc.eq(A, P + 1), z=xc.ne(A, P))
    assert collect(query).row(0) == (True, False, False)


def test_literals_aggregates_and_series_as_operands(collect):
    query = pl.LazyFrame({"a": [P, P + 1], "b": [0.0, float(P)]}).select(
        literal=xc.eq(pl.lit(float(P)), A),
        aggregate=xc.eq(A, B.max()),
        series=xc.eq(A, pl.Series([float(P)] * 2)),
        null=xc.eq(A, pl.lit(None)),
    )
    assert collect(query).rows() == [(True, True, True, None), (False, False, False, None)]


def test_groups_and_windows(collect):
    frame = pl.LazyFrame({"g": [0, 0, 1, 1], "a": [P, P + 1, 1, 2], "b": [float(P), 0, 0.5, 0]})
    above = xc.gt(A, B.max())
    assert collect(frame.group_by("g").agg(above.sum()).sort("g"))["a"].to_list() == [1, 2]
    assert collect(frame.select(above.over("g")))["a"].to_list() == [False, True, True, True]


@pytest.mark.parametrize("other", [B, 1.5, pl.lit(1.5)], ids=["column", "scalar", "literal"])
@pytest.mark.parametrize("function", ["lt", "compare", "classify"])
def test_empty_batches(collect, function, other):
    frame = pl.LazyFrame({"a": [1], "b": [1.5]})
    for empty in (frame.clear(), frame.filter(A > 1)):
        assert collect(empty.select(call(function, A, other))).height == 0


def test_a_filter_over_many_batches_of_a_scan(collect, tmp_path):
    ids = np.arange(P, P + 600_000)
    frame = pl.DataFrame({"a": ids, "b": ids.astype(float)})
    frame.write_parquet(tmp_path / "ids.parquet", row_group_size=50_000)
    for source in (pl.scan_parquet(tmp_path / "ids.parquet"), frame.lazy()):
        # From 2**53 up, a float holds only the even integers.
        assert np.array_equal(collect(source.filter(xc.eq(A, B)))["a"].to_numpy(), ids[::2])


def test_a_series_operand_stays_in_step_with_the_batches(collect):
    ids = pl.Series("a", np.arange(P, P + 600_000))
    query = ids.to_frame().lazy().filter(xc.eq(A, ids.cast(pl.Float64)))
    assert_series_equal(collect(query)["a"], ids.gather_every(2))


def test_a_filter_is_pushed_into_the_scan(tmp_path):
    pl.DataFrame({"a": [1]}).write_parquet(tmp_path / "a.parquet")
    plan = pl.scan_parquet(tmp_path / "a.parquet").filter(xc.lt(A, 1.5)).explain()
    assert "SELECTION" in plan and "FILTER" not in plan


def test_a_series_operand_is_not_pushed_into_a_scan_out_of_step(collect, tmp_path):
    pl.DataFrame({"a": [1, 2, 3, 4]}).write_parquet(tmp_path / "a.parquet", row_group_size=2)
    query = pl.scan_parquet(tmp_path / "a.parquet").filter(xc.eq(A, pl.Series([1.0, 0, 0, 4])))
    assert collect(query)["a"].to_list() == [1, 4]


def test_an_expression_can_be_pickled():
    expression = pickle.loads(pickle.dumps(xc.lt(A, 10**400)))
    assert pl.DataFrame({"a": [1.0, math.inf]}).select(expression)["a"].to_list() == [True, False]


def test_classify_keeps_the_name_and_gives_the_type_that_a_series_gets(collect):
    frame = pl.DataFrame({"a": [-1, 1, None]})
    result = collect(frame.lazy().select(xc.classify(A, 1.0)))
    assert_series_equal(result["a"], xc.classify(frame["a"], 1.0))


@pytest.mark.parametrize(
    "column",
    [
        pl.Series(["1"]),
        pl.Series([True]),
        pl.Series([date(2020, 1, 1)]),
        pl.Series(["1"], dtype=pl.Categorical),
        pl.Series([[1]], dtype=pl.List(pl.Int128)),
        pl.Series([1]).ext.to(pl.Extension("period", pl.Int64)),
    ],
    ids=lambda column: str(column.dtype),
)
def test_a_query_on_something_else_than_numbers_fails(collect, column):
    with pytest.raises(pl.exceptions.ComputeError, match=r"not a number|give unit="):
        collect(pl.LazyFrame({"a": column, "b": [1.0]}).select(xc.eq(A, B)))


def test_bad_arguments_fail_before_the_query_runs():
    with pytest.raises(ValueError, match="greatest"):
        xc.eq(A, B, nan="last")
    for other in ("b", [1, 2], np.array([1, 2])):
        with pytest.raises(TypeError, match="Polars expression"):
            xc.eq(A, other)
