"""Opens other libraries' values, so that the native scans can read the numbers inside.

An *opener* takes a value and a purpose, and gives its parts, each with a column's name or `None`.
The purposes are "result", "named result", "peek" (the start of an input) and "source". Text and
times matter only to the last two. No opener computes a lazy object or calls the user's code: a
value that none can read is *opaque*.
"""

import gc
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from itertools import chain, islice
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any, TypeAlias

from exactcmp import _native
from exactcmp._watch.places import is_users

Parts: TypeAlias = Iterable[tuple[object, object]]
Opener: TypeAlias = Callable[[Any, str], Parts]

_INPUTS = ("peek", "source")
_PEEKED = 100
_VIEWS: tuple[Any, ...] = ({}.keys(), {}.values(), {}.items())
_COLLECTIONS = (set, frozenset, deque, *map(type, _VIEWS))
_ITERATORS = (type(iter(each)) for each in ([0], (), range(0), {0}, *_VIEWS))
_METHODS = (type(list.append), type(list.__add__))
_CONTAINERS = (list, tuple, dict, range, type, ModuleType, *_COLLECTIONS, *_ITERATORS, *_METHODS)
_BUFFERS = ("array.array", "builtins.memoryview", "pyarrow.Tensor", "_ctypes._SimpleCData")
_WRAPPERS = (zip, enumerate, reversed, map, filter, islice, chain)
_LAZY_PACKAGES = ("dask", "duckdb", "_duckdb", "pyspark", "h5py", "zarr")


class Role(IntEnum):
    """How a class or function takes part in an operation, as the native tracer numbers it."""

    USER = 0
    #: It gives out only what was put in.
    CONTAINER = 1
    STANDARD = 2
    LIBRARY = 3


def package_of(cls: type) -> str:
    return str(cls.__module__).partition(".")[0]


def role_of_module(name: str) -> Role:
    package = name.partition(".")[0]
    module = sys.modules.get(name) or sys.modules.get(package)
    if package in sys.stdlib_module_names:
        # Holding the operands of `sys.getrefcount` would change its answer.
        return Role.USER if package in ("sys", "gc") else Role.STANDARD
    # Any ordinary look at a lazy module would load it.
    file = module and object.__getattribute__(module, "__dict__").get("__file__")
    is_own = name == "__main__" or (file and is_users(name, file))
    return Role.USER if is_own else Role.LIBRARY


def _role_of_class(cls: type) -> Role:
    # A `map` or a CSV reader may convert what it gives, and an `array` or SQLite what it gets.
    converters = "_csv.reader", "sqlite3.Connection", "sqlite3.Cursor"
    if cls is map or cls.__module__ == "array" or _inherits(cls, *converters):
        return Role.LIBRARY
    if _inherits(cls, "numpy.generic"):
        return Role.STANDARD
    roles = [role_of_module(str(each.__module__)) for each in cls.__mro__]
    if issubclass(cls, _CONTAINERS) and (Role.LIBRARY not in roles or issubclass(cls, type)):
        return Role.CONTAINER
    return Role.LIBRARY if Role.LIBRARY in roles else roles[0]


def _inherits(cls: type, *paths: str) -> bool:
    """Whether it is a subclass of one of these, without importing their packages."""
    return any(f"{package_of(each)}.{each.__name__}" in paths for each in cls.__mro__)


def describe_class(cls: type) -> tuple[Role, bool, bool, Opener | None, bool]:
    """The fields of the native tracer's `Class`."""
    is_buffer = _inherits(cls, "numpy.ndarray", "numpy.generic", *_BUFFERS)
    is_buffer &= not _inherits(cls, "numpy.MaskedArray", "numpy.memmap", "astropy.Masked")
    role, opener = _role_of_class(cls), opener_of(cls)
    if opener is None and role == Role.USER:
        opener = _fields
    is_function = cls in (FunctionType, BuiltinFunctionType, MethodType)
    return role, is_buffer, cls in _WRAPPERS, opener, is_function


