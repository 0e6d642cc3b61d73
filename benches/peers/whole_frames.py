"""The cases for whole frames: eight columns of IDs against the floats that they round to."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from operator import eq

import exactcmp as xc
import pandas as pd

from .case import Case, Line
from .contenders import PANDAS, ours, ours_on
from .data import make_ids
from .harness import Contender, Race

COLUMNS = 8


@contextmanager
def frames(cells: int) -> Iterator[list[Race]]:
    """Each frame is one block of memory, which is pandas' best form."""
    data = make_ids(cells)
    ids, floats, expected = (
        each.reshape(COLUMNS, -1).T
        for each in (data.ids, data.rounded, data.ids == data.rounded_as_integers())
    )
    pair = pd.DataFrame(ids), pd.DataFrame(floats)
    contenders = [ours(PANDAS, partial(xc.eq, *pair)), Contender(PANDAS, partial(eq, *pair))]
    yield [Race(f"{len(ids):,} rows", expected, contenders)]


LINE = Line("`eq` of frames of {job}, for each cell", [ours_on(PANDAS)], [PANDAS])
CASES = tuple(Case(COLUMNS * rows, frames, [LINE], rounds=15) for rows in (2**20, 2**17))
