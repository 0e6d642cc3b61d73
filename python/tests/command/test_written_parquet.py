"""The Parquet that the command writes reads back whole in other libraries."""

import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_support import run_command
from file_support import filtered

import duckdb

T = 1234567890123456789
SCHEMA_KEYS = ["org.apache.spark.sql.parquet.row.metadata", "parquet.avro.schema", "iceberg.schema"]
KEYS = {key: json.dumps({"fields": [{"name": "id"}]}) for key in SCHEMA_KEYS} | {"app.schema": "v3"}


def keys_of(path):
    """In the footer, and in the Arrow schema that is stored there."""
    footer, schema = pq.read_metadata(path).metadata, pq.read_schema(path).metadata
    return {key.decode() for key in [*footer, *schema]} - {"ARROW:schema", "pandas"}


def recovered(folder, damaged):
    pq.write_table(pa.table({"id": [T]}), folder / "intact.parquet")
    files = [str(path) for path in (damaged, folder / "intact.parquet", folder / "out.parquet")]
    assert run_command(["recover", *files[:2], "--on", "id", "-o", files[2]]) == 1
    return folder / "out.parquet"


def test_a_key_that_describes_the_schema_stays_only_with_that_schema(tmp_path):
    table = pa.table({"id": [float(T), None]}, metadata=KEYS)
    (tmp_path / "orders/day=1").mkdir(parents=True)
    pq.write_table(table, part := tmp_path / "orders/day=1/part.parquet")
    pq.write_table(table, whole := tmp_path / "whole.parquet")
    assert keys_of(filtered(whole, "same.parquet")) == set(KEYS)
    assert keys_of(filtered(tmp_path / "orders", "with_day.parquet")) == {"app.schema"}
    assert keys_of(recovered(tmp_path, part)) == {"app.schema"}


@pytest.mark.parametrize(
    "write", [pq.write_table, lambda table, path: table.to_pandas().to_parquet(path)]
)
def test_recovered_ids_with_gaps_stay_whole(tmp_path, write):
    write(pa.table({"id": [float(T), None]}), tmp_path / "damaged.parquet")
    out = recovered(tmp_path, tmp_path / "damaged.parquet")
    assert pd.read_parquet(out)["id_recovered"].tolist() == [T, pd.NA]
    assert pl.read_parquet(out)["id_recovered"].to_list() == [T, None]
    assert duckdb.sql(f"SELECT id_recovered FROM '{out}'").fetchall() == [(T,), (None,)]


def test_integers_with_gaps_from_text_stay_whole_in_pandas(tmp_path):
    (tmp_path / "t.csv").write_text(f"id,signed,unsigned\n1,{-T},{2**64 - 1}\n2,,\n")
    frame = pd.read_parquet(filtered(tmp_path / "t.csv", "out.parquet"))
    assert list(map(str, frame.dtypes)) == ["int64", "Int64", "UInt64"]
    assert (frame["signed"][0], frame["unsigned"][0]) == (-T, 2**64 - 1)


def test_a_dtype_that_cannot_hold_the_gaps_is_corrected(tmp_path):
    table = pa.Table.from_pandas(pd.DataFrame({"id": [1, 2], "n": [3, 4]}))
    pq.write_table(table.set_column(1, "n", pa.array([T, None])), tmp_path / "t.parquet")
    frame = pd.read_parquet(filtered(tmp_path / "t.parquet", "out.parquet"))
    assert frame["n"].tolist() == [T, pd.NA]
