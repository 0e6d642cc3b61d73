"""`isclose`, against the same rule in exact fractions."""

import math
import random
from decimal import Decimal
from fractions import Fraction
from itertools import product

import exactcmp as xc
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest

INF, NAN = math.inf, math.nan


def close(a, b, rel_tol=1e-9, abs_tol=0):
    if a is None or b is None:
        return None
    if not (oracle.is_finite(a) and oracle.is_finite(b)):
        return a == b
    a, b = Fraction(a), Fraction(b)
    if INF in (rel_tol, abs_tol):
        return True
    return abs(a - b) <= max(Fraction(rel_tol) * max(abs(a), abs(b)), Fraction(abs_tol))


VALUES = [0, 1, -1, 5e-324, 0.1, Decimal("0.1"), Decimal("0.13"), 2**60, 2**60 + 1, 2.0**60, 1e308]
VALUES += [-1.7e308, 10**400, 10**400 + 1, Decimal("1e-400"), INF, -INF, NAN, None]
LIMITS = [0, 5e-324, 1e-9, 0.03, Decimal("0.03"), 1, 2, 10**400, INF]


def test_mixed_values_and_extreme_tolerances():
    left, right = map(list, zip(*product(VALUES, VALUES), strict=True))
    for rel_tol, abs_tol in product(LIMITS, LIMITS):
        expected = [close(a, b, rel_tol, abs_tol) for a, b in zip(left, right, strict=True)]
        assert xc.isclose(left, right, rel_tol=rel_tol, abs_tol=abs_tol) == expected


@pytest.mark.parametrize(("rel_tol", "abs_tol"), [(1e-9, 0), (0, 1000), (2.0**-52, 0.5)])
def test_ids_on_both_sides_of_the_limit(rel_tol, abs_tol):
    seed = random.Random(1)
    floats = [float(seed.randrange(-(2**62), 2**62)) for _ in range(3000)]
    limits = [int(max(Fraction(rel_tol) * abs(int(x)), abs_tol)) for x in floats]
    ids = [
        int(x) + seed.choice([-1, 1]) * (limit + seed.choice([-2, -1, 0, 1, 2, 9999]))
        for x, limit in zip(floats, limits, strict=True)
    ]
    expected = [close(a, b, rel_tol, abs_tol) for a, b in zip(ids, floats, strict=True)]
    assert 500 < sum(expected) < 2500
    limits = {"rel_tol": rel_tol, "abs_tol": abs_tol}
    assert xc.isclose(np.array(ids), np.array(floats), **limits).tolist() == expected
    assert xc.isclose(pd.Series(floats), pd.Series(ids), **limits).tolist() == expected
    frame = pl.DataFrame({"a": ids, "b": floats})
    assert frame.select(xc.isclose(pl.col("a"), pl.col("b"), **limits))["a"].to_list() == expected


def test_a_huge_exponent_is_not_multiplied_out():
    huge = Decimal("1e999999999")
    assert xc.isclose([huge, huge], [Decimal("1.0000000001e999999999"), 1]) == [True, False]


@pytest.mark.parametrize(
    ("limit", "error"), [(-1, ValueError), (NAN, ValueError), ("1", TypeError), ([1], TypeError)]
)
def test_bad_tolerances(limit, error):
    for operand in [], pl.col("a"):
        with pytest.raises(error, match="must be"):
            xc.isclose(operand, 1, abs_tol=limit)
