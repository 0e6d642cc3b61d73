"""The tracer follows any shape of code, and the program cannot tell that it is there."""

import asyncio
import bdb
import cProfile
import gc
import pickle
import pstats
import random
import signal
import subprocess
import sys
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from exactcmp._watch import losses
from support import run_python
from watch_cells import BIG, outcome

SHAPES = {
    "generator": "def g():\n    yield float((yield))\nit = g(); next(it); it.send(n)",
    "coroutine": "async def f():\n    return float(await asyncio.sleep(0, n))\nasyncio.run(f())",
    "closure": "def f(a):\n    def g(): return [float(a) for _ in 'x']\n    return g()\nf(n)",
    "class body": "class C:\n    x = float(n)",
    "handler": "try:\n    np.stack([])\nexcept* ValueError:\n    float(n)",
    "finally": "for _ in 'x':\n    try:\n        continue\n    finally:\n        float(n)",
    "match": "match {'id': [n]}:\n    case {'id': [x]} if float(x): pass",
    "stars": "np.array(*[[n]], **{'dtype': float})",
    "slice": "z = np.zeros(2); z[:1] = [n]",
    "in place": "z = np.zeros(1); z += np.array([n])",
    "attribute": "r = np.zeros(1, [('t', float)]).view(np.recarray); r.t = n",
    "many names": "; ".join(f"v{i} = {i}.5" for i in range(300)) + "; np.float64(n).real",
    "default": "def f(a=float(n)): pass",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_of_code_is_followed(shape):
    with xc.watch() as findings:
        exec(compile(SHAPES[shape], "job.py", "exec"), {"n": BIG, "np": np, "asyncio": asyncio})
    assert ([found.values for found in findings], findings.unwatched) == ([1], [])


def rounds(number=BIG):
    return float(number)


def test_threads_that_are_old_or_new_are_followed():
    with ThreadPoolExecutor(1) as old:
        old.submit(int).result()
        with xc.watch() as findings, ThreadPoolExecutor(1) as new:
            old.submit(rounds).result()
            new.submit(rounds).result()
    assert [found.values for found in findings] == [2]


def test_a_conversion_in_a_hot_loop_is_never_switched_off():
    cells = ["1"] * 50_000 + [str(BIG)]
    with xc.watch() as findings:
        for cell in cells:
            float(cell.strip())
    assert [found.values for found in findings] == [1]
    loop = findings[0].line - 1
    assert findings.unwatched[0].startswith(f"{__file__}:{loop}, {loop + 1}: later runs")


def test_a_new_watch_switches_quiet_places_on_again():
    def scale(number):
        return number * 1.0

    with xc.watch():
        for number in range(20_000):
            scale(number)
    with xc.watch() as findings:
        scale(BIG)
    assert len(findings) == 1


def test_an_error_never_skips_a_handler():
    def assign(target):
        with lock:
            target[0] = BIG

    lock = threading.Lock()
    with pytest.raises(xc.RoundingError), xc.watch(errors="raise"):
        assign(np.zeros(1))
    assert not lock.locked()


def test_nothing_is_replaced():
    def state():
        owners = (np, pd, pl, pa, xc, pd.Series, pd.DataFrame, pl.LazyFrame, pl.Expr, pa.Table)
        members = [{name: id(it) for name, it in vars(owner).items()} for owner in owners]
        return members, list(sys.meta_path), sys.gettrace(), sys.getprofile(), warnings.filters[:]

    with xc.watch():
        pd.Series([BIG, None])
    before = state()
    with xc.watch():
        pd.Series([BIG, None])
        assert state() == before
        assert pickle.loads(pickle.dumps(np.asarray)) is np.asarray


CHANGED_BY_WRAPPERS = [
    "s.apply(lambda value, kind: kind is int, kind=int)",
    "s.apply(np.array, dtype=int)",
    "frame.copy()['id'].__setitem__(0, 1)",
    "exec('frame.copy()[\"id\"][0] = 1')",
    "exec('frame.copy()[\"id\"].iloc[0] = 1')",
    "frame.copy()['id'].fillna(0, inplace=True)",
    "frame.copy()['id'].update(s)",
    "frame.query('id > @BIG', engine='python')",
    "(lambda a: (a.resize(5), a))(np.arange(3))",
    "(lambda a: (a.resize(5), a))(np.arange(3) * 1.0)",
    "sys.getrefcount([]), sys.getrefcount(np.arange(3))",
    "np.array([BIG]) / np.array([0])",
]


@pytest.mark.parametrize("code", CHANGED_BY_WRAPPERS)
def test_results_errors_and_warnings_stay(code):
    frame = pd.DataFrame({"id": [BIG, 2]})
    names = {"np": np, "sys": sys, "frame": frame, "s": frame["id"], "BIG": BIG}
    expected = outcome(code, names)
    with xc.watch():
        assert outcome(code, names) == expected


def test_no_operand_outlives_its_operation():
    def fails(array):
        with pytest.raises(ValueError, match="reshape"):
            array.reshape(7)

    gc.disable()
    try:
        with xc.watch():
            for use in (fails, lambda it: it.astype(float), lambda it: [*enumerate(it)]):
                array = np.array([BIG, 1])
                alive = weakref.ref(array)
                use(array)
                del array
                assert alive() is None
    finally:
        gc.enable()


def test_no_code_of_the_users_is_called_and_no_number_is_drawn():
    calls = []

    class Spy:
        shape = property(lambda _: calls.append("shape"))

        def __getattr__(self, name):
            calls.append(name)
            raise AttributeError(name)

        def __array__(self, dtype=None, copy=None):
            calls.append("array")
            return np.array([BIG])

    def job():
        calls.clear()
        np.concatenate([Spy(), [0.5]])
        pd.Series([BIG, 0.5, Spy()]).head(2).astype(float)
        return calls[:], random.getstate(), np.random.get_state()[2]

    expected = job()
    with xc.watch():
        assert job() == expected


def test_a_lazy_object_is_not_computed():
    da = pytest.importorskip("dask.array")
    xr = pytest.importorskip("xarray")
    calls = []
    lazy = da.from_array(np.array([BIG])).map_blocks(
        lambda it: calls.append(1) or it, meta=np.array([0])
    )
    with xc.watch() as findings:
        wrapped = xr.DataArray(lazy).astype(float) + np.array([2.0**60])
    assert (calls, findings, wrapped.chunks) == ([], [], ((1,),))


def test_threads_that_round_leave_warnings_as_they_were(tmp_path):
    (path := tmp_path / "gap.csv").write_text(f"k,id\n1,{BIG}\n2,\n")
    filters = warnings.filters[:]
    with xc.watch() as findings, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: pd.read_csv(path), range(40)))
    assert ([found.values for found in findings], warnings.filters) == ([40], filters)


