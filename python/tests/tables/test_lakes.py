"""Delta and Iceberg tables: only the rows that are in the table count."""

import re

import exactcmp as xc
import pyarrow as pa
import pytest
from exactcmp._columns.streams import without_secrets
from lakes import delta_table, iceberg_table

deltalake = pytest.importorskip("deltalake")
pyiceberg = pytest.importorskip("pyiceberg")

TABLE = pa.table({"k": range(10), "id": [2**60 + 7**20 * k for k in range(10)]})
FEATURES = [{}, {"delta.enableDeletionVectors": "true"}, {"delta.columnMapping.mode": "name"}]


def table_in_the_error(folder):
    """Runs the line that the error for a table's folder shows."""
    with pytest.raises(ValueError, match="rows that are not in the table") as caught:
        xc.audit(folder)
    line = re.search(r'[\w.]+\(".*"\)$', str(caught.value))[0]
    return eval(line, {"deltalake": deltalake, "pyiceberg": pyiceberg})


@pytest.mark.parametrize("configuration", FEATURES, ids=str)
def test_delta_leaves_out_deleted_rows_and_old_versions(configuration, tmp_path):
    table = delta_table(tmp_path, TABLE, configuration=configuration)
    table.delete("k < 3")
    report = xc.diff(TABLE.slice(3), table, "k")
    assert report["ok"] and "version 1" in report.to_html()
    assert xc.audit(table_in_the_error(tmp_path))["rows"] == 7
    assert xc.diff(deltalake.DeltaTable(tmp_path, version=0), TABLE, "k")["ok"]
    table.delete()
    assert list(xc.diff(table, TABLE.slice(0, 0), "k")["columns"]) == ["id"]


def test_a_delta_table_that_lacks_a_file_is_an_error(tmp_path):
    table = delta_table(tmp_path, TABLE, partition_by=["k"])
    next((tmp_path / "k=7").iterdir()).unlink()
    with pytest.raises(ValueError, match="k=7"):
        xc.audit(table)


def test_iceberg_leaves_out_deleted_rows_and_old_versions(tmp_path):
    table = iceberg_table(tmp_path, TABLE.slice(0, 5))
    first = table.current_snapshot().snapshot_id
    table.append(TABLE.slice(5))
    table.delete("k < 3")
    report = xc.diff(TABLE.slice(3), table, "k")
    assert report["ok"] and str(table.current_snapshot().snapshot_id) in report.to_html()
    assert xc.audit(table_in_the_error(tmp_path / "lake" / "t"))["rows"] == 7
    assert xc.diff(table.scan(snapshot_id=first), TABLE.slice(0, 5), "k")["ok"]
    assert xc.audit(table.scan(limit=6))["rows"] == 6
    some = xc.diff(table.scan("k > 3", ("k",)), TABLE.slice(4).select(["k"]), "k")
    assert some["ok"] and "Some rows of the Iceberg table" in some.to_html()
    assert list(xc.diff(table.scan("k < 0"), TABLE.slice(0, 0), "k")["columns"]) == ["id"]


@pytest.mark.parametrize("write", [delta_table, iceberg_table])
def test_recover_on_either_side(write, tmp_path):
    damaged = pa.table({"k": TABLE["k"], "id": TABLE["id"].cast(pa.float64(), safe=False)})
    found = xc.recover(write(tmp_path / "a", damaged), write(tmp_path / "b", TABLE), "id")
    assert found.sort_by("k")["id_recovered"].to_pylist() == TABLE["id"].to_pylist()


def test_a_page_shows_no_secret_of_a_location():
    assert without_secrets("s3://me:pass@bucket/t?sig=1") == "s3://bucket/t"
    assert without_secrets("https://TO/KEN@host/t") == "https://host/t"
    assert without_secrets("abfss://box@account/t") == "abfss://box@account/t"
