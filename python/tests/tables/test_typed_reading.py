"""Parquet and Arrow files are read faithfully, or refused by name."""

import base64
from datetime import UTC, date, datetime
from decimal import Decimal

import exactcmp as xc
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from file_support import equal, filtered, from_duckdb, refused
from support import shared_data

import duckdb

FAR = [datetime(9999, 12, 31, 1, 2, 3, 4), datetime(1, 1, 1), None]
WRITERS = {"parquet": pd.DataFrame.to_parquet, "feather": pd.DataFrame.to_feather}
READERS = {"parquet": pd.read_parquet, "feather": pd.read_feather}


@pytest.mark.parametrize("shape", ["{}", "[{}]", "{{'a': 1, 'b': {}}}", "MAP {{1: {}}}"])
def test_every_part_of_an_interval_counts(tmp_path, shape):
    spans = ["1 month", "10 years", "1 day", "1 month 1 day", "1000 hours", "0 seconds"]
    values = [shape.format(f"INTERVAL '{span}'") for span in spans]
    files = [from_duckdb(tmp_path / f"{n}.parquet", value) for n, value in enumerate(values)]
    for value, own in zip(values, files, strict=True):
        source = duckdb.sql(f"SELECT 1 AS id, {value} AS x")
        assert [file for file in files if equal(source, file)] == [own]


@pytest.mark.parametrize("store_schema", [True, False])
@pytest.mark.parametrize(
    "column",
    [
        pa.array(FAR, pa.timestamp("us")),
        pa.array([FAR, None, []], pa.list_(pa.timestamp("us"))),
        pa.array([{"n": 1, "at": at} for at in FAR]),
        pa.array([1000, 1700000000123456789, -1], pa.timestamp("ns")),
        pa.array([[1000], [1], []], pa.list_(pa.timestamp("ns"))),
        pa.array([9 * 10**18, 0, None], pa.timestamp("us")),
    ],
)
def test_int96(tmp_path, column, store_schema):
    table, path = pa.table({"id": [1, 2, 3], "at": column}), tmp_path / "in.parquet"
    options = {"use_deprecated_int96_timestamps": True, "store_schema": store_schema}
    pq.write_table(table, path, row_group_size=1, **options)
    assert equal(table, path)
    assert pq.read_table(filtered(path, "out.parquet")).equals(table)


def test_int96_takes_one_unit_for_a_folder(tmp_path):
    def write(name, ticks, unit):
        table = pa.table({"at": pa.array([ticks], pa.timestamp(unit))})
        pq.write_table(table, tmp_path / name, use_deprecated_int96_timestamps=True)

    write("1.parquet", 5, "us")
    write("2.parquet", 7, "ns")
    assert equal(pa.table({"at": pa.array([5000, 7], pa.timestamp("ns"))}), tmp_path)
    write("3.parquet", FAR[0], "us")
    refused(tmp_path, r'3\.parquet: column "at".*INT96')


def test_sparks_int96_are_instants():
    # The values that parquet-testing documents for this file.
    micros = [1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000]
    column = pa.array([*micros, None, 9089380393200000000], pa.timestamp("us", "UTC"))
    assert equal(pa.table({"a": column}), shared_data("edges/int96_from_spark.parquet"))


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("labels", [range(101, 104), range(9, 0, -3), range(3)])
def test_a_named_range_index_is_a_column(tmp_path, kind, labels):
    frame = pd.DataFrame({"id": [5, -6, 7]}, pd.RangeIndex.from_range(labels, "order_id"))
    path, other = tmp_path / f"a.{kind}", tmp_path / f"b.{kind}"
    WRITERS[kind](frame, path)
    WRITERS[kind](frame.set_axis(pd.RangeIndex(901, 904, name="order_id")), other)
    assert equal(frame, path)
    assert equal(frame, path, on="order_id")
    assert not equal(path, other)
    for out, read in READERS.items():
        pd.testing.assert_frame_equal(
            read(filtered(path, f"out.{out}")), frame[frame.id >= 0], check_exact=True
        )
    assert equal(frame[frame.id >= 0], filtered(path, "out.csv"))


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("labels", [pd.Index([7, 1, 30]), pd.RangeIndex(100, 103)])
def test_an_unnamed_index_is_kept_but_not_compared(tmp_path, kind, labels):
    frame, path = pd.DataFrame({"id": [5, -6, 7]}, labels), tmp_path / f"a.{kind}"
    WRITERS[kind](frame, path)
    out = filtered(path, f"out.{kind}")
    pd.testing.assert_frame_equal(READERS[kind](out), frame[frame.id >= 0], check_exact=True)
    assert equal(frame, path)
    assert equal(out, filtered(path, "out.csv"))


