"""`pytest --exactcmp`."""

import pytest
from watch_runs import BIG, ROUNDS, command, python

PLUGIN = "exactcmp._watch.pytest_plugin"
TESTS = f"""{ROUNDS}
import pytest, subprocess, sys
N = {BIG}
at_collection = float(N)

@pytest.fixture
def ids():
    return float(N)

def test_large(): rounds()
def test_small(): rounds(1)
def test_fixture(ids): pass
def test_child(): subprocess.run([sys.executable, "-c", f"n = {{N}}; float(n)"])
@pytest.mark.xfail
def test_marked(): marked = float(N)
def test_skipped(): skipped = float(N); pytest.skip()
"""


@pytest.fixture(params=["alone", "xdist"])
def workers(request):
    if request.param == "alone":
        return ()
    pytest.importorskip("xdist")
    return ("-p", "xdist.plugin", "-n", "2")


def run(folder, *options):
    arguments = ("-m", "pytest", "-q", "-p", PLUGIN, *options)
    return python(*arguments, cwd=folder, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


def test_each_finding_fails_its_test_or_else_the_run(tmp_path, workers):
    (tmp_path / "test_job.py").write_text(TESTS)
    (tmp_path / "conftest.py").write_text(f"n = {BIG}\nin_conftest = float(n)\n")
    output = run(tmp_path, "--exactcmp", *workers).stdout
    assert "4 failed, 1 passed, 1 skipped" in output
    assert "test_job.py:2: rounded: " in output
    in_tests, _, outside = output.partition("= exactcmp =")
    for name in ("at_collection", "in_conftest", "skipped"):
        assert (in_tests.count(f"{name} = float"), outside.count(f"{name} = float")) == (0, 1)
    assert "exactcmp: 3 other findings in" in outside

    result = run(tmp_path, "--exactcmp", "-k", "small", *workers)
    assert (result.returncode, "1 passed" in result.stdout) == (1, True)


def test_without_the_flag_nothing_is_watched(tmp_path):
    (tmp_path / "test_job.py").write_text(TESTS)
    result = run(tmp_path)
    assert (result.returncode, "exactcmp:" in result.stdout) == (0, False)


def test_a_baseline_passes_known_findings_but_not_a_copy(tmp_path, workers):
    test = "def test_{}():\n    ids = float(N)\n"
    (tmp_path / "test_job.py").write_text(f"N = {BIG}\nfloat(N)\n{test.format('a')}")
    assert command(tmp_path, "--write-baseline", "known.json", "-m", "pytest").returncode == 0
    options = ("--exactcmp-baseline=known.json", *workers)
    result = run(tmp_path, *options)
    assert result.returncode == 0
    assert "exactcmp: no new findings in" in result.stdout
    assert "; 2 known from the baseline" in result.stdout

    with open(tmp_path / "test_job.py", "a") as file:
        file.write(test.format("b"))
    result = run(tmp_path, *options)
    assert (result.returncode, "ids = float(N)" in result.stdout) == (1, True)


def test_a_bad_baseline_is_a_usage_error_also_when_a_conftest_loads_the_plugin(tmp_path):
    (tmp_path / "conftest.py").write_text(f"pytest_plugins = [{PLUGIN!r}]")
    arguments = ("-m", "pytest", "--exactcmp-baseline=absent")
    result = python(*arguments, cwd=tmp_path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert "cannot read the baseline 'absent': No such file" in result.stderr
