"""Memory, threads, processes, imports and instruction sets."""

import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from random import Random

import exactcmp as xc
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import P, near_tie_columns, run_python

WRAPPERS = {"numpy": np.asarray, "pandas": pd.Series, "polars": pl.Series, "pyarrow": pa.array}

# Prints how many bytes each call takes from all the allocators, as a share of one input's size.
MEASURE_MEMORY = """
    import json, re, sys, tracemalloc
    from pathlib import Path
    import numpy as np, pandas as pd, polars as pl, pyarrow as pa, pyarrow.compute as pc
    import exactcmp as xc

    ours = [module for name, module in sys.modules.items() if name.startswith("exactcmp.")]
    (allocated_bytes,) = (it.allocated_bytes for it in ours if hasattr(it, "allocated_bytes"))

    def resident_peak():
        return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])

    def bytes_taken(call):
        pool = pa.default_memory_pool()
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        ours, arrow, resident = allocated_bytes()[0], pool.total_bytes_allocated(), resident_peak()
        tracemalloc.start()  # Python's and NumPy's
        call()
        python = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        counted = allocated_bytes()[1] - ours + python + pool.total_bytes_allocated() - arrow
        # Polars counts nothing. Its allocator is told to keep nothing, so its copies are new pages.
        return max(counted, resident_peak() - resident)

    def nullable(x):
        array = pd.arrays.FloatingArray if x.dtype == float else pd.arrays.IntegerArray
        return pd.Series(array(x, np.arange(len(x)) == 1), copy=False)

    wrappers = {
        "numpy": lambda x: x,
        "numpy_matrix": lambda x: x.reshape(64, -1),
        "numpy_fortran": lambda x: x.reshape(64, -1).T,
        "numpy_masked": lambda x: np.ma.MaskedArray(x, np.arange(len(x)) == 1),
        "pandas": lambda x: pd.Series(x, copy=False),
        "pandas_index": lambda x: pd.Index(x, copy=False),
        "pandas_nullable": nullable,
        "pandas_arrow": lambda x: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(x))),
        "polars": pl.Series,
        "polars_chunked": lambda x: pl.concat([pl.Series(x[:9]), pl.Series(x[9:])], rechunk=False),
        "polars_int128": lambda x: pl.Series(x).cast(pl.Int128) if x.dtype == int else pl.Series(x),
        "pyarrow": pa.array,
        "pyarrow_chunked": lambda x: pa.chunked_array(np.split(x, 3 if x.dtype == int else 4)),
        "numpy_backwards": lambda x: x[::-1],
    }
    ids, growth = np.arange(6 << 20), {}
    floats = ids.astype(float)
    for name, wrap in wrappers.items():
        xc.lt(wrap(ids[: 3 << 16]), wrap(floats[: 3 << 16]))
        a, b = wrap(ids), wrap(floats)
        growth[name] = bytes_taken(lambda: xc.lt(a, b)) / ids.nbytes

    swapped, chunked = ids.astype(ids.dtype.newbyteorder()), wrappers["polars_chunked"](ids)
    copies = {
        "by NumPy": lambda: xc.lt(swapped, floats),
        "by us": lambda: xc.cast(pa.array(ids), "float64"),
        "by pyarrow": lambda: pc.negate(pa.array(ids)),
        "by Polars": lambda: chunked.rechunk(),
    }
    # The second copy of each kind could reuse the memory of the first.
    seen = {by: min(bytes_taken(copy) for _ in "12") / ids.nbytes for by, copy in copies.items()}
    print(json.dumps([growth, seen]))
"""


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="needs Linux's /proc")
def test_contiguous_inputs_are_not_copied():
    keep_nothing = "dirty_decay_ms:0,muzzy_decay_ms:0"
    growth, copies = json.loads(run_python(MEASURE_MEMORY, _RJEM_MALLOC_CONF=keep_nothing))
    assert {name: share for name, share in copies.items() if share < 0.9} == {}, "a copy was missed"
    assert {name: share for name, share in growth.items() if share > 0.6} == {}


def test_inputs_are_let_go():
    ids = np.arange(10)
    before = sys.getrefcount(ids)
    xc.eq(ids, 1.0)
    xc.eq(pa.array([1.0] * 10), ids)
    assert sys.getrefcount(ids) == before


def lets_another_thread_run(work):
    """With switching off, another thread runs only if `work` gives up the GIL."""
    ticks, done = [], threading.Event()

    def tick():
        while not done.is_set():
            ticks.append(None)
            time.sleep(0.0001)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=tick)
    sys.setswitchinterval(1000)
    thread.start()
    try:
        before = len(ticks)
        for _ in range(200):
            work()
            if len(ticks) > before:
                return True
        return False
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("library", WRAPPERS)
def test_the_gil_is_released(library):
    ids = np.arange(P, P + 2**20)
    a, b = WRAPPERS[library](ids), WRAPPERS[library](ids.astype(float))
    xc.lt(a, b)  # the first call imports modules, which gives up the GIL
    assert not lets_another_thread_run(lambda: sum(range(5000)))
    assert lets_another_thread_run(lambda: xc.lt(a, b, strategy="cascade"))


def test_the_thread_that_imported_it_may_end():
    script = """
        import threading

        def work():
            import exactcmp as xc
            print(xc.lt([1], 1.5))

        for _ in range(3):
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()
            # Until the system has ended it, the next thread gets another identity.
            threading.Event().wait(0.05)
    """
    assert run_python(script).split() == ["[True]"] * 3


