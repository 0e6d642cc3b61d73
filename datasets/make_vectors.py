"""Writes the conformance vectors: what CPython answers for numbers at the edges of each type."""

import argparse
import math
import random
import struct
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from pathlib import Path

ORDER_HEADER = """\
# Computed by CPython; written by make_vectors.py. A blank line starts a group. Each line has:
#   the number's kind, the number, its nearest float64,
#   its order against each number of the group:  <  =  >  ? (unordered),
#     or ( and ) for less and greater where the float is the other side, rounded,
#   its branch against each: 0 non_finite, 1 sign, 2 huge, 3 fits_48, 4 exponent,
#     5 equal_exponent, or - where no branch applies.
"""
HASH_HEADER = """\
# Computed by CPython; written by make_vectors.py. Each line has: the number's kind, the number,
# and its hash(). NaN, which CPython hashes by its address, has sys.hash_info.nan.
"""
TEXT_HEADER = """\
# Computed by CPython; written by make_vectors.py. Each line has, between bars: a text,
# repr() of its int() or else its float(), and str() of its Decimal(). ! marks a refusal.
# A decimal zero has no sign, and a Decimal that is not finite is written as the float.
"""


@dataclass(frozen=True)
class FloatType:
    name: str
    float_code: str
    bits_code: str
    precision: int

    def to_bits(self, magnitude: float) -> int:
        try:
            packed = struct.pack(self.float_code, magnitude)
        except OverflowError:
            packed = struct.pack(self.float_code, math.inf)
        return int(struct.unpack(self.bits_code, packed)[0])

    def from_bits(self, bits: int) -> float:
        return float(struct.unpack(self.float_code, struct.pack(self.bits_code, bits))[0])

    def around(self, magnitude: Fraction) -> list[float]:
        """Three neighbouring values that include the nearest, or fewer at the range's ends."""
        middle = self.to_bits(promote(magnitude))
        last = min(middle + 1, self.to_bits(math.inf))
        return [self.from_bits(bits) for bits in range(max(middle - 1, 0), last + 1)]

    def nearest(self, number: Fraction) -> float:
        """Chosen by distance, since a conversion through float64 would round twice."""
        largest, below = (self.from_bits(self.to_bits(math.inf) - step) for step in (1, 2))
        beyond = 2 * Fraction(largest) - Fraction(below)

        def distance_then_parity(candidate: float) -> tuple[Fraction, int]:
            position = beyond if math.isinf(candidate) else Fraction(candidate)
            return abs(position - abs(number)), self.to_bits(candidate) % 2

        magnitude = min(self.around(abs(number)), key=distance_then_parity)
        return -magnitude if number < 0 else magnitude


FLOAT16 = FloatType("f16", "<e", "<H", 11)
FLOAT32 = FloatType("f32", "<f", "<I", 24)
FLOAT64 = FloatType("f64", "<d", "<Q", 53)
FLOAT_TYPES = (FLOAT16, FLOAT32, FLOAT64)


@dataclass(frozen=True)
class Number:
    value: float | int | Decimal
    float_type: FloatType | None = None

    def is_finite(self) -> bool:
        return self.float_type is None or math.isfinite(self.value)

    def is_nan(self) -> bool:
        return self.float_type is not None and math.isnan(self.value)

    def negated(self) -> "Number":
        if isinstance(self.value, Decimal):
            return Number(self.value.copy_negate())
        return Number(-self.value, self.float_type)

    def __str__(self) -> str:
        if self.float_type is not None:
            negative_nan = self.is_nan() and math.copysign(1, self.value) < 0
            return f"{self.float_type.name} {'-nan' if negative_nan else repr(self.value)}"
        if isinstance(self.value, Decimal):
            sign, digits, exponent = self.value.as_tuple()
            return f"decimal {'-' * sign}{''.join(map(str, digits))}e{exponent}"
        return f"int {self.value}"


def promote(value: float | Decimal | Fraction) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def float_first(a: Number, b: Number) -> tuple[Number, Number]:
    """The pair with its float, or the narrower of two, in front."""
    precisions = [n.float_type.precision if n.float_type else math.inf for n in (a, b)]
    return (a, b) if precisions[0] <= precisions[1] else (b, a)


