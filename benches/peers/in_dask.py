"""The case for Dask: the join of `joins.py`, on two worker processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

import exactcmp as xc
import numpy as np
import pandas as pd

from .case import Case, Line
from .contenders import ours_on
from .harness import Array, Contender, Race
from .joins import sides
from .keys import ROWS

DASK = "Dask"
PARTITIONS = 8


def contender(name: str, join: Callable[[], Any]) -> Contender:
    """The timed result stays on the workers, and every column of it is made."""

    def partners() -> Array:
        return np.asarray(join().compute().sort_values("left")["right"])

    wait = import_module("distributed").wait
    return Contender(name, lambda: wait(join().persist()), partners, is_ours=name != DASK)


def promoted_merge(left: Any, right: Any) -> Any:
    return left.assign(float=left["id"].astype("float64")).merge(right, on="float")


@contextmanager
def frames(rows: int) -> Iterator[list[Race]]:
    dd, distributed = import_module("dask.dataframe"), import_module("distributed")
    ids, floats, expected = sides(rows)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
        "silence_logs": 40,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
        left, right = (
            dd.from_pandas(pd.DataFrame(columns), npartitions=PARTITIONS).persist()
            for columns in (
                {"id": ids, "left": np.arange(rows)},
                {"float": floats, "right": np.arange(rows)},
            )
        )
        exact = partial(xc.merge, left, right, left_on="id", right_on="float")
        promoted = partial(promoted_merge, left, right)
        yield [
            Race("merge", expected, [contender(ours_on(DASK), exact), contender(DASK, promoted)])
        ]


CASES = (Case(ROWS, frames, [Line("`merge` in Dask", [ours_on(DASK)], [DASK])], rounds=3),)
