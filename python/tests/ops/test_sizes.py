"""The short ways to the kernels, at the sizes and strides where they change course."""

import operator

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import P, run_python, to_list

OPERATORS = ("eq", "ne", "lt", "le", "gt", "ge")


def near_ties(shape, dtype, seed):
    """Each row is as likely to be either side of its partner, so a misplaced one shows."""
    return (P + np.random.default_rng(seed).integers(-2, 3, shape)).astype(dtype)


def by_cpython(name, a, b):
    return getattr(operator, name)(np.asarray(a).astype(object), np.asarray(b).astype(object))


@pytest.mark.parametrize("rows", [1, 63, 65, 2049, 2**14 + 1, 2**16 - 1, 2**16, 2**18 + 77])
@pytest.mark.parametrize("make", [np.asarray, pd.Series, pl.Series, pa.array])
def test_every_size(make, rows):
    a, b = near_ties(rows, "int64", 0), near_ties(rows, "float64", 1)
    for name in OPERATORS if rows < 2**15 else ["le"]:
        assert to_list(getattr(xc, name)(make(a), make(b))) == by_cpython(name, a, b).tolist()
    for scalar in (P + 1, float(P), 2**70):
        assert to_list(xc.lt(make(b), scalar)) == [row < scalar for row in b.tolist()]
    rounded = [float(x) == y for x, y in zip(a.tolist(), b.tolist(), strict=True)]
    assert to_list(xc.eq_rounded(make(a), make(b))) == rounded


def test_nulls_keep_their_rows_across_pieces():
    a, b = near_ties(2**17 + 9, "int64", 0), near_ties(2**17 + 9, "float64", 1)
    column = pa.array(a, mask=a == P + 1)[3:]
    expected = np.where(a == P + 1, None, by_cpython("lt", a, b))[3:].tolist()
    assert xc.lt(column, pa.array(b[3:])).to_pylist() == expected
    assert xc.lt(pl.Series(column), pl.Series(b[3:])).to_list() == expected


VIEWS = {
    "whole": lambda array: array,
    "row": lambda array: array[0],
    "column": lambda array: array[:, :1],
    "cell": lambda array: array[:1, :1],
    "backwards": lambda array: array[::-1, ::-1],
    "fortran": np.asfortranarray,
    "gaps": lambda array: array.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "padded": lambda array: np.pad(array, 1)[1:-1, 1:-1],
    "stretched": lambda array: np.broadcast_to(array[:1, :1], array.shape),
    "deeper": lambda array: array[:2, None, :],
}


@pytest.mark.parametrize("shape", [(110, 600), (3, 4500), (1500, 3)])
@pytest.mark.parametrize("left", VIEWS)
def test_long_arrays_in_every_layout(left, shape):
    a = VIEWS[left](near_ties(shape, "float64", 0))
    for view in VIEWS.values():
        b = view(near_ties(shape, "int64", 1))
        result, expected = xc.lt(a, b), by_cpython("lt", a, b)
        assert result.dtype == bool
        assert np.array_equal(result, expected)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "float16", "int32", "float32", "uint64"])
def test_strides_of_narrow_types(dtype):
    values = np.random.default_rng(0).integers(0, 5, 9000)
    for step in (2, 4, 8, -1):
        a = values.astype(dtype)[::step]
        b = values[-len(a) :] + 0.5 * (values[: len(a)] % 2)
        assert np.array_equal(xc.ge(a, b), by_cpython("ge", a, b))


def test_a_result_too_large_for_memory_is_an_error():
    with pytest.raises(MemoryError):
        xc.lt(np.broadcast_to(1.0, (2**24, 2**24)), np.broadcast_to(1, (2**24,)))


@pytest.mark.parametrize("name", ["", "größe", "a\0b"])
def test_any_name_of_a_polars_series_is_kept(name):
    assert xc.lt(pl.Series(name, [1]), 1.5).name == name


def test_a_pandas_result_is_like_its_own():
    a, b = (pd.Series(values, index=["x", "y"], name="id") for values in ([1, 2], [1.5, 1.5]))
    for other in (b, b.rename("other"), 1.5, b.set_axis(a.index)):
        pd.testing.assert_series_equal(xc.lt(a, other), a < other)
    result = xc.lt(a, 1.5)
    result["y"] = True
    assert result.tolist() == [True, True]


def test_without_the_libraries_private_ways():
    script = f"""
import exactcmp as xc, pandas as pd, polars as pl
del pl.Series._import
ids = [{P}, {P + 1}]
series = pd.Series(ids, name="id")
pd.Series._from_mgr = None
for column in (series, pl.Series("id", ids)):
    result = xc.gt(column, {P}.0)
    assert (list(result), result.name) == ([False, True], "id")
"""
    run_python(script)
