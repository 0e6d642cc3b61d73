"""What a float prints as, against CPython's `repr` and NumPy's, and which values are lost."""

from decimal import Decimal
from random import Random

import exactcmp as xc
import numpy as np
import oracle
import pyarrow as pa
import pytest
from support import P

PRICE, LONG = Decimal("19.99"), Decimal("1234567890123456.7891")
BITS = {"float16": "u2", "float32": "u4", "float64": "u8"}


def floats_of(type_name):
    """Every float16. Of the wider types: random bits, cents, and the neighbours of each power."""
    if type_name == "float16":
        floats = np.arange(2**16, dtype="u2").view(type_name)
    else:
        random, info = np.random.default_rng(18), np.finfo(type_name)
        bits = random.integers(0, 2**info.bits, 4000, BITS[type_name]).view(type_name)
        twos = np.ldexp(1.0, np.arange(info.minexp - info.nmant, 70))
        powers = np.concatenate([twos, 10.0 ** np.arange(-30, 25)]).astype(type_name)
        cents = (random.integers(0, 10 ** random.integers(1, 19, 4000)) / 100).astype(type_name)
        beside = [np.nextafter(powers, np.array(end, type_name)) for end in (0, np.inf)]
        floats = np.concatenate([bits, powers, *beside, cents, -cents])
    return floats[np.isfinite(floats)]


def counts(left, right, **gate):
    column = xc.diff({"x": left}, {"x": right}, **gate)["columns"]["x"]
    return column["equal"], column["rounded"], column["lost"], column["different"]


@pytest.mark.parametrize("type_name", BITS)
def test_a_float_prints_as_one_number_and_no_other(type_name):
    floats = floats_of(type_name)
    printed = [oracle.prints_as(float(each), type_name) for each in floats]
    equal = sum(number == float(each) for number, each in zip(printed, floats, strict=True))
    assert counts(printed, floats) == (equal, len(floats) - equal, 0, 0)

    # The other numbers of as many digits, and of one more, that round to the same float.
    pairs = []
    for number, each in list(zip(printed, floats, strict=True))[
        :: 7 if type_name == "float16" else 1
    ]:
        sign, digits, place = number.as_tuple()
        unscaled = (-1) ** sign * int("".join(map(str, digits)))
        for near, at in (
            (unscaled + 1, place),
            (unscaled - 1, place),
            (10 * unscaled + 1, place - 1),
        ):
            other = oracle.exact_decimal(near, -at)
            if other and oracle.nearest_float(other, type_name) == each and other != float(each):
                pairs.append((other, each))
    others, floats = zip(*pairs, strict=True)
    assert len(pairs) > 1000
    assert counts(np.array(floats), list(others)) == (0, len(pairs), len(pairs), 0)


@pytest.mark.parametrize("scale", [-3, 0, 2, 9, 18, 37])
@pytest.mark.parametrize("type_name", ["float32", "float64"])
def test_a_column_of_decimals_loses_what_its_floats_do_not_print(type_name, scale):
    random = Random(scale)
    sizes = [(random.randint(1, 20), random.choice([0, 0, 5, 14])) for _ in range(1500)]
    unscaled = [random.randint(-(10**digits), 10**digits) * 10**zeros for digits, zeros in sizes]
    values = [oracle.exact_decimal(each, scale) for each in unscaled]
    column = pa.array(values, pa.decimal128(38, scale))
    floats = [oracle.nearest_float(value, type_name) if value else 0.0 for value in values]
    lost = [oracle.is_lost(value, type_name) for value in values]
    rounded = [value != nearest for value, nearest in zip(values, floats, strict=True)]
    both = sum(a and b for a, b in zip(lost, rounded, strict=True))
    assert counts(column, np.array(floats, type_name))[1:] == (sum(rounded), both, 0)
    if type_name == "float64":
        assert xc.audit({"x": column})["columns"]["x"]["lost_in_float64"] == sum(lost)


def test_a_narrow_float_loses_a_wider_one_that_it_does_not_print_as():
    wide = np.array([0.1, 0.123456789, 0.5, 2.0**24 + 1])
    assert counts(wide, wide.astype("float32")) == (1, 3, 2, 0)


def test_as_printed_passes_prices_and_stops_damage():
    left = {"price": [PRICE] * 4, "amount": [PRICE] * 3 + [LONG], "id": [1, 2, 3, P + 1]}
    right = {name: [float(value) for value in column] for name, column in left.items()}
    report = xc.diff(left, right, as_printed=True)
    found = {
        name: (column["rounded"], column["lost"]) for name, column in report["columns"].items()
    }
    assert found == {"price": (4, 0), "amount": (4, 1), "id": (1, 1)}
    assert (report["ok"], report["ok_if_rounded"]) == (False, True)
    examples = report["columns"]["amount"]["examples"]
    assert [(each["finding"], each["left_row"]) for each in examples] == [
        ("rounded", row) for row in (3, 0, 1)
    ]
    listed = xc.differences(left, right, as_printed=True).to_pydict()
    assert sorted(zip(listed["column"], listed["row"], strict=True)) == [("amount", 3), ("id", 3)]

    prices = {"ignore": ["amount", "id"]}
    assert not xc.diff(left, right, **prices)["ok"]
    xc.assert_frame_equal(left, right, as_printed=["price"], **prices)
    assert not xc.diff(left, right, as_printed=["price"], ignore="id")["ok"]
    assert xc.diff(left, right, as_printed=["price"], allow_rounded=["amount", "id"])["ok"]
    with pytest.raises(ValueError, match='neither table has a column "cost"'):
        xc.diff(left, right, as_printed=["cost"])


def test_a_float_tolerance_passes_the_number_that_was_typed():
    left, right = (
        {"x": [Decimal("1.00"), Decimal("2.00")]},
        {"x": [Decimal("1.03"), Decimal("2.04")]},
    )
    assert xc.diff(left, right, abs_tol=0.03)["columns"]["x"]["within_tolerance"] == 1
    assert xc.diff({"x": [0.0]}, {"x": [0.1]}, abs_tol=0.1)["ok"]


def test_an_audit_passes_prices_and_shows_what_is_lost():
    report = xc.audit({"price": [PRICE]})
    column = report["columns"]["price"]
    assert (report["ok"], column["changed_by_float64"], column["lost_in_float64"]) == (True, 1, 0)
    assert "would lose no value" in str(report)

    report = xc.audit({"price": [PRICE] * 50_000 + [LONG]})
    assert not report["ok"]
    assert [each["value"] for each in report["columns"]["price"]["examples"]] == [str(LONG)]
    assert "float64 would lose 1 of 50,001 values" in str(report)
