"""The command line: `python -m benches.peers`, from the repository's root."""

import argparse
import sys
from pathlib import Path

from . import case, comparisons, in_duckdb, in_spark, joins, keys, loading, reconciling, report
from .harness import WrongAnswerError

CASES = {
    each.name: each
    for module in (comparisons, keys, joins, loading, reconciling, in_duckdb, in_spark)
    for each in module.CASES
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench-peers",
        description="Times exactcmp beside other libraries and prints Markdown tables.",
    )
    parser.add_argument(
        "cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)} (default: all)"
    )
    parser.add_argument("--rounds", type=int, metavar="N", help="turns that each contender takes")
    parser.add_argument("--chart", type=Path, metavar="PATH", help="draw the README's chart as SVG")
    arguments = parser.parse_args()
    arguments.cases = arguments.cases or list(CASES)
    for name in arguments.cases:
        if name not in CASES:
            parser.error(f"no case is named {name!r}: choose from {', '.join(CASES)}")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.chart and comparisons.CHARTED.name not in arguments.cases:
        parser.error(f"--chart needs the case {comparisons.CHARTED.name}")
    if arguments.chart and (arguments.chart.is_dir() or not arguments.chart.parent.is_dir()):
        parser.error(f"--chart needs a file in an existing folder, not {arguments.chart}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print(report.setting(), flush=True)
    for name in arguments.cases:
        try:
            outcome = case.run(CASES[name], arguments.rounds or CASES[name].rounds)
        except WrongAnswerError as error:
            sys.exit(f"{name}: {error}")
        print(f"\n{report.section(outcome)}", flush=True)
        if arguments.chart and outcome.case is comparisons.CHARTED:
            from . import chart

            chart.save(outcome, arguments.chart)


if __name__ == "__main__":
    main()
