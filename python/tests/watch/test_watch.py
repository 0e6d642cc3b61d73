"""The watch itself, and its command."""

import json
import re
import threading
import warnings

import exactcmp as xc
import pandas as pd
import pytest
from internals import internal
from pandas import to_numeric
from support import ROOT
from watch_runs import BIG, ROUNDS, command, places, python, reported


def rounds():
    return pd.Series([BIG, None], name="id")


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


def test_warn_gives_one_warning_at_the_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        filters = list(warnings.filters)
        with xc.watch("warn") as findings:
            for _ in range(3):
                rounds()
        assert warnings.filters == filters
    (warning,), (finding,) = caught, findings
    assert (warning.filename, warning.lineno, finding.values) == (__file__, finding.line, 3)
    assert "rounded 1 integer in 'id'" in str(warning.message)
    assert finding.fix in str(warning.message)


@pytest.mark.filterwarnings("error")
def test_a_filter_can_make_the_warning_an_error():
    with pytest.raises(RuntimeWarning, match="rounded 1 integer"), xc.watch("warn"):
        rounds()


def test_a_headline_says_what_was_counted():
    report, evidence = internal("report"), internal("Evidence")
    with xc.watch() as findings:
        report("rounded", "read", evidence(2000, "", "decimal"), "")
        for noun in ("integer", "decimal"):
            report("rounded", "read", evidence(1, "", noun), "")
        report("suspect_key", "isin", evidence(1, ""), "")
    assert [str(found).splitlines()[0].split(": ")[-1] for found in findings] == [
        "read rounded 2,000 decimals",
        "read rounded 2 numbers",
        "isin met 1 float key that several integers round to",
    ]
    fields = "file line source kind operation column values example fix"
    assert " ".join(findings.to_dict()["findings"][0]) == fields


@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("", "nothing was checked: the watch saw no operation of your code"),
        ("n = 1; float(n)", r"no findings in \d+ operations?"),
        (
            "import subprocess, sys\n"
            "subprocess.run([sys.executable, '-c', '[abs(n) for n in range(500)]'])",
            r"no findings in (\d,|[5-9])\d{2,3} operations or more, with 1 child process",
        ),
    ],
)
def test_a_run_without_findings_says_what_it_looked_at(tmp_path, code, line):
    (tmp_path / "job.py").write_text(code)
    result = command(tmp_path, "job.py")
    assert re.fullmatch(f"exactcmp: {line}\n", result.stderr), result.stderr
    assert result.returncode == 0


def test_each_watch_counts_its_own_operations():
    def count(findings):
        return int(re.search(r"(\d+) operation", str(findings))[1])

    with xc.watch() as outer:
        [abs(n) for n in range(300)]
        with xc.watch() as inner:
            [abs(n) for n in range(100)]
            assert str(inner).endswith("exactcmp: no findings so far")
    assert 100 <= count(inner) <= count(outer) - 300


def test_an_installed_package_that_starts_the_watch_is_the_users_code(tmp_path):
    folder = python("-m", "site", "--user-site", PYTHONUSERBASE=str(tmp_path)).stdout.strip()
    (package := tmp_path / folder / "pipeline").mkdir(parents=True)
    (package / "steps.py").write_text(ROUNDS)
    (package / "__main__.py").write_text("from pipeline.steps import rounds\nrounds()")
    (package / "watched.py").write_text(
        "import exactcmp, multiprocessing\nfrom pipeline.steps import rounds\n"
        "with exactcmp.watch() as findings, multiprocessing.get_context('spawn').Pool(1) as pool:\n"
        "    rounds(), pool.apply(rounds)\n"
        "print(findings[0].line, findings[0].values)"
    )
    environment = {"PYTHONUSERBASE": str(tmp_path), "PYTHONPATH": folder}
    assert places(reported(tmp_path, "-m", "pipeline", **environment)[1]) == [("steps.py", 2, 1)]
    assert python("-c", "import pipeline.watched", **environment).stdout == "2 2\n"


def test_the_broken_example_and_its_cure(tmp_path):
    report = tmp_path / "report.json"
    broken = command(tmp_path, "--json", report, ROOT / "examples/refunds_broken.py")
    assert (broken.returncode, broken.stdout) == (1, "['Ada', 'Ben', 'Cy']\n")
    assert [(f["line"], f["kind"]) for f in json.loads(report.read_text())["findings"]] == [
        (19, "rounded"),
        (20, "miscompared"),
        (20, "suspect_key"),
    ]
    first = broken.stderr[broken.stderr.index("refunds_broken.py:19") :].partition("\n\n")[0]
    assert first in (ROOT / "README.md").read_text(encoding="utf-8")
    cured = command(tmp_path, "--json", report, ROOT / "examples/refunds_cured.py")
    assert (cured.returncode, cured.stdout) == (0, "['Ben']\n")
    assert json.loads(report.read_text())["findings"] == []


@pytest.mark.parametrize(
    ("target", "ending"),
    [(["job.py"], "sys.exit(3)"), (["-m", "job"], "sys.exit('no')"), (["job.py"], "1 / 0")],
)
def test_a_script_runs_as_under_python(tmp_path, target, ending):
    (tmp_path / "job.py").write_text(f"import sys\nprint(__name__, sys.argv[1:])\n{ending}")
    plain = python(*target, "--json", "-m", cwd=tmp_path)
    watched = command(tmp_path, *target, "--json", "-m")
    assert (watched.returncode, watched.stdout) == (plain.returncode, plain.stdout)
    assert "".join(plain.stderr.splitlines()[-1:]) in watched.stderr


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


def test_a_scripts_classes_can_be_pickled_to_the_end(tmp_path):
    (tmp_path / "job.py").write_text(
        "import atexit, pickle, sys\nclass A: pass\n"
        "atexit.register(lambda: print(sys.argv, type(pickle.loads(pickle.dumps(A())))))"
    )
    result = python("-m", "exactcmp", "watch", "job.py", cwd=tmp_path)
    assert result.stdout == "['job.py'] <class '__main__.A'>\n"
