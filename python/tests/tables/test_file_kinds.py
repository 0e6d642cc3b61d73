"""Telling what a file is, and where its header is."""

import io
import pickle
import random
import sqlite3
import tarfile
from contextlib import closing

import exactcmp as xc
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.orc
import pytest

import duckdb

TABLE = {"id": [1, 2], "name": ["ink", "pen"], "a": [3, 4], "b": [5, 6]}
CSV = "id,name,a,b\n1,ink,3,5\n2,pen,4,6\n"


def write_database(connect, path):
    with closing(connect(str(path))) as database:
        database.execute("CREATE TABLE t AS SELECT 1 AS id")


def write_tar(path):
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"), io.BytesIO())


def write_array(path):
    with path.open("wb") as file:
        np.save(file, np.arange(3))


WRITERS = {
    "ORC": lambda path: pyarrow.orc.write_table(pa.table(TABLE), path),
    "Avro": lambda path: pl.DataFrame(TABLE).write_avro(path),
    "SQLite": lambda path: write_database(sqlite3.connect, path),
    "DuckDB": lambda path: write_database(duckdb.connect, path),
    "NumPy": write_array,
    "pickle": lambda path: path.write_bytes(pickle.dumps(TABLE)),
    "tar archive": write_tar,
    "binary": lambda path: path.write_bytes(random.Random(11).randbytes(5000)),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_foreign_file_is_named_whatever_it_is_called(tmp_path, kind):
    WRITERS[kind](tmp_path / "t")
    for name in ("t", "t.csv"):
        with pytest.raises(ValueError, match=f"the file is (an? )?(Python )?{kind}"):
            xc.audit((tmp_path / "t").rename(tmp_path / name))


@pytest.mark.parametrize("name", ["ORC", "ORCID", "FEA1", "PARE", "[id]", "12345678DUCK"])
def test_a_columns_name_is_no_signature(tmp_path, name):
    (tmp_path / "t.xls").write_text(f"{name}\n1\n")
    assert xc.diff({name: [1]}, tmp_path / "t.xls")["ok"]


def test_an_arrow_stream_in_the_old_framing(tmp_path):
    table, options = pa.table(TABLE), pa.ipc.IpcWriteOptions(use_legacy_format=True)
    with pa.ipc.new_stream(tmp_path / "t", table.schema, options=options) as writer:
        writer.write(table)
    assert xc.diff(table, tmp_path / "t")["ok"]


@pytest.mark.parametrize(
    "titles",
    ["Details,,,Values", "Details,,Values,", ",,Values,", ",Who,Values,", "Report,,,\nA,,,B"],
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_the_header_under_group_titles(tmp_path, titles, delimiter):
    (tmp_path / "t.csv").write_text(f"{titles}\n{CSV}".replace(",", delimiter))
    with pytest.warns(UserWarning, match="is taken as the header"):
        assert xc.diff(TABLE, tmp_path / "t.csv")["ok"]


@pytest.mark.parametrize(
    "text",
    [
        "Who,,,Sales\nid,name,2020,2021\n1,a,2,3\n",
        "Who,,,Where\na,b,c,d\ne,f,g,h\n",
        ",A,A\n,x,y\n0,1,2\n",
    ],
)
def test_two_possible_headers_get_a_message(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(ValueError, match="line 1 and line 2 both look like the header"):
        xc.audit(tmp_path / "t.csv")


@pytest.mark.parametrize("text", [",x,y,n\na,b,c,0\nd,e,f,1\n", "id,,n\na,b,5\nc,d,6\n"])
def test_a_header_with_blank_names_stays_the_header(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert xc.audit(tmp_path / "t.csv")["rows"] == 2


@pytest.mark.parametrize("start", [b"\x15\x04\x15\x10", b"\x2c\0\0\0", b"\x1c\x1c\x28\x08"])
def test_encrypted_parquet_is_named_whatever_follows_its_mark(tmp_path, start):
    (tmp_path / "t").write_bytes(b"PARE" + start + bytes(range(256)) + b"\x10\0\0\0PARE")
    with pytest.raises(ValueError, match="encrypted Parquet"):
        xc.audit(tmp_path / "t")
    (tmp_path / "t").write_text("PARENT\n1\n")
    assert list(xc.audit(tmp_path / "t")["columns"]) == ["PARENT"]
