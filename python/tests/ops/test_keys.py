"""`hash`, `cast`, `isin`, `searchsorted` and `join_indices`, for every kind of column."""

import math
import os
from collections import Counter
from decimal import Decimal
from random import Random

import exactcmp as xc
import key_oracle
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from key_oracle import HOWS, NAN_RULES, comparable
from support import (
    DECIMALS,
    FLOATS,
    INTEGER_RANGES,
    KINDS,
    POLARS_TYPES,
    TYPES,
    P,
    native_column,
    near_tie_columns,
    polars_type,
    run_python,
    to_list,
)

TARGETS = [name for name in TYPES if name != "mixed"]


def cases(kind, others=TYPES, each=2):
    """For each of the kind's types: a column and its values, then another type and its values."""
    random = Random(kind)
    for type_name in KINDS[kind].types:
        for other in random.sample(others, each):
            a, b = near_tie_columns(random, type_name, other, rows=40, nulls=KINDS[kind].nulls)
            a, b = a + a[:9], random.sample(b + b[5:12], 47)
            yield KINDS[kind].build(a, type_name), a, other, b


def read(result, kind):
    assert isinstance(result, KINDS[kind].result)
    return to_list(result)


def pairs(rows):
    return list(zip(*map(to_list, rows), strict=True))


def target_name(name):
    return f"{name}{DECIMALS[name]}" if name in DECIMALS else name


def cast_or_null(values, name):
    def fits(value):
        if name in FLOATS:
            return key_oracle.fits_float(value, name)
        if name in DECIMALS:
            limit = 10 ** DECIMALS[name][0] - 1
            return key_oracle.fits_scaled(value, -limit, limit, DECIMALS[name][1])
        return key_oracle.fits_scaled(value, *INTEGER_RANGES.get(name, ()))

    return [value if value is not None and fits(value) else None for value in values]


@pytest.mark.parametrize("kind", KINDS)
def test_hash(kind):
    for column, values, _, _ in cases(kind):
        assert read(xc.hash(column), kind) == key_oracle.hashes(values)


def targets_of(kind):
    """The types that the kind's results can have, and that `to_list` can read."""
    if kind.startswith("polars"):
        return POLARS_TYPES
    if kind.startswith(("pyarrow", "capsule")):
        return KINDS[kind].types
    return [name for name in TARGETS if name != "float16" or not kind.startswith("pandas")]


@pytest.mark.parametrize("kind", KINDS)
def test_cast(kind):
    for column, values, to, _ in cases(kind, targets_of(kind), each=4):
        expected, name = cast_or_null(values, to), target_name(to)
        assert comparable(read(xc.cast(column, name, errors="null"), kind)) == comparable(expected)
        lost = [row for row, v in enumerate(values) if v is not None and expected[row] is None]
        if lost:
            with pytest.raises(ValueError, match=f"row {lost[0]} "):
                xc.cast(column, name)
        else:
            assert comparable(read(xc.cast(column, name), kind)) == comparable(values)


@pytest.mark.parametrize("kind", KINDS)
def test_isin(kind):
    for column, a, other, b in cases(kind):
        wanted = native_column(b, other)
        for nan in NAN_RULES:
            for values in (wanted, set(b), xc.ValueSet(wanted, nan=nan)):
                assert read(xc.isin(column, values, nan=nan), kind) == key_oracle.isin(a, b, nan)
            assert to_list(xc.isin(wanted, column, nan=nan)) == key_oracle.isin(b, a, nan)


@pytest.mark.parametrize("kind", KINDS)
def test_searchsorted(kind):
    random = Random(kind)
    for type_name in KINDS[kind].types:
        for other in random.sample(TYPES, 2):
            a, b = near_tie_columns(random, type_name, other, rows=40)
            a = sorted((value for value in a + a[:9] if value is not None), key=key_oracle.rank)
            column = KINDS[kind].build(a, type_name)
            for side in ("left", "right"):
                found = xc.searchsorted(column, native_column(b, other), side)
                assert read(found, kind) == key_oracle.searchsorted(a, b, side)


@pytest.mark.parametrize("kind", KINDS)
def test_join_indices(kind):
    for column, a, other, b in cases(kind, each=1):
        for how in HOWS:
            for nan in NAN_RULES:
                rows = xc.join_indices(column, native_column(b, other), how=how, nan=nan)
                assert all(isinstance(side, KINDS[kind].result) for side in rows)
                assert pairs(rows) == key_oracle.join([a], [b], how, nan)


TEXT_COLUMNS = {
    "list": list,
    "list_with_na": lambda cells: [pd.NA if cell is None else cell for cell in cells],
    "numpy": lambda cells: np.array(cells, dtype=object),
    "pandas": pd.Series,
    "pandas_categorical": lambda cells: pd.Series(cells, dtype="category"),
    "polars": pl.Series,
    "polars_categorical": lambda cells: pl.Series(cells, dtype=pl.Categorical),
    "pyarrow": pa.array,
    "pyarrow_dictionary": lambda cells: pa.array(cells).dictionary_encode(),
}


