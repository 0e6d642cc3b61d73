"""The watch follows the work into child processes."""

import os
import subprocess
import sys
import textwrap
import venv

import exactcmp as xc
import pytest
from watch_runs import BIG, ROUNDS, places, python, reported

ROUNDING = f"n = {BIG}; float(n)"


def script(folder, body, head=ROUNDS):
    main = textwrap.indent(textwrap.dedent(body), "    ")
    (folder / "job.py").write_text(f"{head}if __name__ == '__main__':{main}")


def test_each_way_to_start_a_child_counts_its_findings_once(tmp_path):
    script(
        tmp_path,
        f"""
        import multiprocessing, os, subprocess, sys
        from concurrent.futures import ProcessPoolExecutor
        rounds()
        for method in ("fork", "spawn", "forkserver"):
            with multiprocessing.get_context(method).Pool(1) as pool:
                pool.map(rounds, [{BIG}] * 10)
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(rounds, [{BIG}] * 100))
        # A child that is killed, and its own child and grandchild.
        subprocess.run([sys.executable, "-c", "import job; job.family()"])
        if os.fork() == 0:
            sys.exit(rounds() and 0)
        os.wait()
        """,
        head=ROUNDS.replace("return float(n)", "return float(n) > 0")
        + textwrap.dedent("""
        import exactcmp, os, subprocess, sys
        def family():
            with exactcmp.watch() as own:
                if (pid := os.fork()) == 0:
                    subprocess.run([sys.executable, "-c", "import job; job.rounds()"])
                    os._exit(rounds() and 0)
                os.waitpid(pid, 0)
            print(own[0].values, flush=True)
            os.kill(os.getpid(), rounds() and 9)
        """),
    )
    (tmp_path / "tmp").mkdir()
    result, report = reported(tmp_path, "job.py", TMPDIR=str(tmp_path / "tmp"))
    assert (places(report), report["unwatched"]) == ([("job.py", 2, 135)], []), result.stderr
    assert (result.returncode, result.stdout) == (1, "2\n")
    assert result.stderr.count("exactcmp: 1 finding in") == 1
    assert result.stderr.endswith("child processes\n")
    # Only the process that was killed leaves its folder.
    (left,) = (tmp_path / "tmp").glob("exactcmp-*")
    assert (left.stat().st_mode & 0o777, list(left.iterdir())) == (0o700, [])


def test_joblibs_workers_serve_one_watch_after_another(tmp_path):
    pytest.importorskip("joblib")
    script(
        tmp_path,
        """
        import exactcmp, joblib
        def work(count):
            joblib.Parallel(2)(joblib.delayed(rounds)() for _ in range(count))
        for count in (3, 5):
            with exactcmp.watch() as findings:
                work(count)
            print([(found.line, found.values) for found in findings], findings.unwatched)
            work(7)
        print(findings)
        """,
    )
    result = python("job.py", cwd=tmp_path)
    assert result.stdout.startswith("[(2, 3)] []\n[(2, 5)] []\n"), result.stderr
    assert result.stdout.endswith("with 2 child processes\n")


def test_dasks_local_workers_are_watched(tmp_path):
    pytest.importorskip("distributed")
    script(
        tmp_path,
        """
        from distributed import Client, LocalCluster
        options = dict(n_workers=1, host="127.0.0.1", dashboard_address=None)
        with LocalCluster(**options) as cluster, Client(cluster) as client:
            client.submit(rounds).exception()
        """,
    )
    result, report = reported(tmp_path, "job.py")
    assert (places(report), report["unwatched"]) == ([("job.py", 2, 1)], []), result.stderr