def test_numba_compiles_during_and_after_a_watch():
    numba = pytest.importorskip("numba")
    with xc.watch():
        assert numba.njit(lambda it: np.asarray(it).sum())((1, 2)) == 3
    assert numba.njit(lambda it: np.asarray(it).max())((1, 2)) == 2


class Stepper(bdb.Bdb):
    def __init__(self):
        super().__init__()
        self.lines = []

    def user_line(self, frame):
        if frame.f_code is rounds.__code__:
            self.lines.append(frame.f_lineno)


def test_a_debugger_that_starts_within_a_watch_works_and_so_does_the_watch(capsys):
    expected, debugger = Stepper(), Stepper()
    expected.runcall(rounds)
    with xc.watch() as findings:
        debugger.runcall(rounds)
        rounds()
    assert debugger.lines == expected.lines != []
    assert ([found.values for found in findings], capsys.readouterr().out) == ([2], "")


def test_a_profiler_works_beside_it():
    with xc.watch() as findings, cProfile.Profile() as profile:
        threading.Thread(target=int).start()
        rounds()
    assert "rounds" in pstats.Stats(profile).get_stats_profile().func_profiles
    assert len(findings) == 1


@pytest.mark.parametrize(
    "order", ["measuring, xc.watch() as found", "xc.watch() as found, measuring"]
)
def test_coverage_measures_the_same_lines(tmp_path, order):
    pytest.importorskip("coverage")
    (tmp_path / "job.py").write_text(
        f"import threading\nn = {BIG}\ndef f():\n    float(n)\nif not n:\n    n = 0\n"
        "t = threading.Thread(target=f); t.start(); t.join()\nf()\n"
    )
    script = f"""
        import coverage, runpy, exactcmp as xc
        tool = coverage.Coverage(data_file=None, include="*/job.py")
        measuring = tool.collect()
        with {order}:
            runpy.run_path({str(tmp_path / "job.py")!r})
        print(sorted(tool.get_data().lines({str(tmp_path / "job.py")!r})), found[0].values)
    """
    assert run_python(script) == "[1, 2, 3, 4, 5, 7, 8] 2"


def test_a_value_that_holds_itself_is_read():
    loop = [BIG]
    loop += [loop, loop, loop]
    with xc.watch() as findings:
        np.array([loop[0], 0.5]), sorted([loop], key=len)
    assert (len(findings), findings.unwatched) == (1, [])


def test_daemon_threads_inside_a_check_let_python_exit():
    script = """
        import threading, time
        import exactcmp as xc, numpy as np

        def convert_for_ever(values):
            while True:
                values.astype(float) < 5

        watch = xc.watch()
        watch.__enter__()
        for rows in (10, 10_000, 200_000):
            values = np.arange(rows) + 2**60
            threading.Thread(target=convert_for_ever, args=[values], daemon=True).start()
        time.sleep(0.3)
        print("done")
    """
    assert run_python(script) == "done"


def defined_in(file, source):
    names = {"__name__": "limits", "signal": signal}
    exec(compile(source, file, "exec"), names)
    return names["f"]


LIBRARY = "/env/site-packages/limits.py"
HANDLERS = {
    "the user's": ("/project/limits.py", "def f(*given): del given; raise TimeoutError"),
    "a library's": (LIBRARY, "def f(number, frame): raise TimeoutError"),
    "an object": (LIBRARY, "class C:\n def __call__(*_): raise TimeoutError\nf = C()"),
    "for one signal": (
        LIBRARY,
        "def f(n, _): signal.signal(n, signal.SIG_IGN); raise TimeoutError",
    ),
}


