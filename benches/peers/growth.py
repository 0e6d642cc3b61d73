"""What ten times the input costs the command."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from . import processes
from .report import rounded, row
from .shapes import SHAPES, Pair

JOBS = ("`diff`", "`diff --on`", "`audit`")


def has_totals(totals: dict[str, int], report: Any) -> bool:
    columns = report["columns"].values()
    return totals == {count: sum(column[count] for column in columns) for count in totals}


def costs(binary: Path, pair: Pair) -> Iterator[tuple[float, float]]:
    """Each job's user CPU seconds and peak megabytes."""
    jobs: list[tuple[list[object], dict[str, int]]] = [
        (["diff", pair.left, pair.right], {"different": pair.changed}),
        (
            ["diff", pair.left, pair.right, "--on", "row"],
            {"different": pair.changed, "equal": pair.cells - pair.changed},
        ),
        (["audit", pair.left], {"changed_by_float64": pair.ids}),
    ]
    for arguments, expected in jobs:
        usage = processes.run([binary, *arguments, "--json"], partial(has_totals, expected))
        # The clock of a process ticks in milliseconds.
        yield max(usage.user_seconds, 0.001), usage.megabytes


def table(binary: Path) -> Iterator[str]:
    yield row("Ten times the", "From", *JOBS)
    yield "|---|--:|--:|--:|--:|"
    for shape, (write_pair, size) in SHAPES.items():
        sizes = []
        for scale in (1, 10):
            with TemporaryDirectory() as folder:
                sizes.append(list(costs(binary, write_pair(Path(folder), scale * size))))
        ratios = (np.divide(more, less) for less, more in zip(*sizes, strict=True))
        yield row(shape, f"{size:,}", *(" / ".join(map(rounded, pair)) for pair in ratios))
