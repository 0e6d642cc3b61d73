"""The watch itself, and the three ways into it."""

import json
import os
import subprocess
import sys
import threading

import exactcmp as xc
import pandas as pd
import pytest
from internals import internal
from pandas import to_numeric
from support import ROOT

BIG = 2**60 + 1
# The name of the pytest plugin's entry point.
PLUGIN = "exactcmp"


def rounds():
    return pd.Series([BIG, None], name="id")


def python(*arguments, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        timeout=120,
        env=os.environ | environment,
    )


def test_a_finding_has_the_line_and_merges_its_repeats():
    with xc.watch() as findings:
        for _ in range(3):
            rounds()
    (finding,) = findings
    assert (finding.file, finding.line) == (__file__, rounds.__code__.co_firstlineno + 1)
    assert finding.source == 'return pd.Series([BIG, None], name="id")'
    assert (finding.column, finding.values) == ("id", 3)
    assert finding.example == f"{BIG} became {2**60}.0"


def test_a_comment_silences_a_line():
    with xc.watch() as findings:
        pd.Series([BIG, None])  # exactcmp: ignore
        pd.Series(
            [BIG, None],  # exactcmp: ignore
        )
    assert findings == []


def test_raise_stops_at_the_line():
    with pytest.raises(xc.RoundingError, match="rounded 1 integer in 'id'"), xc.watch("raise"):
        rounds()
    with pytest.raises(ValueError, match="errors must be"), xc.watch("ignore"):
        pass


def test_it_nests_and_sees_threads():
    with xc.watch() as outer:
        with xc.watch() as inner:
            thread = threading.Thread(target=rounds)
            thread.start()
            thread.join()
        rounds()
    rounds()
    assert (outer[0].values, inner[0].values) == (2, 1)


def test_it_sees_aliases_and_callbacks():
    with xc.watch() as findings:
        to_numeric([str(BIG), None])
        pd.DataFrame({"a": [1]}).apply(lambda _: len(rounds()))
    assert [finding.operation for finding in findings] == ["to_numeric", "Series"]


def test_leaving_undoes_every_hook():
    def state():
        owners = (pd, xc, sys.modules[__name__], *pd.Series.__mro__, pd.DataFrame, pd.Index)
        return [{k: v for k, v in vars(owner).items() if callable(v)} for owner in owners]

    before, finders = state(), list(sys.meta_path)
    with pytest.raises(KeyError), xc.watch():
        assert state() != before
        raise KeyError
    assert (state(), sys.meta_path) == (before, finders)


def test_a_hook_that_cannot_be_set_is_reported(monkeypatch):
    monkeypatch.delattr(pd, "read_table")
    with xc.watch() as findings:
        pass
    assert f"not watched: pandas.read_table, on pandas {pd.__version__}" in str(findings)


def test_a_check_that_fails_is_a_gap_and_no_error():
    hooks = internal("Hooks")("pandas")
    hooks.wrap(pd, "unique", lambda *_: 1 / 0)
    try:
        with xc.watch() as findings:
            assert len(pd.unique(pd.Series([1, 1]))) == 1
    finally:
        hooks.undo()
    assert "ZeroDivisionError" in findings.unwatched[-1]


def test_the_broken_example_and_its_cure(tmp_path):
    report = tmp_path / "report.json"
    command = ("-m", "exactcmp", "watch", "--json", report)
    broken = python(*command, ROOT / "examples/refunds_broken.py")
    assert (broken.returncode, broken.stdout) == (1, "['Ada', 'Ben', 'Cy']\n")
    assert [(f["line"], f["kind"]) for f in json.loads(report.read_text())["findings"]] == [
        (19, "rounded"),
        (20, "miscompared"),
        (20, "suspect_key"),
    ]
    first = broken.stderr[broken.stderr.index("refunds_broken.py:19") :].partition("\n\n")[0]
    assert first in (ROOT / "README.md").read_text(encoding="utf-8")
    cured = python(*command, ROOT / "examples/refunds_cured.py")
    assert (cured.returncode, cured.stdout) == (0, "['Ben']\n")
    assert json.loads(report.read_text())["findings"] == []


