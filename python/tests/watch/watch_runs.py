"""Runs a new Python, for the tests of the ways into the watch."""

import json
import os
import subprocess
import sys

BIG = 2**60 + 1
#: A function that rounds one integer at its line 2.
ROUNDS = f"def rounds(n={BIG}):\n    return float(n)\n"


def python(*arguments, cwd=None, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        cwd=cwd,
        timeout=300,
        env=os.environ | environment,
    )


def command(folder, *arguments, **environment):
    return python("-m", "exactcmp", "watch", *arguments, cwd=folder, **environment)


def reported(folder, *arguments, **environment):
    """The command's result, and its JSON report."""
    result = command(folder, "--json", "report.json", *arguments, **environment)
    assert (folder / "report.json").exists(), result.stderr
    return result, json.loads((folder / "report.json").read_text())


def places(report):
    return [(os.path.basename(f["file"]), f["line"], f["values"]) for f in report["findings"]]
