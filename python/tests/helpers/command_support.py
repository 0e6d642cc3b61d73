"""Runs the command that comes with the package."""

import signal
import subprocess
import sys
from unittest import mock

from exactcmp.__main__ import main

COMMAND = [sys.executable, "-m", "exactcmp"]
IDS = "id,as_float\n9007199254740992,9007199254740992.0\n9007199254740993,9007199254740992.0\n"


def run(*arguments, text=IDS):
    return subprocess.run([*COMMAND, *arguments], input=text, capture_output=True, text=True)


def run_command(arguments):
    """Runs the command in this process, which is quicker, and gives its exit code."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        with mock.patch.object(sys, "argv", ["exactcmp", *arguments]):
            return main()
    finally:
        signal.signal(signal.SIGINT, handler)
