import math

import exactcmp as xc
import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from support import P

LAYOUTS = {
    "c": lambda array: array,
    "fortran": lambda array: array.copy(order="F"),
    "strided": lambda array: array[..., None].repeat(2, axis=-1)[..., 0],
    "big_endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "object": lambda array: array.astype(object),
}


def near_p(shape, dtype, is_masked):
    counts = np.arange(math.prod(shape))
    values = (P + counts * 3 % 5).astype(dtype).reshape(shape)
    return np.ma.MaskedArray(values, (counts % 4 == 2).reshape(shape)) if is_masked else values


def as_objects(array):
    return np.array(array.tolist(), dtype=object).reshape(array.shape)


@settings(max_examples=300)
@given(
    shapes=mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=4, max_dims=3),
    layouts=st.tuples(*[st.sampled_from(list(LAYOUTS))] * 2),
    masked=st.tuples(st.booleans(), st.booleans()),
    function=st.sampled_from(["lt", "eq", "distinct", "compare", "classify"]),
)
def test_broadcasting_in_every_layout(shapes, layouts, masked, function):
    arrays = map(near_p, shapes.input_shapes, ("int64", "float64"), masked)
    a, b = (LAYOUTS[layout](array) for layout, array in zip(layouts, arrays, strict=True))
    each = np.frompyfunc(lambda x, y: oracle.answer(function, x, y), 2, 1)
    expected = each(as_objects(a), as_objects(b))
    result = getattr(xc, function)(a, b)
    if shapes.result_shape:
        assert result.shape == shapes.result_shape
        assert result.tolist() == expected.tolist()
    else:
        assert result == expected


def test_a_matrix_against_scalars_and_lists():
    matrix = np.array([[P, P + 1], [P + 2, P + 3]])
    assert xc.gt(matrix, float(P)).tolist() == [[False, True], [True, True]]
    assert xc.gt(float(P + 2), matrix.T).tolist() == [[True, False], [True, False]]
    assert xc.eq(matrix, [float(P), P + 3]).tolist() == [[True, False], [False, True]]
    assert xc.eq(matrix, [[P + 1], [None]]).tolist() == [[False, True], [None, None]]


def test_a_result_is_a_plain_writable_mask():
    ids = np.array([P, P + 1])
    mask = xc.gt(ids, float(P))
    assert (type(mask), mask.dtype) == (np.ndarray, np.bool_)
    assert ids[mask].tolist() == [P + 1]
    mask |= True
    assert mask.all()
    assert xc.compare(ids, 0.5).dtype == np.int8


@pytest.mark.parametrize("function", [xc.eq, xc.ne])
def test_a_masked_result_never_selects_a_null(function):
    ids = np.ma.MaskedArray([1, 1, 2, 2], [False, True, False, True])
    result = function(ids, 1.0)
    assert result.mask.tolist() == [False, True, False, True]
    assert np.arange(4)[result].tolist() == [0 if function is xc.eq else 2]
    assert result.filled().sum() == 1


def test_nan_is_a_value_and_not_a_null():
    result = xc.ne(np.array([math.nan, 1.0]), 1)
    assert type(result) is np.ndarray
    assert result.tolist() == [True, False]


def test_a_masked_array_without_a_mask():
    assert xc.eq(np.ma.MaskedArray([P, P + 1]), float(P)).tolist() == [True, False]


def test_what_lies_under_a_mask_is_not_read():
    cells = np.ma.MaskedArray(np.array([1, "n/a"], dtype=object), [False, True])
    assert xc.eq(cells, 1.0).tolist() == [True, None]


def test_fields_of_a_packed_record_array():
    records = np.array([(1, P, P), (2, P + 1, P)], dtype=[("tag", "u1"), ("i", ">i8"), ("f", "f8")])
    assert xc.eq(records["i"], records["f"]).tolist() == [True, False]


def test_a_read_only_memory_map(tmp_path):
    np.save(tmp_path / "ids.npy", np.array([P, P + 1]))
    assert xc.eq(np.load(tmp_path / "ids.npy", mmap_mode="r"), float(P)).tolist() == [True, False]


def test_inputs_are_left_as_they_were():
    ids = np.array([P, P + 1], dtype=">i8")
    before = ids.tobytes()
    xc.eq(ids, ids[::-1])
    assert ids.tobytes() == before


def test_every_float16():
    floats = np.arange(2**16, dtype=np.uint16).view(np.float16)
    assert xc.le(floats, 2049).tolist() == [value <= 2049 for value in floats.tolist()]


@pytest.mark.skipif(np.finfo(np.longdouble).nmant <= 52, reason="longdouble is float64 here")
@pytest.mark.parametrize(
    "wrap", [lambda x: x, lambda x: np.array([x]), lambda x: [x], lambda x: np.array([x], object)]
)
def test_longdouble_is_refused_rather_than_narrowed(wrap):
    with pytest.raises(TypeError, match="longdouble"):
        xc.eq(wrap(np.longdouble(P) + 1), P)


def test_rows_in_a_list_keep_their_types():
    matrix = np.array([[0.1, 0.2]])
    assert xc.eq_rounded(matrix, [matrix[0].astype(np.float32)]).tolist() == [[True, True]]
    with pytest.raises(TypeError, match=r"a time meets a number"):
        xc.eq(matrix, [np.array([1, 2], dtype="datetime64[ns]")])
