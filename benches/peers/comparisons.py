"""The cases for `lt` and `eq`: Float64 against Int64 IDs."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import exactcmp as xc
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from .case import Case, Target
from .data import Ids, make_ids
from .databases import CLICKHOUSE, DUCKDB, databases
from .harness import Contender, Race

NUMPY, PANDAS, PYARROW, POLARS = "NumPy", "pandas", "pyarrow", "Polars"
STREAMING, ACERO = "Polars streaming", "pyarrow Acero"
LIBRARIES = (NUMPY, PANDAS, PYARROW, POLARS)
PEERS = (*LIBRARIES, STREAMING, ACERO, DUCKDB, CLICKHOUSE)


@dataclass(frozen=True)
class Operator:
    name: str
    sql: str
    exact: Callable[[Any, Any], Any]
    python: Callable[[Any, Any], Any]
    arrow: Callable[[Any, Any], Any]


OPERATORS = (
    Operator("lt", "<", xc.lt, operator.lt, pc.less),
    Operator("eq", "=", xc.eq, operator.eq, pc.equal),
)


def ours_on(library: str) -> str:
    return f"exactcmp on {library}"


def ours(library: str, call: Callable[[], Any]) -> Contender:
    return Contender(ours_on(library), call, is_ours=True)


def on_columns(data: Ids, op: Operator, time_the_cast: bool) -> list[Contender]:
    """Each library's own comparison of two columns, and ours on the same two objects."""
    contenders = []
    for library, rounded, ids in (
        (NUMPY, data.rounded, data.ids),
        (PANDAS, data.pandas["rounded"], data.pandas["id"]),
        (POLARS, data.polars["rounded"], data.polars["id"]),
    ):
        contenders.append(ours(library, partial(op.exact, rounded, ids)))
        contenders.append(Contender(library, partial(op.python, rounded, ids)))

    floats, integers = data.arrow["rounded"].chunk(0), data.arrow["id"].chunk(0)
    # pyarrow refuses to compare these IDs with floats until they are cast.
    unsafe = pc.CastOptions.unsafe(pa.float64())
    contenders.append(ours(PYARROW, partial(op.exact, floats, integers)))
    if time_the_cast:
        own = Contender(PYARROW, lambda: op.arrow(floats, pc.cast(integers, options=unsafe)))
    else:
        own = Contender(PYARROW, partial(op.arrow, floats, pc.cast(integers, options=unsafe)))
    return [*contenders, own]


def in_query_engines(data: Ids, op: Operator) -> list[Contender]:
    """The engines with which Polars and pyarrow spread one comparison over all cores."""

    def streaming(function: Callable[[Any, Any], Any]) -> Callable[[], pl.Series]:
        query = data.polars.lazy().select(function(pl.col("rounded"), pl.col("id")))
        return lambda: query.collect(engine="streaming").to_series()

    dataset = ds.dataset(data.arrow)
    columns = {"mask": op.arrow(pc.field("rounded"), pc.field("id").cast(pa.float64(), safe=False))}
    return [
        ours(STREAMING, streaming(op.exact)),
        Contender(STREAMING, streaming(op.python)),
        Contender(ACERO, lambda: dataset.to_table(columns=columns).column(0)),
    ]


def race(data: Ids, op: Operator, contenders: list[Contender]) -> Race:
    return Race(op.name, op.python(data.rounded_as_integers(), data.ids), contenders)


@contextmanager
def against_every_peer(rows: int) -> Iterator[list[Race]]:
    data = make_ids(rows)
    with databases(data.arrow) as engines:
        races = []
        for op in OPERATORS:
            contenders = on_columns(data, op, time_the_cast=True) + in_query_engines(data, op)
            contenders += [engine.contender(f"rounded {op.sql} id") for engine in engines]
            races.append(race(data, op, contenders))
        yield races


@contextmanager
def against_bare_calls(rows: int) -> Iterator[list[Race]]:
    data = make_ids(rows)
    yield [race(data, op, on_columns(data, op, time_the_cast=False)) for op in OPERATORS]


CHARTED = Case(
    name="compare-1m",
    title="2^20 rows",
    rows=2**20,
    prepare=against_every_peer,
    targets=[
        *(Target(ours_on(library), [library], 3) for library in LIBRARIES),
        Target(ours_on(STREAMING), [STREAMING], None),
    ],
    rounds=15,
)

CASES = (
    CHARTED,
    Case(
        name="compare-32m",
        title="2^25 rows",
        rows=2**25,
        prepare=against_every_peer,
        targets=[
            *(Target(ours_on(library), PEERS, 1) for library in LIBRARIES),
            Target(ours_on(STREAMING), [STREAMING], 1),
        ],
        rounds=5,
    ),
    Case(
        name="compare-8",
        title="8 rows, with pyarrow's cast done beforehand",
        rows=8,
        prepare=against_bare_calls,
        targets=[
            Target(ours_on(library), [PYARROW], None if library == PANDAS else 1)
            for library in LIBRARIES
        ],
        rounds=15,
        unit="µs per call",
    ),
)
