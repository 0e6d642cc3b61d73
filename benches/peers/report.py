"""Runs cases, and gives their outcomes as Markdown."""

import os
import platform
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version

from . import harness
from .case import Case, Line
from .harness import Timing


def rounded(value: float) -> str:
    return f"{value:,.{0 if value >= 10 else 1 if value >= 2 else 2}f}"


def span(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return "\N{EN DASH}".join(dict.fromkeys(map(rounded, (ordered[0], ordered[-1]))))


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def setting() -> str:
    packages = ["exactcmp", "numpy", "pandas", "pyarrow", "polars", "duckdb", "pyspark"]
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    return f"{os.cpu_count()} logical cores; Python {platform.python_version()}, {versions}."


def outcome(line: Line, job: str, rows: int, timings: Mapping[str, Timing]) -> str:
    ours = [timings[name].seconds for name in line.ours]
    peers = (timings[name] for name in line.peers if name in timings)
    peer = min(peers, key=lambda timing: timing.seconds)
    times, ratios = (
        span(1e9 * own / rows for own in ours),
        span(peer.seconds / own for own in ours),
    )
    return row(line.label.format(job=job), times, peer.name, ratios)


def table(subject: str, cases: Iterable[Case]) -> Iterator[str]:
    yield row(subject, "exactcmp, ns per row", "Against", "Times faster")
    yield "|---|--:|---|--:|"
    for case in cases:
        with case.prepare(case.rows) as races:
            for race in races:
                timings = harness.run(race, case.rounds)
                yield from (outcome(line, race.job, case.rows, timings) for line in case.lines)