def is_rounded(a: Number, b: Number) -> bool:
    narrow, other = float_first(a, b)
    if narrow.float_type is None or not (a.is_finite() and b.is_finite()):
        return False
    return narrow.float_type.nearest(Fraction(other.value)) == narrow.value


def order(a: Number, b: Number) -> str:
    if a.is_nan() or b.is_nan():
        return "?"
    if a.value == b.value:
        return "="
    less, greater = "()" if is_rounded(a, b) else "<>"
    return less if a.value < b.value else greater


def frexp_exponent(magnitude: Fraction) -> int:
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    return exponent + (magnitude >= Fraction(2) ** exponent)


def branch(a: Number, b: Number) -> str:
    floating, other = float_first(a, b)
    if floating.float_type is None or other.float_type is not None:
        return "-"
    if not floating.is_finite():
        return "0"
    exact = Fraction(other.value)
    if (floating.value > 0, floating.value < 0) != (exact > 0, exact < 0):
        return "1"
    if exact.denominator == 1 and exact.numerator.bit_length() > 1024:
        return "2"
    if exact.denominator == 1 and exact.numerator.bit_length() <= 48:
        return "3"
    return "5" if math.frexp(floating.value)[1] == frexp_exponent(abs(exact)) else "4"


def floats_around(magnitude: Fraction) -> list[Number]:
    return [Number(value, kind) for kind in FLOAT_TYPES for value in kind.around(magnitude)]