def test_the_parent_raises_or_warns_for_its_child():
    with pytest.raises(xc.RoundingError, match="<string>:1: rounded"), xc.watch("raise"):
        child = python("-c", ROUNDING)
    assert (child.returncode, child.stderr) == (0, "")
    with pytest.warns(RuntimeWarning) as caught, xc.watch("warn") as outer:
        python("-c", f"for _ in 'ab': {ROUNDING}")
        with xc.watch("raise") as inner:
            pass
    assert [(warning.filename, warning.lineno) for warning in caught] == [("<string>", 1)]
    assert (outer[0].values, inner) == (2, [])


@pytest.mark.skipif(sys.platform != "linux", reason="only /proc lists a plain subprocess")
def test_a_child_that_started_under_no_watch_is_named():
    waiting = [sys.executable, "-c", "import sys; print(flush=True); sys.stdin.read()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        gap = f"child process {child.pid}, which started before the watch"
        for _ in range(2):
            with xc.watch() as outer, xc.watch() as inner:
                pass
            assert (outer.unwatched.count(gap), inner.unwatched.count(gap)) == (1, 1)
    with xc.watch() as findings:
        pass
    assert gap not in findings.unwatched


@pytest.mark.parametrize("own", [None, "print('mine')", "import absent"])
def test_a_child_starts_as_it_would_have(tmp_path, monkeypatch, own):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path) if own else "")
    (tmp_path / "sitecustomize.py").write_text(own or "")
    code = f"import sys; print(sys.path, sys.modules.get('sitecustomize')); {ROUNDING}"
    plain, before = python("-c", code), dict(os.environ)
    with xc.watch() as findings:
        watched = python("-c", code)
    assert (watched.stdout, watched.stderr) == (plain.stdout, plain.stderr)
    assert (len(findings), dict(os.environ)) == (1, before)


def test_the_programs_own_python_path_stays(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "first")
    with xc.watch() as extended:
        os.environ["PYTHONPATH"] += os.pathsep + "second"
    assert os.environ["PYTHONPATH"] == f"first{os.pathsep}second"
    with xc.watch() as replaced:
        os.environ["PYTHONPATH"] = "third"
    assert os.environ["PYTHONPATH"] == "third"
    assert ["PYTHONPATH" in str(findings) for findings in (extended, replaced)] == [False, True]


def test_a_python_without_exactcmp_runs_and_is_named(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(tmp_path, symlinks=True)
    bare = tmp_path / "bin/python"
    with xc.watch() as findings:
        result = subprocess.run([bare, "-c", "print(1)"], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("1\n", "")
    assert f"a child process of {bare}: No module named 'exactcmp'" in findings.unwatched


def test_without_a_temporary_folder_only_the_children_go_unwatched(tmp_path):
    (tmp_path / "job.py").write_text(ROUNDING)
    _, report = reported(tmp_path, "job.py", TMPDIR=str(tmp_path / "job.py"))
    assert places(report) == [("job.py", 1, 1)]
    assert report["unwatched"][0].startswith("child processes, for want of a temporary folder")


@pytest.mark.parametrize(
    ("start", "is_named"),
    [
        ("subprocess.run([PYTHON, '-I', '-c', ''])", True),
        ("subprocess.run([PYTHON, '-X', 'utf8', '-BE', '-c', ''])", True),
        ("subprocess.run([PYTHON, '-c', ''], env={})", True),
        ("os.system(f'{PYTHON} -S -c pass')", True),
        ("os.system(f'env -i {PYTHON} -c pass')", True),
        ("subprocess.run(f'PYTHONPATH=. {PYTHON} -c pass', shell=True)", True),
        ("subprocess.run([PYTHON, '-c', '', '-I'], env={**os.environ, 'A': 'b'})", False),
        ("subprocess.run(['true'], env={'PATH': os.defpath})", False),
    ],
)
def test_a_child_that_cannot_be_followed_is_named(start, is_named):
    with xc.watch() as findings:
        exec(start, {"PYTHON": sys.executable, "os": os, "subprocess": subprocess})
    assert ["keep the watch out" in gap for gap in findings.unwatched] == [True] * is_named
