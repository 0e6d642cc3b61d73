"""The interface that each adapter in `_libraries` implements.

An adapter has one `Library`, which recognises that library's objects. For each class of column it
gives a `Kind`, which reads and writes such columns. For data frames it gives a `Frames`, which
joins and concatenates them. "The core" is the Rust code behind `_native`.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, TypeAlias

from exactcmp import _native
from exactcmp._columns.clusters import Engine
from exactcmp._columns.streams import Cursor, Stream
from exactcmp._common.conditions import Condition, NanRule
from exactcmp._native import Column, PendingColumn, UntypedColumn

# What a library's object means as a cell. "null" (`pd.NA`) is a null in any column. "no time"
# (`pd.NaT`) and "masked" (`np.ma.masked`) count as nulls in a column that is not numeric. "bool" is
# a NumPy bool, and "list" is a NumPy array inside a cell.
Role: TypeAlias = Literal["null", "no time", "masked", "bool", "list"]
# A function of `(operation, a, b, nan, strategy)` that gives the comparison's finished result.
Comparison: TypeAlias = Callable[[str, Any, Any, str, str], Any]
# An operation and its options, as the Polars plugin takes them.
Request: TypeAlias = dict[str, str | bytes]


class Kind:
    """Reads one class of column, such as a pandas Series, and writes results of that class.

    Several methods give or take a `like`. That is whatever `write` needs to make the result
    resemble the input: a NumPy shape, a pandas index and name, or the input column itself.
    """

    #: The library whose columns, scalars or expressions these are.
    library: str | None = None
    #: Whether this is a lazy expression. It has no rows to `read`, so callers use `defer`.
    is_expression = False
    #: Whether these columns can be read through the Arrow capsule methods with nothing lost.
    is_arrow = False
    #: The type that a result gets if its integers need more than 64 bits.
    wide_integers = "bigint"
    #: For a `Container`, how far out it is: one may hold those of a lesser depth. A column has 0.
    depth = 0

    def fast_path(self, general: Comparison) -> Comparison:
        """A fast path with the same results as `general`, for a first operand of this kind.

        The fast path calls `general` for the operands that it does not handle.
        """
        return general

    def describe(self, value: Any) -> str:
        """The value's type, as an error message names it."""
        return type(value).__name__

    def is_scalar(self, value: Any) -> bool:
        """Whether the value is a single number or null, to be used in every row."""
        return False

    def read(self, value: Any) -> Column:
        """The value as a column of numbers or times: never rounded, and copied only if need be.

        Raises `TypeError` if it holds neither.
        """
        raise NotImplementedError

    def read_alone(self, value: Any) -> tuple[Column, Any]:
        """Reads the only operand, flattened if it has several dimensions, and gives its `like`."""
        return self.read(value), value

    def read_pair(self, value: Any, other: Any, other_kind: "Kind") -> tuple[Column, Column, Any]:
        """Reads two operands so that their rows line up, and gives the `like` for their result."""
        return self.read(value), other_kind.read(other), value

    def read_with(self, value: Any, operands: list[tuple[Any, "Kind"]]) -> tuple[list[Column], Any]:
        """Like `read_pair`, for any number of operands. `value` is one of `operands`."""
        return [self.read_pair(value, *operand)[1] for operand in operands], self.like([value])

    def read_text(self, value: Any) -> Column | None:
        """Reads a column of strings faster than `read_other` does, or gives `None` if it cannot."""
        return None

    def like(self, values: list[Any]) -> Any:
        """The `like` for the concatenation of `values`, the first of which is of this kind."""
        return values[0]

    def concatenated(self, columns: list[Column]) -> Column:
        """The columns end to end, in a type that holds every value and that `write` accepts."""
        return _native.concat(columns, _native.type_named(self.wide_integers))

    def read_other(self, value: Any, numbers_only: bool) -> Column | UntypedColumn | None:
        """Reads a column that `read` refuses. `None` asks the caller to read it cell by cell.

        With `numbers_only`, a column that holds no numbers may be skipped.
        """
        return _native.from_arrow_any(value) if self.is_arrow else None

    def cells(self, value: Any) -> Iterable[object]:
        """A column of any type as Python objects, with `None` for a null."""
        return list(value)

    def require_type(self, name: str) -> None:
        """Raises `ImportError` if the installed library is too old to hold the named type."""

    def write(self, pending: PendingColumn, like: Any) -> Any:
        """Computes the result as a column of this kind. `like` may be `None`."""
        return pending.to_list()

    def write_in_type_of(self, pending: PendingColumn, like: Any, original: Any) -> Any:
        """Like `write`, for values of the type of `original`, which is of this kind or `None`."""
        if pending.result == "time" and not self.is_arrow:
            raise TypeError("only a typed column of times can be written back; pass an array")
        return self.write(pending, like)

    def defer(self, request: Request, operands: dict[str, Any]) -> Any:
        """A lazy expression that runs `request` on the operands, one of which is of this kind."""
        raise NotImplementedError


