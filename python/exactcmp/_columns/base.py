"""What a library's folder provides: a `Library`, which leads to its `Kind`s and its `Frames`."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, TypeAlias

from exactcmp import _native
from exactcmp._common.conditions import Condition, NanRule
from exactcmp._native import Column, PendingColumn, UntypedColumn

# "null" is a null anywhere. "no time" and "masked" are nulls among cells that are not numbers.
Role: TypeAlias = Literal["null", "no time", "masked", "bool", "list"]
# Takes an operation, both operands, a NaN rule and a strategy.
Comparison: TypeAlias = Callable[[str, Any, Any, str, str], Any]
# An operation and its options, as the Polars plugin takes them.
Request: TypeAlias = dict[str, str | bytes]


class Kind:
    """Reads one library's columns, and writes results like them."""

    #: The library whose columns, scalars or expressions these are.
    library: str | None = None
    #: Whether it has no rows yet, and so takes `defer` rather than `read`.
    is_expression = False
    #: Whether its columns have the Arrow capsule methods, and nothing is lost through them.
    is_arrow = False
    #: The type of its results that are integers beyond 64 bits.
    wide_integers = "bigint"

    def shortened(self, general: Comparison) -> Comparison:
        """The quickest way to `general`'s results, when the first operand is of this kind."""
        return general

    def describe(self, value: Any) -> str:
        """The value's type, for an error."""
        return type(value).__name__

    def is_scalar(self, value: Any) -> bool:
        """Whether the value stands for every row."""
        return False

    def read(self, value: Any) -> Column:
        """The value, never rounded, and not copied if that can be helped."""
        raise NotImplementedError

    def read_alone(self, value: Any) -> tuple[Column, Any]:
        """The value in any shape, and the `like` to write a result for each row with."""
        return self.read(value), value

    def read_pair(self, value: Any, other: Any, other_kind: "Kind") -> tuple[Column, Column, Any]:
        """Both operands, row for row, and the `like` to write their result with."""
        return self.read(value), other_kind.read(other), value

    def read_with(self, value: Any, operands: list[tuple[Any, "Kind"]]) -> tuple[list[Column], Any]:
        """Operands of which `value` is one, row for row, and the `like` for their result."""
        return [self.read_pair(value, *operand)[1] for operand in operands], self.like([value])

    def read_text(self, value: Any) -> Column | None:
        """A column of strings, if there is a quicker way to them than `read_other`."""
        return None

    def like(self, values: list[Any]) -> Any:
        """The `like` for a result with the rows of each in turn. The first is of this kind."""
        return values[0]

    def concatenated(self, columns: list[Column]) -> Column:
        """The rows of each in turn, in a type that holds them all and that `write` takes."""
        return _native.concat(columns, _native.type_named(self.wide_integers))

    def read_other(self, value: Any, numbers_only: bool) -> Column | UntypedColumn | None:
        """A column that `read` refuses, or `None` to have it read cell by cell.

        With `numbers_only`, one that holds no numbers need not be read.
        """
        return _native.from_arrow_any(value) if self.is_arrow else None

    def cells(self, value: Any) -> Iterable[object]:
        """A column of any type as Python objects, with `None` for a null."""
        return list(value)

    def require_type(self, name: str) -> None:
        """Raises if a result of the type that the caller names so would be written wrongly."""

    def write(self, pending: PendingColumn, like: Any) -> Any:
        """Computes the column. `like` has the result's shape, index or name, or is `None`."""
        return pending.to_list()

    def defer(self, request: Request, operands: dict[str, Any]) -> Any:
        """A row-by-row function as an expression. At least one operand is of this kind."""
        raise NotImplementedError


class Frames:
    """The steps of a join or a concatenation of one library's frames, which never change."""

    name: str
    #: Whether its frames are queries. `column` then gives a column's type, with no rows.
    is_lazy = False

    def frame(self, value: Any) -> Any:
        """Any of the library's frames, as the class that the other methods take."""
        return value

    def names(self, frame: Any) -> list[Hashable]:
        raise NotImplementedError

    def column(self, frame: Any, name: Hashable) -> Any:
        return frame[name]

    def select(self, frame: Any, names: list[Hashable]) -> Any:
        raise NotImplementedError

    def renamed(self, frame: Any, names: list[Hashable]) -> Any:
        raise NotImplementedError

    def row_bytes(self, frame: Any) -> int:
        raise NotImplementedError

    def join(
        self, left: Any, right: Any, left_keys: list[Any], right_keys: list[Any], how: str
    ) -> Any:
        """Joins on columns that are not in the frames. No name is in both frames."""
        raise NotImplementedError

    def deferred_key(self, column: Any, request: Request | None, other: Any) -> Any:
        """For `join_lazily`: the column, or what `request` makes of it, to match with `other`."""
        raise NotImplementedError

    def join_lazily(
        self, left: Any, right: Any, keys: list[Any], how: str, right_names: list[Hashable] | None
    ) -> Any:
        """Joins on pairs from `deferred_key`. `right_names` are for the right columns, if kept."""
        raise NotImplementedError

    def have_one_type(self, column: Any, other: Any) -> bool:
        return bool(column.dtype == other.dtype)

    def chained(self, pieces: list[Any], lengths: list[int]) -> Any:
        """Columns end to end that need no common type of number. `None` stands for nulls."""
        raise NotImplementedError

    def stacked(self, columns: dict[Any, Any], parts: list[Any]) -> Any:
        """The frame of these columns, which have the rows of each part in turn."""
        raise NotImplementedError

    def with_counts(self, frame: Any, name: str, counts: Any) -> tuple[Any, int]:
        """The rows whose count is not zero, with it as a column, and the sum of the counts."""
        raise NotImplementedError


#: Makes a library's own filter of a column's name, its type and a bound in that type.
Filter: TypeAlias = Callable[[str, Any, Condition, NanRule], Any]


class Library:
    """Makes one library's frames, and recognises its objects: `None` is for anything else."""

    def kind_of(self, cls: type[Any]) -> Kind | None:
        """For a column, scalar, expression or frame."""
        return None

    def role_of(self, cls: type[Any]) -> Role | None:
        """For an object that may be a cell."""
        return None

    def read_type(self, dtype: Any) -> _native.Type | None:
        """For a type, or a class of types."""
        return None

    def columns_of(self, frame: Any, for_audit: bool) -> Iterable[tuple[Hashable, Any]] | None:
        """The names and columns of a frame that is not to be read as an Arrow stream."""
        return None

    def column_from(self, column: Column) -> Any:
        """A column of any type, for `frame_from`."""
        raise NotImplementedError

    def frame_from(self, columns: dict[str, Any]) -> Any:
        raise NotImplementedError

    def collected(self, table: Any) -> Any:
        """A table of this library as a frame that can be read twice."""
        return table

    def extended(self, frame: Any, columns: dict[str, Any]) -> Any:
        """The frame with more columns, each from `column_from`."""
        raise NotImplementedError

    def frames_for(self, frame: Any) -> Frames | None:
        """For a frame that can be joined."""
        return None

    def filters_for(self, schema: Any) -> tuple[list[tuple[str, Any]], Filter] | None:
        """A schema's names and types, and the way to filter by them."""
        return None
