"""Runs the command that comes with the package."""

import subprocess
import sys

COMMAND = [sys.executable, "-m", "exactcmp"]
IDS = "id,as_float\n9007199254740992,9007199254740992.0\n9007199254740993,9007199254740992.0\n"


def run(*arguments, text=IDS):
    return subprocess.run([*COMMAND, *arguments], input=text, capture_output=True, text=True)
