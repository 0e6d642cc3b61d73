"""Recognises operands. A library is imported only once the caller has passed one of its objects."""

import sys
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module
from typing import Any

from exactcmp._kinds.base import Kind
from exactcmp._kinds.objects import CAPSULE, SCALAR, SEQUENCE

_LIBRARIES = ("numpy", "pandas", "polars", "pyarrow")


def kind_of(value: object) -> Kind:
    """Anything unknown counts as a scalar, and is refused when it is read."""
    cls: type = type(value)
    return _kind_of_class(cls)


@lru_cache(maxsize=256)
def _kind_of_class(cls: type[Any]) -> Kind:
    origins = {base.__module__.partition(".")[0] for base in cls.__mro__}
    for library in _LIBRARIES:
        if library in origins and library in sys.modules:
            kind: Kind | None = import_module(f"{__name__}.{library}").kind_of_class(cls)
            if kind is not None:
                return kind
    if hasattr(cls, "__arrow_c_array__") or hasattr(cls, "__arrow_c_stream__"):
        return CAPSULE
    if issubclass(cls, Sequence) and not issubclass(cls, str | bytes | bytearray):
        return SEQUENCE
    return SCALAR
