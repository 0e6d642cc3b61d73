"""One rule for a number in CSV, JSON and workbooks, in every command; and `filter`'s numbers."""

import json
import math
import operator
import subprocess
import sys
import zipfile
from decimal import Decimal
from random import Random

import exactcmp as xc
import numpy as np
import openpyxl
import oracle
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from file_support import filtered
from support import P

EDGES = [
    *("9007199254740993.00", "9007199254740992.00", "9.007199254740993e15", "1e23", "1e400"),
    *("1e-400", "5e-324", "4.9e-324", "3e-324", "1.2345e-323", "1.000000000000000e23", "0.0"),
    *("0.30000000000000000", "0.30000000000000004", "0.10000000000000001", "1234567.90"),
    *("1700000000123456800.0", "1700000000123456800.00", "1.70000000012345680e18", "123456790.0"),
    *("123456790.00", "1234567.62", "1234567.63", "5.684341886080802e-14", f"{0.1:.60f}"),
]


def some_cells(count):
    random, cells = Random(count), list(EDGES)
    while len(cells) < count:
        value = random.choice([1, -1]) * random.random() * 10 ** random.randint(-6, 20)
        value = random.choice([value, round(value, 2), float(np.float32(value))])
        places = random.randint(1, 22)
        shortest = Decimal(repr(value))
        forms = [f"{each:.{places}{style}}" for each in (value, shortest) for style in "ef"]
        cells.append(random.choice([repr(value), *forms]))
    return cells


def as_csv(path, rows):
    path.write_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in rows))


def as_json(path, rows):
    path.write_text("".join(f'{{"a": {a}, "b": {b}}}\n' for a, b in rows))


def as_workbook(path, rows):
    workbook = openpyxl.Workbook()
    workbook.active.append(["a", "b"])
    workbook.save(path)
    with zipfile.ZipFile(path) as source:
        parts = {name: source.read(name) for name in source.namelist()}
    xml = "".join(f"<row><c><v>{a}</v></c><c><v>{b}</v></c></row>" for a, b in rows)
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b"</sheetData>", f"{xml}</sheetData>".encode())
    with zipfile.ZipFile(path, "w") as made:
        for name, contents in parts.items():
            made.writestr(name, contents)


@pytest.fixture(params=[("t.csv", as_csv), ("t.jsonl", as_json), ("t.xlsx", as_workbook)], ids=str)
def save(request, tmp_path):
    name, write = request.param

    def save(rows):
        write(tmp_path / name, list(rows))
        return tmp_path / name

    return save


def run(*arguments):
    done = subprocess.run([sys.executable, "-m", "exactcmp", *arguments], capture_output=True)
    assert done.stderr == b""
    return done.stdout.decode()


def kept(path, condition):
    """The values of the column `a`."""
    out = filtered(path, "kept.jsonl", condition)
    return [json.loads(line)["a"] for line in out.read_text().splitlines()]


def test_a_cell_is_a_float_only_if_a_printer_could_have_written_it(save):
    cells = some_cells(3000)
    values = [oracle.cell_value(cell) for cell in cells]
    floats = sum(isinstance(value, float) for value in values)
    assert 300 < floats < 2700
    path = save(enumerate(cells))
    assert xc.diff(path, {"a": range(3000), "b": values})["ok"]
    column = xc.audit(path)["columns"]["b"]
    assert (column["floats"], column["exact_values"]) == (floats, 3000 - floats)


def test_against_float32_a_cell_is_equal_only_if_its_printer_could_have_written_it(save):
    cells = [cell for cell in some_cells(2000) if 1e-30 < abs(float(cell)) < 1e30]
    nearest = [oracle.nearest_float(Decimal(cell), "float32") for cell in cells]
    expected = [
        row
        for row, cell in enumerate(cells)
        if nearest[row] not in (oracle.cell_value(cell, "float32"), oracle.cell_value(cell))
    ]
    table = {"a": range(len(cells)), "b": np.array(nearest, "float32")}
    assert xc.differences(save(enumerate(cells)), table)["row"].to_pylist() == expected


def test_float32_cents_are_rounded_and_only_some_are_lost(save):
    table = {"a": [0, 1], "b": np.array([1234567.9, 123456790], "float32")}
    path = save(enumerate(["1234567.90", "123456790.00"]))
    column = xc.diff(path, table)["columns"]["b"]
    assert (column["equal"], column["rounded"], column["lost"]) == (0, 2, 1)
    assert xc.differences(path, table, as_printed=True)["row"].to_pylist() == [1]


def test_against_decimals_a_cell_is_the_number_written(save):
    cells = ["19.99", "0.10000000000000001", "1234567890123456.7891", "1.5e3", "-0.25"]
    table = {"a": range(5), "b": pa.array(map(Decimal, cells), pa.decimal128(38, 18))}
    assert xc.diff(save(enumerate(cells)), table)["ok"]


