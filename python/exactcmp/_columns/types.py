"""Reads the ways that each library names a numeric type."""

from typing import Any

from exactcmp import _native
from exactcmp._columns.registry import ask


def read_type(dtype: Any) -> _native.Type:
    """The core's numeric type for a name, or for a type of Python or of a library."""
    known = read_compared_type(dtype)
    if known.is_time:
        raise TypeError(f"{known.name} is not a numeric type; pass a name such as 'int64'")
    return known


def read_compared_type(dtype: Any) -> _native.Type:
    """Like `read_type`, but it also takes Polars' and pyarrow's types of times."""
    if isinstance(dtype, str):
        return _native.type_named(dtype)
    if dtype is int or dtype is float:
        return _native.type_named(f"{dtype.__name__}64")
    cls = dtype if isinstance(dtype, type) else type(dtype)
    known = ask(cls, lambda library: library.read_type(dtype))
    if known is not None:
        return known
    if hasattr(dtype, "__arrow_c_schema__"):
        return _native.type_of_schema(dtype)
    raise TypeError(f"{dtype!r} is not a numeric type; pass a name such as 'int64'")
