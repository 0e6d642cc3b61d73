"""The command line: `python -m benches.processes BINARY`, from the repository's root."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from .files import Files, write
from .growth import growth
from .reconciling import reconcile
from .runs import elsewhere, require, run

POLARS = [sys.executable, str(Path(__file__).with_name("polars_query.py"))]


def race(binary: Path, files: Files, rounds: int) -> list[str]:
    lines = []
    for name, path in (("Parquet", files.parquet), ("CSV", files.csv)):
        command = (binary, "compare", path, "id", "rounded", "--json")
        ours, theirs = zip(
            *((run(*command), run(*POLARS, path)) for _ in range(rounds)), strict=True
        )
        require([ours[0].output[key] for key in ("less", "equal")], [files.less, files.equal], name)
        require(theirs[0].output["equal"], files.rows, f"Polars on {name}")
        seconds, peer = (median(each.seconds for each in runs) for runs in (ours, theirs))
        query = median(each.output["query_seconds"] for each in theirs)
        megabytes = max(each.megabytes for each in ours)
        cells = f"{seconds:.2f} | {peer:.2f} | {seconds / peer:.2f} | {query:.2f} | {megabytes:.0f}"
        lines.append(f"| {files.rows:,} | {name} | {cells} |")
    return lines


def footprints(binary: Path, files: Files) -> list[str]:
    parquet, csv, damaged, changed = (
        files.parquet,
        files.csv,
        files.damaged,
        files.rows - files.equal,
    )
    keep = ["id", "lt", "rounded", "-o"]
    rounded = ("columns", "id", "rounded"), changed
    jobs: dict[str, tuple[list[object], tuple[tuple[str, ...], int]]] = {
        "`filter`, Parquet": (
            ["filter", parquet, *keep, parquet.with_stem("kept")],
            (("kept",), files.less),
        ),
        "`filter`, CSV": (["filter", csv, *keep, csv.with_stem("kept")], (("kept",), files.less)),
        "`diff`, Parquet": (["diff", parquet, damaged], rounded),
        "`diff`, CSV against Parquet": (["diff", csv, damaged], rounded),
    }
    lines = []
    for job, (arguments, (keys, expected)) in jobs.items():
        result = run(binary, *arguments, "--json")
        found: Any = result.output
        for key in keys:
            found = found[key]
        require(found, expected, job)
        lines.append(f"| {files.rows:,} | {job} | {result.seconds:.2f} | {result.megabytes:.0f} |")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench-command")
    parser.add_argument("binary", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--rows", type=int, nargs="*", default=[10_000_000, 100_000_000])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    races, others, reconciled = [], [], []
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as folder:
            files = elsewhere(write, Path(folder), rows)
            races += race(arguments.binary, files, arguments.rounds)
            others += footprints(arguments.binary, files)
        with tempfile.TemporaryDirectory() as folder:
            reconciled += reconcile(arguments.binary, Path(folder), rows, arguments.rounds)
    grown = growth(arguments.binary)
    print("| Rows | File | `compare`, s | Polars, s | Ratio | Its query, s | `compare`, MB |")
    print("|--:|---|--:|--:|--:|--:|--:|", *races, sep="\n")
    print("\n| Rows | Job | Seconds | Peak MB |\n|--:|---|--:|--:|", *others, *reconciled, sep="\n")
    print("\n| Shape | Sizes | Job | User CPU, s | Ratio | Peak MB | Ratio |")
    print("|---|--:|---|--:|--:|--:|--:|", *grown, sep="\n")


if __name__ == "__main__":
    main()
