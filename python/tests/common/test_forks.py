"""A child can use the package, whatever another thread was doing in it at the fork."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

# A thread makes the call, and pauses within it until the fork is over or is seen to be waiting.
# The alarm only ends a child that hangs.
SCRIPT = """
import os, signal, sys, threading, time
import exactcmp as xc

paused, resumed = threading.Event(), threading.Event()
parent, sleep, sleeps = os.getpid(), time.sleep, []

def pause():
    if os.getpid() == parent and not paused.is_set():
        paused.set()
        resumed.wait()

def pause_in(module, function):
    def trace(frame, event, argument):
        if (frame.f_globals.get("__name__"), frame.f_code.co_name) == (module, function):
            pause()
    threading.settrace(trace)

def counted_sleep(seconds):
    sleep(seconds)
    sleeps.append(seconds)
    if sum(sleeps) > 0.3:  # More than a call gets that is not importing and holds no lock.
        resumed.set()

def watch():
    with xc.watch():
        pass

{setup}
call = lambda: {call}
thread = threading.Thread(target=call, daemon=True)
thread.start()
assert paused.wait(60), 'the call never reached the pause'
threading.settrace(None)
time.sleep = counted_sleep
if not (child := os.fork()):
    signal.alarm(30)
    call()
    # A lock that the forking thread still held would stop any other thread.
    other = threading.Thread(target=lambda: (call(), __import__("colorsys")))
    other.start()
    other.join()
    os._exit(0)
waited = resumed.is_set()
resumed.set()
thread.join()
print(os.waitpid(child, 0)[1], waited)
"""


def fork_during(setup, call):
    """The child's status, and whether the fork waited for the call to go on."""
    command = [sys.executable, "-W", "ignore", "-c", SCRIPT.format(setup=setup, call=call)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=180)
    assert done.stderr == ""
    return done.stdout.strip()


@pytest.mark.parametrize(
    ("imports", "module", "call"),
    [
        ("numpy as np", "exactcmp._libraries.numpy", "xc.eq(np.arange(3), 1.0)"),
        ("pyarrow as pa", "exactcmp._libraries.pyarrow", "xc.eq(pa.nulls(3, pa.int8()), 1.0)"),
        ("duckdb", "exactcmp.duckdb._rewrite.trees", "xc.duckdb.check"),
        ("numpy", "exactcmp._watch.libraries.numpy", "watch()"),
        ("sys", "pyarrow.ipc", "xc.duckdb.check"),
    ],
)
def test_during_a_first_calls_import(imports, module, call):
    assert fork_during(f"import {imports}; pause_in({module!r}, '<module>')", call) == "0 True"


@pytest.mark.parametrize(
    ("setup", "call"),
    [
        (
            "import exactcmp.duckdb._rewrite.trees as trees; pause_in(trees.__name__, '_scratch')",
            "trees.evaluate('SELECT 1')",
        ),
        ("import numpy; watch(); pause_in('exactcmp._watch.hooks', 'undo')", "watch()"),
    ],
)
def test_while_a_lock_is_held(setup, call):
    assert fork_during(setup, call) == "0 True"


def test_while_the_watch_sets_its_hooks():
    setup = "import numpy; watch(); pause_in('exactcmp._watch.hooks', 'rebind_aliases')"
    assert fork_during(setup, "watch()") == "0 False"


def test_a_long_call_does_not_hold_up_a_fork():
    setup = "xc.between([1], 0, 2); pause_in('exactcmp._ops.compare', 'between')"
    assert fork_during(setup, "xc.between([1], 0, 2)") == "0 False"
