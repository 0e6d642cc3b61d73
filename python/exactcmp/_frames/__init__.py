"""Recognises frames. A library is imported only once the caller has passed one of its objects."""

from importlib import import_module

from exactcmp._frames.base import Library

LIBRARIES = ("pandas", "polars", "pyarrow")


def library_named(name: str) -> Library:
    library: Library = import_module(f"{__name__}.{name}").LIBRARY
    return library


def library_of(frame: object) -> Library:
    origins = {base.__module__.partition(".")[0] for base in type(frame).__mro__}
    for name in LIBRARIES:
        if name in origins and isinstance(frame, library_named(name).classes):
            return library_named(name)
    advice = "collect it first" if hasattr(frame, "collect") else "pass one of those"
    raise TypeError(f"{type(frame).__name__} is not a pandas, Polars or pyarrow frame; {advice}")