@pytest.mark.parametrize(
    ("target", "ending"),
    [(["job.py"], "sys.exit(3)"), (["-m", "job"], "sys.exit('no')"), (["job.py"], "1 / 0")],
)
def test_a_script_runs_as_under_python(tmp_path, target, ending):
    (tmp_path / "job.py").write_text(f"import sys\nprint(__name__, sys.argv[1:])\n{ending}")
    plain = python(*target, "--json", "-m", cwd=tmp_path)
    watched = python("-m", "exactcmp", "watch", *target, "--json", "-m", cwd=tmp_path)
    assert (watched.returncode, watched.stdout) == (plain.returncode, plain.stdout)
    assert "".join(plain.stderr.splitlines()[-1:]) in watched.stderr


LATE_IMPORTS = f"""
import importlib, sys, threading
import exactcmp as xc

def load(name):
    importlib.import_module(name)
    with xc.watch():
        pass

with xc.watch() as findings:
    threads = [threading.Thread(target=load, args=[name]) for name in sys.argv[1:]]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    import numpy, pandas, polars, pyarrow
    numpy.array([{BIG}, 0.5])
    pandas.Series([{BIG}, None])
    polars.Series([{BIG}]).cast(float)
    pyarrow.array([{BIG}, None]).to_pandas()
print(*(finding.operation for finding in findings), *findings.unwatched)
"""


@pytest.mark.parametrize("in_threads", [[], ["polars", "pandas"]])
def test_libraries_that_are_imported_later_are_watched(tmp_path, in_threads):
    (tmp_path / "job.py").write_text(LATE_IMPORTS)
    result = python("job.py", *in_threads, cwd=tmp_path)
    assert result.stdout == "array Series cast to_pandas\n", result.stderr


def test_a_watch_may_start_while_another_thread_imports(tmp_path):
    (tmp_path / "job.py").write_text(
        "import sys, threading, exactcmp as xc\n"
        "with xc.watch() as findings:\n"
        "    threading.Thread(target=__import__, args=['pandas']).start()\n"
        "    while 'pandas' not in sys.modules: pass\n"
        "    with xc.watch():\n"
        f"        sys.modules['pandas'].Series([{BIG}, None])\n"
        "print(len(findings), findings.unwatched)\n"
    )
    assert python("job.py", cwd=tmp_path).stdout == "1 []\n"


def test_a_notebook_cell_is_named_with_its_source(tmp_path):
    pytest.importorskip("IPython")
    cells = [
        "import exactcmp as xc, pandas as pd",
        f"with xc.watch() as findings:\n    ids = pd.Series([{BIG}, None])",
        "findings",
    ]
    shell = "from IPython import InteractiveShell as S; [*map(S.instance().run_cell, %r)]"
    output = python("-c", shell % cells, IPYTHONDIR=str(tmp_path)).stdout
    assert f":2: rounded: Series rounded 1 integer\n    ids = pd.Series([{BIG}, None])" in output
    assert "exactcmp: 1 finding" in output


def test_a_missing_script_is_a_usage_error():
    result = python("-m", "exactcmp", "watch", "absent.py")
    assert result.returncode == 2
    assert "there is no file 'absent.py'" in result.stderr


def test_pytest_fails_the_test_that_rounds(tmp_path):
    (tmp_path / "test_job.py").write_text(
        "import pandas as pd\n"
        f"def test_large(): pd.Series([{BIG}, None])\n"
        "def test_small(): pd.Series([1, None])\n"
    )
    command = ("-m", "pytest", "-q", "-p", PLUGIN)
    options = {"cwd": tmp_path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert "2 passed" in python(*command, **options).stdout
    output = python(*command, "--exactcmp", **options).stdout
    assert "1 failed, 1 passed" in output
    assert "test_job.py:2: rounded: Series" in output


@pytest.mark.parametrize(
    "test", ["@pytest.mark.xfail\ndef test(): {}", "def test(): {}; pytest.skip()"]
)
def test_no_mark_or_skip_hides_a_finding(tmp_path, test):
    rounding = f"numpy.array([{BIG}, 0.5])"
    (tmp_path / "test_job.py").write_text(f"import numpy, pytest\n{test.format(rounding)}")
    command = ("-m", "pytest", "-p", PLUGIN, "--exactcmp")
    result = python(*command, cwd=tmp_path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert (result.returncode, "rounded: array" in result.stdout) == (1, True)


def test_a_scripts_classes_can_be_pickled_to_the_end(tmp_path):
    (tmp_path / "job.py").write_text(
        "import atexit, pickle, sys\nclass A: pass\n"
        "atexit.register(lambda: print(sys.argv, type(pickle.loads(pickle.dumps(A())))))"
    )
    result = python("-m", "exactcmp", "watch", "job.py", cwd=tmp_path)
    assert result.stdout == "['job.py'] <class '__main__.A'>\n"
