"""The outcomes of one run, as Markdown."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version

from .case import Outcome, Target
from .databases import HAS_CLICKHOUSE


def three_digits(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def setting() -> str:
    packages = ["exactcmp", "numpy", "pandas", "pyarrow", "polars", "duckdb", "pyspark"]
    packages += ["chdb"] if HAS_CLICKHOUSE else []
    versions = ", ".join(f"{package} {version(package)}" for package in packages)
    skipped = "" if HAS_CLICKHOUSE else " **ClickHouse was skipped: chdb is not installed.**"
    return (
        f"{platform.machine()}, {os.cpu_count()} logical cores; "
        f"Python {platform.python_version()}, {versions}. Times are medians. DuckDB and "
        f"ClickHouse only count the matching rows, and the others return a mask.{skipped}"
    )


def times_table(outcome: Outcome) -> str:
    case, jobs = outcome.case, outcome.timings
    headings = ["Contender"]
    for job in jobs:
        headings += [f"`{job}`, {case.unit}", f"`{job}`, wrong rows"]
    rows = []
    for name in next(iter(jobs.values())):
        row = [name]
        for timings in jobs.values():
            row += [three_digits(case.in_unit(timings[name])), f"{timings[name].wrong_rows:,}"]
        rows.append(row)
    return table(headings, rows)


def target_row(outcome: Outcome, target: Target) -> list[str]:
    peers, ratios = [], []
    for timings in outcome.timings.values():
        present = [timings[name] for name in target.peers if name in timings]
        fastest = min(present, key=lambda timing: timing.seconds)
        peers.append(fastest.name)
        ratios.append(fastest.seconds / timings[target.ours].seconds)
    against = " / ".join(dict.fromkeys(peers))
    if len(target.peers) > 1:
        against = f"fastest peer: {against}"
    row = [target.ours, against, " / ".join(map(three_digits, ratios))]
    if target.times_faster is None:
        return [*row, "none", ""]
    is_met = min(ratios) >= target.times_faster
    return [*row, f"≥ {target.times_faster:.3g}", "yes" if is_met else "**no**"]


def targets_table(outcome: Outcome) -> str:
    jobs = " / ".join(f"`{job}`" for job in outcome.timings)
    headings = ["Contender", "Against", f"Times faster, {jobs}", "Target", "Met"]
    return table(headings, (target_row(outcome, target) for target in outcome.case.targets))


def section(outcome: Outcome) -> str:
    return f"### {outcome.case.title}\n\n{times_table(outcome)}\n\n{targets_table(outcome)}"
