"""Audits and diffs of files, by their paths."""

import exactcmp as xc
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

IDS = [2**53, 2**53 + 1]


@pytest.fixture
def parquet(tmp_path):
    pq.write_table(pa.table({"key": [1, 2], "id": IDS}), tmp_path / "ids.parquet")
    return tmp_path / "ids.parquet"


@pytest.fixture
def rounded_csv(tmp_path):
    (tmp_path / "ids.csv").write_text(f"Key,ID\n2,{float(IDS[1])!r}\n1,{float(IDS[0])!r}\n")
    return tmp_path / "ids.csv"


@pytest.mark.parametrize("spelt", [str, lambda path: path, lambda path: path.parent])
def test_a_files_audit_is_its_frames(parquet, spelt):
    report = xc.audit(spelt(parquet))
    assert report == xc.audit(pq.read_table(parquet))
    assert report["columns"]["id"]["examples"][0]["row"] == 1


def test_two_files(parquet, rounded_csv):
    report = xc.diff(parquet, rounded_csv, on="key")
    assert (report["ok"], report["ok_if_rounded"]) == (False, True)
    assert [example["key"] for example in report["columns"]["id"]["examples"]] == [["2"]]


def test_a_file_against_itself(parquet):
    assert xc.diff(parquet, parquet)["columns"]["id"]["equal"] == 2


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_file_against_a_frame(rounded_csv, frame):
    sides = [frame({"Key": [1, 2], "ID": IDS}), rounded_csv]
    for left, right in (sides, sides[::-1]):
        column = xc.diff(left, right, on="Key")["columns"]["ID"]
        assert (column["equal"], column["rounded"]) == (1, 1)
        with pytest.raises(AssertionError, match="by rounding alone"):
            xc.assert_frame_equal(left, right, on="Key")


def test_a_note_is_a_warning_at_the_callers_line(tmp_path):
    (tmp_path / "long.csv").write_text("Orders\nid,n\n1,2\n")
    with pytest.warns(UserWarning, match=r"as the header.*python -m exactcmp") as caught:
        xc.audit(tmp_path / "long.csv")
    assert caught[0].filename == __file__


def test_errors_name_the_file(tmp_path, parquet):
    with pytest.raises(FileNotFoundError, match=r"missing\.csv"):
        xc.diff(parquet, tmp_path / "missing.csv")
    with pytest.raises(ValueError, match=r"ids\.parquet: no column"):
        xc.diff(parquet, parquet, on="nothing")
    parquet.write_bytes(parquet.read_bytes()[:-20])
    with pytest.raises(ValueError, match=r"ids\.parquet.*truncated"):
        xc.audit(parquet)


@pytest.mark.parametrize(
    "call",
    [
        xc.read,
        xc.audit,
        lambda path: xc.diff(path, path),
        lambda path: xc.differences(path, path),
        lambda path: xc.recover(path, {"id": [1]}, "id"),
    ],
    ids=["read", "audit", "diff", "differences", "recover"],
)
def test_an_error_advises_pythons_argument_and_not_the_commands_flag(tmp_path, call):
    (path := tmp_path / "prices.csv").write_text("id;price\n1;1.234\n2;5.678\n")
    with pytest.raises(ValueError, match="pass decimal_mark='point'") as caught:
        call(path)
    message = str(caught.value).replace(str(path), "")
    assert "--" not in message and "the command" not in message
    assert ("xc.read" in message) == (call is not xc.read)
