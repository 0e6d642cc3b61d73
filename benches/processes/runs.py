"""Runs a process, and measures it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any, TypeVar

T = TypeVar("T")

BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Run:
    seconds: float
    user_seconds: float
    megabytes: float
    output: dict[str, Any]


def run(*command: object) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE)
    assert process.stdout is not None
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"failed: {command}")
    megabytes = usage.ru_maxrss * BYTES_PER_RSS_UNIT / 1e6
    return Run(seconds, usage.ru_utime, megabytes, json.loads(output))


def require(found: object, expected: object, job: str) -> None:
    if found != expected:
        sys.exit(f"{job}: the answer is {found}, not {expected}")


def elsewhere(work: Callable[..., T], *arguments: object) -> T:
    """A child's peak memory starts at its parent's, so this process must stay small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        return worker.submit(work, *arguments).result()
