"""The one place that decides which library a value belongs to.

Each name in `LIBRARIES` is a folder of `_libraries`, whose `LIBRARY` is a `base.Library`. Those
adapters are plugins: they are in a higher layer, and are loaded by name only here. An adapter, and
so its library, is imported only once the user has passed one of that library's objects.
"""

import sys
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import Any, TypeVar

from exactcmp._columns.base import Library, Role

LIBRARIES = (
    "numpy",
    "pandas",
    "polars",
    "pyarrow",
    "dask",
    "xarray",
    "sqlalchemy",
    "deltalake",
    "pyiceberg",
)

_Answer = TypeVar("_Answer")


def library_named(name: str) -> Library:
    library: Library = import_module(f"exactcmp._libraries.{name}").LIBRARY
    return library


def _packages(cls: type[Any]) -> set[str]:
    # The underscore is stripped because DuckDB's classes are in the module `_duckdb`.
    return {base.__module__.partition(".")[0].lstrip("_") for base in cls.__mro__}


def packages_of(value: object) -> set[str]:
    """The packages that the value's class and its bases come from, registered here or not."""
    return _packages(type(value))


@lru_cache(maxsize=256)
def _libraries_of(cls: type[Any]) -> tuple[Library, ...]:
    names = _packages(cls)
    return tuple(library_named(name) for name in LIBRARIES if name in names and name in sys.modules)


def ask(cls: type, question: Callable[[Library], _Answer | None]) -> _Answer | None:
    """Calls `question` on the adapter of each library that `cls` or one of its bases comes from.

    Gives the first answer that is not `None`.
    """
    for library in _libraries_of(cls):
        answer = question(library)
        if answer is not None:
            return answer
    return None


def role_of(cell: object) -> Role | None:
    """What a library's object, such as `pd.NA`, means as a cell. `None` for an ordinary object."""
    cls: type = type(cell)
    return _role_of_class(cls)


@lru_cache(maxsize=256)
def _role_of_class(cls: type[Any]) -> Role | None:
    return ask(cls, lambda library: library.role_of(cls))