@pytest.mark.parametrize("handler", HANDLERS)
@pytest.mark.parametrize("step", ["_watch.tracing.Operation", "_native.find_suspects"])
def test_an_error_from_a_signal_handler_reaches_the_program(step, handler, monkeypatch, request):
    previous = signal.signal(signal.SIGTERM, defined_in(*HANDLERS[handler]))
    request.addfinalizer(lambda: signal.signal(signal.SIGTERM, previous))
    # A step of the check sends the signal. A timer's signal could come where Python itself drops
    # errors, as in a callback of the garbage collector.
    send = defined_in(LIBRARY, "def f(*_): signal.raise_signal(signal.SIGTERM)")
    ids = np.array([BIG])
    with xc.watch(), pytest.raises(TimeoutError), monkeypatch.context() as patch:
        patch.setattr(f"exactcmp.{step}", send)
        ids.astype(float)


def test_a_check_that_fails_is_a_gap_and_no_error(monkeypatch):
    monkeypatch.setattr(xc._native, "find_suspects", divmod)
    with xc.watch() as findings:
        assert np.array([1.5]).tolist() == [1.5]
    assert "TypeError" in findings.unwatched[-1]


def test_a_subclass_can_be_built():
    class Orders(pd.DataFrame):
        def __init__(self, data):
            self._cache = {}
            super().__init__(data)

    with xc.watch() as findings:
        Orders({"id": [BIG, None]})
    assert ([found.column for found in findings], findings.unwatched) == (["id"], [])


def test_a_library_on_the_path_is_not_the_users_code(tmp_path, monkeypatch):
    for package in ("bought", "made"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("def convert(n): return float(n)")
    (tmp_path / "bought-1.dist-info").mkdir()
    (tmp_path / "bought-1.dist-info/RECORD").write_text("bought/__init__.py,,")
    monkeypatch.syspath_prepend(tmp_path)
    with xc.watch() as findings:
        __import__("bought").convert(BIG)
        __import__("made").convert(BIG)
    assert [found.file for found in findings] == [__file__, str(tmp_path / "made/__init__.py")]


def test_a_check_repeats_no_warning_of_the_library():
    names = {"pl": pl, "frame": pl.LazyFrame({"id": [BIG]}), "BIG": BIG}
    code = "frame.filter(pl.col('id').is_in(pl.Series([BIG]))).cast(pl.Float64).collect()"
    expected = outcome(code, names)
    with xc.watch():
        assert outcome(code, names) == expected


@pytest.mark.parametrize("code", ["BIG in floats", "BIG not in floats"])
def test_membership_in_an_array(code):
    with xc.watch() as findings:
        eval(code, {"BIG": BIG, "floats": np.array([2.0**53])})
    assert [found.kind for found in findings] == ["miscompared", "suspect_key"]


def test_an_array_whose_memory_is_gone_is_not_read():
    script = """
        import mmap, exactcmp as xc, numpy as np
        memory = mmap.mmap(-1, 8000)
        arrays = [np.ndarray((1000,), "f8", buffer=memory)[1:]]
        memory.close()
        with xc.watch():
            print([array.shape for array in sorted(arrays, key=len)])
    """
    assert run_python(script) == "[(999,)]"


def test_a_schema_does_not_keep_its_table_alive():
    with xc.watch():
        table = pa.table({"id": [BIG]})
        alive, schema = weakref.ref(table), table.schema
        del table
        assert (alive(), schema.names) == (None, ["id"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists the locks")
def test_a_locked_file_stays_locked(tmp_path):
    import fcntl

    (path := tmp_path / "masses.csv").write_text("kg\n1e20\n")
    with xc.watch() as findings, open(path, "r+") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        pd.read_csv(file)
        with open("/proc/locks") as locks:
            assert f":{path.stat().st_ino} " in locks.read()
    assert "cannot be read again" in findings.unwatched[0]


LOOPS = [
    "for row in frame.itertuples(): pass",
    "for n, pair in enumerate(zip(ids.tolist(), frame.x)): pass",
    "for n in range(50): frame.at[n, 'id'] = ids[n]; ids[n] = BIG",
    "for n in range(50): frame['x'][n], square[:, 0][n]",
]


@pytest.mark.parametrize("loop", LOOPS)
def test_a_loop_does_not_search_all_the_data_for_each_row(loop, monkeypatch):
    ids = 2**60 + 1 + 2 * np.arange(10_000)
    frame = pd.DataFrame({"id": ids, "x": ids.astype(float)})
    names = {"frame": frame, "ids": ids, "BIG": BIG, "square": np.full((10_000, 2), 1e20)}
    searches = []
    monkeypatch.setattr(losses, "search", lambda _, suspects, __: searches.append(len(suspects)))
    with xc.watch():
        exec(loop, names)
    assert sum(searches) <= 200


def test_a_watched_child_exits_in_silence():
    with xc.watch():
        command = [sys.executable, "-c", "import logging; logging.basicConfig()"]
        assert subprocess.run(command, capture_output=True, check=True).stderr == b""
