"""`xc.explain`'s facts against CPython's own."""

import math
import random
import struct
import sys
from decimal import Decimal

import exactcmp as xc
import numpy as np
import oracle
import pytest
from support import P, near_tie_columns

OUTCOMES = {-1: "less", 0: "equal", 1: "greater", None: "unordered"}
# The `struct` code, and the bits in the exponent.
LAYOUTS = {"float16": (">e", 5), "float32": (">f", 8), "float64": (">d", 11)}
BRANCHES = ["non_finite", "sign", "huge", "fits_48", "exponent", "equal_exponent"]


def promoted(value):
    return value if isinstance(value, float) else oracle.nearest_float(value, "float64")


def check_value(facts, value, float_type="float64"):
    assert facts["hash"] == str(0 if oracle.is_nan(value) else hash(value))
    assert facts["float64"] == repr(promoted(value))
    ratio = value.as_integer_ratio() if oracle.is_finite(value) else None
    assert facts["ratio"] == (ratio and list(map(str, ratio)))
    assert not ratio or Decimal(facts["exact"]) == value
    if isinstance(value, float):
        code, width = LAYOUTS[float_type]
        bits = "".join(f"{byte:08b}" for byte in struct.pack(code, value))
        parts = {"sign": bits[0], "exponent": bits[1 : 1 + width], "mantissa": bits[1 + width :]}
        assert (facts["type"], facts["repr"], facts["bits"]) == (float_type, repr(value), parts)
    elif ratio[1] == 1:
        size, width = abs(int(value)), sys.int_info.bits_per_digit
        digits = [(size >> start) % 2**width for start in range(0, size.bit_length(), width)]
        assert (facts["bit_length"], facts["digits"]) == (size.bit_length(), digits)
    if not isinstance(value, float):
        assert Decimal(facts["repr"]) == value


@pytest.mark.parametrize("nan", ["ieee", "greatest"])
@pytest.mark.parametrize("types", [("bigint", "float64"), ("float64", "int64"), ("mixed", "mixed")])
def test_near_ties(types, nan):
    columns = near_tie_columns(random.Random(str(types)), *types, rows=200, nulls=False)
    for a, b in zip(*columns, strict=True):
        report = xc.explain(a, b, nan=nan)
        check_value(report["a"], a)
        check_value(report["b"], b)
        exact = oracle.answer("compare", a, b, nan)
        naive = oracle.answer("compare", promoted(a), promoted(b), nan)
        assert (report["verdict"], report["promoted"]) == (OUTCOMES[exact], OUTCOMES[naive])
        assert report["naive_wrong"] == (exact != naive)
        assert report["rounded"] == (exact != 0 and oracle.is_rounded(a, b, types))
        branch = oracle.branch(a, b)
        tried = BRANCHES[: BRANCHES.index(branch) + 1] if branch else []
        assert report["branch"] == branch
        steps = [(step["branch"], step["applies"]) for step in report["steps"]]
        assert steps == [(name, name == branch) for name in tried]


@pytest.mark.parametrize("float_type", LAYOUTS)
def test_any_bits(float_type):
    seed, info = random.Random(float_type), np.finfo(float_type)
    scalars = list(np.frombuffer(seed.randbytes(100 * info.bits // 8), float_type))
    edges = [info.max, info.smallest_subnormal, info.smallest_normal, -0.0, 1e-5, -math.inf]
    for scalar in scalars + list(np.array(edges, float_type)):
        if not np.isnan(scalar):
            check_value(xc.explain(scalar, 1)["a"], float(scalar), float_type)


def test_the_whole_problem_fits_one_screen():
    lines = str(xc.explain(P + 1, float(P + 1))).splitlines()
    assert len(lines) <= 25 and max(map(len, lines)) <= 100
    assert lines[-2].startswith("Exactly:   A > B")
    assert lines[-1].startswith("Promoted:  A == B, which is wrong")


def test_a_far_exponent_is_not_multiplied_out():
    report = xc.explain(Decimal("1e999999999"), 1e308)
    assert (report["verdict"], report["a"]["ratio"]) == ("greater", None)
    assert xc.explain(Decimal("1e-999999999"), 5e-324)["verdict"] == "less"


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        pytest.param("1", TypeError, "str against float", id="str"),
        pytest.param(True, TypeError, "bool against float", id="bool"),
        pytest.param([1], TypeError, "two scalars", id="list"),
        pytest.param(None, ValueError, "null", id="null"),
        pytest.param(1 << 40_000, ValueError, "10,000 digits", id="long"),
    ],
)
def test_refusals(value, error, message):
    with pytest.raises(error, match=message):
        xc.explain(value, 1.0)