def test_a_range_goes_on_across_row_groups_and_parts_unless_it_is_stale(tmp_path):
    frame = pd.DataFrame({"id": range(10)}, pd.RangeIndex(50, 70, 2, name="key"))
    table = pa.Table.from_pandas(frame)
    for name, rows in {"1": slice(0, 4), "2": slice(4, 10)}.items():
        frame.iloc[rows].to_parquet(tmp_path / name, row_group_size=3)
    assert equal(frame, tmp_path)
    pq.write_table(table[:4], tmp_path / "1")
    pq.write_table(table[4:], tmp_path / "2")
    assert equal(frame, tmp_path)
    assert equal(pd.read_parquet(tmp_path / "2"), tmp_path / "2")


def test_old_decimal_statistics_are_ignored(tmp_path, capfd):
    path = tmp_path / "old.parquet"
    pq.write_table(pa.table({"x": [Decimal("1.00"), Decimal("9.00")]}), path)
    writer = pq.read_metadata(path).created_by.encode()
    old = b"parquet-cpp version 1.5.1-SNAPSHOT".ljust(len(writer))[: len(writer)]
    filtered(path, "out.csv", "x gt 10")
    assert "skipped 1 row group" in capfd.readouterr().out
    path.write_bytes(path.read_bytes().replace(writer, old))
    filtered(path, "out.csv", "x gt 10")
    assert "skipped" not in capfd.readouterr().out


def test_real_files_are_read_as_pyarrow_reads_them():
    paths = [*shared_data("formats").iterdir(), *shared_data("edges").iterdir()]
    readers = {
        ".parquet": lambda path: pq.ParquetFile(path).read(),
        ".arrow_file": lambda path: pa.ipc.open_file(path).read_all(),
        ".stream": lambda path: pa.ipc.open_stream(path).read_all(),
    }
    for path in paths:
        if path.name.startswith("bigendian"):
            refused(path, "byte order")
        elif path.name.startswith("repeated_no"):
            assert xc.diff(path, path)["columns"]["id"]["equal"] == 6
        elif path.suffix in readers and not path.name.startswith("int96"):
            assert equal(readers[path.suffix](path), path), path.name


def test_a_stream_may_end_between_messages(tmp_path):
    table, path = pa.table({"id": [1, 2]}), tmp_path / "a.arrows"
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write(table)
    whole = path.read_bytes()
    path.write_bytes(whole[:-8])
    assert equal(table, path)
    for cut in (1, 4, 5, 7, 9, 12, 16):
        path.write_bytes(whole[:-cut])
        with pytest.raises(ValueError, match="truncated"):
            xc.audit(path)


def test_lzo_and_a_summary_file_are_named(tmp_path):
    table, path, parts = pa.table({"id": [1]}), tmp_path / "a.parquet", []
    pq.write_table(table, path, compression="gzip", metadata_collector=parts)
    # In the footer the codec follows the column's path: GZIP is 2 and LZO 3, doubled.
    path.write_bytes(path.read_bytes().replace(b"id\x15\x04", b"id\x15\x06"))
    refused(path, 'column "id" has LZO')
    parts[0].set_file_path("a.parquet")
    pq.write_metadata(table.schema, tmp_path / "_metadata", parts)
    refused(tmp_path / "_metadata", "another file")


