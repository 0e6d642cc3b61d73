"""What ten times the input costs."""

import tempfile
from pathlib import Path

from .runs import elsewhere, require, run
from .shapes import SHAPES, Pair


def costs(binary: Path, pair: Pair, shape: str) -> dict[str, tuple[float, float]]:
    """Each job's user CPU seconds and peak megabytes."""
    jobs: dict[str, tuple[list[object], dict[str, int]]] = {
        "`diff`": (
            ["diff", pair.left, pair.right],
            {"different": pair.changed},
        ),
        "`diff --on`": (
            ["diff", pair.left, pair.right, "--on", "row"],
            {"different": pair.changed, "equal": pair.cells - pair.changed},
        ),
        "`audit`": (["audit", pair.left], {"changed_by_float64": pair.ids}),
    }
    found = {}
    for job, (arguments, totals) in jobs.items():
        result = run(binary, *arguments, "--json")
        for count, expected in totals.items():
            total = sum(column[count] for column in result.output["columns"].values())
            require(total, expected, f"{shape}, {job}")
        found[job] = result.user_seconds, result.megabytes
    return found


def growth(binary: Path) -> list[str]:
    lines = []
    for shape, (write_pair, size) in SHAPES.items():
        sizes = []
        for scale in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                pair = elsewhere(write_pair, Path(folder), scale * size)
                # Large reports would raise this process's peak, and so its later children's.
                sizes.append(elsewhere(costs, binary, pair, shape))
        for job in sizes[0]:
            (seconds, megabytes), (more_seconds, more_megabytes) = (each[job] for each in sizes)
            ratio = f"{more_seconds / seconds:.1f}" if seconds else ""
            lines.append(
                f"| {shape} | {size:,} / {10 * size:,} | {job} "
                f"| {seconds:.2f} / {more_seconds:.2f} | {ratio} "
                f"| {megabytes:.0f} / {more_megabytes:.0f} | {more_megabytes / megabytes:.1f} |"
            )
    return lines