@pytest.mark.parametrize("left_kind", TEXT_COLUMNS)
@pytest.mark.parametrize("right_kind", TEXT_COLUMNS)
def test_join_on_a_number_and_text(left_kind, right_kind):
    left = [[P, P, P + 1, P, None], ["a", "b", "a", None, "a"]]
    right = [[float(P)] * 4, ["b", None, "a", "b"]]
    rows = xc.join_indices(
        [left[0], TEXT_COLUMNS[left_kind](left[1])],
        [right[0], TEXT_COLUMNS[right_kind](right[1])],
        how="outer",
    )
    assert pairs(rows) == key_oracle.join(left, right, "outer")


def test_columns_long_enough_for_threads():
    ids = np.random.default_rng(5).integers(P - 2**17, P + 2**17, 2**18 + 3)
    floats = np.sort(ids[::3].astype(float))
    a, b = ids.tolist(), floats.tolist()
    assert xc.hash(floats).tolist() == list(map(hash, b))
    assert xc.isin(ids, floats).tolist() == key_oracle.isin(a, b, "ieee")
    assert xc.searchsorted(floats, ids)[::50].tolist() == key_oracle.searchsorted(
        b, a[::50], "left"
    )
    assert pairs(xc.join_indices(ids, floats)) == key_oracle.join([a], [b], "inner")


@pytest.mark.parametrize(
    "build", [np.asarray, pl.Series, lambda ids: pa.chunked_array(np.array_split(ids, 7))]
)
def test_cast_names_the_first_row_of_a_long_column(build):
    ids = np.arange(2**20)
    ids[[700_001, 900_000]] = P + 1, P + 3
    with pytest.raises(ValueError, match=f"row 700001 .*{P + 1}"):
        xc.cast(build(ids), "float64")


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        (float, pa.float64()),
        (int, pa.int64()),
        (np.uint8, pa.uint8()),
        (np.dtype("float32"), pa.float32()),
        (pd.UInt16Dtype(), pa.uint16()),
        (pd.ArrowDtype(pa.int8()), pa.int8()),
        (pl.Int16, pa.int16()),
        (pl.Decimal(9, 2), pa.decimal128(9, 2)),
        (pa.decimal32(5, 1), pa.decimal32(5, 1)),
        ("decimal(50, 2)", pa.decimal256(50, 2)),
    ],
)
def test_each_librarys_name_for_a_type(to, expected):
    assert xc.cast(pa.array([7, None]), to).equals(pa.array([7, None], expected))


def test_scalars_shapes_and_labels():
    assert (xc.hash(-1), xc.cast(2.0, "int8"), xc.isin(None, [1])) == (-2, 2, None)
    assert xc.searchsorted(np.array([1, 2]), np.float32(1.5)) == 1
    assert xc.isin(np.array([[1, 2], [3, 4]]).T, [2.0]).tolist() == [[False, False], [True, False]]
    series = pd.Series([1, 2], index=["a", "b"], name="id")
    pd.testing.assert_series_equal(xc.cast(series, float), series.astype(float), check_exact=True)


def test_searchsorted_with_nulls_at_either_end():
    assert xc.searchsorted([None, 1, 3], [0, 2, 4]) == [1, 2, 3]
    assert xc.searchsorted([1, 3, None], [0, 2, 4]) == [0, 1, 2]


def test_a_value_set_keeps_its_values_and_its_rule():
    values = np.array([1.0, math.nan])
    wanted = xc.ValueSet(values, nan="greatest")
    values[:] = 2
    for batch in ([1, 2, math.nan], np.array([1, 2, math.nan], "float32")):
        assert to_list(xc.isin(batch, wanted)) == [True, False, True]
    with pytest.raises(ValueError, match="made with nan='greatest'"):
        xc.isin([1], wanted, nan="ieee")


@pytest.mark.parametrize("values", [range(2, 3), frozenset({2.0}), {Decimal(2): 0}.keys()])
def test_isin_takes_any_collection(values):
    assert xc.isin([1, 2], values) == [False, True]


def test_empty_columns():
    assert (xc.hash([]), xc.cast([], "int8"), xc.isin([], [1])) == ([], [], [])
    assert (xc.isin([1, None], []), xc.searchsorted([], [1])) == ([False, None], [0])
    assert xc.join_indices([], ["a"], how="outer") == ([None], [0])


@pytest.mark.parametrize("engine", ["in-memory", "streaming"])
@pytest.mark.parametrize("type_name", POLARS_TYPES)
def test_polars_expressions(type_name, engine):
    a, b = near_tie_columns(Random(type_name), type_name, "mixed", rows=60)
    x = pl.col("x")
    query = pl.LazyFrame(KINDS["polars_chunked"].build(a, type_name)).select(
        xc.hash(x),
        **{nan: xc.isin(x, b, nan=nan) for nan in NAN_RULES},
        **{to: xc.cast(x, polars_type(to), errors="null") for to in POLARS_TYPES},
    )
    result = query.collect(engine=engine)
    assert query.collect_schema() == result.schema
    assert result["x"].to_list() == key_oracle.hashes(a)
    for nan in NAN_RULES:
        assert result[nan].to_list() == key_oracle.isin(a, b, nan)
    for to in POLARS_TYPES:
        assert result[to].dtype == polars_type(to)
        assert comparable(result[to]) == comparable(cast_or_null(a, to))