@pytest.mark.parametrize("plaintext_footer", [True, False])
def test_encryption_is_named(tmp_path, plaintext_footer):
    encryption = pytest.importorskip("pyarrow.parquet.encryption")

    class Keys(encryption.KmsClient):
        def wrap_key(self, key, _name):
            return base64.b64encode(key)

    settings = encryption.EncryptionConfiguration(
        footer_key="a", column_keys={"b": ["id"]}, plaintext_footer=plaintext_footer
    )
    factory = encryption.CryptoFactory(lambda _: Keys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), settings)
    pq.write_table(pa.table({"id": [1]}), tmp_path / "a.parquet", encryption_properties=properties)
    refused(tmp_path / "a.parquet", "is encrypted")


def test_a_variant_is_refused_only_where_it_is_needed(tmp_path):
    if duckdb.__version__ < "1.5":
        pytest.skip("this DuckDB has no VARIANT in Parquet")
    path = from_duckdb(tmp_path / "a.parquet", "1::VARIANT")
    refused(path, 'column "x" has the type VARIANT')
    assert xc.read(path, columns=["id"]).num_rows == 1
    with pytest.raises(ValueError, match="VARIANT"):
        xc.audit(path)


def test_old_dates_in_sparks_legacy_calendar_are_refused(tmp_path):
    path = tmp_path / "a.parquet"
    old, usual = date(1582, 10, 4), date(1582, 10, 15)
    moments = [datetime(year, 12, 31, tzinfo=UTC) for year in (1899, 1900)]
    for keys in ({"org.apache.spark.legacyDateTime": ""}, {"org.apache.spark.version": "2.4.8"}):
        for before, after in ((old, usual), ([old], [usual]), moments):
            pq.write_table(pa.table({"x": [after]}, metadata=keys), path)
            assert xc.diff(path, {"x": [after]})["ok"]
            pq.write_table(pa.table({"x": [before]}, metadata=keys), path)
            refused(path, 'column "x": Spark wrote it in its legacy calendar')
    pq.write_table(pa.table({"x": [old]}, metadata={"org.apache.spark.version": "4.1.0"}), path)
    assert xc.diff(path, {"x": [old]})["ok"]


def test_parts_may_have_any_name(tmp_path):
    names = ["a.parquet", "b.parq", "c.c000", "d.parquet.gzip", "e"]
    for number, name in enumerate(names):
        pq.write_table(pa.table({"id": [number]}), tmp_path / name)
    for marker in ["_SUCCESS", ".a.parquet.crc", "._a.parquet", "x_$folder$"]:
        (tmp_path / marker).touch()
    assert equal({"id": list(range(5))}, tmp_path)
    for stray in ["more.csv", "_f.parquet"]:
        (tmp_path / stray).write_text("id\n5\n")
        refused(tmp_path, stray)
        (tmp_path / stray).unlink()


@pytest.mark.parametrize(
    "keys",
    [
        ["1", "2", None],
        [1, 2, None],
        ["007", "7", "NA"],
        ["a/b", "é =", None],
        [True, False, None],
        [datetime(2024, 1, day, tzinfo=UTC).date() for day in (1, 2, 3)],
    ],
)
def test_a_table_equals_its_partitions(tmp_path, keys):
    table = pa.table({"id": [1, 2, 3], "key": keys})
    pq.write_to_dataset(table, tmp_path, partition_cols=["key"])
    assert equal(table, tmp_path, on="id")
    assert not equal(table.set_column(1, "key", pa.array(keys[::-1])), tmp_path, on="id")


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/00000000000000000000.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        ("metadata/00001-9c12d441.gz.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("_spark_metadata/0", "Spark stream"),
    ],
)
def test_tables_with_a_log_are_refused(tmp_path, log, name):
    root = tmp_path / "table"
    (root / "data/day=1").mkdir(parents=True)
    pq.write_table(pa.table({"id": [1]}), root / "data/day=1/a.parquet")
    (root / log).parent.mkdir()
    (root / log).write_text("{}")
    for folder in (tmp_path, root, root / "data", root / "data/day=1"):
        refused(folder, f"{name}.*in place of the path")
    assert equal({"id": [1]}, root / "data/day=1/a.parquet")
