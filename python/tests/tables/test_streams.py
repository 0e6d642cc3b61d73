"""Arrow streams, datasets and lazy frames, and the progress that a long report shows."""

import io
import sys
import time

import exactcmp as xc
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from exactcmp._reports import progress
from support import P, run_python

import duckdb

TABLE = pa.table({"k": range(3000), "id": range(2**60, 2**60 + 3000 * 1088, 1088)})
ROUNDED = TABLE.set_column(1, "id", TABLE["id"].cast(pa.float64(), safe=False))
SOURCES = {
    "dataset": ds.dataset,
    "filtered dataset": lambda path: ds.dataset(path).filter(ds.field("k") >= 0),
    "scanner": lambda path: ds.dataset(path).scanner(),
    "reader": lambda path: ds.dataset(path).scanner().to_reader(),
    "lazy frame": pl.scan_parquet,
}


def written(folder, table):
    folder.mkdir()
    for start in range(0, len(table), 1000):
        pq.write_table(table.slice(start, 1000), folder / f"{start:04}.parquet", row_group_size=300)
    return folder


def reader(batches):
    return pa.RecordBatchReader.from_batches(TABLE.schema, batches)


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_each_report_takes_it_on_either_side(source, tmp_path):
    intact, damaged = written(tmp_path / "intact", TABLE), written(tmp_path / "damaged", ROUNDED)
    assert xc.audit(source(intact)) == xc.audit(TABLE)
    assert xc.diff(source(intact), source(damaged)) == xc.diff(TABLE, ROUNDED)
    assert len(xc.differences(TABLE, source(damaged), "k")) == 2250
    found = pa.table(xc.recover(source(damaged), source(intact), "id"))
    assert found["id_recovered"].to_pylist() == TABLE["id"].to_pylist()


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_a_damaged_file_is_an_error_and_not_a_shorter_table(source, tmp_path):
    last = written(tmp_path / "table", TABLE) / "2000.parquet"
    last.write_bytes(last.read_bytes()[:-50])
    with pytest.raises((ValueError, pl.exceptions.PolarsError), match=r"(?i)parquet"):
        xc.diff(TABLE.slice(0, 2000), source(tmp_path / "table"), "k")


def test_an_empty_lazy_frame_has_its_columns():
    empty = pl.LazyFrame({"k": [1], "id": [P]}).filter(pl.col("k") < 0)
    assert list(xc.diff(empty, TABLE.slice(0, 0))["columns"]) == ["k", "id"]


def test_a_stream_is_read_once():
    stream = reader(TABLE.to_batches())
    assert xc.audit(stream)["rows"] == 3000
    with pytest.raises(ValueError, match="has been read already"):
        xc.audit(stream)
    stream = reader(TABLE.to_batches())
    with pytest.raises(ValueError, match="has been read already"):
        xc.diff(stream, stream)


def test_two_lazy_queries_of_one_duckdb_connection():
    connection = duckdb.connect()
    sides = [connection.sql("FROM range(300000) t(k)") for _ in range(2)]
    report = xc.diff(sides[0].pl(lazy=True), sides[1])
    assert (report["ok"], report["rows_compared"]) == (True, 300_000)
    with pytest.raises(TypeError, match=r"pass connection\.sql"):
        xc.audit(connection.execute("SELECT 1"))


def test_ctrl_c_stops_an_endless_stream():
    script = """
        import signal
        import exactcmp as xc, pyarrow as pa

        # A shell starts a background job with the signal ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        batch = pa.record_batch({"id": range(3000)})

        def endless():
            yield batch
            signal.raise_signal(signal.SIGINT)
            while True:
                yield batch

        try:
            xc.audit(pa.RecordBatchReader.from_batches(batch.schema, endless()))
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_python(script) == "stopped"


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal_and_is_cleared(is_terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0.01)

    def slow():
        yield from TABLE.to_batches()
        deadline = time.monotonic() + (30 if is_terminal else 0.1)
        while "3,000" not in screen.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)

    xc.audit(reader(slow()))
    assert ("\rexactcmp audit: read 3,000 rows, " in screen.getvalue()) == is_terminal
    assert screen.getvalue().endswith(" \r") == is_terminal


@pytest.mark.parametrize(
    ("later", "cause"),
    [({"x": [1234567.891]}, "cast it to float"), ({"y": [1]}, "leave it out")],
    ids=["narrowed", "dropped"],
)
def test_a_dataset_that_would_change_a_later_file_is_refused(later, cause, tmp_path):
    with pytest.raises(ValueError, match="has no columns"):
        xc.audit(ds.dataset(tmp_path))
    pq.write_table(pa.table({"x": pa.array([0.5], "float32")}), tmp_path / "0.parquet")
    pq.write_table(pa.table(later), tmp_path / "1.parquet")
    with pytest.raises(ValueError, match=f"1.parquet has column .* would {cause}"):
        xc.audit(ds.dataset(tmp_path))


def test_other_streams_that_were_read():
    class Wrapper:
        def __arrow_c_stream__(self, requested_schema=None, stream=reader(TABLE.to_batches())):  # noqa: B008
            return stream.__arrow_c_stream__()

    assert xc.audit(Wrapper())["rows"] == 3000
    with pytest.warns(UserWarning, match="gave no rows"):
        xc.audit(Wrapper())


def test_a_url_is_refused_without_its_password():
    with pytest.raises(ValueError, match=r"^a URL is not a table; [\w ,]+$"):
        xc.audit("postgresql://me:secret@db/orders")
