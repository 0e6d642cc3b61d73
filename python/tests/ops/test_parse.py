"""`parse`, against `int`, `float` and `Decimal`."""

import random
from decimal import Decimal

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from plain_columns import cells
from support import P, run_python

TEXTS = {
    "list": list,
    "numpy": lambda text: np.array(text, object),
    "pandas": pd.Series,
    "pandas string": lambda text: pd.Series(text, dtype="string"),
    "pandas category": lambda text: pd.Series(text, dtype="category"),
    "polars": pl.Series,
    "polars category": lambda text: pl.Series(text, dtype=pl.Categorical),
    "pyarrow": pa.array,
    "pyarrow chunks": lambda text: pa.chunked_array([text[:1], text[1:]], pa.large_string()),
}
SAMPLES = [
    [str(P + 1), None, str(-(2**63)), str(2**63 - 1), "-0", "007"],
    [" +5 ", "", "1_000", "1e3", f"{P + 1}.0"],
    ["1", str(2**64 - 1)],
    ["-1", str(2**64)],
    [str(P + 1), "0.1", "-2.25"],
    ["inf", "0.5"],
]


@pytest.mark.parametrize("make", TEXTS.values(), ids=TEXTS)
def test_every_cell_is_the_number_written(make):
    for text in SAMPLES:
        assert cells(xc.parse(make(text))) == [Decimal(cell) if cell else None for cell in text]


def test_integers_of_every_length():
    draw = random.Random(0)
    numbers = [draw.choice([1, -1]) * draw.getrandbits(n % 70) for n in range(3000)]
    numbers += [edge + step for edge in (2**63, -(2**63), 2**64) for step in (-1, 0, 1)]
    text = pa.array(map(str, numbers))
    assert xc.parse(text).to_pylist() == numbers
    fitting = [n if -(2**63) <= n < 2**63 else None for n in numbers]
    assert xc.parse(text, "int64", errors="null").to_pylist() == fitting


def test_a_late_row_settles_the_type_and_is_named():
    text = ["1"] * 300_000
    assert xc.parse(pl.Series(text)).dtype == pl.Int64
    wide = pl.Series([*text, str(2**63)])
    assert (xc.parse(wide).dtype, xc.parse(wide)[-1]) == (pl.UInt64, 2**63)
    assert xc.parse(pd.Series(wide), "uint64").iloc[-1] == 2**63
    with pytest.raises(ValueError, match=f"row 300000 is {2**63}"):
        xc.parse(wide, "int64")
    with pytest.raises(ValueError, match='row 300000: "x" is not a number'):
        xc.parse(pl.Series([*text, "x"]))


def test_a_float_type_takes_printed_floats_and_rounds_no_integer():
    text = ["0.1", "1e-7", str(P), str(P + 1), f"{P + 1}.0", "1e400", "-", "x.y"]
    assert xc.parse(text, float, errors="null") == [0.1, 1e-7, P, *[None] * 5]
    assert xc.parse(["0.1", "16777217.0"], "float32", errors="null") == [np.float32(0.1), None]


def test_labels_scalars_and_expressions():
    result = xc.parse(pd.Series([str(P + 1), np.nan], index=["a", "b"], name="id"))
    assert (result.dtype, result.name, list(result.index)) == ("Int64", "id", ["a", "b"])
    assert xc.parse(str(10**40)) == 10**40
    assert xc.parse(np.array([str(P + 1)])).tolist() == [P + 1]
    assert xc.parse([]) == []
    assert xc.parse(pl.Series(dtype=pl.String)).dtype == pl.Int64
    query = pl.LazyFrame({"id": [str(P + 1), "x"]}).select(xc.parse(pl.col("id"), errors="null"))
    assert query.collect()["id"].to_list() == [P + 1, None]


@pytest.mark.parametrize("column", [[1.5], ["1", 2], [b"1"], np.arange(2)])
def test_only_text_is_parsed(column):
    with pytest.raises(TypeError, match="not text"):
        xc.parse(column)


@pytest.mark.parametrize("make", [*TEXTS.values(), np.array], ids=[*TEXTS, "numpy text"])
def test_a_comparison_of_text_points_here(make):
    with pytest.raises(TypeError, match=r"xc\.parse"):
        xc.eq(make(["1", "2"]), 1)


def test_a_gap_that_was_written_as_nan():
    assert xc.parse([str(2**53 + 1), "nan"], errors="null") == [2**53 + 1, None]


NOT_UTF8 = """
    import io
    import exactcmp as xc, polars as pl, pyarrow as pa, pyarrow.parquet as pq

    cells = [b"1", b"\\xff", b"2\\xc3", b"over twelve bytes \\xf0\\x9f", b"\\xed\\xa0\\x80"]
    pq.write_table(pa.table({"s": pa.array(cells).view(pa.string())}), file := io.BytesIO())
    frame = pl.read_parquet(io.BytesIO(file.getvalue()), use_pyarrow=True)
    print(xc.parse(frame["s"], errors="null").to_list())
    print(frame.select(xc.parse(pl.col("s"), errors="null"))["s"].to_list())
    try:
        xc.parse(frame["s"])
    except ValueError as error:
        print("row 1" in str(error), "not UTF-8" in str(error))
    print(xc.audit(frame)["ok"], xc.diff(frame, frame, "s")["ok"])
    print(xc.diff(frame, frame.reverse())["columns"]["s"]["different"])
    for call in (xc.differences, lambda a, b: xc.recover(a, b, "s"), lambda *two: xc.concat(two)):
        try:
            call(frame, frame.reverse())
        except (TypeError, ValueError):
            pass
"""


def test_polars_strings_that_are_not_utf8_abort_nothing():
    parsed = str([1, None, None, None, None])
    assert run_python(NOT_UTF8).splitlines() == [parsed, parsed, "True True", "True True", "4"]


@pytest.mark.parametrize(
    ("cell", "to", "expected"),
    [
        ("19.990000000000000000", "float64", 19.99),
        ("9007199254740993.00", "float64", None),
        ("1234567.88", "float32", 1234567.875),
        ("123456790.00", "float32", None),
        ("0.1", "float16", 0.0999755859375),
    ],
)
def test_a_float_stands_for_a_cell_only_if_no_digit_is_dropped(cell, to, expected):
    assert xc.parse([cell], to, errors="null") == [expected]