def test_polars_expressions_in_groups_and_failing():
    frame = pl.DataFrame({"group": [0, 1, 0], "id": [P, P, P + 1]})
    found = xc.isin(pl.col("id"), [float(P)])
    assert sorted(frame.group_by("group").agg(found).rows()) == [(0, [True, False]), (1, [True])]
    with pytest.raises(pl.exceptions.ComputeError, match=str(P + 1)):
        frame.select(xc.cast(pl.col("id"), "float64"))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: xc.hash(["1"]), TypeError, "cannot hash list: row 0"),
        (lambda: xc.cast([1], "text"), TypeError, "not a numeric type"),
        (lambda: xc.cast([1], pa.string()), TypeError, "not a numeric type"),
        (lambda: xc.cast([1], "decimal(99, 0)"), (TypeError, ValueError), "99"),
        (lambda: xc.cast([1], "int8", errors="ignore"), ValueError, "errors must be"),
        (lambda: xc.cast(pl.col("x"), "bigint"), TypeError, "Polars has no type for BigInt"),
        (lambda: xc.isin([1], 1), TypeError, "a column, a list or a set"),
        (lambda: xc.isin([1], "1"), TypeError, "a column, a list or a set"),
        (lambda: xc.isin([1], [1], nan="least"), ValueError, "least"),
        (lambda: xc.isin([1], [1], nan=""), ValueError, "greatest"),
        (lambda: xc.searchsorted(1, [1]), TypeError, "must be a column"),
        (lambda: xc.searchsorted([1], [1], "middle"), ValueError, "middle"),
        (lambda: xc.join_indices([1], ["1"]), TypeError, "cannot join list with list"),
        (lambda: xc.join_indices([1], [1], how="cross"), ValueError, "cross"),
        (lambda: xc.join_indices([[1], [1]], [1]), ValueError, "2 key columns with 1"),
        (lambda: xc.join_indices([[1], [1, 2]], [[1], [1]]), ValueError, "rows|length"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("build", [np.array, pd.Series, pl.Series, pa.array])
def test_what_users_of_other_tools_reported(build):
    def column(values, dtype):
        return build(np.array(values, dtype))

    def join(left, right):
        return pairs(xc.join_indices(left, right))

    near = column([1378774140726870528], "uint64")
    assert to_list(xc.isin(column([1378774140726870442], "int64"), near)) == [False]
    assert to_list(xc.isin(column([1, 2, 3, 4], "int64"), [2, 2.5])) == [False, True, False, False]
    assert len(join(column(range(10), "uint64"), column(range(-1, 9), "int64"))) == 9
    assert join(column([P + 1], "int64"), column([P], "float64")) == []
    assert join(column([0.0], "float64"), column([-0.0], "float64")) == [(0, 0)]
    assert to_list(xc.hash(column([7], "int64"))) == to_list(xc.hash(column([7], "float64"))) == [7]
    assert xc.searchsorted(column(range(2**62, 2**62 + 100), "uint64"), 2**62 + 25) == 25
    assert to_list(xc.cast(column([2**54], "int64"), "float64")) == [2.0**54]


@pytest.mark.parametrize("step", [2**32, 2**61 - 1])
def test_keys_in_arithmetic_progression(step):
    keys = [step * n for n in range(20_000)]
    assert Counter(xc.isin(keys, keys[::4])) == {True: 5000, False: 15_000}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_the_pool_was_used():
    script = """
        import multiprocessing
        import numpy as np
        import exactcmp as xc

        ids = np.arange(2**53, 2**53 + 2**19)
        floats = ids[::2].astype(float)
        used, unused = xc.ValueSet(floats), xc.ValueSet(floats)

        def counts(is_child):
            return {
                int(xc.isin(ids, unused if is_child else used).sum()),
                int(xc.isin(ids.astype("uint64"), used if is_child else floats).sum()),
                int((xc.hash(ids)[::2] == xc.hash(floats)).sum()),
                int(xc.cast(ids, "float64", errors="null").count()),
                int(xc.searchsorted(floats, ids)[-1]),
                len(xc.join_indices(ids, floats)[0]),
            }

        parent = counts(False)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(parent, pool.apply_async(counts, [True]).get(timeout=30))
    """
    assert run_python(script) == "{262144} {262144}"


def test_times_of_different_libraries_and_units_match():
    stamps = np.array(["2020-01-01"], "datetime64[ns]")
    assert to_list(xc.join_indices(stamps, stamps.astype("datetime64[us]").tolist())[1]) == [0]
    assert to_list(xc.join_indices(stamps, stamps.astype("datetime64[s]"))[1]) == [0]
