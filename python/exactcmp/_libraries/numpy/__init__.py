"""NumPy."""

from typing import Any

import numpy as np

from exactcmp import _native
from exactcmp._columns.base import Kind, Library, Role
from exactcmp._libraries.numpy.columns import NUMPY


class _NumPy(Library):
    def kind_of(self, cls: type[Any]) -> Kind | None:
        return NUMPY if issubclass(cls, np.ndarray | np.generic) else None

    def role_of(self, cls: type[Any]) -> Role | None:
        if issubclass(cls, np.ndarray):
            return "masked" if cls is type(np.ma.masked) else "list"
        return "bool" if issubclass(cls, np.bool_) else None

    def read_type(self, dtype: Any) -> _native.Type:
        return _native.type_named(np.dtype(dtype).name)


LIBRARY = _NumPy()
