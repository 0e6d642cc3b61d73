"""Makes seeded random cases, on values that lie at or next to one another's floats."""

import itertools
import random
from collections.abc import Iterator
from fractions import Fraction

from .oracle import PRECISION, digits_of, nearest, neighbour, printed

#: Each type's digits, and those after the point.
_EXACT = {"INT": (9, 0), "BIGINT": (18, 0)} | {
    f"DECIMAL({digits},{scale})": (digits, scale)
    for digits, scale in [
        *((6, 2), (7, 2), (9, 2), (15, 0), (15, 4), (15, 15)),
        *((16, 2), (18, 9), (20, 0), (28, 10), (38, 0), (38, 2), (38, 18), (38, 30)),
    ]
}
_OPERATORS = {"=": "==", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_ROWS = 12


def _row(rng: random.Random, exact_type: str, float_type: str) -> tuple[str, str]:
    digits, scale = _EXACT[exact_type]
    length = rng.choice([digits, digits, rng.randint(1, digits)])
    zeros = rng.choice([0, 0, rng.randrange(length)])
    units = rng.randrange(10 ** (length - 1), 10**length) // 10**zeros * 10**zeros
    near = nearest(Fraction(units, 10**scale), float_type)
    # The float's printed digits and its exact ones are the values that the rules tell apart.
    units = rng.choice([units, *(round(it * 10**scale) for it in _both(near, float_type))])
    units = min(units + rng.choice([0, 0, 0, 1, -1]), 10**digits - 1)
    near, sign = neighbour(near, float_type, rng.choice([0, 0, 0, 1, -1])), rng.choice([1, 1, -1])
    return digits_of(Fraction(sign * units, 10**scale)), repr(sign * near)


def _both(near: float, float_type: str) -> tuple[Fraction, Fraction]:
    return Fraction(printed(near, float_type)), Fraction(near)


def _queries(
    rng: random.Random, table: str, exact_type: str, float_type: str, row: tuple[str, str]
) -> Iterator[tuple[str, str]]:
    """Each query, with its oracle."""
    conditions = []
    for symbol in ("=", *rng.sample(list(_OPERATORS)[1:], 2)):
        left, right = rng.sample("ax", 2)
        conditions.append((f"{left} {symbol} {right}", f"r.{left} {_OPERATORS[symbol]} r.{right}"))
    symbol, python = rng.choice(list(_OPERATORS.items()))
    conditions += [
        (f"a {symbol} CAST('{row[1]}' AS {float_type})", f"r.a {python} {table}[0].x"),
        (f"x {symbol} CAST('{row[0]}' AS {exact_type})", f"r.x {python} {table}[0].a"),
        ("a BETWEEN x AND x", "r.x <= r.a <= r.x"),
        (f"a IN (SELECT x FROM {table})", f"any(r.a == s.x for s in {table})"),
        (f"x NOT IN (SELECT a FROM {table})", f"all(r.x != s.a for s in {table})"),
    ]
    for sql, oracle in conditions:
        yield f"SELECT k FROM {table} WHERE {sql}", f"[r.k for r in {table} if {oracle}]"
    yield (
        f"SELECT l.k FROM {table} l JOIN {table} r ON l.a = r.x",
        f"[l.k for l in {table} for r in {table} if l.a == r.x]",
    )


def random_cases(seed: int) -> Iterator[str]:
    """The lines of a file of cases, with no `expect` yet."""
    rng = random.Random(seed)
    yield f"# Random cases from make_cases.py, with the seed {seed}. cases.txt has the format."
    for number, types in enumerate(itertools.product(_EXACT, PRECISION)):
        table, rows = f"t{number}", [_row(rng, *types) for _ in range(_ROWS)]
        yield from ("", f"table {table}: k INT | a {types[0]} | x {types[1]}")
        yield from (f"row {k} | {a} | {x}" for k, (a, x) in enumerate(rows))
        for sql, oracle in _queries(rng, table, types[0], types[1], rows[0]):
            yield from ("", f"sql {sql}", f"oracle {oracle}")
