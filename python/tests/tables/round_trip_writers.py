"""Each library's way to write each format, and the kinds of column that it does not keep."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
from round_trip_tables import KINDS, to_arrow
from support import release_of

import duckdb

WIDE = {"int128": (pl.Int128, "HUGEINT"), "uint128": (pl.UInt128, "UHUGEINT")}


def as_digits(columns):
    """The table with its 128-bit integers as strings, for a library to cast to its own types."""
    table = to_arrow(columns)
    for name in WIDE.keys() & columns.keys():
        digits = pa.array([None if cell is None else str(cell) for cell in columns[name]])
        table = table.set_column(table.column_names.index(name), name, digits)
    return table


def to_polars(columns):
    return pl.from_arrow(as_digits(columns)).cast({n: WIDE[n][0] for n in WIDE if n in columns})


def to_pandas(columns):
    """With the nullable types, and Python's objects for the rest."""
    frame = to_arrow(columns).to_pandas(
        types_mapper={
            pa.int8(): pd.Int8Dtype(),
            pa.uint32(): pd.UInt32Dtype(),
            pa.int64(): pd.Int64Dtype(),
            pa.uint64(): pd.UInt64Dtype(),
            pa.bool_(): pd.BooleanDtype(),
        }.get
    )
    for name in columns:
        if name in WIDE or (name in KINDS and pa.types.is_nested(KINDS[name].dtype)):
            cells = [dict(cell) if cell and name == "map" else cell for cell in columns[name]]
            frame[name] = pd.Series(cells, dtype=object)
    return frame


def duckdb_copy(options):
    def write(columns, path):
        casts = [f'"{n}"::{WIDE[n][1]} AS "{n}"' if n in WIDE else f'"{n}"' for n in columns]
        with duckdb.connect(config={"threads": 1}) as connection:
            connection.register("source", as_digits(columns))
            connection.execute(
                f"COPY (SELECT {', '.join(casts)} FROM source) TO '{path}' ({options})"
            )

    return write


def through(convert, write):
    return lambda columns, path: write(convert(columns), path)


class Writer(NamedTuple):
    suffix: str
    write: Callable
    # The reason, and then the kinds that it applies to.
    loses: dict

    def kinds(self):
        lost = " ".join(self.loses.values()).split()
        assert set(lost) <= set(KINDS)
        return [name for name in KINDS if name not in lost]


def pandas_json(**options):
    return through(
        to_pandas,
        lambda frame, path: frame.to_json(
            path,
            orient="records",
            date_format="iso",
            date_unit="ns",
            **options,
        ),
    )


NESTED = "list floats words struct map"
POLARS = {"it has no such type": "decimal256 uuid"}
POLARS_IPC = POLARS | {
    "it writes a type outside the format, which pyarrow refuses": "int128 uint128"
}
POLARS_JSON = POLARS | {"it writes null": "nan infinity", "it refuses": "binary"}
PANDAS = {"it takes NaN for a null": "nan"}
PANDAS_ARROW = PANDAS | {"it refuses": "int128 uint128", "it writes a dict as a struct": "map"}
PANDAS_JSON = PANDAS | {
    "it writes null": "infinity",
    "it writes ten decimals, and misprints more": "float64 float32 floats",
    "it refuses": "binary uuid",
}
if release_of(pd) < (3, 0):
    PANDAS_JSON["it writes floats"] = "price decimal128 decimal256"
    PANDAS_JSON["it takes microseconds for nanoseconds"] = "duration"
DUCKDB = {"it has no such type": "decimal256"}
DUCKDB_PARQUET = DUCKDB | {
    "it writes doubles": "int128 uint128",
    "it writes whole milliseconds": "duration",
}
XLSX = {
    "it writes floats": "int64 uint64 int128 uint128 price decimal128 decimal256",
    "it writes 16 digits": "float64 float32",
    "it writes a float of days, which spreadsheets read to the millisecond": (
        "timestamp nanoseconds duration"
    ),
    "it refuses time zones": "utc zoned",
    "it leaves the cell blank": "empty",
}
POLARS_XLSX = {
    "it writes formulas that fail": "nan infinity",
    "it writes a float of days": "time",
    "it refuses": "binary",
}
PARTITIONS = {"partition_cols": ["part"]}
# pyarrow writes no JSON or workbook, and DuckDB needs extensions for IPC and workbooks.
WRITERS = {
    "pyarrow-parquet": Writer(".parquet", through(to_arrow, pq.write_table), {}),
    "pyarrow-folder": Writer(
        "",
        through(to_arrow, lambda table, path: pq.write_to_dataset(table, path, **PARTITIONS)),
        {},
    ),
    "pyarrow-ipc": Writer(".arrow", through(to_arrow, pyarrow.feather.write_feather), {}),
    "pyarrow-csv": Writer(
        ".csv",
        through(to_arrow, pyarrow.csv.write_csv),
        {"it refuses": f"int128 uint128 binary uuid {NESTED}"},
    ),
    "polars-parquet": Writer(".parquet", through(to_polars, pl.DataFrame.write_parquet), POLARS),
    "polars-folder": Writer(
        "",
        through(to_polars, lambda frame, path: frame.write_parquet(path, partition_by="part")),
        POLARS,
    ),
    "polars-ipc": Writer(".arrow", through(to_polars, pl.DataFrame.write_ipc), POLARS_IPC),
    "polars-csv": Writer(
        ".csv",
        through(to_polars, pl.DataFrame.write_csv),
        POLARS | {"it refuses": f"duration binary {NESTED}"},
    ),
    "polars-jsonl": Writer(".jsonl", through(to_polars, pl.DataFrame.write_ndjson), POLARS_JSON),
    "polars-json": Writer(".json", through(to_polars, pl.DataFrame.write_json), POLARS_JSON),
    "polars-xlsx": Writer(
        ".xlsx", through(to_polars, pl.DataFrame.write_excel), POLARS | XLSX | POLARS_XLSX
    ),
    "pandas-parquet": Writer(".parquet", through(to_pandas, pd.DataFrame.to_parquet), PANDAS_ARROW),
    "pandas-folder": Writer(
        "",
        through(to_pandas, lambda frame, path: frame.to_parquet(path, index=False, **PARTITIONS)),
        PANDAS_ARROW,
    ),
    "pandas-ipc": Writer(".arrow", through(to_pandas, pd.DataFrame.to_feather), PANDAS_ARROW),
    "pandas-csv": Writer(
        ".csv",
        through(to_pandas, lambda frame, path: frame.to_csv(path, index=False)),
        PANDAS | {"it writes a null alike": "empty", "it may leave a lone CR unquoted": "line_end"},
    ),
    "pandas-jsonl": Writer(".jsonl", pandas_json(lines=True), PANDAS_JSON),
    "pandas-json": Writer(".json", pandas_json(), PANDAS_JSON),
    "pandas-xlsx": Writer(
        ".xlsx",
        through(to_pandas, lambda frame, path: frame.to_excel(path, index=False)),
        PANDAS | XLSX,
    ),
    "duckdb-parquet": Writer(".parquet", duckdb_copy("FORMAT parquet"), DUCKDB_PARQUET),
    "duckdb-folder": Writer("", duckdb_copy("FORMAT parquet, PARTITION_BY (part)"), DUCKDB_PARQUET),
    "duckdb-csv": Writer(".csv", duckdb_copy("FORMAT csv"), DUCKDB),
    "duckdb-jsonl": Writer(".jsonl", duckdb_copy("FORMAT json"), DUCKDB),
    "duckdb-json": Writer(".json", duckdb_copy("FORMAT json, ARRAY true"), DUCKDB),
}
