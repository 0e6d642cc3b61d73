"""Reads the ways that each library names a numeric type."""

import sys
from typing import Any

from exactcmp import _native


def read_type(dtype: Any) -> _native.Type:
    """From a name, or from a type of Python, NumPy, pandas, Polars or pyarrow."""
    if isinstance(dtype, str):
        return _native.type_named(dtype)
    if dtype is int or dtype is float:
        return _native.type_named(f"{dtype.__name__}64")
    cls = dtype if isinstance(dtype, type) else type(dtype)
    library = cls.__module__.partition(".")[0]
    if library == "numpy":
        return _native.type_named(sys.modules["numpy"].dtype(dtype).name)
    if library == "polars":
        if cls.__name__ == "Decimal" and cls is not dtype:
            return _native.type_named(f"decimal({dtype.precision}, {dtype.scale})")
        return _native.type_named(cls.__name__)
    if library == "pandas":
        if hasattr(dtype, "pyarrow_dtype"):
            return read_type(dtype.pyarrow_dtype)
        if getattr(dtype, "categories", None) is not None:
            return read_type(dtype.categories.dtype)
        return _native.type_named(str(dtype.name))
    if hasattr(dtype, "__arrow_c_schema__"):
        return _native.type_of_schema(dtype)
    raise TypeError(f"{dtype!r} is not a numeric type; pass a name such as 'int64'")
