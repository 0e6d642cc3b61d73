import math
from decimal import Decimal

import exactcmp as xc
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import KINDS, P, to_list


def test_a_result_keeps_the_index_and_selects_rows():
    frame = pd.DataFrame({"id": [P, P + 1], "real": float(P)}, index=["a", "a"])
    mask = xc.gt(frame["id"], frame["real"])
    pd.testing.assert_series_equal(mask, pd.Series([False, True], index=["a", "a"]))
    assert frame[mask]["id"].tolist() == [P + 1]


@pytest.mark.parametrize(
    "names",
    [("a", "a"), ("a", "b"), ("a", None), ((1, 2), (1, 2)), ((1, pd.NA), (1, 2)), (1, np.int64(1))],
)
def test_a_result_is_named_as_pandas_would_name_it(names):
    a, b = (pd.Series([1], name=name) for name in names)
    assert xc.eq(a, b).name == (a == b).name
    assert xc.eq(1.0, a).name == a.name


@pytest.mark.parametrize("kind", ["nullable", "arrow", "categorical", "object"])
def test_nulls_give_a_nullable_mask(kind):
    ids = KINDS[f"pandas_{kind}"].build([P, None, P + 1], "int64")
    mask = xc.ne(ids, float(P))
    pd.testing.assert_series_equal(mask, pd.Series([False, None, True], dtype="boolean"))
    assert ids[mask].index.tolist() == [2]
    assert xc.compare(ids, float(P)).dtype == "Int8"
    assert xc.distinct(ids, float(P)).dtype == bool


@pytest.mark.parametrize("kind", ["pandas", "pandas_nullable", "pandas_arrow", "pandas_object"])
def test_nan_is_a_value_and_not_a_null(kind):
    floats = KINDS[kind].build([math.nan, 1.0], "float64")
    assert to_list(xc.ne(floats, 1)) == [True, False]
    assert to_list(xc.gt(floats, 1, nan="greatest")) == [True, False]
    assert to_list(xc.ne(pa.array([1, 1]), floats)) == [True, False]


def test_na_is_a_null():
    cells = pd.Series([P + 1, 0.5, Decimal("0.5"), pd.NA, None], dtype=object)
    assert to_list(xc.gt(cells, float(P))) == [True, False, False, None, None]
    assert to_list(xc.eq(cells, pd.NA)) == [None] * 5


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ([0, 1], [1, 0]),
        (["a", "b"], [0, 1]),
        ([0, P + 1], [0.0, float(P)]),
        (pd.MultiIndex.from_arrays([[0, 1], [2, 3]]), pd.MultiIndex.from_arrays([[0, 1], [2, 4]])),
        (pd.CategoricalIndex([0, P + 1]), [0.0, float(P)]),
        (pd.MultiIndex.from_arrays([[0, P + 1]]), pd.MultiIndex.from_arrays([[0.0, float(P)]])),
    ],
)
def test_different_indexes_are_refused(left, right):
    with pytest.raises(ValueError, match="indexes differ"):
        xc.eq(pd.Series([1, 2], index=left), pd.Series([1, 2], index=right))


def test_equal_indexes_of_different_types_are_accepted():
    assert xc.eq(pd.Series([1, 2]), pd.Series([1, 3], index=[0.0, 1.0])).tolist() == [True, False]


def test_a_column_without_an_index_goes_by_position():
    ids = pd.Series([1, 2], index=[1, 0])
    for other in ([1, 3], np.array([1, 3]), pd.Index([1, 3]), pd.array([1, 3])):
        assert xc.eq(ids, other).to_dict() == {1: True, 0: False}


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(P, P + 2),
        pd.Index([P, P + 1], dtype="UInt64"),
        pd.Index([P, P + 1], dtype="int64[pyarrow]"),
        pd.Index([float(P), P + 1], dtype=object),
        pd.CategoricalIndex([P, P + 1]),
    ],
)
def test_an_index_gives_a_mask_for_its_frame(index):
    frame = pd.DataFrame({"row": [0, 1]}, index=index)
    mask = xc.gt(frame.index, float(P))
    assert frame[mask]["row"].tolist() == frame.loc[mask, "row"].tolist() == [1]


def test_an_index_with_nulls_gives_a_mask_for_its_frame():
    frame = pd.DataFrame({"row": [0, 1, 2]}, index=pd.Index([P, None, P + 1], dtype="Int64"))
    assert frame[xc.gt(frame.index, float(P))]["row"].tolist() == [2]


def test_categories_compare_by_value_and_not_by_their_order():
    categories = pd.Index([P + 1, 0.5, Decimal("0.1")], dtype=object)
    column = pd.Series(pd.Categorical.from_codes([0, 1, 2, -1], categories, ordered=True))
    assert to_list(xc.compare(column, [float(P), 0.5, 0.1, 1])) == [1, 0, -1, None]
    assert to_list(xc.eq(pd.Series([None, None], dtype="category"), 1)) == [None, None]


def test_sparse_integers_are_not_rounded():
    column = pd.Series(pd.arrays.SparseArray([0, P + 1, P]))
    assert xc.eq(column, float(P)).tolist() == [False, False, True]


def test_columns_of_a_frame_that_is_stored_by_rows():
    frame = pd.DataFrame(np.array([[P, P], [P + 1, P]]), copy=False)
    assert xc.eq(frame[0], frame[1].astype(float)).tolist() == [True, False]


def test_branches_are_categorical():
    branches = xc.classify(pd.Series([-1, 1, None], dtype="Int64"), 1.0)
    assert branches.dtype == "category"
    assert branches.dropna().tolist() == ["sign", "fits_48"]
