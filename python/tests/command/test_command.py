"""The command that comes with the package."""

import json
import os
import signal
import subprocess
import sys
from importlib.metadata import entry_points

import exactcmp as xc
import pytest
from command_support import COMMAND, IDS, run
from exactcmp.__main__ import main


def test_the_script_is_the_same_program():
    (script,) = entry_points(group="console_scripts", name="exactcmp")
    assert script.load() is main


def test_it_goes_by_the_commands_name():
    assert run("--version").stdout == f"exactcmp {xc.__version__}\n"
    assert "Usage: exactcmp diff" in run("diff", "--help").stdout


def test_it_filters_a_pipe():
    done = run("filter", "-", "id", "gt", "as_float")
    assert (done.returncode, done.stdout) == (0, "id,as_float\n" + IDS.splitlines(True)[2])


def test_findings_exit_with_1():
    done = run("audit", "-", "--json")
    assert done.returncode == 1
    assert json.loads(done.stdout)["columns"]["id"]["changed_by_float64"] == 1


@pytest.mark.parametrize("arguments", [["audit", "missing.csv"], ["no-such-command"], []])
def test_errors_exit_with_2(arguments):
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems want names in Unicode")
def test_a_files_name_may_be_any_bytes(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.csv")
    path.write_text(IDS)
    assert run("audit", path).returncode == 1


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGINT to send")
def test_ctrl_c_ends_it():
    # A shell starts a background job with the signal ignored.
    with subprocess.Popen(
        [*COMMAND, "audit", "-"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so the command is reading by the time that this returns.
        process.stdin.write(b"id\n" + b"1\n" * 500_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == -signal.SIGINT
