"""A whole process as a contender."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from . import harness
from .harness import Contender, Race, Timing

HERE = Path(__file__).parent


@dataclass
class Process:
    """`is_right` checks its JSON output."""

    name: str
    command: list[object]
    is_right: Callable[[Any], bool]
    user_seconds: list[float] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)

    def run(self) -> list[bool]:
        launched = [sys.executable, "-I", "-S", HERE / "launcher.py", *self.command]
        usage, output = subprocess.check_output(list(map(str, launched))).split(b"\n", 1)
        user_seconds, megabytes = json.loads(usage)
        self.user_seconds.append(user_seconds)
        self.megabytes.append(megabytes)
        return [self.is_right(json.loads(output))]


def peer(name: str, script: str, argument: object, is_right: Callable[[Any], bool]) -> Process:
    return Process(name, [sys.executable, "-P", HERE / script, argument], is_right)


def race(processes: list[Process], rounds: int) -> dict[str, Timing]:
    contenders = [Contender(each.name, each.run, is_ours=True) for each in processes]
    return harness.run(Race("the command", np.array([True]), contenders), rounds)
