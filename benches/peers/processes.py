"""Runs a whole process, and checks its answer."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .harness import WrongAnswerError

LAUNCHER = Path(__file__).with_name("launcher.py")


class Usage(NamedTuple):
    """What a process took, from its start to its exit."""

    seconds: float
    user_seconds: float
    megabytes: float


def run(command: Sequence[object], is_right: Callable[[Any], bool]) -> Usage:
    """`is_right` checks the JSON output."""
    launched = list(map(str, [sys.executable, "-I", "-S", LAUNCHER, *command]))
    usage, output = subprocess.check_output(launched).split(b"\n", 1)
    if not is_right(json.loads(output)):
        raise WrongAnswerError(" ".join(map(str, command)))
    return Usage(*json.loads(usage))
