"""What a case of the benchmark consists of, and what running it gives."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal

from . import harness
from .harness import Race, Timing


@dataclass(frozen=True)
class Target:
    """A least value for a peer's time over ours. With several peers, the fastest one counts."""

    ours: str
    peers: Sequence[str]
    times_faster: float | None


@dataclass(frozen=True)
class Case:
    """Races on one input, which `prepare` builds for a number of rows and later frees."""

    name: str
    title: str
    rows: int
    prepare: Callable[[int], AbstractContextManager[Sequence[Race]]]
    targets: Sequence[Target]
    rounds: int
    unit: Literal["ns per row", "µs per call"] = "ns per row"

    def in_unit(self, timing: Timing) -> float:
        return timing.seconds * (1e9 / self.rows if self.unit == "ns per row" else 1e6)


@dataclass(frozen=True)
class Outcome:
    """A case's timings, by job and then by contender."""

    case: Case
    timings: Mapping[str, Mapping[str, Timing]]


def run(case: Case, rounds: int) -> Outcome:
    with case.prepare(case.rows) as races:
        timings = {race.job: harness.run(race, rounds) for race in races}
    return Outcome(case, timings)
