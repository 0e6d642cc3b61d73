"""pyarrow's tables."""

from collections.abc import Hashable, Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import acero

from exactcmp import _native
from exactcmp._columns.base import Frames
from exactcmp._common.names import unused_names
from exactcmp._common.versions import require_version
from exactcmp._libraries.pyarrow.rows import decoded, take
from exactcmp._native import Column

_JOIN_TYPES = {
    "inner": "inner",
    "left": "left outer",
    "right": "right outer",
    "outer": "full outer",
    "semi": "left semi",
    "anti": "left anti",
}
_CARRIED = (
    pa.types.is_integer,
    pa.types.is_floating,
    pa.types.is_boolean,
    pa.types.is_temporal,
    pa.types.is_decimal,
    pa.types.is_string,
    pa.types.is_large_string,
)


def _plain_key(column: Any, other: Any) -> Any:
    """Casts a key so that Acero, pyarrow's join engine, can match it with `other`.

    Acero needs the same type on both sides, and accepts neither view types nor the null type.
    """
    dtype = other.type if pa.types.is_null(column.type) else column.type
    if pa.types.is_string(dtype) or pa.types.is_string_view(dtype):
        dtype = pa.large_string()
    elif pa.types.is_binary(dtype) or pa.types.is_binary_view(dtype):
        dtype = pa.large_binary()
    return column.cast(dtype)


def _table(columns: Iterable[Any], *sources: Any) -> Any:
    """New columns for the fields of some tables.

    The first table's metadata stays. Without it, pandas reads its nullable integers as floats.
    """
    fields = [field.with_nullable(True) for table in sources for field in table.schema]
    return pa.Table.from_arrays(list(columns), schema=pa.schema(fields, sources[0].schema.metadata))


class _JoinInput:
    """One table, made ready for Acero's join.

    Acero accepts only flat columns. So the others are replaced by one column of row numbers, and
    are fetched by those numbers after the join.
    """

    def __init__(self, table: Any, prefix: str, keys: dict[str, Any]) -> None:
        self._table, self._prefix = table, prefix
        carried = {
            f"{prefix}{index}": column
            for index, column in enumerate(table.columns)
            if any(test(column.type) for test in _CARRIED)
        }
        if len(carried) < table.num_columns:
            require_version(pa, "21", "a merge of tables with nested, binary or encoded columns")
            carried[prefix] = pa.arange(0, len(table))
        self.keyed = pa.table(carried | keys)

    def columns_of(self, joined: Any) -> list[Any]:
        names = [f"{self._prefix}{index}" for index in range(self._table.num_columns)]
        return [
            joined[name] if name in self.keyed.column_names else take(column, joined[self._prefix])
            for name, column in zip(names, self._table.columns, strict=True)
        ]


class _Frames(Frames):
    name = "pyarrow"

    def frame(self, value: Any) -> Any:
        return value if isinstance(value, pa.Table) else pa.Table.from_batches([value])

    def names(self, frame: Any) -> list[Hashable]:
        return list(frame.column_names)

    def select(self, frame: Any, names: list[Hashable]) -> Any:
        return frame.select(names)

    def without(self, frame: Any, names: list[Hashable]) -> Any:
        return frame.drop_columns(names)

    def columns(self, frame: Any) -> list[Any]:
        return list(frame.columns)

    def with_values(self, frame: Any, columns: list[Any]) -> Any:
        return pa.table(columns, names=frame.column_names)

    def taken(self, frame: Any, rows: Column) -> Any:
        places = pa.array(rows.pending().to_arrow())

        def gathered(column: Any) -> Any:
            is_word = pa.types.is_primitive(column.type)
            words = _native.gather(_native.from_arrow_any(column), rows) if is_word else None
            return take(column, places) if words is None else pa.array(words.pending().to_arrow())

        return _table(map(gathered, frame.columns), frame)

    def beside(self, left: Any, right: Any) -> Any:
        return _table([*left.columns, *right.columns], left, right)

    def renamed(self, frame: Any, names: list[Hashable]) -> Any:
        return frame.rename_columns(names)

    def row_bytes(self, frame: Any) -> int:
        try:
            size = frame.nbytes
        except pa.ArrowTypeError:
            # Older versions cannot tell how much of its buffers a view type uses.
            size = frame.get_total_buffer_size()
        return int(size) // max(len(frame), 1)

    def join(
        self, left: Any, right: Any, left_keys: list[Any], right_keys: list[Any], how: str
    ) -> Any:
        names = unused_names((), len(left_keys))
        left_keys, right_keys = list(map(decoded, left_keys)), list(map(decoded, right_keys))
        sides = [
            _JoinInput(table, prefix, dict(zip(names, map(_plain_key, keys, others), strict=True)))
            for table, prefix, keys, others in (
                (left, "left", left_keys, right_keys),
                (right, "right", right_keys, left_keys),
            )
        ]
        # Acero is called directly, since `Table.join` would also copy the keys into the result.
        wanted = [side.keyed.column_names[: -len(names)] for side in sides]
        options = acero.HashJoinNodeOptions(_JOIN_TYPES[how], names, names, *wanted)
        sources = [
            acero.Declaration("table_source", acero.TableSourceNodeOptions(side.keyed))
            for side in sides
        ]
        joined = acero.Declaration("hashjoin", options, sources).to_table()
        columns = [column for side in sides for column in side.columns_of(joined)]
        return _table(columns, left, right)

    def have_one_type(self, column: Any, other: Any) -> bool:
        return bool(column.type == other.type)

    def chained(self, pieces: list[Any], lengths: list[int]) -> Any:
        types = {piece.type for piece in pieces if piece is not None} - {pa.null()}
        if len(types) > 1:
            raise TypeError(
                f"its types differ: {', '.join(sorted(map(str, types)))}; "
                "cast it to one type in every table"
            )
        dtype = types.pop() if types else pa.null()
        chunks: list[Any] = []
        for piece, rows in zip(pieces, lengths, strict=True):
            is_gap = piece is None or piece.type != dtype
            chunks += [pa.nulls(rows, dtype)] if is_gap else piece.chunks
        return pa.chunked_array(chunks, dtype)

    def stacked(self, columns: dict[Any, Any], parts: list[Any]) -> Any:
        return pa.table(columns)

    def with_counts(self, frame: Any, name: str, counts: Any) -> tuple[Any, int]:
        table, rows = frame.append_column(name, counts), pc.indices_nonzero(counts)
        table = pa.table([take(column, rows) for column in table.columns], schema=table.schema)
        return table, int(pc.sum(counts, min_count=0).as_py())


FRAMES = _Frames()
