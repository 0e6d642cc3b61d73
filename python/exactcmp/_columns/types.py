"""Reads the ways that each library names a numeric type."""

from typing import Any

from exactcmp import _native
from exactcmp._columns.registry import ask


def read_type(dtype: Any) -> _native.Type:
    """The core's numeric type for a name, or for a type of Python, NumPy, pandas, Polars or
    pyarrow.
    """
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
