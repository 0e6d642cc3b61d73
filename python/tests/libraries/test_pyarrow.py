import math
from decimal import Decimal

import exactcmp as xc
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from support import ArrayCapsule, P, StreamCapsule


def test_a_result_filters_a_table():
    table = pa.table({"id": pa.chunked_array([[P], [None, P + 1]]), "real": [float(P)] * 3})
    mask = xc.gt(table["id"], table["real"])
    assert mask.equals(pa.chunked_array([[False, None, True]]))
    assert table.filter(mask)["id"].to_pylist() == [P + 1]


def test_result_types():
    floats = pa.array([math.nan, 1.0, None])
    assert xc.ne(floats, 1).equals(pa.array([True, False, None]))
    assert xc.compare(floats, 1).equals(pa.array([None, 0, None], pa.int8()))
    branches = xc.classify(floats, 1)
    branches.validate(full=True)
    assert branches.type == pa.dictionary(pa.int8(), pa.string())


def test_a_chunked_array_without_chunks():
    result = xc.eq(pa.chunked_array([], pa.int64()), pa.array([], pa.float64()))
    assert (result.type, len(result)) == (pa.bool_(), 0)


def test_a_null_typed_array():
    assert xc.eq(pa.nulls(2), pa.array([1, None])).to_pylist() == [None, None]
    assert xc.distinct(pa.nulls(2), pa.array([1, None])).to_pylist() == [True, False]


def test_an_unaligned_buffer():
    buffer = pa.py_buffer(b"\0" + np.array([P, P + 1]).tobytes())[1:]
    ids = pa.Array.from_buffers(pa.int64(), 2, [None, buffer])
    for column in (ids, pa.chunked_array([ids])):
        assert xc.eq(column, float(P)).to_pylist() == [True, False]


def test_chunks_with_their_own_dictionaries():
    chunks = [pa.array(chunk).dictionary_encode() for chunk in ([P, P + 1], [P + 1, None, P])]
    assert xc.compare(pa.chunked_array(chunks), float(P)).to_pylist() == [0, 1, 1, None, 0]


def test_a_slice_that_starts_inside_a_run():
    runs = pa.RunEndEncodedArray.from_arrays([3, 5, 6], [P + 1, None, P])
    assert xc.compare(runs[2:], float(P)).to_pylist() == [1, None, None, 0]


def test_scalars_of_encoded_arrays():
    ids = pa.array([P + 1])
    for encoded in (ids.dictionary_encode(), pa.RunEndEncodedArray.from_arrays([1], ids)):
        assert xc.gt(encoded[0], float(P)) is True


def test_a_negative_scale():
    hundreds = pa.array([Decimal("12E+2")], pa.decimal128(5, -2))
    assert xc.compare(hundreds, 1200.0).to_pylist() == [0]


def test_an_unknown_librarys_result_can_be_read_by_any_library_many_times():
    result = xc.gt(StreamCapsule(pa.chunked_array([[P], [P + 1, None]])), float(P))
    assert len(result) == 3
    for read in (pa.array, pa.chunked_array, pl.Series):
        assert pa.array(read(result)).to_pylist() == [False, True, None]


def test_a_result_outlives_its_inputs():
    ids = np.arange(P, P + 1000)
    result = xc.eq(ArrayCapsule(pa.array(ids)), ids.astype(float))
    ids[:] = 0
    del ids
    assert pa.array(result).to_pylist() == [True, False] * 500


def test_a_dictionary_key_out_of_range_is_an_error():
    broken = pa.DictionaryArray.from_arrays(pa.array([0, 7]), pa.array([1.0]), safe=False)
    with pytest.raises(ValueError, match="out of bounds: 7"):
        xc.eq(broken, 1)
