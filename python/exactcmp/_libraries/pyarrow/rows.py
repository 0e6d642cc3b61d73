"""Picks rows of pyarrow columns of any type and encoding, and keeps the type."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from exactcmp import _native

_WITHOUT_VIEWS = ((pa.string_view(), pa.large_string()), (pa.binary_view(), pa.large_binary()))
_MOST_ROWS = 2**31 - 1


def is_encoded(dtype: Any) -> bool:
    if pa.types.is_union(dtype):
        return any(is_encoded(field.type) for field in dtype)
    return bool(pa.types.is_dictionary(dtype) or pa.types.is_run_end_encoded(dtype))


def decoded(column: Any) -> Any:
    """Removes dictionary and run-end encoding. pyarrow does that only for some types, one level
    deep.
    """
    if not is_encoded(column.type):
        return column
    return pa.chunked_array(_native.from_arrow_any(column).decoded().pending().to_arrow())


def take(column: Any, rows: Any) -> Any:
    """`column.take(rows)` for any type.

    pyarrow's own `take` fails on view types, on run-end encoding, and on chunks whose dictionaries
    it cannot unify.
    """
    if not is_encoded(column.type):
        plain = next((plain for view, plain in _WITHOUT_VIEWS if view == column.type), None)
        if plain is None:
            return column.take(rows)
        return column.cast(plain).take(rows).cast(column.type)
    if pa.types.is_dictionary(column.type) and _is_flat(column.type.value_type):
        try:
            # This keeps the order of the categories, and those that no row has.
            return column.take(rows)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pass
    taken, step = take(decoded(column), rows), _most_rows(column.type)
    chunks = [
        _encoded(chunk.slice(start, step), column.type)
        for chunk in taken.chunks
        for start in range(0, len(chunk), step)
    ]
    return pa.chunked_array(chunks, column.type)


def _is_flat(dtype: Any) -> bool:
    return not (pa.types.is_nested(dtype) or pa.types.is_null(dtype) or is_encoded(dtype))


def _most_rows(dtype: Any) -> int:
    """How many rows one chunk of the type is sure to hold."""
    if pa.types.is_union(dtype):
        return min((_most_rows(field.type) for field in dtype), default=_MOST_ROWS)
    if not is_encoded(dtype):
        return _MOST_ROWS
    counter = dtype.index_type if pa.types.is_dictionary(dtype) else dtype.run_end_type
    return min(int(2 ** (counter.bit_width - 1)) - 1, _most_rows(dtype.value_type))


def _encoded(array: Any, dtype: Any) -> Any:
    """Encodes a plain array as `dtype`: the inverse of `decoded`.

    pyarrow finds repeats only among flat values, so each nested value gets an entry of its own.
    """
    is_flat = _is_flat(array.type)
    if pa.types.is_dictionary(dtype):
        if is_flat:
            unique = array.dictionary_encode()
            keys, array = unique.indices, unique.dictionary
        else:
            keys = pa.arange(0, len(array))
        values = _encoded(array, dtype.value_type)
        return pa.DictionaryArray.from_arrays(
            keys.cast(dtype.index_type), values, ordered=dtype.ordered
        )
    if pa.types.is_run_end_encoded(dtype):
        ends = pa.arange(1, len(array) + 1)
        if is_flat and len(array):
            runs = pc.run_end_encode(array.dictionary_encode().indices)
            ends = runs.run_ends
            array = take(array, pc.subtract(ends, 1))
        children = [ends.cast(dtype.run_end_type), _encoded(array, dtype.value_type)]
        rows = ends[-1].as_py() if len(ends) else 0
        return pa.Array.from_buffers(dtype, rows, [None], children=children)
    if pa.types.is_union(dtype):
        return _encoded_union(array, dtype)
    return array if array.type == dtype else array.cast(dtype)


def _encoded_union(array: Any, dtype: Any) -> Any:
    # `take` gives a dense union that holds only these rows, and whose buffers have no offset.
    array = array.take(pa.arange(0, len(array)))
    members = [array.field(index) for index in range(dtype.num_fields)]
    buffers = [None, array.buffers()[1], array.buffers()[2]]
    if dtype.mode == "sparse":
        members = [
            member.take(pc.if_else(pc.equal(array.type_codes, code), array.offsets, None))
            for member, code in zip(members, dtype.type_codes, strict=True)
        ]
        buffers.pop()
    children = [_encoded(member, field.type) for member, field in zip(members, dtype, strict=True)]
    return pa.Array.from_buffers(dtype, len(array), buffers, children=children)
