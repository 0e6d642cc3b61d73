"""The cases for `clip`: 64-bit IDs within float bounds."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import exactcmp as xc
import numpy as np

from .case import Case, Line
from .contenders import NUMPY, ours, ours_on
from .data import make_ids
from .harness import Array, Contender, Race


def race(job: str, ids: Array, low: Any, high: Any) -> Race:
    # Each bound is a whole number below 2^63, so the oracle's cast loses nothing.
    expected = np.clip(ids, np.int64(low), np.int64(high))
    promoted = Contender(NUMPY, partial(np.clip, ids, low, high))
    return Race(job, expected, [ours(NUMPY, partial(xc.clip, ids, low, high)), promoted])


@contextmanager
def clipping(rows: int) -> Iterator[list[Race]]:
    data = make_ids(rows)
    yield [
        race("scalars", data.ids, 1.4e18, 1.8e18),
        race("columns that tie", data.ids, data.rounded, data.rounded + 1024),
    ]


CASES = (Case(2**20, clipping, [Line("`clip` to {job}", [ours_on(NUMPY)], [NUMPY])], rounds=15),)
