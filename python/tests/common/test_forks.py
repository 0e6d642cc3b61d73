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

def is_ours(frame):
    return frame.f_globals.get("__name__", "").startswith("exactcmp.")

def recorded_lock():
    lock = new_lock()
    if is_ours(sys._getframe(1)):
        our_locks.append(lock)
    return lock

our_locks, new_lock, threading.RLock = [], threading.RLock, recorded_lock
import exactcmp as xc

paused, resumed = threading.Event(), threading.Event()
parent, sleep, sleeps = os.getpid(), time.sleep, []

def pause():
    if os.getpid() == parent and not paused.is_set():
        paused.set()
        resumed.wait()

def pause_when(condition):
    def trace(frame, event, argument):
        if condition(frame):
            pause()
    threading.settrace(trace)

def pause_in(function):
    pause_when(lambda frame: is_ours(frame) and frame.f_code.co_name == function)

def pause_in_the_import_of(module):
    pause_when(lambda frame: frame.f_globals.get("__name__") == module)

def pause_with_a_lock():
    pause_when(lambda frame: any(lock._is_owned() for lock in our_locks))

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
    ("imports", "call"),
    [
        ("numpy as np", "xc.eq(np.arange(3), 1.0)"),
        ("pyarrow as pa", "xc.eq(pa.nulls(3, pa.int8()), 1.0)"),
        ("duckdb", "xc.duckdb.check"),
        ("numpy", "watch()"),
    ],
)
def test_while_a_first_call_imports_a_module_of_ours(imports, call):
    assert fork_during(f"import {imports}; pause_in('<module>')", call) == "0 True"


def test_while_a_first_call_imports_a_library():
    assert fork_during("pause_in_the_import_of('pyarrow.ipc')", "xc.duckdb.check") == "0 True"


CHECK_A_QUERY = "xc.duckdb.check(duckdb.connect(config={'threads': 1}), 'SELECT 1 = 1e0')"


@pytest.mark.parametrize(("library", "call"), [("duckdb", CHECK_A_QUERY), ("numpy", "watch()")])
def test_while_a_lock_is_held(library, call):
    # The first call does the imports, so that only the lock can make the fork wait.
    assert fork_during(f"import {library}; {call}; pause_with_a_lock()", call) == "0 True"


def test_while_a_watch_starts():
    assert fork_during("import numpy; watch(); pause_in('_switch')", "watch()") == "0 True"


def test_a_long_call_does_not_hold_up_a_fork():
    call = "xc.between([1], 0, 2)"
    assert fork_during(f"{call}; pause_in('between')", call) == "0 False"
