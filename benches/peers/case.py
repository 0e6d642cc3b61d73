"""What a case of the benchmark consists of."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from .harness import Race


@dataclass(frozen=True)
class Line:
    """A row of a table for each race: these contenders of ours, against the fastest of the peers.

    The label may have the race's `{job}` in it.
    """

    label: str
    ours: Sequence[str]
    peers: Sequence[str]


@dataclass(frozen=True)
class Case:
    """Races on one input, which `prepare` builds for a number of rows and later frees."""

    rows: int
    prepare: Callable[[int], AbstractContextManager[Sequence[Race]]]
    lines: Sequence[Line]
    rounds: int
