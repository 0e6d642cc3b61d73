"""The command as a whole process, against peers that are already started."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

import duckdb

from . import files, processes, reconciling_files
from .harness import WrongAnswerError
from .report import rounded, row

#: Above this many rows, only the hard cases run, and once.
MOST_REPEATED = 10**7
ROUNDS = 5
MEMORY = "1GB"
JOIN = """SELECT count(*) FILTER (a.key IS NULL OR b.key IS NULL),
    count(*) FILTER (a.id IS DISTINCT FROM b.id),
    count(*) FILTER (a.amount IS DISTINCT FROM b.amount),
    count(*) FILTER (a.name IS DISTINCT FROM b.name)
    FROM {} AS a FULL JOIN {} AS b ON a.key = b.key"""
CSV_TYPES = {"key": "BIGINT", "id": "BIGINT", "amount": "DOUBLE", "name": "VARCHAR"}


@dataclass(frozen=True)
class Job:
    """The command's arguments, and a check of its JSON output."""

    name: str
    arguments: Sequence[object]
    is_right: Callable[[Any], bool]


@dataclass(frozen=True)
class Heat:
    """Our jobs, and the peer that they are set against. That gives whether its answer is right."""

    jobs: Sequence[Job]
    peer_name: str
    peer: Callable[[], bool]


def counted_by_polars(path: Path, rows: int) -> bool:
    schema = pl.Schema({"id": pl.Int64, "rounded": pl.Float64})
    frame = pl.scan_csv(path, schema=schema) if path.suffix == ".csv" else pl.scan_parquet(path)
    left, right = pl.col("id"), pl.col("rounded")
    query = frame.select(
        less=(left < right).sum(), equal=(left == right).sum(), greater=(left > right).sum()
    )
    # Rounding makes every row equal.
    return query.collect(engine="streaming").row(0) == (0, rows, 0)


def comparing(folder: Path, rows: int) -> Iterator[Heat]:
    written = files.write(folder, rows)
    for name, path in (("Parquet", written.parquet), ("CSV", written.csv)):
        job = Job(
            f"`compare`, {name}",
            ["compare", path, "id", "rounded"],
            lambda counts: (counts["less"], counts["equal"]) == (written.less, written.equal),
        )
        yield Heat([job], "Polars streaming", partial(counted_by_polars, path, rows))


def joined_by_duckdb(connection: Any, paths: Sequence[Path], amounts: int) -> bool:
    tables = (
        f"read_csv('{path}', header = true, auto_detect = false, columns = {CSV_TYPES})"
        if path.suffix == ".csv"
        else f"'{path}'"
        for path in paths
    )
    # It finds no rounded ID.
    return bool(connection.execute(JOIN.format(*tables)).fetchone() == (0, 0, amounts, 0))


def reconciling(folder: Path, rows: int) -> Iterator[Heat]:
    amounts, options = -(-rows // reconciling_files.EVERY), ["--memory", MEMORY]
    write = partial(reconciling_files.write, folder, rows)
    settings: dict[str, Any] = {"memory_limit": MEMORY, "preserve_insertion_order": False}
    with duckdb.connect(config={**settings, "temp_directory": str(folder)}) as connection:
        connection.execute("SET enable_progress_bar = false")

        def heat(name: str, paths: Sequence[Path], lost: int = 0, more: Sequence[Job] = ()) -> Heat:
            def is_right(report: Any) -> bool:
                found = [(it["lost"], it["different"]) for it in report["columns"].values()]
                expected = [(lost, 0), (0, amounts), (0, 0)]
                return (report["rows_compared"], found) == (rows, expected)

            job = Job(f"`diff --on`, {name}", ["diff", *paths, "--on", "key", *options], is_right)
            peer = partial(joined_by_duckdb, connection, paths, amounts)
            return Heat([job, *more], "DuckDB's full join", peer)

        left, damaged = write("left.parquet"), write("damaged.parquet")
        if rows <= MOST_REPEATED:
            yield heat("same order", [left, write("changed.parquet")])
            yield heat("shuffled", [left, write("shuffled.parquet")])
            yield heat("shuffled, CSV", [write("left.csv"), write("shuffled.csv")])
        recover = Job(
            "`recover` of those IDs",
            ["recover", damaged, left, "--on", "id", *options],
            lambda report: report["recovered"] == rows,
        )
        audit = Job(
            "`audit` of those IDs",
            ["audit", damaged, *options],
            lambda report: (
                report["columns"]["id"]["beyond_exact_range"] == rows and not report["ok"]
            ),
        )
        lost = reconciling_files.lost_ids(rows)
        yield heat("shuffled, IDs rounded", [left, damaged], lost, [recover, audit])
        if rows <= MOST_REPEATED:
            scattered = [write(f"{name}_scattered.parquet") for name in ("left", "damaged")]
            yield heat("shuffled, IDs rounded, keys scattered", scattered, lost)


def timed(heat: Heat) -> float:
    start = time.perf_counter()
    if not heat.peer():
        raise WrongAnswerError(f"{heat.peer_name}, beside {heat.jobs[0].name}")
    return time.perf_counter() - start


def lines(binary: Path, heat: Heat, rows: int) -> Iterator[str]:
    peer_seconds, usages = [], []
    for _ in range(ROUNDS if rows <= MOST_REPEATED else 1):
        peer_seconds.append(timed(heat))
        usages.append(
            [processes.run([binary, *job.arguments, "--json"], job.is_right) for job in heat.jobs]
        )
    for job, own in zip(heat.jobs, zip(*usages, strict=True), strict=True):
        seconds = median(usage.seconds for usage in own)
        figures = map(rounded, (seconds, max(usage.megabytes for usage in own)))
        ratio = rounded(median(peer_seconds) / seconds)
        yield row(job.name, f"{rows:,}", *figures, heat.peer_name, ratio)


def table(binary: Path, sizes: Sequence[int]) -> Iterator[str]:
    yield row("Command", "Rows", "Seconds", "Peak MB", "Against", "Times faster")
    yield "|---|--:|--:|--:|---|--:|"
    for heats in (comparing, reconciling):
        for rows in sizes:
            with TemporaryDirectory() as folder:
                for heat in heats(Path(folder), rows):
                    yield from lines(binary, heat, rows)