def may_convert(iterator: Any) -> bool:
    """Whether an iterator may do more than pass on the items of containers and arrays."""
    if type(iterator) is GeneratorType:
        return iterator.gi_code.co_name != "__iter__"
    if type(iterator) not in _WRAPPERS:
        return not isinstance(iterator, _CONTAINERS) and type(iterator).__name__ != "iterator"
    held = gc.get_referents(iterator)
    held += [each for it in held if type(it) is tuple for each in it]
    # pandas draws rows and cells through `map`, with these two functions.
    functions = [it for it in held if callable(it)] if type(iterator) is map else []
    if any(getattr(it, "__name__", "") not in ("item", "_make") for it in functions):
        return True
    return any(may_convert(it) for it in held if isinstance(it, Iterator))


def opener_of(cls: type) -> Opener | None:
    """`None` for the classes that are opaque, and for those that the native code reads itself."""
    if cls not in OPENERS:
        OPENERS[cls] = next((it for paths, it in _BY_BASE if _inherits(cls, *paths)), None)
        is_wrapper = any({"__array__", "shape"} & vars(each).keys() for each in cls.__mro__)
        if issubclass(cls, _COLLECTIONS):
            OPENERS[cls] = lambda value, _: [(None, list(value))]
        elif OPENERS[cls] is None and hasattr(cls, "__arrow_c_array__"):
            OPENERS[cls] = lambda value, _: [(None, _native.from_arrow_any(value))]
        elif is_wrapper and OPENERS[cls] is None and package_of(cls) not in _LAZY_PACKAGES:
            OPENERS[cls] = _attributes if _role_of_class(cls) == Role.LIBRARY else None
    return OPENERS[cls]


def is_data(value: object) -> bool:
    return opener_of(type(value)) is not None


def parts_of(value: Any, depth: int = 0) -> list[tuple[object, object]]:
    """The columns of a frame, which stay as they are if the frame is changed or taken apart."""
    opener = opener_of(type(value))
    if opener is _attributes and depth < 4:
        return [leaf for _, part in opener(value, "") for leaf in parts_of(part, depth + 1)]
    if type(value) is dict and depth:
        return [(key, leaf) for key in list(value) for _, leaf in parts_of(value[key], depth)]
    is_frame = opener in (_pandas, _arrow_table)
    return list(opener(value, "source")) if opener and is_frame else [(None, value)]


def _fields(value: object, purpose: str) -> Parts:
    """An object of the user's own class, such as a record."""
    return [(None, gc.get_referents(value))] if purpose == "source" else ()


def _attributes(value: object, purpose: str) -> Iterator[tuple[object, object]]:
    """A wrapper around arrays, as in xarray, astropy and SciPy. A dictionary's keys are names."""
    namespace = vars(value) if type(value).__dictoffset__ else {}
    for attribute in gc.get_referents(value):
        for part in list(namespace.values()) if attribute is namespace else [attribute]:
            if isinstance(part, dict) or is_data(part):
                yield None, part


def _numpy(array: Any, purpose: str) -> Iterator[tuple[object, object]]:
    """An array whose buffer the native code cannot read as it is."""
    np = sys.modules["numpy"]
    # To scan a mapped file would read all of it.
    if isinstance(array, np.memmap) and (
        purpose != "source" or getattr(array._mmap, "closed", False)
    ):
        return
    plain = np.asarray(vars(array).get("_data", array) if hasattr(array, "__dict__") else array)
    mask, kind = getattr(array, "_mask", None), plain.dtype.kind
    if plain.dtype.names:
        yield from ((name, (plain if mask is None else array)[name]) for name in plain.dtype.names)
    elif kind in "iufO" and plain.itemsize <= 8:
        present = plain if mask is None or not mask.any() else plain[~mask]
        yield None, present.astype(plain.dtype.char, copy=False)
    elif kind in "mM" and purpose in _INPUTS:
        yield None, plain.view(plain.dtype.str[0] + "i8")
    elif kind in "US" and purpose in _INPUTS:
        yield None, plain.flat[: _PEEKED if purpose == "peek" else None].tolist()


