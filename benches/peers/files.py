"""The input files, and their right answers."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

PIECE_ROWS = 1_000_000


@dataclass(frozen=True)
class Files:
    """`parquet` and `csv` have 64-bit IDs in `id`, and the floats they round to in `rounded`."""

    parquet: Path
    csv: Path
    less: int
    equal: int


def write(folder: Path, rows: int) -> Files:
    parquet, csv = folder / "ids.parquet", folder / "ids.csv"
    random, less, equal = np.random.default_rng(0), 0, 0
    schema = pa.schema({"id": pa.int64(), "rounded": pa.float64(), "row": pa.int64()})
    with (
        pq.ParquetWriter(parquet, schema) as intact,
        pyarrow.csv.CSVWriter(str(csv), schema.remove(2)) as text,
    ):
        for start in range(0, rows, PIECE_ROWS):
            numbers = np.arange(start, min(rows, start + PIECE_ROWS))
            ids = random.integers(12 * 10**17, 20 * 10**17, len(numbers), dtype=np.int64)
            rounded = ids.astype(np.float64)
            # The oracle. Each float is a whole number below 2^63, so this loses nothing.
            less += int(np.count_nonzero(ids < rounded.astype(np.int64)))
            equal += int(np.count_nonzero(ids == rounded.astype(np.int64)))
            intact.write_table(pa.table([ids, rounded, numbers], schema))
            text.write_table(pa.table([ids, rounded], schema.remove(2)))
    return Files(parquet, csv, less, equal)
