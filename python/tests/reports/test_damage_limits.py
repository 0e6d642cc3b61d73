"""Naming the damage, on both sides of each limit, in columns that are made to be so."""

import random
from decimal import Decimal

import exactcmp as xc
import numpy as np
import pyarrow as pa
import pytest
from damages import DAMAGES, some_ids

IDS = some_ids(400)


def cut(n, digits):
    return int(Decimal(f"{Decimal(n):.{digits - 1}e}"))


def cause(left, right):
    column = xc.diff({"x": left}, {"x": right})["columns"]["x"]
    return column["damage"], column["damaged"]


def audited(values):
    return xc.audit({"x": values})["columns"]["x"]


def drawn(low, high, rows=300, unit=1):
    seed = random.Random(low)
    return [seed.randrange(low // unit, high // unit) * unit for _ in range(rows)]


@pytest.mark.parametrize("digits", range(6, 18))
def test_a_diff_names_each_cut(digits):
    ids = [n * 10**6 + 123_457 for n in IDS[:100]]
    assert cause(ids, [cut(n, digits) for n in ids]) == (f"digits_{digits}", 100)


@pytest.mark.parametrize("errors", [9, 10, 11])
@pytest.mark.parametrize(
    ("name", "ids", "damage"),
    [
        ("digits_10", IDS, lambda n: cut(n, 10)),
        ("digits_6", drawn(10**7, 10**8), DAMAGES["digits_6"]),
        ("digits_15", drawn(10**15, 9 * 10**15), DAMAGES["digits_15"]),
        ("float32", drawn(10**10, 10**11), DAMAGES["float32"]),
    ],
    ids=range(4),
)
def test_a_kind_that_could_fit_by_chance_must_explain_half(name, ids, damage, errors):
    ids = [n for n in ids if damage(n) != n][: 10 + errors]
    right = [*map(damage, ids[:10]), *(n * 2 for n in ids[10:])]
    assert cause(ids, right) == ((name, 10) if errors <= 10 else (None, 0))


@pytest.mark.parametrize(
    ("name", "length"),
    [("digits_6", 9), ("digits_15", 18), ("float32", 12), ("float64", 18), ("shortest_digits", 18)],
)
def test_a_kind_that_loses_three_digits_needs_no_majority(name, length):
    ids = drawn(2 * 10 ** (length - 1), 4 * 10 ** (length - 1), 60)
    ids = [n for n in ids if DAMAGES[name](n) != n]
    right = [*map(DAMAGES[name], ids[:10]), *(n * 2 for n in ids[10:])]
    assert cause(ids, right) == (name, 10)


def test_a_float32s_printed_digits_are_a_float32():
    seed = random.Random(0)
    # Some float32s just above 1,000 need nine digits.
    values = [seed.uniform(low, 1024) for low in (-1000, 1000) for _ in range(50)]
    assert cause(values, [float(str(np.float32(x))) for x in values]) == ("float32", 100)


@pytest.mark.parametrize("dtype", [pa.decimal128(30, 12), pa.decimal256(70, 50)], ids=str)
def test_a_diff_names_the_damage_of_decimals(dtype):
    amounts = [Decimal(n | 1).scaleb(-12) for n in IDS[:50]]
    shortened = [Decimal(f"{x:.14e}") for x in amounts]
    assert cause(pa.array(amounts, dtype), pa.array(shortened, dtype)) == ("digits_15", 50)
    assert cause(pa.array(amounts, dtype), [*map(float, shortened)]) == ("digits_15", 50)
    assert cause(pa.array(amounts, dtype), [*map(float, amounts)]) == ("float64", 50)
    longer = pa.array([Decimal(f"{x:.16e}") for x in amounts], dtype)
    assert cause(pa.array(amounts, dtype), longer) == ("digits_17", 50)


@pytest.mark.parametrize(("copies", "name"), [(9, None), (10, None), (11, "digits_15")])
@pytest.mark.parametrize("crowded", ["left", "right"])
def test_a_key_is_damaged_if_most_unpaired_keys_of_each_side_are(crowded, copies, name):
    ids = [n | 1 for n in IDS[:copies]]
    sides = {"left": ids, "right": [*map(DAMAGES["digits_15"], ids)]}
    sides[crowded] = sides[crowded] + IDS[100:110]
    found = xc.diff({"id": sides["left"]}, {"id": sides["right"]}, "id")["key_damage"]
    assert (found and found["damage"]) == name


def in_batches(*parts):
    return pa.Table.from_batches([pa.record_batch({"x": part}) for part in parts])


@pytest.mark.parametrize("name", DAMAGES)
def test_one_intact_value_in_any_batch_clears_a_column(name):
    damaged = [*map(DAMAGES[name], IDS)] * 200
    assert xc.audit(in_batches(damaged, damaged, [5]))["columns"]["x"]["damage"] == name
    intact = [1301234567890123457]
    for parts in (intact, damaged), (damaged, intact), (damaged + intact, damaged + intact):
        assert xc.audit(in_batches(*parts))["columns"]["x"]["damage"] is None


@pytest.mark.parametrize("name", ["float64", "digits_15", "digits_6"])
@pytest.mark.parametrize("at", [0, 20, 400])
def test_a_fraction_or_a_word_anywhere_shows_that_they_are_no_ids(name, at):
    def with_cell(cell, write):
        cells = [write(DAMAGES[name](n)) for n in IDS]
        return xc.audit({"x": [*cells[:at], cell, *cells[at:]]})["columns"].get("x", {})

    for gap, other, write in (float("nan"), 0.5, float), ("NA", "word", str), ("nan", "0.5", str):
        assert with_cell(gap, write)["damage"] == name
        assert with_cell(other, write).get("damage") is None


def test_a_few_values_show_nothing():
    for name in "digits_6", "digits_15", "float32", "float64", "shortest_digits":
        assert audited([*map(DAMAGES[name], IDS[:3])])["damage"] is None
        assert audited([*map(DAMAGES[name], IDS[:30])])["damage"] == name


@pytest.mark.parametrize("place", [10**3, 10**8, 10**13])
def test_codes_with_a_half_used_field_are_not_cut_ids(place):
    codes = drawn(2 * 10**15, 9 * 10**15, unit=10)

    def with_digits_below(limit):
        return [n + (n // 10 % limit - n // place % 10) * place for n in codes]

    assert audited(with_digits_below(5))["damage"] is None
    assert audited(with_digits_below(6))["damage"] == "digits_15"


@pytest.mark.parametrize(
    ("year", "days", "name"),
    [(2024, 1, None), (2024, 380, None), (2024, 440, "digits_15"), (2005, 1, "digits_15")],
)
def test_15_digits_are_a_clocks_only_within_a_recent_year(year, days, name):
    start = (year - 1970) * 365 * 86_400 * 10**9
    assert audited(drawn(start, start + days * 86_400 * 10**9, unit=10**4))["damage"] == name


@pytest.mark.parametrize("bits", [17, 22, 24])
def test_ids_that_read_as_times_are_told_by_a_field(bits):
    seed = random.Random(bits)
    ids = [n + seed.randrange(2**bits // 4) for n in drawn(17 * 10**17, 1701 * 10**15, 99, 2**bits)]
    assert audited([*map(DAMAGES["digits_15"], ids)])["damage"] == "digits_15"


def test_long_codes_in_a_spreadsheets_notation_must_start_alike(tmp_path):
    for low, digits, name in (94, 15, "digits_15"), (20, 15, None), (94, 16, None):
        cells = (f"{Decimal(n):.{digits - 1}E}\n" for n in drawn(low * 10**20, 95 * 10**20))
        (path := tmp_path / "x.csv").write_text("x\n" + "".join(cells))
        assert xc.audit(path)["columns"]["x"]["damage"] == name


@pytest.mark.parametrize(
    "ids",
    [
        drawn(10**16, 10**19, 1000),
        drawn(10**17, 2 * 10**17, 900) + drawn(10**18, 2 * 10**18, 100),
        drawn(10**17, 2 * 10**17, 600) + drawn(10**18, 11 * 10**17, 400),
        [17 * 10**17 + sum(drawn(at, 10**12, 12)) for at in range(1000)],
    ],
    ids=["even", "a small second source", "a large second source", "the times of one event"],
)
def test_ids_that_do_not_thin_out_look_rounded(ids):
    column = audited([*map(float, ids)])
    assert (column["looks_rounded"], column["damage"]) == (True, "float64")


@pytest.mark.parametrize("at", [0, 200, 400])
def test_one_value_that_javascript_would_not_print_clears_a_column(at):
    printed = [*map(DAMAGES["shortest_digits"], IDS)]
    # It has 17 digits too.
    other = next(n for n in range(printed[0], 2**62, 100) if DAMAGES["shortest_digits"](n) != n)
    assert audited([*printed[:at], other, *printed[at:]])["damage"] is None


def test_a_fraction_in_another_batch_shows_that_they_are_no_ids():
    floats = [*map(float, IDS)] * 200
    for parts in (floats, [0.5] * len(floats)), ([0.5] * len(floats), floats):
        column = xc.audit(in_batches(*parts))["columns"]["x"]
        assert (column["damage"], column["looks_rounded"]) == (None, False)


def test_a_change_of_sign_is_no_damage():
    assert cause(IDS, [-DAMAGES["digits_15"](n) for n in IDS]) == (None, 0)


def test_short_ids_in_a_float32_look_rounded():
    assert audited(pa.array(map(float, drawn(9 * 10**9, 10**10)), "float32"))["looks_rounded"]


def test_huge_floats_that_start_alike_are_no_codes_without_the_notation():
    assert xc.audit({"x": [*map(float, drawn(94 * 10**20, 95 * 10**20))]})["ok"]


@pytest.mark.parametrize("length", [16, 17])
def test_intact_ids_of_a_floats_length_are_not_accused(length):
    assert audited(drawn(91 * 10 ** (length - 2), 10**length))["damage"] is None


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("9.41234E+11", "digits_6"),
        ("9.41234E11", None),
        ("9.41234e+11", None),
        ("+941234000000", None),
        ("9.4E+10", None),
    ],
)
def test_one_long_cell_in_a_spreadsheets_own_notation_proves_a_cut(cell, name):
    millions = [*map(str, drawn(94 * 10**10, 95 * 10**10, unit=10**6))]
    assert xc.audit({"x": [*millions, cell]})["columns"].get("x", {}).get("damage") == name


@pytest.mark.parametrize("strings", [0, 15, 20])
def test_a_damaged_key_is_read_from_strings_beside_numbers_and_words(strings):
    ids = [n | 1 for n in IDS[:20]]
    damaged = [*map(DAMAGES["digits_15"], ids)]
    right = [*map(str, damaged[:strings]), *damaged[strings:], 7, "word"]
    found = xc.diff({"id": ids}, {"id": right}, "id")["key_damage"]
    assert found == {"column": "id", "side": "right", "damage": "digits_15"}