def _pandas(data: Any, purpose: str) -> Iterator[tuple[object, object]]:
    """Takes the bare arrays, since pandas would count a Series as a view of the frame."""
    # Within `__init__` it has no columns yet.
    if (manager := vars(data).get("_mgr")) is None:
        return
    has_names = purpose in ("named result", "source")
    for block in manager.blocks:
        values = block.values
        if not has_names:
            yield None, values
        elif data.ndim == 1:
            yield data._name, values
        else:
            names = manager.axes[0][block.mgr_locs.as_array]
            yield from zip(names, values if values.ndim == 2 else [values], strict=True)
    for axis in manager.axes:
        if type(axis).__name__ != "RangeIndex" and (has_names or axis.dtype.kind != "O"):
            yield None, axis


def _pandas_index(index: Any, purpose: str) -> Parts:
    if type(index).__name__ == "RangeIndex":
        return ()
    if type(index).__name__ == "MultiIndex":
        return [(None, level) for level in index.levels]
    return [(index._name, index._data)]


def _pandas_masked(array: Any, purpose: str) -> Parts:
    return [(None, _native.from_numpy(array._data, array._mask))] if array.dtype.kind != "b" else ()


def _pandas_array(array: Any, purpose: str) -> Parts:
    members = ("_pa_array", "categories", "_ndarray", "sp_values", "_left", "_right")
    present = [name for name in members if hasattr(array, name)]
    return [(None, getattr(array, name)) for name in present[: 1 + ("_left" in present)]]


def _polars_frame(frame: Any, purpose: str) -> Parts:
    return [(None, column) for column in frame.get_columns()]


def _polars(series: Any, purpose: str) -> Parts:
    dtype = series.dtype
    kind, part = type(dtype).__name__, None
    if dtype.is_numeric() or (kind in ("String", "Datetime", "Duration") and purpose in _INPUTS):
        part = _native.from_polars_any(series)
    elif kind == "Struct":
        part = series.struct.unnest()
    elif kind in ("List", "Array"):
        part = (series.head(_PEEKED) if purpose == "peek" else series).reshape((-1,))
    elif kind == "Object" or (kind in ("Categorical", "Enum") and purpose == "source"):
        part = (series.head(_PEEKED) if purpose == "peek" else series).to_list()
    return [(series.name or None, part)]


def _arrow_table(table: Any, purpose: str) -> Parts:
    return zip(table.schema.names, table.columns, strict=True)


def _arrow(column: Any, purpose: str) -> Parts:
    # The import validates any text, which takes a pass over it.
    if not sys.modules["pyarrow"].types.is_primitive(column.type):
        if purpose not in _INPUTS and not column.type.num_fields:
            return ()
        column = column[:_PEEKED] if purpose == "peek" else column
    return [(None, _native.from_arrow_any(column))]


#: The opener of each class that has been met.
OPENERS: dict[type, Opener | None] = {}
_BY_BASE: list[tuple[tuple[str, ...], Opener]] = [
    (("exactcmp.File", "exactcmp.Stored"), lambda file, purpose: file.parts(purpose)),
    (("numpy.ndarray", "numpy.generic"), _numpy),
    (_BUFFERS, lambda *_: ()),
    (("pandas.NDFrame",), _pandas),
    (("pandas.Index",), _pandas_index),
    (("pandas.BaseMaskedArray",), _pandas_masked),
    (("pandas.ExtensionArray",), _pandas_array),
    (("polars.DataFrame",), _polars_frame),
    (("polars.Series",), _polars),
    (("pyarrow.Table", "pyarrow.RecordBatch"), _arrow_table),
    (("pyarrow.Array", "pyarrow.ChunkedArray"), _arrow),
    (("pyarrow.Scalar",), lambda scalar, _: [(None, sys.modules["pyarrow"].repeat(scalar, 1))]),
    (("builtins.cell",), lambda cell, _: [(None, gc.get_referents(cell))]),
]
