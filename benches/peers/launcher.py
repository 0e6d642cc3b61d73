"""Runs its arguments as a process, and prints what that used and its JSON output.

A child's peak memory starts at its parent's, so the parent is this small program.
"""

import json
import os
import subprocess
import sys
import time

start = time.perf_counter()
with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE) as process:
    assert process.stdout is not None
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
seconds = time.perf_counter() - start
if os.waitstatus_to_exitcode(status) not in (0, 1):
    sys.exit(f"failed: {sys.argv[1:]}")
megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(json.dumps([seconds, usage.ru_utime, megabytes]), flush=True)
sys.stdout.buffer.write(output)