def test_calls_from_many_threads():
    ids = np.arange(P, P + 300_000)
    columns = [wrap(ids) for wrap in WRAPPERS.values()]

    def count_below(rows):
        return np.asarray(xc.lt(columns[rows // 2 % 4], float(P + rows))).sum()

    counts = list(range(0, 300_000, 2002))
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(count_below, counts)) == counts


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_after_the_pool_was_used():
    script = """
        import multiprocessing
        import numpy as np, pyarrow as pa
        import exactcmp as xc

        ids = np.arange(2**53, 2**53 + 2**19)
        floats = ids.astype(float)

        def count(strategy):
            columns = (ids, pa.array(ids), ids[:20_000].tolist())
            masks = (xc.eq(a, floats[: len(a)], strategy=strategy) for a in columns)
            return [int(np.sum(np.asarray(mask))) for mask in masks]

        parent = [count("auto"), count("cascade")]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            children = pool.map_async(count, ["auto", "cascade"]).get(timeout=60)
        print(parent + children + [count("auto")])
    """
    assert json.loads(run_python(script)) == [[2**18, 2**18, 10_000]] * 5


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_while_the_readers_threads_wait(tmp_path):
    (path := tmp_path / "ids.csv").write_text("id\n" + "9007199254740993\n" * 3)
    script = f"""
        import multiprocessing
        import exactcmp as xc

        def count(_):
            return len(xc.read({str(path)!r}))

        parent = [count(0), count(0)]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(parent + pool.map_async(count, range(4)).get(timeout=60) + [count(0)])
    """
    assert json.loads(run_python(script)) == [3] * 7


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs a path for a pipe")
def test_a_signal_stops_the_read_of_a_pipe_that_stalls_at_its_start():
    script = """
        import os, signal
        import exactcmp as xc, pyarrow

        reading, writing = os.pipe()
        os.write(writing, b"id\\n1\\n")
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5, 0.5)
        try:
            xc.read(f"/dev/fd/{reading}")
        except KeyboardInterrupt:
            signal.setitimer(signal.ITIMER_REAL, 0)
            print("stopped")
    """
    assert run_python(script) == "stopped"


LIBRARIES = {"numpy", "pandas", "polars", "pyarrow"}


def test_no_library_is_imported_until_it_is_used():
    script = f"""
        import sys
        import exactcmp as xc
        print(xc.eq([1, None], 1.0), xc.eq(1, None), {LIBRARIES} & sys.modules.keys())
    """
    assert run_python(script) == "[True, None] None set()"


@pytest.mark.parametrize(
    ("installed", "results"),
    [
        (["numpy"], "[f(numpy.array(ids), real).tolist() for f in functions]"),
        (["numpy", "pandas"], "[f(pandas.Series(ids), real).tolist() for f in functions]"),
        (["pyarrow"], "[f(pyarrow.array(ids), real).to_pylist() for f in functions]"),
        (["polars"], "[f(polars.Series(ids), real).to_list() for f in functions]"),
        (
            ["polars"],
            "[polars.DataFrame({'a': ids}).select(f(polars.col('a'), real))['a'].to_list()"
            " for f in functions]",
        ),
    ],
    ids=["numpy", "pandas", "pyarrow", "polars", "polars_expression"],
)
def test_one_library_is_enough(installed, results):
    script = f"""
        import sys

        class Uninstalled:
            def __init__(self, finder):
                self.finder = finder

            def find_spec(self, name, *rest):
                if name not in {LIBRARIES - set(installed)}:
                    return self.finder.find_spec(name, *rest)

        sys.meta_path[:] = map(Uninstalled, sys.meta_path)
        import {", ".join(installed)}
        import exactcmp as xc
        ids, real, functions = [2**53, 2**53 + 1], 2.0**53, (xc.eq, xc.compare, xc.classify)
        print({results})
    """
    assert run_python(script) == str([[True, False], [0, 1], ["equal_exponent"] * 2])


def test_the_package_is_marked_as_typed():
    assert files("exactcmp").joinpath("py.typed").is_file()


# The names that NumPy gives to what each instruction set needs.
CPU_FEATURES = {"avx512": ["AVX512_SKX"], "avx2": ["AVX2", "FMA3"], "neon": ["ASIMD"], "scalar": []}


def cpu_has(isa):
    features = np._core._multiarray_umath.__cpu_features__
    return all(features[name] for name in CPU_FEATURES[isa])


@pytest.mark.parametrize("isa", CPU_FEATURES)
def test_each_instruction_set(isa):
    if not cpu_has(isa):
        pytest.skip(f"this CPU lacks {isa}")
    pairs = [("float64", "int64"), ("uint64", "float32"), ("int64", "uint64")]
    cases = [(types, near_tie_columns(Random(2), *types, rows=200, nulls=False)) for types in pairs]
    script = f"""
        import json
        from math import inf, nan
        import numpy as np
        import exactcmp as xc
        print(json.dumps([
            getattr(xc, function)(*map(np.array, values, types)).tolist()
            for types, values in {cases}
            for function in {oracle.FUNCTIONS}
        ]))
    """
    assert json.loads(run_python(script, EXACTCMP_ISA=isa)) == [
        oracle.answers(function, *values, types=types)
        for types, values in cases
        for function in oracle.FUNCTIONS
    ]


@pytest.mark.parametrize("isa", ["mmx", *(isa for isa in CPU_FEATURES if not cpu_has(isa))])
def test_an_unusable_instruction_set_is_an_error(isa):
    script = """
        import exactcmp as xc
        try:
            xc.eq([1], [1.0])
        except ValueError as error:
            print(error)
    """
    message = run_python(script, EXACTCMP_ISA=isa)
    assert "EXACTCMP_ISA" in message and isa in message
