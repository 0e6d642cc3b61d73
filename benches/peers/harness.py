"""Checks the contenders of a race and times them, taking turns so that noise falls on all alike."""

import gc
import random
import statistics
import time
import timeit
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# A turn repeats a call, at least once, for this long untimed and then for as long timed.
TURN_SECONDS = 0.01
# A longer call gains nothing from warm caches.
SLOW_SECONDS = 0.5


@dataclass(frozen=True)
class Contender:
    """One way to do a job. Only `call` is timed, and it is also the answer unless one is given."""

    name: str
    call: Callable[[], Any]
    answer: Callable[[], Any] | None = None
    is_ours: bool = False


@dataclass(frozen=True)
class Race:
    """Contenders doing the same job, and the right answer for each row."""

    job: str
    expected: Array
    contenders: Sequence[Contender]


@dataclass(frozen=True)
class Timing:
    """A contender's median time for one call."""

    name: str
    is_ours: bool
    seconds: float


class WrongAnswerError(Exception):
    """exactcmp disagrees with the oracle, or a result has the wrong shape."""


def check(race: Race, contender: Contender) -> None:
    """A peer rounds, so only ours must be right."""
    answer = np.asarray((contender.answer or contender.call)())
    place = f"{race.job}, {contender.name}"
    if answer.shape != race.expected.shape:
        raise WrongAnswerError(f"{place}: shape {answer.shape}, not {race.expected.shape}")
    wrong_rows = int(np.count_nonzero(answer != race.expected))
    if wrong_rows and contender.is_ours:
        raise WrongAnswerError(f"{place}: {wrong_rows:,} of {len(answer):,} rows are wrong")


def turn_of(race: Race, contender: Contender) -> Callable[[], float]:
    """Checks the contender. The result takes a turn, and gives the time of one call."""
    timer, start = timeit.Timer(contender.call), time.perf_counter()
    check(race, contender)
    if contender.answer is None and time.perf_counter() - start > SLOW_SECONDS:
        return lambda: timer.timeit(1)
    calls, deadline = 0, time.perf_counter() + TURN_SECONDS
    while calls == 0 or time.perf_counter() < deadline:
        contender.call()
        calls += 1
    # Warming refills the caches, and the allocator's pool if it gave pages back while idle.
    return lambda: timer.repeat(2, calls)[1] / calls


def run(race: Race, rounds: int) -> dict[str, Timing]:
    """Each contender's timing, by name."""
    contenders = race.contenders
    turns = {each.name: turn_of(race, each) for each in contenders}
    samples: dict[str, list[float]] = {each.name: [] for each in contenders}
    order = random.Random(0)
    gc.collect()
    for _ in range(rounds):
        # Shuffled, so that nobody always follows the same neighbour.
        for each in order.sample(contenders, len(contenders)):
            samples[each.name].append(turns[each.name]())
    return {
        each.name: Timing(each.name, each.is_ours, statistics.median(samples[each.name]))
        for each in contenders
    }
