"""Running out of memory, being interrupted, and costing in proportion."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import run_python

import duckdb

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc, and RLIMIT_AS to hold")
posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")

MEMORY = """
        import json, re, resource
        from pathlib import Path

        def status(name):
            text = Path("/proc/self/status").read_text()
            return int(re.search(name + r":\\s*(\\d+)", text)[1]) << 10

        def leave(megabytes):
            cap = status("VmSize") + (megabytes << 20)
            resource.setrlimit(resource.RLIMIT_AS, (cap, resource.RLIM_INFINITY))
"""
# Otherwise the allocator has a gigabyte of address space in hand, which takes long to fill.
NO_RESERVE = {"MIMALLOC_ARENA_RESERVE": "32MiB"}


@pytest.fixture(scope="module")
def wide_rows(tmp_path_factory):
    """Two small files that hold 400 MB each. In one order, a diff would hold neither."""
    paths = [str(tmp_path_factory.mktemp("resources") / "wide.parquet") for _ in range(2)]
    text = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int8), ["x" * 4000])
    for path, step in zip(paths, (1, -1), strict=True):
        table = pa.table({"row": np.arange(100_000)[::step], "text": text})
        pq.write_table(table, path, row_group_size=500, store_schema=False)
    return paths


@linux
@pytest.mark.parametrize("megabytes", [8, 100, 200, 300])
def test_running_out_of_memory_is_a_memory_error(megabytes, wide_rows):
    script = f"""{MEMORY}
        import numpy as np, pandas as pd, pyarrow as pa, pyarrow.compute
        import exactcmp as xc

        # Untouched zeros take address space, but neither time nor memory.
        zeros, ids = np.zeros(50_000_000, np.int64), np.arange(1 << 20)
        many = np.zeros(200_000_000, np.int8)
        frame = pd.DataFrame({{"key": zeros}}, copy=False)
        text = pa.array(["x" * 4000] * 1000).dictionary_encode()
        piece = pa.table({{"row": ids[:1000], "text": text}})
        long = pa.concat_tables([piece] * 100)
        chunks = pa.chunked_array([ids] * 50)
        words, numbers = {{"text": ["x" * 4000] * 100_000}}, [2**70] * 10_000_000
        calls = {{
            "strings in a list": lambda: xc.diff(words, words),
            "Python's integers": lambda: xc.eq(numbers, 0.0),
            "diff of frames": lambda: xc.diff(long, long[1:], on="row"),
            "diff of paths": lambda: xc.diff(*{wide_rows!r}, on="row"),
            "join_indices": lambda: xc.join_indices(zeros, ids),
            "join_indices of chunks": lambda: xc.join_indices(ids, chunks),
            "merge": lambda: xc.merge(frame, frame, on="key"),
            "isin": lambda: xc.isin(ids, zeros),
            "cast": lambda: xc.cast(zeros, "float64"),
            "hash": lambda: xc.hash(zeros),
            "searchsorted": lambda: xc.searchsorted(ids, zeros),
            "eq": lambda: xc.eq(many, 0.0),
        }}
        leave({megabytes})
        for name, call in calls.items():
            try:
                call()
                print(name, "fits")
            except MemoryError:
                pass
        print(xc.eq([2**53 + 1, 2], [2.0**53, 2.0]))
    """
    assert run_python(script, **NO_RESERVE) == "[False, True]"


@linux
def test_an_audit_that_outgrows_memory():
    script = f"""{MEMORY}
        import itertools
        import numpy as np, pyarrow as pa
        import exactcmp as xc

        ids = np.arange(1 << 15)
        batches = (pa.record_batch({{"id": ids + (n << 15)}}) for n in itertools.count())
        stream = pa.RecordBatchReader.from_batches(pa.schema({{"id": pa.int64()}}), batches)
        leave(160)
        try:
            xc.audit(stream)
        except MemoryError:
            print(xc.eq([2**53 + 1, 2], [2.0**53, 2.0]))
    """
    assert run_python(script, **NO_RESERVE) == "[False, True]"


@linux
@pytest.mark.parametrize("megabytes", [40, 150, 300])
def test_the_command_says_when_memory_runs_out(megabytes, wide_rows):
    script = f"""if True:{MEMORY}
        from exactcmp.__main__ import main
        leave({megabytes})
        raise SystemExit(main())
    """
    command = [sys.executable, "-c", script, "diff", *wide_rows, "--on", "row"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | NO_RESERVE)
    assert (done.returncode, done.stdout) == (2, "")
    assert "out of memory" in done.stderr


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_the_output_as_it_was(name, tmp_path):
    output, number = tmp_path / "kept.csv", getattr(signal, name)
    output.write_text("old")
    command = [sys.executable, "-m", "exactcmp", "filter", "-", "id", "gt", "0", "-o", output]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        process.stdin.write(b"id,other\n")
        while len(list(tmp_path.iterdir())) == 1:
            process.stdin.write(b"1,2\n" * 10_000)
            process.stdin.flush()
            time.sleep(0.001)
        process.send_signal(number)
        assert process.wait(timeout=60) == -number
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"kept.csv": "old"}


@posix
def test_ctrl_c_stops_calls_that_would_take_hours():
    script = """
        import signal
        import numpy as np, pyarrow as pa
        import exactcmp as xc

        ids = pa.array(np.arange(1 << 20) % 1000)
        endless = pa.chunked_array([ids] * 20_000)
        table = pa.table({"id": endless})
        # Each of these takes many divisions to make a key of.
        slow = [5**40_000] * 20_000
        calls = {
            "audit": lambda: xc.audit(table),
            "diff": lambda: xc.diff(table, table),
            "diff on": lambda: xc.diff(table.slice(0, 9), table, on="id"),
            "join_indices": lambda: xc.join_indices(slow, slow),
            "isin": lambda: xc.isin(slow[:1], slow),
        }
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for name, call in calls.items():
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.5)
                call()
                print(name, "ended")
            except KeyboardInterrupt:
                pass
        print(len(xc.join_indices(ids, [7.0])[0]))
    """
    assert run_python(script) == str(len(range(7, 1 << 20, 1000)))


def peak_growth(setup, call):
    """How many megabytes the call adds to the peak of resident memory."""
    script = f"""{MEMORY}
        import numpy as np, pyarrow as pa, pandas
        import exactcmp as xc
        {setup}
        Path("/proc/self/clear_refs").write_text("5")
        before = status("VmHWM")
        assert {call}
        print((status("VmHWM") - before) >> 20)
    """
    return int(run_python(script).splitlines()[-1])


@linux
def test_long_strings_are_compared_a_few_at_a_time():
    text = "pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int8), ['x' * 20_000])"
    assert peak_growth(f"table = pa.table({{'text': {text}}})", "xc.diff(table, table)['ok']") < 100


@linux
def test_small_row_groups_are_held_in_proportion(tmp_path):
    path = Path(tmp_path, "groups.parquet")
    rows = np.arange(20_000)
    pq.write_table(pa.table({"row": rows, "text": rows.astype(str)}), path, row_group_size=10)
    assert peak_growth(f"path = {str(path)!r}", "xc.diff(path, path, on='row')['ok']") < 100


@linux
def test_large_pages_count_against_the_budget(tmp_path):
    paths = [str(tmp_path / name) for name in ("left.parquet", "right.parquet")]
    for path, key in zip(paths, ("i", "122879 - i"), strict=True):
        rows = f"SELECT {key} AS key, key || repeat('x', 3000) AS text FROM range(122880) t(i)"
        # DuckDB makes one page of each row group's text, which is 90 MB.
        duckdb.connect().sql(f"COPY ({rows}) TO '{path}' (ROW_GROUP_SIZE 30720)")
    setup = f"""import sys; from exactcmp.__main__ import main
        sys.argv[1:] = ["diff", *{paths!r}, "--on", "key", "--memory", "400MB"]"""
    # With the pages left out of the budget, it takes nearly 900 MB.
    assert peak_growth(setup, "main() == 0") < 680


@linux
def test_long_rows_that_the_other_side_asks_for_together_are_taken_a_few_at_a_time(tmp_path):
    paths, keys = (
        [str(tmp_path / name) for name in ("left.parquet", "right.parquet")],
        range(80_000),
    )
    text = pa.array("x" * 500_000 if key % 200 == 0 else "a" for key in keys)
    pq.write_table(pa.table({"key": keys, "text": text}), paths[0], row_group_size=2000)
    long_first = sorted(keys, key=lambda key: key % 200)
    pq.write_table(pa.table({"key": long_first, "text": ["a"] * len(keys)}), paths[1])
    call = f"xc.diff(*{paths!r}, on='key')['columns']['text']['different'] == 400"
    # The held table takes 200 MB, and the reading about 150.
    assert peak_growth("", call) < 520


@linux
@pytest.mark.parametrize(("step", "ignore"), [(1, []), (1, ["text"]), (-1, ["text"])])
def test_held_keys_do_not_keep_the_rest_of_their_batches(step, ignore):
    setup = """
        def batch(n):
            return pa.record_batch({"key": np.arange(1000) + 1000 * n, "text": ["x" * 2000] * 1000})
        def stream(numbers):
            return pa.RecordBatchReader.from_batches(batch(0).schema, map(batch, numbers))
    """
    call = f"xc.diff(stream(range(150)), stream(range(150)[::{step}]), on='key', ignore={ignore})"
    # Each stream has 300 MB.
    assert peak_growth(setup, f"{call}['ok']") < 200
