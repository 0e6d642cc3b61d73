"""`bound`, and the native filters that `predicate` makes of it."""

import math
from decimal import Decimal
from itertools import product
from random import Random

import exactcmp as xc
import oracle
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from key_oracle import NAN_RULES
from row_groups import destroy_group, write_groups_of_two
from support import ARROW_TYPES, DECIMALS, KINDS, POLARS_TYPES, TYPES, P, near_tie_columns

SYMBOLS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
EXTREMES = [math.nan, math.inf, -math.inf, 10**400, -1e100, Decimal("0.1"), -0.0]


def conditions(type_name, count):
    """A column's values, and each condition with its answers."""
    rows, near = near_tie_columns(Random(type_name), type_name, "mixed", rows=30, nulls=False)
    rows += [None, *([math.nan] if type_name.startswith("float") else [])]
    return rows, [
        (op, value, nan, oracle.answers(SYMBOLS[op], rows, [value] * len(rows), nan))
        for op, value, nan in product(SYMBOLS, near[:count] + EXTREMES, NAN_RULES)
    ]


@pytest.mark.parametrize("type_name", [name for name in TYPES if name != "mixed"])
def test_bound(type_name):
    rows, checks = conditions(type_name, 12)
    is_decimal = type_name in DECIMALS
    plain = Decimal if is_decimal else float if type_name.startswith("float") else int
    dtype = f"{type_name}{DECIMALS[type_name]}" if is_decimal else type_name
    for op, value, nan, expected in checks:
        bound = xc.bound(op, value, dtype, nan=nan)
        if isinstance(bound, bool):
            assert set(expected) == {bound, None}
        else:
            assert type(bound[1]) is plain
            assert oracle.answers(SYMBOLS[bound[0]], rows, [bound[1]] * len(rows), nan) == expected


@pytest.mark.parametrize("type_name", POLARS_TYPES)
def test_polars_predicate(type_name):
    rows, checks = conditions(type_name, 4)
    frame = KINDS["polars"].build(rows, type_name).to_frame()
    for op, value, nan, expected in checks:
        mask = frame.select(xc.predicate(frame.schema, "x", op, value, nan=nan))
        assert mask.to_series().to_list() == expected, (op, value, nan)


@pytest.mark.parametrize("type_name", ARROW_TYPES)
def test_pyarrow_predicate(type_name):
    rows, checks = conditions(type_name, 4)
    table = pa.table({"x": KINDS["pyarrow"].build(rows, type_name)})
    columns = {
        repr((op, value, nan, number)): xc.predicate(table.schema, "x", op, value, nan=nan)
        for number, (op, value, nan, _) in enumerate(checks)
    }
    masks = ds.dataset(table).to_table(columns=columns).to_pydict()
    assert masks == dict(zip(columns, (check[-1] for check in checks), strict=True))


def scan_with_polars(path, *condition, nan="ieee"):
    scan = pl.scan_parquet(path)
    wanted = xc.predicate(scan.collect_schema(), "x", *condition, nan=nan)
    return scan.filter(wanted).collect()["row"].to_list()


def scan_with_pyarrow(path, *condition, nan="ieee"):
    dataset = ds.dataset(path)
    wanted = xc.predicate(dataset.schema, "x", *condition, nan=nan)
    return dataset.to_table(filter=wanted)["row"].to_pylist()


SCANS = [scan_with_polars, scan_with_pyarrow]


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize(
    ("dtype", "values", "op", "value", "expected"),
    [
        (pa.int64(), [0, 1, 2, None], ">", 1.5, [2]),
        (pa.int64(), [P - 1, P, P + 1, P + 2], ">", float(P), [2, 3]),
        (pa.int64(), [0, 1, 2, 3], "==", 0.5, []),
        (pa.uint64(), [0, 1, 2**63, 2**63 + 1], "==", 2.0**63, [2]),
        (pa.int8(), [5, 6, -1, 0], "<=", Decimal("-0.5"), [2]),
        (pa.decimal128(9, 2), [0, 1, 2, 3], ">=", 2.001, [3]),
        (pa.float64(), [P + 2.0, P + 4.0, float(P), math.nan], "<", P + 1, [2]),
        (pa.float64(), [0.0, 1.0, float(P), P + 2.0], ">=", P + 1, [3]),
        (pa.float32(), [0.0, math.nan, math.inf, math.nan], ">", 0.1, [2]),
        (pa.float32(), [0.0, 1.0, 2.0, None], "==", 2, [2]),
    ],
)
def test_row_groups_are_skipped(tmp_path, scan, dtype, values, op, value, expected):
    path = tmp_path / "rows.parquet"
    write_groups_of_two(path, pa.array(values, dtype))
    destroy_group(path, 0)
    assert scan(path, op, value) == expected
    with pytest.raises((OSError, pl.exceptions.PolarsError)):
        scan(path, "!=", 1)


@pytest.mark.parametrize("scan", SCANS)
@pytest.mark.parametrize("nan", NAN_RULES)
@pytest.mark.parametrize("writer", ["pyarrow", "polars"])
def test_statistics_do_not_hide_nan_or_null_rows(tmp_path, scan, nan, writer):
    rows = [1.0, math.nan, math.nan, math.nan, None, math.nan, None, None, 1.0, None, 0.0, 9.0]
    path = tmp_path / "rows.parquet"
    write_groups_of_two(path, rows)
    if writer == "polars":
        pl.from_arrow(pq.read_table(path)).write_parquet(path, row_group_size=2)
    for op, value in product(SYMBOLS, [1, 5, P + 1, math.nan, math.inf]):
        answers = oracle.answers(SYMBOLS[op], rows, [value] * len(rows), nan)
        expected = [row for row, answer in enumerate(answers) if answer]
        assert scan(path, op, value, nan=nan) == expected, (op, value)


@pytest.mark.parametrize("name", ["", "*", "^x.*$", "a.b", ".x"])
def test_a_name_is_never_a_pattern(name):
    columns = {"x": [9, 0], name: [1, 2]}
    for frame in (pl.DataFrame(columns), pa.table(columns)):
        assert len(kept := frame.filter(xc.predicate(frame.schema, name, ">", 1.5))) == 1
        assert pa.table(kept)["x"].to_pylist() == [0]


def test_a_dict_of_polars_types_is_a_schema():
    frame = pl.DataFrame({"x": [1, 2]})
    assert frame.filter(xc.predicate({"x": pl.Int64}, "x", ">", 1.5)).rows() == [(2,)]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: xc.bound("=>", 1, "int8"), ValueError, "unknown operator"),
        (lambda: xc.bound(">", [1], "int8"), TypeError, "must be a scalar"),
        (lambda: xc.bound(">", None, "int8"), ValueError, "null"),
        (lambda: xc.predicate(["x"], "x", ">", 1), TypeError, "schema"),
        (lambda: xc.predicate({"x": "int64"}, "x", ">", 1), TypeError, "Polars"),
        (lambda: xc.predicate({"x": pl.Int8}, "y", ">", 1), ValueError, "no column 'y'"),
        (lambda: xc.predicate({"x": pl.String}, "x", ">", 1), TypeError, "'x'.*not a numeric"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
