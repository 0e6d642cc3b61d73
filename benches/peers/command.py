"""The command as a whole process, on files that were just written."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from . import files, reconciling_files
from .processes import Process, peer, race
from .report import rounded, row

# Our processes, and the peer that they are all set against.
Heat: TypeAlias = tuple[list[Process], Process]


def comparing(binary: Path, folder: Path, rows: int) -> Iterator[Heat]:
    written = files.write(folder, rows)
    for name, path in (("Parquet", written.parquet), ("CSV", written.csv)):
        ours = Process(
            f"`compare`, {name}",
            [binary, "compare", path, "id", "rounded", "--json"],
            lambda counts: (counts["less"], counts["equal"]) == (written.less, written.equal),
        )
        # Rounding makes every row equal.
        yield (
            [ours],
            peer(
                "Polars streaming", "polars_query.py", path, lambda counts: counts["equal"] == rows
            ),
        )


def reconciling(binary: Path, folder: Path, rows: int) -> Iterator[Heat]:
    def is_right_diff(report: Any) -> bool:
        different = [column["different"] for column in report["columns"].values()]
        return [rows - report["rows_compared"], *different] == wrong

    reconciling_files.write(folder, rows)
    left, right, damaged = (folder / f"{name}.parquet" for name in ("left", "right", "damaged"))
    # The unpaired rows, and the IDs, amounts and names that differ.
    wrong = [0, 0, -(-rows // reconciling_files.EVERY), 0]
    options = "--json", "--memory", "1GB"
    ours = [
        Process(
            "`diff --on`", [binary, "diff", left, right, "--on", "key", *options], is_right_diff
        ),
        Process(
            "`recover`",
            [binary, "recover", damaged, left, "--on", "id", *options],
            lambda report: report["recovered"] == rows,
        ),
        Process(
            "`audit`",
            [binary, "audit", right, *options],
            lambda report: report["columns"]["id"]["distinct"] == rows,
        ),
    ]
    yield ours, peer("DuckDB's full join", "duckdb_join.py", folder, lambda counts: counts == wrong)


def table(binary: Path, sizes: Sequence[int]) -> Iterator[str]:
    yield row("Command", "Rows", "Seconds", "Peak MB", "Against", "Its MB", "Times faster")
    yield "|---|--:|--:|--:|---|--:|--:|"
    for heats in (comparing, reconciling):
        for rows in sizes:
            with TemporaryDirectory() as folder:
                for ours, other in heats(binary, Path(folder), rows):
                    timings = race([*ours, other], 5 if rows <= 10**7 else 1)
                    for process in ours:
                        seconds = timings[process.name].seconds
                        yield row(
                            process.name,
                            f"{rows:,}",
                            *map(rounded, (seconds, max(process.megabytes))),
                            other.name,
                            *map(
                                rounded,
                                (max(other.megabytes), timings[other.name].seconds / seconds),
                            ),
                        )
