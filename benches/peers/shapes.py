"""Tables of awkward shapes, at any size, and their right answers."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

# Odd, and past 2^53, so that a float changes it and each of its even steps.
FIRST_ID = 2**53 + 1


@dataclass(frozen=True)
class Pair:
    """Two tables with a `row` key and `cells` other cells, of which `changed` differ. `ids` of the
    left one's are integers that a float would change."""

    left: Path
    right: Path
    cells: int
    changed: int
    ids: int


def _parquet(folder: Path, sides: list[dict[str, Any]], **options: Any) -> tuple[Path, Path]:
    paths = folder / "left.parquet", folder / "right.parquet"
    for path, columns in zip(paths, sides, strict=True):
        pq.write_table(pa.table(columns), path, **options)
    return paths


def small_row_groups(folder: Path, rows: int) -> Pair:
    ids = list(range(FIRST_ID, FIRST_ID + 2 * rows, 2))
    sides = [{"row": range(rows), "id": values} for values in (ids, [*ids[:-1], 0])]
    return Pair(*_parquet(folder, sides, row_group_size=10), rows, 1, rows)


def long_strings(folder: Path, rows: int) -> Pair:
    texts = [f"{row:x<20000}" for row in range(rows)]
    sides = [{"row": range(rows), "text": values} for values in (texts, [*texts[:-1], ""])]
    # pyarrow ends a page only between batches, and a reader must hold a whole page.
    return Pair(*_parquet(folder, sides, write_batch_size=32), rows, 1, 0)


def many_columns(folder: Path, columns: int) -> Pair:
    ids = pa.array([FIRST_ID, FIRST_ID + 2])
    left = {"row": pa.array([0, 1])} | {f"c{index}": ids for index in range(columns)}
    sides = [left, left | {"c0": pa.array([FIRST_ID, 0])}]
    return Pair(*_parquet(folder, sides), 2 * columns, 1, 2 * columns)


def sparse_keys(folder: Path, keys: int) -> Pair:
    """Each row has one of the keys, and each key is in ten rows."""
    rows = [{"row": row, f"k{row % keys}": FIRST_ID} for row in range(10 * keys)]
    paths = folder / "left.jsonl", folder / "right.jsonl"
    for path, side in zip(paths, (rows, [{"row": 0, "k0": 0}, *rows[1:]]), strict=True):
        path.write_text("".join(json.dumps(row) + "\n" for row in side))
    return Pair(*paths, len(rows) * keys, 1, len(rows))


# Each shape's writer, and the smaller of its two sizes.
SHAPES: dict[str, tuple[Callable[[Path, int], Pair], int]] = {
    "Rows, in row groups of 10": (small_row_groups, 10_000),
    "Strings of 20 KB": (long_strings, 2_000),
    "Columns, of 2 rows": (many_columns, 10_000),
    "JSON keys, each in 10 rows": (sparse_keys, 200),
}