def around_power_of_two(power: int) -> list[Number]:
    edge = 2**power
    integers = {edge - 1, edge, edge + 1}
    # Halfway between the floats on either side, where rounding changes direction.
    kind = next((kind for kind in FLOAT_TYPES[::-1] if kind.precision <= power), None)
    if kind is not None:
        half_step = 2 ** (power - kind.precision)
        integers |= {edge - half_step // 2, edge + half_step, edge + half_step + 1}
    return floats_around(Fraction(edge)) + [Number(value) for value in sorted(integers)]


def around_decimal(text: str) -> list[Number]:
    middle = Decimal(text)
    _, digits, exponent = middle.as_tuple()
    unscaled = int("".join(map(str, digits)))
    decimals = [Number(Decimal(f"{unscaled + step}e{exponent}")) for step in (-1, 0, 1)]
    integers = [Number(int(middle) + step) for step in (0, 1)]
    return floats_around(Fraction(middle)) + decimals + integers


def groups() -> Iterator[list[Number]]:
    specials = (0.0, 1.5, math.inf, math.nan)
    magnitudes = [Number(value, kind) for kind in FLOAT_TYPES for value in specials]
    magnitudes += [Number(kind.from_bits(1), kind) for kind in FLOAT_TYPES]
    magnitudes += [Number(value) for value in (1, 2**49, 2**63, 2**127, 2**1024)]
    magnitudes += [Number(Decimal(text)) for text in ("1.50", "1e-400", "1e400")]
    yield [Number(0), *magnitudes, *(number.negated() for number in magnitudes)]

    powers = (0, 7, 8, 11, 15, 16, 24, 31, 32, 48, 53, 63, 64, 127, 128, 255)
    neighbourhoods = [around_power_of_two(power) for power in powers]
    decimals = ["0.10", "0.50", "19.99", "65520.00", "90071992547409.92", "9007199254740992e-22"]
    decimals += ["9007199254740992e-23", "1000e20", "5960464477539063e-23", "24703e-328"]
    neighbourhoods += [around_decimal(text) for text in decimals]
    for group in neighbourhoods:
        yield group
        yield [number.negated() for number in group]

    largest = int(sys.float_info.max)
    integers = (largest, largest + 1, largest + 2**970 - 1, largest + 2**970, 2**1024 - 1, 2**1024)
    yield floats_around(Fraction(largest)) + [Number(value) for value in (*integers, 2**19999)]


def order_vectors() -> str:
    lines = [ORDER_HEADER]
    for group in groups():
        for a in group:
            orders = "".join(order(a, b) for b in group)
            branches = "".join(branch(a, b) for b in group)
            lines.append(f"{a} {promote(a.value)!r} {orders} {branches}")
        lines.append("")
    return "\n".join(lines[:-1]) + "\n"


def hashed_numbers() -> Iterator[Number]:
    for group in groups():
        yield from group
    prime = sys.hash_info.modulus
    multiples = (1, 2, 4, 8, prime, 2**66, 2**190)
    magnitudes = [Number(prime * times + step) for times in multiples for step in (-1, 0, 1)]
    magnitudes += [Number(Decimal(f"{prime + step}e-2")) for step in (0, 100)]
    exponents = (999_999_999, -999_999_999, 10**17, -(10**17))
    magnitudes += [Number(Decimal(f"12345e{exponent}")) for exponent in exponents]
    for number in magnitudes:
        yield from (number, number.negated())
    # Multiplying by a power of two rotates the hash, and these reach all 61 rotations.
    for power in range(-1074, 972, 33):
        yield Number(math.ldexp(2**53 - 111, power), FLOAT64)


def hash_vectors() -> str:
    hashes = {str(n): sys.hash_info.nan if n.is_nan() else hash(n.value) for n in hashed_numbers()}
    return HASH_HEADER + "".join(f"{number} {value}\n" for number, value in hashes.items())


def texts() -> Iterator[str]:
    yield from ("", " ", " 12 ", "\t-1.5\t", "1 2", "- 1")
    yield from (
        *("0", "-0", "+7", "007", "1_000", "1_0.0_1e1_0", "9007199254740993", str(-(10**80) - 1)),
        *("0.0", "-0.0", "1.", ".5", "-.5e1", "0.10", "100.00", "0.000", "0e5", "0e-7", "1E5"),
        *("1e15", "1e16", "1e+22", "1e23", "0.0001", "0.00001", "0.000001", "0.0000001"),
        *("9007199254740993.0", "9007199254740993.0000000000000000001", "123456789012345678.9"),
        *("5e-324", "2.4703282292062327e-324", "2.4703282292062328e-324", "1e-400"),
        *("1.7976931348623158e308", "1.7976931348623159e308", "1e999999999", "-1e-999999999"),
        *("inf", "-inf", "+Infinity", "iNf", "nan", "-NaN", "infinit", "in", "na"),
        *("+", "-", ".", "e5", "1e", "1e+", "--1", "+-1", "1.2.3", "1e1.5", "1,000", "0x10", "1f"),
        *("_1", "1_", "1__0", "1_.0", "1._0", "1e_1", "twelve", "1/2", "½", "1€"),
    )
    for power in (63, 64, 127, 128):
        yield from (str(sign * 2**power + step) for sign in (1, -1) for step in (-1, 0, 1))
    generator = random.Random(53)
    for _ in range(100):
        yield repr(FLOAT64.from_bits(generator.getrandbits(63)))
        yield f"{generator.getrandbits(60)}e{generator.getrandbits(5) - 28}"
    # Exactly halfway between the two shortest texts that read back as the same float.
    yield from (str(Decimal(2**50 + quarters / 4)) for quarters in (1, 3, 5, 7))


def read_number(text: str) -> str:
    for read in (int, float):
        try:
            return repr(read(text))
        except ValueError:
            continue
    return "!"


def read_decimal(text: str) -> str:
    try:
        value = Decimal(text)
    except InvalidOperation:
        return "!"
    if not value.is_finite():
        return repr(float(value))
    return str(value.copy_abs() if value.is_zero() else value)


def text_vectors() -> str:
    rows = (f"{text}|{read_number(text)}|{read_decimal(text)}\n" for text in texts())
    return TEXT_HEADER + "".join(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the files are out of date")
    check = parser.parse_args().check
    sys.set_int_max_str_digits(0)
    files = {
        "conformance_hash.txt": hash_vectors(),
        "conformance_order.txt": order_vectors(),
        "conformance_text.txt": text_vectors(),
    }
    for name, content in files.items():
        path = Path(__file__).with_name(name)
        if not check:
            path.write_text(content, encoding="utf-8", newline="\n")
        elif not path.exists() or path.read_text(encoding="utf-8") != content:
            sys.exit(f"{path} is out of date: run {__file__}")


if __name__ == "__main__":
    main()
