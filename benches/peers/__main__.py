"""The command line: `scripts/bench python`."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from . import (
    asof,
    clipping,
    command,
    growth,
    in_dask,
    in_duckdb,
    in_spark,
    joins,
    keys,
    loading,
    migration,
    reconciling,
    report,
    sizes,
    times,
    trust,
    watching,
    whole_frames,
)
from .harness import WrongAnswerError

FUNCTIONS = [case for module in (sizes, reconciling, keys, joins, loading) for case in module.CASES]
PIPELINES = [case for it in (times, asof, clipping, whole_frames, in_dask) for case in it.CASES]

TABLES: dict[str, Callable[[argparse.Namespace], Iterable[str]]] = {
    "sizes": lambda arguments: sizes.table(arguments.chart),
    "functions": lambda _: report.table("Python", FUNCTIONS),
    "pipelines": lambda _: report.table("Python", PIPELINES),
    "watch": lambda _: report.table("The watch", watching.CASES),
    "duckdb": lambda _: report.table("DuckDB", in_duckdb.CASES),
    "spark": lambda _: report.table("Spark", in_spark.CASES),
    "command": lambda arguments: command.table(arguments.command, arguments.rows),
    "growth": lambda arguments: growth.table(arguments.command),
    "datacompy": lambda _: report.table("Frames", [reconciling.FRAMES]),
    "postgres": lambda _: migration.table(),
    "trust": lambda _: trust.table(),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench python",
        description="Times exactcmp beside other libraries and prints Markdown tables.",
    )
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of {', '.join(TABLES)}")
    parser.add_argument("--command", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--chart", type=Path, metavar="PATH", help="draw the sizes, as SVG")
    parser.add_argument(
        "--rows", type=int, nargs="+", default=[10**7, 10**8], help="of the command's files"
    )
    arguments = parser.parse_args()
    for name in arguments.tables:
        if name not in TABLES:
            parser.error(f"no table is named {name!r}: choose from {', '.join(TABLES)}")
    if arguments.chart and (arguments.chart.is_dir() or not arguments.chart.parent.is_dir()):
        parser.error(f"--chart needs a file in an existing folder, not {arguments.chart}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print(report.setting(), end="\n\n", flush=True)
    for name in arguments.tables or TABLES:
        if name in ("datacompy", "trust") and reconciling.rerun_with_datacompy(name):
            continue
        try:
            for line in TABLES[name](arguments):
                print(line, flush=True)
        except WrongAnswerError as error:
            sys.exit(f"{name}: {error}")
        print()


if __name__ == "__main__":
    main()
