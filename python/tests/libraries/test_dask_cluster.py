"""Two worker processes, on data that is larger than a worker's memory limit."""

import exactcmp as xc
import numpy as np
import pandas as pd
import pytest

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
cloudpickle = pytest.importorskip("cloudpickle")

LIMIT = 600 * 2**20
PARTS, PART_ROWS, NOTE_BYTES = 40, 8192, 2000
ROWS = PARTS * PART_ROWS
assert ROWS * NOTE_BYTES > LIMIT
# Floats are 256 apart here. One ID in four is a float, and no two IDs share one.
FIRST, STEP = 2**60, 1024 + 64


def intact_part(number):
    rows = np.arange(number * PART_ROWS, (number + 1) * PART_ROWS)
    notes = pd.array(["x" * NOTE_BYTES] * PART_ROWS, "string[pyarrow]")
    return pd.DataFrame({"row": rows, "id": FIRST + STEP * rows, "note": notes})


def damaged_part(number):
    return intact_part(PARTS - 1 - number).astype({"id": float}).drop(columns="note")


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit=LIMIT,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = set(client.scheduler_info()["workers"])
        # The workers cannot import this module.
        cloudpickle.register_pickle_by_value(__import__(__name__))
        yield [dd.from_map(it, range(PARTS), meta=it(0)[:0]) for it in (intact_part, damaged_part)]
        assert set(client.scheduler_info()["workers"]) == workers, "a worker ran out of memory"


def test_comparison_and_merge(frames):
    intact, damaged = frames
    assert xc.eq(intact["id"], intact["id"].astype(float)).sum().compute() == ROWS // 4
    joined = xc.merge(intact, damaged, "id")
    assert (joined["row"] == joined["row_right"]).sum().compute() == ROWS // 4


def test_audit(frames):
    column = xc.audit(frames[0])["columns"]["id"]
    assert (column["changed_by_float64"], column["distinct_after_float64"]) == (ROWS * 3 // 4, ROWS)


def test_diff_and_differences(frames):
    column = xc.diff(*frames, "row")["columns"]["id"]
    assert (column["equal"], column["rounded"]) == (ROWS // 4, ROWS * 3 // 4)
    assert len(xc.differences(*frames, "row", ignore="note")) == ROWS * 3 // 4


def test_recover(frames):
    found = xc.recover(frames[1], frames[0], "id")
    assert (found["id_recovered"] == FIRST + STEP * found["row"]).sum().compute() == ROWS
