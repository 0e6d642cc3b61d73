"""An audit accuses no intact column, and still names typical damage. Each column is simulated."""

import random
from decimal import Decimal

import exactcmp as xc
import pyarrow as pa
import pytest
from damages import DAMAGES

NOW = 1_700_000_000
GIB = 2**30


def between(low, high, unit=1):
    return lambda seed: seed.randrange(-(-low // unit), high // unit) * unit


def spread(low, high, unit=1):
    """Even in the logarithm, from 10^low to 10^high."""
    return lambda seed: int(10 ** seed.uniform(low, high)) // unit * unit


def either(*kinds):
    return lambda seed: seed.choice(kinds)(seed)


def clock(tick, seconds, start=NOW, per_second=10**9):
    return between(start * per_second, (start + seconds) * per_second, tick)


def snowflake(days, machines=1024, sequences=4096):
    def draw(seed):
        time = 400_000_000_000 + seed.randrange(days * 86_400_000)
        return time << 22 | seed.randrange(machines) << 12 | seed.randrange(sequences)

    return draw


def with_digits(fewest, most, shortest, longest):
    def draw(seed):
        digits = seed.randint(fewest, most)
        zeros = seed.randint(shortest, longest) - digits
        return seed.randrange(10 ** (digits - 1), 10**digits) * 10**zeros

    return draw


def fields(*widths_and_counts):
    """A code of decimal fields, each with its width and how many of its values are in use."""

    def draw(seed):
        code = seed.randrange(10, 90)
        for width, count in widths_and_counts:
            code = code * 10**width + seed.randrange(count)
        return code

    return draw


INTACT = {
    "40 to 64 GB in pages": between(40 * 10**9, 64 * 10**9, 4096),
    "40 GB to just past 64 GiB in pages": between(40 * 10**9, 64 * GIB + GIB // 8, 4096),
    "any size in pages": spread(4, 10.8, 4096),
    "pages, and placeholders": either(*[between(32 * GIB, 64 * GIB, 4096)] * 50, lambda _: 9999999),
    "pages and huge pages": either(*(between(32 * GIB, 64 * GIB, n) for n in (4096, 2**21))),
    "sectors": between(4 * GIB, 8 * GIB, 512),
    "terabytes in MiB": between(2**43, 2**44, 2**20),
    "even numbers": between(2**24, 2**25, 2),
    "aligned addresses": between(2**26, 2**27, 8),
    "kernel pages": between(0xFFFF888000000000, 0xFFFFC88000000000, 4096),
    "/24 networks from 192.0.0.0": between(192 << 24, 224 << 24, 256),
    "all /24 networks": between(1 << 24, 224 << 24, 256),
    "/22 to /24 networks": either(*(between(2**31, 2**32, n) for n in (256, 256, 512, 1024))),
    "IPv6 /26 prefixes": between(2**125, 2**126, 2**102),
    "vendors' MAC prefixes": between(0, 2**48, 2**24),
    "S2 cells of level 10": lambda seed: seed.randrange(6 << 20) << 41 | 1 << 40,
    "S2 cells of one face": lambda seed: seed.randrange(4 << 20, 5 << 20) << 41 | 1 << 40,
    "two fields of 32 bits": between(0, 2**56, 2**32),
    "12-digit whole millions": between(10**11, 10**12, 10**6),
    "15-digit whole billions": between(10**14, 10**15, 10**9),
    "budgets, most of them round": either(*[spread(9, 11.1, 10**6)] * 9, spread(7, 10)),
    "amounts of up to 6 digits": with_digits(1, 6, 12, 18),
    "amounts of 3 digits": with_digits(3, 3, 9, 30),
    "ether to 6 places": spread(15, 18, 10**12),
    "ether in gwei": spread(20, 24, 10**9),
    "tokens to 2 places": between(10**21, 10**22, 10**16),
    "100 to 1,000 s in ms": clock(10**6, 900, start=100),
    "uptime in jiffies": clock(10**7, 9000, start=1000),
    "10 µs ticks for a second": clock(10**4, 1),
    "10 µs ticks for a year": clock(10**4, 365 * 86_400),
    "20 µs ticks": clock(2 * 10**4, 86_400),
    "10 µs ticks in µs": clock(10, 86_400, per_second=10**6),
    "10 µs ticks of Windows": clock(100, 86_400, NOW + 11_644_473_600, 10**7),
    "10 µs ticks of .NET": clock(100, 86_400, NOW + 62_135_596_800, 10**7),
    "100 µs ticks of .NET": clock(1000, 86_400, NOW + 62_135_596_800, 10**7),
    "100 ns ticks": clock(100, 86_400),
    "µs ticks and ms ticks": either(clock(10**3, 86_400), clock(10**6, 86_400)),
    "64 ticks a second": clock(15_625_000, 86_400),
    "128 s ticks": between(NOW, NOW + 10**8, 128),
    "idle snowflakes": snowflake(30, sequences=1),
    "address codes with a status of 00": fields((3, 40), (3, 20), (3, 300), (4, 999), (2, 1)),
    "accounts with a suffix of 0": fields((4, 300), (9, 10**9), (1, 1)),
    "parcels with no subdivision": fields((2, 30), (7, 10**6), (4, 2000), (2, 1)),
    "tariff codes": fields((2, 20), (2, 100), (4, 1)),
    "times of day to the second, in ms": fields(
        (2, 12), (2, 28), (2, 24), (2, 60), (2, 60), (3, 1)
    ),
    "memory in KiB": between(9 * 10**9, 10**10, 1024),
    "tables in 8 KiB pages": between(64 * GIB, 128 * GIB, 8192),
    "volumes in 128 KiB records": between(2**40, 2**41, 2**17),
    "clusters of 64 KiB": between(2**39, 2**40, 2**16),
    "discs in 2 KiB sectors": between(23 * 10**9, 25 * 10**9, 2048),
    "cache lines": between(2**29, 2**30, 64),
    "/25 networks": between(64 << 24, 128 << 24, 128),
    "/24 networks of 130.0.0.0": between(130 << 24, 131 << 24, 256),
    "1.7 GB in pages": between(NOW, NOW + 10**7, 4096),
    "1.7 TB in MiB": between(NOW * 1000, NOW * 1000 + 10**10, 2**20),
    "minutes in seconds": clock(60, 10**7, per_second=1),
    "64 s polls": clock(64, 10**7, per_second=1),
    "even seconds of FAT": clock(2, 10**7, per_second=1),
    "quarter hours in ms": clock(900_000, 10**7, per_second=1000),
    "audio frames of 1,024 samples": between(0, 48_000 * 86_400 * 4, 1024),
    "frequencies in 10 MHz steps": between(10**12, 3 * 10**12, 10**7),
}

IDS = {
    "snowflakes of a year": snowflake(365),
    "snowflakes of a day": snowflake(1, machines=32),
    "random, signed": between(-(2**63), 2**63),
    "random, unsigned": between(0, 2**64),
    "18 digits": between(10**17, 10**18),
    "19 digits": between(1234567890123456789, 1300000000000000000),
}
DAMAGED = {
    **{(ids, damage): IDS[ids] for ids in IDS for damage in DAMAGES},
    ("ns", "float64"): clock(1, 3600),
    ("ns", "shortest_digits"): clock(1, 3600),
    ("µs in ns", "float64"): clock(1000, 3600),
    ("cards", "digits_15"): between(4 * 10**15, 5 * 10**15),
    ("12 and 13 digits", "digits_6"): between(10**11, 10**13),
    ("8 digits", "float32"): between(2 * 10**7, 9 * 10**7),
    ("8 digits, of one magnitude", "float32"): between(2 * 10**7, 3 * 10**7),
    ("9 digits", "float32"): between(10**8, 10**9),
    ("12 digits", "float32"): between(10**11, 10**12),
    ("seconds", "float32"): clock(1, 10**7, per_second=1),
    ("ms", "float32"): clock(1, 10**7, per_second=1000),
    ("17 digits", "digits_15"): between(10**16, 10**17),
    ("16 digits in sequence", "digits_15"): between(4 * 10**15, 4 * 10**15 + 10**6),
    ("national IDs", "digits_15"): fields((4, 3000), (4, 2000), (2, 12), (2, 28), (4, 10**4)),
}
# A day of these has too few leading digits to show anything.
del DAMAGED["snowflakes of a day", "digits_6"]


def column(draw, rows):
    seed = random.Random(rows)
    return [draw(seed) for _ in range(rows)]


def audited(values):
    return xc.audit({"x": values})["columns"]["x"]


@pytest.mark.parametrize("name", INTACT)
def test_an_intact_column_is_not_accused(name):
    for rows in 10, 30, 200, 1000, 5000:
        assert audited(column(INTACT[name], rows))["damage"] is None, rows


@pytest.mark.parametrize(("name", "damage"), DAMAGED)
def test_damaged_ids_are(name, damage):
    for rows in 200, 5000:
        ids = column(DAMAGED[name, damage], rows)
        assert audited([*map(DAMAGES[damage], ids)])["damage"] == damage, rows


@pytest.mark.parametrize(
    ("draw", "damage", "unit"),
    [
        (between(9 * 10**9, 10**10), "float32", 1024),
        (between(4 * 10**12, 5 * 10**12), "digits_6", 10**7),
        (between(1600 * 10**15, 1610 * 10**15), "digits_15", 10**4),
    ],
    ids=["phone numbers", "EANs", "IDs that read as times"],
)
def test_damage_that_looks_just_like_a_unit_gets_a_note(draw, damage, unit):
    report = xc.audit({"x": [*map(DAMAGES[damage], column(draw, 3000))]})
    (note,) = report["notes"]
    assert report["columns"]["x"]["damage"] is None
    assert f"may have the damage {damage} " in note and f"multiples of {unit}." in note


@pytest.mark.parametrize(
    "name",
    [
        "40 to 64 GB in pages",
        "/24 networks from 192.0.0.0",
        "12-digit whole millions",
        "100 to 1,000 s in ms",
        "sectors",
        "terabytes in MiB",
    ],
)
def test_a_common_unit_gets_no_note(name):
    for rows in 10, 30, 200, 1000, 5000:
        assert xc.audit({"x": column(INTACT[name], rows)})["notes"] == [], rows


@pytest.mark.parametrize("start", [25_000_001, 100_000_001, 500_000_001])
def test_consecutive_ids_show_a_float32_by_its_ties(start):
    ids = range(start, start + 50_000)
    assert audited([*map(DAMAGES["float32"], ids)])["damage"] == "float32"


@pytest.mark.parametrize("length", [12, 13, 22])
def test_a_spreadsheets_notation_tells_a_cut_from_a_unit(tmp_path, length):
    codes = column(between(94 * 10 ** (length - 2), 95 * 10 ** (length - 2)), 100)
    for write, damage in ("{:.5E}".format, "digits_6"), (DAMAGES["digits_6"], None):
        (path := tmp_path / "x.csv").write_text("x\n" + "\n".join(str(write(n)) for n in codes))
        assert xc.audit(path)["columns"]["x"]["damage"] == damage


MEASUREMENTS = {
    "masses of stars": (lambda seed: seed.gauss(2e30, 1e29), "float64"),
    "masses to 6 digits": (lambda seed: float(f"{Decimal(seed.gauss(2e30, 1e29)):.5e}"), "float64"),
    "beyond 38 digits": (lambda seed: seed.uniform(1e40, 1e42), "float64"),
    "distances": (lambda seed: seed.gauss(4e17, 2e16), "float64"),
    "energies": (lambda seed: 10 ** seed.uniform(16, 19), "float64"),
    "estimates of 3 digits": (with_digits(3, 3, 18, 18), "float64"),
    "whole seconds in ns": (clock(10**9, 86_400), "float64"),
    "revenues": (lambda seed: 1e9 * seed.lognormvariate(0, 1), "float32"),
    "sizes in MiB": (between(GIB, 8 * GIB, 2**20), "float32"),
}


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_large_whole_measurements_are_ok(name):
    draw, type_name = MEASUREMENTS[name]
    assert xc.audit({"x": pa.array(map(float, column(draw, 1000)), type_name)})["ok"]


@pytest.mark.parametrize("type_name", ["float64", "float32"])
@pytest.mark.parametrize("name", [*IDS, "idle snowflakes"])
def test_ids_in_floats_look_rounded(name, type_name):
    for rows in 3, 1000:
        floats = map(float, column((IDS | INTACT)[name], rows))
        assert audited(pa.array(floats, type_name))["looks_rounded"], rows
