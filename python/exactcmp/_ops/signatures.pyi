# The first overload that fits is meant, as at run time.
# mypy: disable-error-code="overload-overlap"
"""The type of each function's result, by the types of its operands.

Operands are recognised by their members, never by a library's class: where that library is missing
or has no types, its class is `Any` and would match every call. Results can name such classes.

Operands are type variables because mypy gives up, and infers `Any`, if an argument with an `Any`
inside it (such as `Series[Any]`) fits parameters of different types in several overloads. Polars'
types have no `Any` inside, so their parameters are plain types. That way mypy does still give up on
an argument that is itself `Any`.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from os import PathLike
from typing import Any, Concatenate, Literal, ParamSpec, Protocol, TypeAlias, TypeVar, overload

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from exactcmp._native import ArrowColumn

# pandas' stubs define `__getattr__`, so to a checker a Series has every attribute that is not a
# dunder, and would match most protocols. So its overload comes first among the columns. A protocol
# that must not match it names a member that a Series declares with another type.

class _Expression(Protocol):
    def count(self) -> _Expression: ...

class _PolarsFrame(Protocol):
    def lazy(self) -> object: ...

class _PolarsSeries(Protocol):
    def to_frame(self) -> _PolarsFrame: ...

class _PandasSeries(Protocol):
    @property
    def iloc(self) -> object: ...
    def to_frame(self) -> object: ...

class _PolarsTable(_PolarsFrame, _Expression, Protocol): ...

class _PandasFrame(Protocol):
    def count(self) -> _PandasSeries: ...

class _Dask(Protocol):
    def __hash__(self) -> int: ...
    def __dask_graph__(self) -> object: ...

class _Xarray(Protocol):
    def copy(self, *, data: None) -> object: ...

class _PandasIndex(Protocol):
    def to_series(self) -> object: ...
    @property
    def nlevels(self) -> object: ...

class _PandasArray(Protocol):
    def isna(self) -> object: ...
    @property
    def nbytes(self) -> int: ...

class _NumPyArray(Protocol):
    def __array_finalize__(self, obj: Any, /) -> object: ...

class _NumPyScalar(Protocol):
    def __hash__(self) -> int: ...
    def __round__(self) -> object: ...
    @property
    def flat(self) -> object: ...

class _NumPyTime(Protocol):
    def __hash__(self) -> int: ...
    def item(self) -> date | timedelta | int | None: ...
    @property
    def flat(self) -> object: ...

class _ArrowArray(Protocol):
    def buffers(self) -> object: ...

class _ArrowChunks(Protocol):
    @property
    def num_chunks(self) -> int: ...

class _ArrowScalar(Protocol):
    def __hash__(self) -> int: ...
    def as_py(self) -> object: ...

class _ArrowSchema(Protocol):
    def __arrow_c_schema__(self) -> object: ...

class _ArrayCapsule(Protocol):
    def __arrow_c_array__(self) -> object: ...

class _StreamCapsule(Protocol):
    def __arrow_c_stream__(self) -> object: ...

_Capsule: TypeAlias = _ArrayCapsule | _StreamCapsule
_Time: TypeAlias = date | timedelta | _NumPyTime
_Number: TypeAlias = int | float | Decimal | _Time | _NumPyScalar | _ArrowScalar | None
_Key: TypeAlias = _Number | bytes | time | Sequence[object]

_A = TypeVar("_A")
_B = TypeVar("_B")
_Scalar = TypeVar("_Scalar", bound=_Number)
_OtherScalar = TypeVar("_OtherScalar", bound=_Number)
_Text = TypeVar("_Text", bound=str | None)
# What holds columns gives a result of its own class.
_Whole = TypeVar("_Whole", bound=_Dask | _Xarray | _PandasFrame | _PolarsTable)
_Series = TypeVar("_Series", bound=_PandasSeries)
_Index = TypeVar("_Index", bound=_PandasIndex)
_Extension = TypeVar("_Extension", bound=_PandasArray)
_Array = TypeVar("_Array", bound=_NumPyArray)
_Chunks = TypeVar("_Chunks", bound=_ArrowChunks)
_Arrow = TypeVar("_Arrow", bound=_ArrowArray)
_Foreign = TypeVar("_Foreign", bound=_Capsule)
_List = TypeVar("_List", bound=Sequence[object])

# One key column, or several.
_SeriesKeys = TypeVar("_SeriesKeys", bound=_PandasSeries | Sequence[_PandasSeries])
_IndexKeys = TypeVar("_IndexKeys", bound=_PandasIndex | Sequence[_PandasIndex])
_ExtensionKeys = TypeVar("_ExtensionKeys", bound=_PandasArray | Sequence[_PandasArray])
_ArrayKeys = TypeVar("_ArrayKeys", bound=_NumPyArray | Sequence[_NumPyArray])
_ChunksKeys = TypeVar("_ChunksKeys", bound=_ArrowChunks | Sequence[_ArrowChunks])
_ArrowKeys = TypeVar("_ArrowKeys", bound=_ArrowArray | Sequence[_ArrowArray])
_ForeignKeys = TypeVar("_ForeignKeys", bound=_Capsule | Sequence[_Capsule])
_ListKeys = TypeVar("_ListKeys", bound=Sequence[_Key])

_Options = ParamSpec("_Options")
# One result's type in three forms: as a scalar or a list's cell, a NumPy array and a pandas Series.
_Cell = TypeVar("_Cell")
_AsArray = TypeVar("_AsArray", covariant=True)
_AsSeries = TypeVar("_AsSeries", covariant=True)

class _Function(Protocol):
    __name__: str
    __qualname__: str

class _OfTwo(_Function, Protocol[_Options, _Cell, _AsArray, _AsSeries]):
    @overload
    def __call__(
        self, a: _Whole, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> _Whole: ...
    @overload
    def __call__(
        self, a: _A, b: _Whole, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> _Whole: ...
    @overload
    def __call__(
        self, a: _Expression, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pl.Expr: ...
    @overload
    def __call__(
        self, a: _A, b: _Expression, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pl.Expr: ...
    @overload
    def __call__(
        self, a: _Series, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> _AsSeries: ...
    @overload
    def __call__(
        self, a: _PolarsSeries, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pl.Series: ...
    @overload
    def __call__(
        self, a: _Index, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pd.Index[Any]: ...
    @overload
    def __call__(
        self, a: _Extension, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> ExtensionArray: ...
    @overload
    def __call__(
        self, a: _Array, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> _AsArray: ...
    @overload
    def __call__(
        self, a: _Chunks, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pa.ChunkedArray: ...
    @overload
    def __call__(
        self, a: _Arrow, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pa.Array: ...
    @overload
    def __call__(
        self, a: _Foreign, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> ArrowColumn: ...
    @overload
    def __call__(
        self, a: _List, b: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> list[_Cell]: ...
    @overload
    def __call__(
        self, a: _Scalar, b: _Series, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> _AsSeries: ...
    @overload
    def __call__(
        self, a: _Scalar, b: _PolarsSeries, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pl.Series: ...
    @overload
    def __call__(
        self, a: _Scalar, b: _Index, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pd.Index[Any]: ...
    @overload
    def __call__(
        self, a: _Scalar, b: _Extension, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> ExtensionArray: ...
    @overload
    def __call__(
        self, a: _Scalar, b: _Array, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> _AsArray: ...
    @overload
    def __call__(
        self, a: _Scalar, b: _Chunks, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pa.ChunkedArray: ...
    @overload
    def __call__(
        self, a: _Scalar, b: _Arrow, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pa.Array: ...
    @overload
    def __call__(
        self, a: _Scalar, b: _Foreign, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> ArrowColumn: ...
    @overload
    def __call__(
        self, a: _Scalar, b: _List, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> list[_Cell]: ...
    @overload
    def __call__(
        self, a: _Scalar, b: _OtherScalar, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> _Cell: ...
    @overload
    def __call__(self, a: _A, b: _B, *args: _Options.args, **kwargs: _Options.kwargs) -> Any: ...

class _OfOne(_Function, Protocol[_Options, _Cell, _AsArray, _AsSeries]):
    @overload
    def __call__(self, a: _Whole, *args: _Options.args, **kwargs: _Options.kwargs) -> _Whole: ...
    @overload
    def __call__(
        self, a: _Expression, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pl.Expr: ...
    @overload
    def __call__(
        self, a: _Series, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> _AsSeries: ...
    @overload
    def __call__(
        self, a: _PolarsSeries, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pl.Series: ...
    @overload
    def __call__(
        self, a: _Index, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pd.Index[Any]: ...
    @overload
    def __call__(
        self, a: _Extension, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> ExtensionArray: ...
    @overload
    def __call__(self, a: _Array, *args: _Options.args, **kwargs: _Options.kwargs) -> _AsArray: ...
    @overload
    def __call__(
        self, a: _Chunks, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pa.ChunkedArray: ...
    @overload
    def __call__(self, a: _Arrow, *args: _Options.args, **kwargs: _Options.kwargs) -> pa.Array: ...
    @overload
    def __call__(
        self, a: _Foreign, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> ArrowColumn: ...
    @overload
    def __call__(
        self, a: _List, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> list[_Cell]: ...
    @overload
    def __call__(self, a: _Scalar, *args: _Options.args, **kwargs: _Options.kwargs) -> _Cell: ...
    @overload
    def __call__(self, a: _A, *args: _Options.args, **kwargs: _Options.kwargs) -> Any: ...

class _Parse(_Function, Protocol[_Options]):
    @overload
    def __call__(
        self, strings: _Whole, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> _Whole: ...
    @overload
    def __call__(
        self, strings: _Expression, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pl.Expr: ...
    @overload
    def __call__(
        self, strings: _Series, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pd.Series[Any]: ...
    @overload
    def __call__(
        self, strings: _PolarsSeries, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pl.Series: ...
    @overload
    def __call__(
        self, strings: _Index, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pd.Index[Any]: ...
    @overload
    def __call__(
        self, strings: _Extension, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> ExtensionArray: ...
    @overload
    def __call__(
        self, strings: _Array, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> NDArray[Any]: ...
    @overload
    def __call__(
        self, strings: _Chunks, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pa.ChunkedArray: ...
    @overload
    def __call__(
        self, strings: _Arrow, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pa.Array: ...
    @overload
    def __call__(
        self, strings: _Foreign, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> ArrowColumn: ...
    @overload
    def __call__(self, strings: _Text, *args: _Options.args, **kwargs: _Options.kwargs) -> Any: ...
    @overload
    def __call__(
        self, strings: _List, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> list[Any]: ...
    @overload
    def __call__(self, strings: _A, *args: _Options.args, **kwargs: _Options.kwargs) -> Any: ...

class _Read(_Function, Protocol):
    @overload
    def __call__(
        self,
        path: str | PathLike[str],
        *,
        into: Literal["pyarrow"] = "pyarrow",
        columns: Sequence[str] | None = None,
        types: Mapping[str, str] | None = None,
        sheet: str | None = None,
        header_line: int | None = None,
        decimal_mark: Literal["point", "comma"] | None = None,
        separator: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = None,
    ) -> pa.Table: ...
    @overload
    def __call__(
        self,
        path: str | PathLike[str],
        *,
        into: Literal["pandas"],
        columns: Sequence[str] | None = None,
        types: Mapping[str, str] | None = None,
        sheet: str | None = None,
        header_line: int | None = None,
        decimal_mark: Literal["point", "comma"] | None = None,
        separator: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = None,
    ) -> pd.DataFrame: ...
    @overload
    def __call__(
        self,
        path: str | PathLike[str],
        *,
        into: Literal["polars"],
        columns: Sequence[str] | None = None,
        types: Mapping[str, str] | None = None,
        sheet: str | None = None,
        header_line: int | None = None,
        decimal_mark: Literal["point", "comma"] | None = None,
        separator: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = None,
    ) -> pl.DataFrame: ...

class _Search(_Function, Protocol[_Options]):
    @overload
    def __call__(
        self, sorted_column: _A, values: _Number, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> int | None: ...
    @overload
    def __call__(
        self, sorted_column: _Series, values: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pd.Series[int]: ...
    @overload
    def __call__(
        self,
        sorted_column: _PolarsSeries,
        values: _B,
        *args: _Options.args,
        **kwargs: _Options.kwargs,
    ) -> pl.Series: ...
    @overload
    def __call__(
        self, sorted_column: _Index, values: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pd.Index[Any]: ...
    @overload
    def __call__(
        self, sorted_column: _Extension, values: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> ExtensionArray: ...
    @overload
    def __call__(
        self, sorted_column: _Array, values: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> NDArray[np.int64]: ...
    @overload
    def __call__(
        self, sorted_column: _Chunks, values: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pa.ChunkedArray: ...
    @overload
    def __call__(
        self, sorted_column: _Arrow, values: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pa.Array: ...
    @overload
    def __call__(
        self, sorted_column: _Foreign, values: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> ArrowColumn: ...
    @overload
    def __call__(
        self, sorted_column: _List, values: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> list[int | None]: ...
    @overload
    def __call__(
        self, sorted_column: _A, values: _B, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> Any: ...

class _Join(_Function, Protocol[_Options]):
    @overload
    def __call__(
        self, left: _SeriesKeys, right: object, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> tuple[pd.Series[int], pd.Series[int]]: ...
    @overload
    def __call__(
        self,
        left: _PolarsSeries | Sequence[_PolarsSeries],
        right: object,
        *args: _Options.args,
        **kwargs: _Options.kwargs,
    ) -> tuple[pl.Series, pl.Series]: ...
    @overload
    def __call__(
        self, left: _IndexKeys, right: object, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> tuple[pd.Index[Any], pd.Index[Any]]: ...
    @overload
    def __call__(
        self, left: _ExtensionKeys, right: object, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> tuple[ExtensionArray, ExtensionArray]: ...
    @overload
    def __call__(
        self, left: _ArrayKeys, right: object, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
    @overload
    def __call__(
        self, left: _ChunksKeys, right: object, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> tuple[pa.ChunkedArray, pa.ChunkedArray]: ...
    @overload
    def __call__(
        self, left: _ArrowKeys, right: object, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> tuple[pa.Array, pa.Array]: ...
    @overload
    def __call__(
        self, left: _ForeignKeys, right: object, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> tuple[ArrowColumn, ArrowColumn]: ...
    @overload
    def __call__(
        self, left: _ListKeys, right: object, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> tuple[list[int | None], list[int | None]]: ...
    @overload
    def __call__(
        self, left: _A, right: object, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> tuple[Any, Any]: ...

class _Predicate(_Function, Protocol[_Options]):
    @overload
    def __call__(
        self, schema: Mapping[str, object], *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pl.Expr: ...
    @overload
    def __call__(
        self, schema: _ArrowSchema, *args: _Options.args, **kwargs: _Options.kwargs
    ) -> pc.Expression: ...
    @overload
    def __call__(self, schema: object, *args: _Options.args, **kwargs: _Options.kwargs) -> Any: ...

_One: TypeAlias = Callable[Concatenate[Any, _Options], object]
_Two: TypeAlias = Callable[Concatenate[Any, Any, _Options], object]

def gives_mask(
    function: _Two[_Options],
) -> _OfTwo[_Options, bool | None, NDArray[np.bool_], pd.Series[bool]]: ...
def gives_mask_without_nulls(
    function: _Two[_Options],
) -> _OfTwo[_Options, bool, NDArray[np.bool_], pd.Series[bool]]: ...
def gives_order(
    function: _Two[_Options],
) -> _OfTwo[_Options, int | None, NDArray[np.int8], pd.Series[int]]: ...
def gives_branches(
    function: _Two[_Options],
) -> _OfTwo[_Options, str | None, NDArray[np.object_], pd.Series[Any]]: ...
def gives_membership(
    function: _One[_Options],
) -> _OfOne[_Options, bool | None, NDArray[np.bool_], pd.Series[bool]]: ...
def gives_hashes(
    function: _One[_Options],
) -> _OfOne[_Options, int | None, NDArray[np.int64], pd.Series[int]]: ...
def gives_values(
    function: _One[_Options],
) -> _OfOne[_Options, Any, NDArray[Any], pd.Series[Any]]: ...
def gives_positions(function: _Two[_Options]) -> _Search[_Options]: ...
def gives_row_pairs(function: _Two[_Options]) -> _Join[_Options]: ...
def gives_filter(function: _One[_Options]) -> _Predicate[_Options]: ...
def gives_parsed(function: _One[_Options]) -> _Parse[_Options]: ...
def gives_frame(function: Callable[..., object]) -> _Read: ...