def test_compare_goes_by_the_same_values(save):
    cells = some_cells(1000)
    others = [repr(float(cell)) if math.isfinite(float(cell)) else "1e401" for cell in cells]
    pairs = [
        (0, 0) if Decimal(a) == Decimal(b) else (oracle.cell_value(a), oracle.cell_value(b))
        for a, b in zip(cells, others, strict=True)
    ]
    report = json.loads(run("compare", save(zip(cells, others, strict=True)), "a", "b", "--json"))
    tests = {"less": operator.lt, "equal": operator.eq, "greater": operator.gt}
    assert {name: report[name] for name in tests} == {
        name: sum(test(*pair) for pair in pairs) for name, test in tests.items()
    }


def test_two_cells_that_spell_one_number_are_equal(save):
    same = [("19.99", "19.990000000000000000"), ("0.100000000000000010000", "0.10000000000000001")]
    path = save([*same, ("0.10000000000000001", "0.10000000000000000")])
    assert len(kept(path, "a eq b")) == 2
    assert len(kept(path, "a gt b")) == 1
    assert json.loads(run("compare", path, "b", "a", "--json"))["equal"] == 2


def test_a_padded_id_is_that_integer(save):
    path = save([(0, f"{P}.00"), (1, f"{P + 1}.00")])
    for suffix in ("", ".0", ".00"):
        assert kept(path, f"b eq {P}{suffix}") == [0]
        assert kept(path, f"b eq {P + 1}{suffix}") == [1]
    assert xc.read(path)["b"].to_pylist() == [P, P + 1]
    assert pq.read_table(filtered(path, "out.parquet", "a ge 0"))["b"].to_pylist() == [P, P + 1]


def test_long_amounts_are_read_and_stored_as_decimals(save):
    cells = ["19.99", "1234567890123456.7891", "7"]
    path = save(enumerate(cells))
    for table in (xc.read(path), pq.read_table(filtered(path, "out.parquet", "a ge 0"))):
        assert table["b"].type == pa.decimal128(38, 4)
        assert table["b"].to_pylist() == list(map(Decimal, cells))


def test_explain_reads_pythons_literals():
    assert json.loads(run("explain", f"{P + 1}.00", str(P), "--json"))["verdict"] == "equal"


PRICES = ["0.70", "19.98", "19.99", "20.00"]
ROWS = {"eq": [2], "ne": [0, 1, 3], "le": [0, 1, 2], "lt": [0, 1], "gt": [3], "ge": [2, 3]}


@pytest.mark.parametrize(
    "column",
    [
        pa.array(map(Decimal, PRICES), pa.decimal128(9, 2)),
        pa.array(map(Decimal, PRICES), pa.decimal256(50, 30)),
        pa.array(map(float, PRICES), pa.float64()),
        pa.array(map(float, PRICES), pa.float32()),
        pa.array(map(float, PRICES), pa.float32()).dictionary_encode(),
    ],
    ids=lambda column: str(column.type),
)
def test_a_price_finds_its_rows_in_any_type(tmp_path, column):
    # One row to a group, so that statistics decide too.
    pq.write_table(pa.table({"a": range(4), "b": column}), path := tmp_path / "t", row_group_size=1)
    assert {name: kept(path, f"b {name} 19.99") for name in ROWS} == ROWS
    assert kept(path, "b eq 0.7") == kept(path, "b eq 7e-1") == [0]
    assert kept(path, "b eq 19.99 --decimal") == [2] * pa.types.is_decimal(column.type)


@pytest.mark.parametrize(
    "flags", ["", "--decimal", "--type b=decimal", "--type b=float32", "--decimal --type b=decimal"]
)
@pytest.mark.parametrize("padding", [["", "", "", ""], ["", "0" * 16, "0" * 16, ""]])
def test_a_price_finds_its_rows_in_text(save, flags, padding):
    path = save(enumerate(map(operator.add, PRICES, padding)))
    assert {name: kept(path, f"b {name} 19.99 {flags}") for name in ROWS} == ROWS


def test_a_typed_integer_is_never_rounded_and_no_number_is_infinity(tmp_path):
    floats = pa.array([2.0**24, math.inf], pa.float32())
    pq.write_table(pa.table({"a": [0, 1], "f": floats, "id": [P, P + 1]}), path := tmp_path / "t")
    assert kept(path, f"f eq {2**24 + 1}") == kept(path, "f eq 1e39") == []
    assert kept(path, "f gt 1e39") == kept(path, "f eq inf") == [1]
    assert kept(path, f"id eq {P + 1}.0") == kept(path, f"id gt {P}.5") == [1]