class Frames:
    """What the functions on frames need from one library. No method changes its inputs."""

    name: str
    #: Whether the frames are lazy queries. `column` then gives an empty column of the right type.
    is_lazy = False
    #: How a user turns a lazy frame into one in memory.
    how_to_load = "call .collect()"
    #: For frames in partitions, the library of those. Such a library has only `join_partitions`.
    partitions: "Frames | None" = None
    #: The core's name for the library's own rule for ties, in an as-of join to the nearest row.
    nearest = "nearest"

    def frame(self, value: Any) -> Any:
        """Converts a frame to the class that the other methods take: a RecordBatch to a Table."""
        return value

    def names(self, frame: Any) -> list[Hashable]:
        raise NotImplementedError

    def column(self, frame: Any, name: Hashable) -> Any:
        return frame[name]

    def select(self, frame: Any, names: list[Hashable]) -> Any:
        raise NotImplementedError

    def without(self, frame: Any, names: list[Hashable]) -> Any:
        raise NotImplementedError

    def columns(self, frame: Any) -> list[Any]:
        """Every column, in order. A lazy frame gives expressions."""
        raise NotImplementedError

    def with_values(self, frame: Any, columns: list[Any]) -> Any:
        """A frame with the labels of `frame`, and these in place of its `columns`."""
        raise NotImplementedError

    def require_same_labels(self, frame: Any, other: Any) -> None:
        """Raises unless the library's own comparison would take the two frames."""
        if self.names(frame) != self.names(other):
            raise ValueError("the frames' columns differ; select the same ones, in the same order")
        if self.is_lazy:
            raise TypeError(f"a lazy frame goes only with scalars; {self.how_to_load} first")

    def mapped_at_once(self, call: Callable[..., Any], frames: list[Any]) -> Any:
        """A row-wise function of the frames, if there is a quicker way than by their columns."""
        return None

    def taken(self, frame: Any, rows: Column) -> Any:
        """The given rows of the frame, with nulls for a null."""
        raise NotImplementedError

    def beside(self, left: Any, right: Any) -> Any:
        """The columns of both. `right` has as many rows as `left`, or else no columns."""
        raise NotImplementedError

    def renamed(self, frame: Any, names: list[Hashable]) -> Any:
        raise NotImplementedError

    def row_bytes(self, frame: Any) -> int:
        """The average size of a row, for estimating the memory that a join needs."""
        raise NotImplementedError

    def join(
        self, left: Any, right: Any, left_keys: list[Any], right_keys: list[Any], how: str
    ) -> Any:
        """Joins on key columns that are passed apart from the frames, and are left out of the
        result.

        The two frames must have no column name in common.
        """
        raise NotImplementedError

    def deferred_key(self, column: Any, request: Request | None, other: Any) -> Any:
        """An expression for one join key, for `join_lazily`.

        It is `request` applied to `column`. With no request, it is `column` in a type that the
        library can join with `other`, the other side's key.
        """
        raise NotImplementedError

    def join_lazily(
        self, left: Any, right: Any, keys: list[Any], how: str, right_names: list[Hashable] | None
    ) -> Any:
        """Joins two lazy frames. `keys` has a (left, right) pair from `deferred_key` for each key.

        `right_names` renames the right frame's columns, or is `None` to leave them out.
        """
        raise NotImplementedError

    def join_partitions(
        self,
        frames: list[Any],
        keys: tuple[list[Hashable], list[Hashable]],
        how: str,
        unit: str | None,
        join: Callable[[Any, Any], Any],
    ) -> Any:
        """Brings the rows with equal keys together, and has `join` join each two partitions."""
        raise NotImplementedError

    def have_one_type(self, column: Any, other: Any) -> bool:
        return bool(column.dtype == other.dtype)

    def chained(self, pieces: list[Any], lengths: list[int]) -> Any:
        """Concatenates columns that have one type, or are not all numeric, with the library itself.

        A piece that is `None` stands for as many nulls as its entry in `lengths`.
        """
        raise NotImplementedError

    def stacked(self, columns: dict[Any, Any], parts: list[Any]) -> Any:
        """Builds `concat`'s result from its finished `columns`. `parts` are the input frames."""
        raise NotImplementedError

    def with_counts(self, frame: Any, name: str, counts: Any) -> tuple[Any, int]:
        """Adds `counts` as the column `name`, and keeps the rows where it is not zero.

        Gives that frame, and the sum of the counts.
        """
        raise NotImplementedError


#: Makes a library's own filter expression from `(column name, column type, condition, nan)`.
Filter: TypeAlias = Callable[[str, Any, Condition, NanRule], Any]


class Library:
    """Recognises one library's objects, and builds its frames.

    A method that may give `None` does so for an object that it does not recognise.
    """

    def kind_of(self, cls: type[Any]) -> Kind | None:
        """The `Kind` for a class of column, scalar, expression or frame."""
        return None

    def role_of(self, cls: type[Any]) -> Role | None:
        """What an object of this class means when it is a cell of a list or an object column."""
        return None

    def read_type(self, dtype: Any) -> _native.Type | None:
        """The core's type for one of the library's dtypes, or for a dtype's class."""
        return None

    def columns_of(self, frame: Any, for_audit: bool) -> Iterable[tuple[Hashable, Any]] | None:
        """A frame's names and columns. `None` asks the caller to read it as an Arrow stream."""
        return None

    def stream_of(self, table: Any) -> Stream | Cursor | None:
        """A table that is not in memory, ready to be read."""
        return None

    def column_from(self, column: Column) -> Any:
        """Converts a column of the core, numeric or not, to the library's own, for `frame_from`."""
        raise NotImplementedError

    def frame_from(self, columns: dict[str, Any]) -> Any:
        raise NotImplementedError

    def extended(self, frame: Any, columns: dict[str, Any]) -> Any:
        """The frame with more columns, each from `column_from`."""
        raise NotImplementedError

    def frames_for(self, frame: Any) -> Frames | None:
        """The `Frames` that can join and concatenate this frame."""
        return None

    def engine_for(self, frame: Any) -> Engine | None:
        """The engine on whose workers a report on this frame runs."""
        return None

    def filters_for(self, schema: Any) -> tuple[list[tuple[str, Any]], Filter] | None:
        """A schema's column names and types, and the function that makes filters on them."""
        return None
